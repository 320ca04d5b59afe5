//! What a writer can do on Azure. A lock is a lease on the state, and its ID is the one in its label.

use super::access::ACCOUNT_VARIABLES;
use super::blob::Metadata;
use super::container::Upload;
use super::leased::{LeasedBlob, metadata_for_copy, remove_traces};
use super::store::{AzureStore, OpenedBy};
use crate::backend::{Address, BackendBlock, Setting, StateRef, azure};
use crate::store::contract::{CopySource, LockRequest, LockedState, WritableStore};
use crate::store::error::{StoreError, StoreResult};
use crate::store::lock::{LockError, LockId};
use crate::store::object::Object;
use crate::store::outages::Verb;

impl AzureStore {
    fn create(&self, at: &Address, bytes: Vec<u8>, metadata: Metadata) -> StoreResult<()> {
        self.container.upload(&Upload {
            to: at,
            bytes: bytes.into(),
            metadata,
            label: None,
            replacing: None,
            verb: Verb::Copy,
        })?;
        Ok(())
    }
}

impl WritableStore for AzureStore {
    fn lock(&self, request: LockRequest<'_>) -> Result<Box<dyn LockedState>, LockError> {
        Ok(Box::new(LeasedBlob::take(self, request)?))
    }

    fn break_lock(&self, state: &StateRef, id: &LockId) -> StoreResult<()> {
        let Some(blob) = self.container.look(&state.address, Verb::Stat)? else {
            return Ok(());
        };
        match blob.lock() {
            None => return Ok(()),
            Some(lock) if lock.id != *id => return Err(StoreError::changed()),
            Some(_) => self.container.break_lease(&blob)?,
        }
        remove_traces(&self.container, blob);
        Ok(())
    }

    fn create_backup(&self, at: &Address, from: &dyn LockedState) -> StoreResult<()> {
        let (source, bytes) = CopySource::State(from).download()?;
        self.create(at, bytes, metadata_for_copy(source))
    }

    fn create_record(&self, at: &Address, bytes: Vec<u8>) -> StoreResult<()> {
        self.create(at, bytes, Metadata::new())
    }

    fn remove_folder_marker(&self, _: &Object) -> StoreResult<()> {
        Err(StoreError::other("no listing here shows a folder marker"))
    }

    fn backend_block(&self, state: &StateRef, _: &Object) -> StoreResult<BackendBlock> {
        let mut settings = self.connection.settings.clone();
        for (name, setting) in &mut settings.arguments {
            if azure::FILE_ARGUMENTS.contains(name) {
                self.connection.anchor_file(setting, &self.environment);
            }
        }
        if self.opened_by == OpenedBy::Token {
            settings
                .arguments
                .insert("use_azuread_auth", Setting::Text("true".into()));
        }
        let mut block = azure::block_for(&state.key_address(), settings);
        // If we have passed a secret in the environment over, it is another account's.
        if self.opened_by != OpenedBy::Variable {
            block.replaced_variables = ACCOUNT_VARIABLES;
        }
        Ok(block)
    }
}
