//! Learns from the operating system which missions and tasks change, whoever changes them.

use std::{
    collections::BTreeSet,
    fs, io, mem,
    path::Path,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use anyhow::{Result, ensure};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher, event::ModifyKind};
use serde::Serialize;
use tokio::sync::broadcast;

use super::places::{Place, Places};

/// A verb changes several files in a row. This is long enough to report most of them as one change.
const SETTLE: Duration = Duration::from_millis(10);
/// How many changes a listener may fall behind.
const BACKLOG: usize = 1024;

#[derive(Default, PartialEq, Serialize)]
pub struct Change {
    missions: BTreeSet<String>,
    tasks: bool,
}

/// The project is watched for as long as this lives.
pub struct Watch {
    changes: broadcast::WeakSender<Arc<Change>>,
    inbox: mpsc::Sender<Message>,
}

enum Message {
    Seen(notify::Result<Event>),
    Stop,
}

impl Watch {
    /// Returns once every folder is watched.
    pub fn start(places: Arc<Places>) -> Result<(Self, broadcast::Receiver<Arc<Change>>)> {
        let (inbox, messages) = mpsc::channel();
        let seen = inbox.clone();
        // Opening and reading are not even reported.
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let watcher = RecommendedWatcher::new(move |event| drop(seen.send(Message::Seen(event))), config)?;
        let mut lookout = Lookout { watcher, places: places.clone(), change: Change::default() };
        places.roots.iter().try_for_each(|root| lookout.adopt(root))?;
        lookout.change = Change::default();

        let (changes, receiver) = broadcast::channel(BACKLOG);
        let watch = Self { changes: changes.downgrade(), inbox };
        thread::Builder::new().name("watch".into()).spawn(move || {
            if let Err(error) = lookout.report(&messages, &changes) {
                eprintln!("purrser: listeners must connect again: {error}");
            }
        })?;
        Ok((watch, receiver))
    }

    /// None if the watch has lost track and ended.
    pub fn subscribe(&self) -> Option<broadcast::Receiver<Arc<Change>>> {
        self.changes.upgrade().map(|changes| changes.subscribe())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.inbox.send(Message::Stop);
    }
}

struct Lookout {
    watcher: RecommendedWatcher,
    places: Arc<Places>,
    /// What has yet to be reported.
    change: Change,
}

impl Lookout {
    fn report(&mut self, messages: &mpsc::Receiver<Message>, changes: &broadcast::Sender<Arc<Change>>) -> Result<()> {
        while let Ok(first) = messages.recv() {
            thread::sleep(SETTLE);
            let batch: Vec<_> = [first].into_iter().chain(messages.try_iter()).collect();
            for message in batch {
                let Message::Seen(event) = message else { return Ok(()) };
                self.consider(&event?)?;
            }
            if self.change != Change::default() {
                // The last listener may just have left.
                let _ = changes.send(Arc::new(mem::take(&mut self.change)));
            }
        }
        Ok(())
    }

    fn consider(&mut self, event: &Event) -> Result<()> {
        ensure!(!event.need_rescan(), "more changed at once than the system could report");
        let is_move = matches!(event.kind, EventKind::Modify(ModifyKind::Name(_)));
        for path in &event.paths {
            let place = self.places.of(path);
            // No event says what went with such a folder.
            let is_lost = is_move && matches!(place, Place::OnTheWay | Place::Missions) && !path.exists();
            ensure!(!is_lost, "{path:?} was moved away");
            if is_move || event.kind.is_create() {
                self.adopt(path)?;
            }
            self.note(place);
        }
        Ok(())
    }

    fn note(&mut self, place: Place) {
        match place {
            Place::Coordinated(name) | Place::InMission(name) => drop(self.change.missions.insert(name)),
            Place::Task | Place::InTask => self.change.tasks = true,
            Place::OnTheWay | Place::Missions | Place::Elsewhere => {}
        }
    }

    /// Watches a folder that has appeared. It is listed afterwards, for what got there before the watch did.
    fn adopt(&mut self, path: &Path) -> Result<()> {
        let place = self.places.of(path);
        let mode = match place {
            // A task's record is directly in its folder. Below that may be copies of the whole project.
            Place::OnTheWay | Place::Task => RecursiveMode::NonRecursive,
            Place::Missions | Place::Coordinated(_) => RecursiveMode::Recursive,
            // A watch further up covers it, or it does not matter.
            Place::InMission(_) | Place::InTask | Place::Elsewhere => {
                self.note(place);
                return Ok(());
            }
        };
        if !path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            return Ok(());
        }
        match self.watcher.watch(path, mode) {
            Err(error) if !is_gone(&error) => return Err(error.into()),
            _ => {}
        }
        if matches!(place, Place::OnTheWay | Place::Missions) {
            fs::read_dir(path).into_iter().flatten().flatten().try_for_each(|entry| self.adopt(&entry.path()))?;
        }
        self.note(place);
        Ok(())
    }
}

fn is_gone(error: &notify::Error) -> bool {
    match &error.kind {
        notify::ErrorKind::Io(error) => error.kind() == io::ErrorKind::NotFound,
        kind => matches!(kind, notify::ErrorKind::PathNotFound),
    }
}
