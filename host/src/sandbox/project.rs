use super::{Sandbox, wit::project::Host};
use crate::store::layout;

impl Host for Sandbox {
    fn exist(&mut self, paths: Vec<String>) -> Vec<bool> {
        paths.iter().map(|path| layout::is_plain(path) && self.store.root().symlink_metadata(path).is_ok()).collect()
    }

    fn reveal(&mut self, folder: String) -> Result<(), String> {
        if !layout::is_state(&folder, self.prefix()) {
            return Err(format!("{folder} is not a state folder."));
        }
        self.wasi.reveal(&self.project.root, folder)
    }
}
