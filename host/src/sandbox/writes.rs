use super::{
    Sandbox,
    wit::writes::{Change, Host, LockScope, WriteError},
};
use crate::store::layout;

impl Sandbox {
    fn require_write(&self) -> Result<(), WriteError> {
        if self.may_write() { Ok(()) } else { Err(WriteError::Refused("This call may not write.".into())) }
    }

    /// A change set, ours or one that was waited for, may have created a state folder.
    fn reopen_folders(&mut self) -> Result<(), WriteError> {
        self.wasi.reopen(&self.project.root).map_err(WriteError::Refused)
    }
}

impl Host for Sandbox {
    fn lock(&mut self, scope: LockScope) -> Result<(), WriteError> {
        self.require_write()?;
        self.store.lock(&scope)?;
        self.reopen_folders()
    }

    fn apply(&mut self, changes: Vec<Change>, receipt: String) -> Result<bool, WriteError> {
        self.require_write()?;
        if let Some(change) = changes.iter().find(|change| !layout::may_change(change, self.prefix())) {
            return Err(WriteError::Refused(format!("{} is outside the state folders.", change.path)));
        }
        self.gate.keep_receipt(receipt);
        let changed = self.store.apply(&changes)?;
        self.reopen_folders()?;
        Ok(changed)
    }
}
