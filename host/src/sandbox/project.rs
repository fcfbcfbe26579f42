use super::{Sandbox, wit::project::Host};
use crate::store::layout;

impl Host for Sandbox {
    fn exist(&mut self, paths: Vec<String>) -> Vec<bool> {
        // A link may lead into `.git`, so it is the resolved path that must be plain.
        let exists =
            |path| self.store.root().canonicalize(path).is_ok_and(|real| real.to_str().is_some_and(layout::is_plain));
        paths.iter().map(exists).collect()
    }

    fn reveal(&mut self, folder: String) -> Result<(), String> {
        if !layout::is_state(&folder, self.prefix()) {
            return Err(format!("{folder} is not a state folder."));
        }
        self.wasi.reveal(&self.project.root, folder)
    }
}
