use std::io::{ErrorKind, Read};

use super::{Sandbox, wit::project::Host};
use crate::{os, store::layout};

/// The component only asks whether the plan is blank.
const MOST_PLAN_BYTES: u64 = 1 << 20;

impl Host for Sandbox {
    fn read_plan(&mut self) -> Result<Option<Vec<u8>>, String> {
        let mut bytes = Vec::new();
        let read = os::files::open_regular(self.store.root(), "PLAN.md".as_ref());
        match read.and_then(|(file, _)| file.take(MOST_PLAN_BYTES).read_to_end(&mut bytes)) {
            Ok(_) => Ok(Some(bytes)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(format!("it must be a readable file, and not a link ({error})")),
        }
    }

    fn exist(&mut self, paths: Vec<String>) -> Vec<bool> {
        // A link may lead into `.git`, so it is the resolved path that must be plain.
        let exists =
            |path| self.store.root().canonicalize(path).is_ok_and(|real| real.to_str().is_some_and(layout::is_plain));
        paths.iter().map(exists).collect()
    }

    fn reveal(&mut self, folder: String) -> Result<(), String> {
        if !layout::is_state(&folder, self.prefix()) && folder != layout::TASKS {
            return Err(format!("{folder} is not a state folder."));
        }
        self.wasi.reveal(&self.project.root, folder)
    }
}
