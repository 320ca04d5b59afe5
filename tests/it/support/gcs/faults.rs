//! The request log and the faults that every storage operation passes through.

use super::store::{Store, Target};
use super::{Gcs, Result, Server, error};

/// The status of an error that must never be sent.
pub const HANG: u16 = 0;

#[derive(Clone, Copy, Debug)]
pub enum Effect {
    Refuse(u16),
    /// The operation happens, but the client hears of a passing failure.
    LoseReply,
    /// No answer comes, before or after the operation happens.
    Hang {
        after: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Logged {
    pub op: &'static str,
    pub object: String,
    pub conditional: bool,
    pub names_generation: bool,
    pub authorization: String,
    pub hung: bool,
}

impl Logged {
    pub fn changes_something(&self) -> bool {
        matches!(self.op, "write" | "rewrite" | "delete")
    }
}

/// Sees each request with its number. It may act on the store as a competitor would.
pub type Fault = Box<dyn FnMut(usize, &Logged, &mut Store) -> Option<Effect> + Send>;

impl Gcs {
    /// Replaces the fault, and starts the log again.
    pub fn inject(
        &self,
        fault: impl FnMut(usize, &Logged, &mut Store) -> Option<Effect> + Send + 'static,
    ) {
        let mut server = self.server();
        server.fault = Some(Box::new(fault));
        server.requests.clear();
    }

    pub fn heal(&self) {
        self.inject(|_, _, _| None);
    }

    pub fn requests(&self) -> Vec<Logged> {
        self.server().requests.clone()
    }
}

impl Server {
    /// Runs one storage operation, subject to the fault, and logs it.
    pub fn perform<T>(
        &mut self,
        op: &'static str,
        target: &Target,
        action: impl FnOnce(&mut Store, &Target) -> Result<T>,
    ) -> Result<T> {
        let logged = Logged {
            op,
            object: target.name.clone(),
            conditional: target.if_generation.is_some(),
            names_generation: target.generation.is_some(),
            authorization: self.authorization.clone(),
            hung: false,
        };
        let effect = self
            .fault
            .as_mut()
            .and_then(|fault| fault(self.requests.len(), &logged, &mut self.store));
        self.requests.push(Logged {
            hung: matches!(effect, Some(Effect::Hang { .. })),
            ..logged
        });
        match effect {
            None => action(&mut self.store, target),
            Some(Effect::Refuse(status)) => Err(error(status, "Injected fault.")),
            Some(Effect::Hang { after: false }) => Err(error(HANG, "")),
            Some(effect) => {
                let _lost = action(&mut self.store, target);
                Err(error(
                    if matches!(effect, Effect::LoseReply) {
                        503
                    } else {
                        HANG
                    },
                    "The reply was lost.",
                ))
            }
        }
    }
}
