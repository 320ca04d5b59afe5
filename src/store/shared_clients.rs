//! Lets the units that sign in alike share one client.

use super::error::StoreResult;
use std::sync::{Arc, Mutex, PoisonError};

/// The clients of one cloud, each with the access `A` that it was built from.
pub struct SharedClients<A, C>(Mutex<Vec<(A, Arc<C>)>>);

impl<A, C> Default for SharedClients<A, C> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<A: PartialEq, C> SharedClients<A, C> {
    /// Returns the client for an access, and has `connect` build it if there is none yet.
    pub fn get(
        &self,
        access: A,
        connect: impl FnOnce(&A) -> StoreResult<C>,
    ) -> StoreResult<Arc<C>> {
        let mut clients = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, client)) = clients.iter().find(|(other, _)| *other == access) {
            return Ok(client.clone());
        }
        let client = Arc::new(connect(&access)?);
        clients.push((access, client.clone()));
        Ok(client)
    }
}
