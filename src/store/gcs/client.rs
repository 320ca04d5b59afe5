//! The requests that we make of GCS. Every write names the generation that it replaces.

use super::access::Access;
use super::credentials;
use super::errors::refused_by_policy;
use super::json_api::{CopyRequest, JsonApi};
use super::transfers::{Transfers, Upload};
use crate::backend::Address;
use crate::store::error::{StoreErrorKind, StoreResult};
use crate::store::marks::marked_write;
use crate::store::network::Network;
use crate::store::object::{Object, Version};
use crate::store::outages::Verb;
use std::sync::{Arc, Mutex};

/// How often an upload is refused with nothing in its way before that is put down to a policy.
const TRIES_AGAINST_NOTHING: usize = 3;

/// A signed-in client for one endpoint.
pub struct Client {
    pub api: JsonApi,
    pub transfers: Transfers,
}

impl Client {
    /// Builds the client. It fails if the credentials are malformed or of another universe, and
    /// makes no request.
    pub fn connect(access: &Access, network: &Arc<Network>) -> StoreResult<Self> {
        // Credentials start a task that refreshes them, so they are built inside the runtime.
        let credentials = network.block_on(credentials::build(access))?;
        let origin = access.origin();
        Ok(Self {
            api: JsonApi {
                origin: origin.clone(),
                http: network.http()?,
                credentials: credentials.clone(),
                network: network.clone(),
            },
            transfers: Transfers {
                origin,
                universe: access.universe.clone(),
                credentials,
                network: network.clone(),
                last: Mutex::default(),
            },
        })
    }

    /// Uploads an object. It fails with `Changed` unless it replaces just what the request names.
    ///
    /// An organisation policy refuses with the same status as a precondition does. It shows in that
    /// the object is, time and again, just as the request names it.
    pub fn upload(&self, upload: &Upload<'_>) -> StoreResult<Object> {
        tracing::debug!(address = %upload.to, "writing");
        let expected = upload.replacing.map(|old| &old.version);
        let mut tries = 0;
        loop {
            let mut is_as_expected = false;
            let stat = || {
                let there = self.api.stat(upload.to)?;
                is_as_expected = there.as_ref().map(|it| &it.version) == expected;
                Ok(there)
            };
            let error = match marked_write(|mark| self.transfers.upload(upload, mark), stat) {
                Err(error) if error.kind == StoreErrorKind::Changed && is_as_expected => error,
                answer => return answer,
            };
            tries += 1;
            if tries == TRIES_AGAINST_NOTHING {
                return Err(refused_by_policy(error));
            }
        }
    }

    /// Copies an object on the server. It fails with `Changed` unless both ends are the versions
    /// that the request names.
    pub fn copy(&self, copy: &CopyRequest<'_>) -> StoreResult<Object> {
        tracing::debug!(address = %copy.to, "writing");
        marked_write(|mark| self.api.copy(copy, mark), || self.api.stat(copy.to))
    }

    /// Deletes an object if this is its current version. One that is gone counts as deleted.
    pub fn delete(&self, address: &Address, version: &Version, verb: Verb) -> StoreResult<()> {
        tracing::debug!(%address, "deleting");
        let Err(error) = self.api.delete(address, version, verb) else {
            return Ok(());
        };
        let is_gone = match error.kind {
            StoreErrorKind::NotFound => true,
            StoreErrorKind::Changed => matches!(self.api.stat(address), Ok(None)),
            _ => false,
        };
        if is_gone { Ok(()) } else { Err(error) }
    }
}
