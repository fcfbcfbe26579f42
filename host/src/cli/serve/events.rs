//! Server-sent events: one watch on the project, shared by all who listen and ended with the last of them.

use std::sync::{Arc, Weak};

use axum::response::{
    IntoResponse, Response, Sse,
    sse::{Event, KeepAlive},
};
use futures::{StreamExt, stream};
use tokio::sync::{Mutex, broadcast::Receiver, watch};

use super::{
    places::Places,
    rejection::Rejection,
    watch::{Change, Watch},
};

pub struct Feed {
    places: Arc<Places>,
    current: Mutex<Weak<Watch>>,
    is_closed: watch::Sender<bool>,
}

impl Feed {
    pub fn new(places: Places) -> Self {
        Self { places: places.into(), current: Mutex::default(), is_closed: watch::Sender::new(false) }
    }

    /// No change after `ready` is missed. A stream that would miss one, such as a slow reader's, ends instead.
    pub async fn listen(&self) -> Result<Response, Rejection> {
        let changes = stream::unfold(self.subscribe().await?, |(watch, mut changes)| async move {
            let change = changes.recv().await.ok()?;
            Some((Event::default().event("change").json_data(&*change), (watch, changes)))
        });
        let ready = stream::iter([Ok(Event::default().event("ready").data("{}"))]);
        Ok(Sse::new(ready.chain(changes).take_until(self.closed())).keep_alive(KeepAlive::new()).into_response())
    }

    async fn subscribe(&self) -> Result<(Arc<Watch>, Receiver<Arc<Change>>), Rejection> {
        let mut current = self.current.lock().await;
        if let Some(watch) = current.upgrade()
            && let Some(changes) = watch.subscribe()
        {
            return Ok((watch, changes));
        }
        let places = self.places.clone();
        let started =
            tokio::task::spawn_blocking(move || Watch::start(places).map_err(|error| error.to_string())).await;
        let (watch, changes) =
            started.unwrap_or_else(|error| Err(error.to_string())).map_err(Rejection::CannotWatch)?;
        let watch = Arc::new(watch);
        *current = Arc::downgrade(&watch);
        Ok((watch, changes))
    }

    /// Ends every stream, for good.
    pub fn close(&self) {
        self.is_closed.send_replace(true);
    }

    pub fn closed(&self) -> impl Future<Output = ()> + use<> {
        let mut is_closed = self.is_closed.subscribe();
        async move { drop(is_closed.wait_for(|is_closed| *is_closed).await) }
    }
}
