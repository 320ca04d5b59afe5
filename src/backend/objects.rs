//! Reads an address as a GCS state, for the callers that are not given a [`StateRef`] yet.

use super::address::Address;
use super::gcs;
use super::layout::Layout;
use super::state::{StateGroup, StateRef};

impl Address {
    pub fn home(&self) -> StateGroup {
        StateRef::new(self.bucket.clone(), Layout::Gcs, self.folder(), "default").group
    }

    pub fn workspace(&self) -> &str {
        let name = &self.object[self.folder().len()..];
        name.strip_suffix(".tfstate").unwrap_or(name)
    }

    pub fn state_ref(&self) -> StateRef {
        StateRef::new(
            self.bucket.clone(),
            Layout::Gcs,
            self.folder(),
            self.workspace(),
        )
    }

    pub fn in_workspace(&self, workspace: &str) -> Self {
        self.state_ref().in_workspace(workspace).address
    }

    pub fn is_state(&self) -> bool {
        StateRef::at(self).is_some()
    }

    pub fn lock(&self) -> Self {
        gcs::lock_of(self)
    }

    pub fn locked_state(&self) -> Option<Self> {
        Layout::Gcs.locked_state(self)
    }
}
