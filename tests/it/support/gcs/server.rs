//! All that the server remembers, and the one way in which the transports reach the store.

use super::error::{Error, Result, refusal};
use super::faults::{Effect, Fault, Logged};
use super::http::Request;
use super::object::{Attributes, Object, Target};
use super::store::Store;
use std::time::Duration;

/// A resumable upload.
pub struct Upload {
    pub target: Target,
    pub attributes: Attributes,
    pub received: Vec<u8>,
    /// The object, once the last chunk has been written.
    pub finished: Option<Object>,
}

/// The state of one server. A request holds it from start to end, so operations never overlap.
#[derive(Default)]
pub struct Server {
    pub store: Store,
    /// The operations since the fault was last replaced.
    pub requests: Vec<Logged>,
    /// How long each request waits before it is looked at.
    pub latency: Duration,
    /// Where the server listens, as `host:port`.
    pub(super) address: String,
    /// An upload's ID is its index here.
    pub(super) uploads: Vec<Upload>,
    pub(super) fault: Option<Fault>,
}

impl Server {
    /// Runs one storage operation, subject to the fault, and logs it.
    pub fn perform<T>(
        &mut self,
        request: &Request,
        op: &'static str,
        target: &Target,
        action: impl FnOnce(&mut Store, &Target) -> Result<T>,
    ) -> Result<T> {
        let mut logged = Logged {
            op,
            object: target.name.clone(),
            conditional: target.if_generation.is_some(),
            names_generation: target.generation.is_some(),
            authorization: request.header("authorization").into(),
            api_client: request.header("x-goog-api-client").into(),
            quota_project: request.header("x-goog-user-project").into(),
            hung: false,
        };
        let effect = match &mut self.fault {
            Some(fault) => fault(self.requests.len(), &logged, &mut self.store),
            None => None,
        };
        logged.hung = matches!(effect, Some(Effect::Hang { .. }));
        self.requests.push(logged);

        match effect {
            None => action(&mut self.store, target),
            Some(Effect::Refuse(status)) => Err(refusal(status, "Injected fault.")),
            Some(Effect::LoseReply) => {
                let _lost = action(&mut self.store, target);
                Err(refusal(503, "The reply was lost."))
            }
            Some(Effect::Hang { after: false }) => Err(Error::Unanswered),
            Some(Effect::Hang { after: true }) => {
                let _lost = action(&mut self.store, target);
                Err(Error::Unanswered)
            }
        }
    }
}
