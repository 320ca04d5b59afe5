//! A saved plan, as the gate sees it.

use super::archive::Archive;
use super::changes::PlannedChange;
use super::shown::ask_engine;
use crate::backend::Address;
use crate::base::Result;
use crate::engine::direct::Engine;
use crate::tfstate::Instance;
use miette::WrapErr;
use std::collections::BTreeSet;
use std::path::Path;

/// What the gate checks about a plan before it may be applied.
pub struct EnginePlan {
    /// The state that it would write, in its workspace, or `None` if we cannot tell.
    pub address: Option<Address>,
    /// The lineage of the state that it was made from.
    pub lineage: String,
    /// The serial of the state that it was made from.
    pub serial: u64,
    /// What it would do to each managed instance.
    pub changes: Vec<PlannedChange>,
    /// The instances that it would delete, as the provider has just found them. Deposed objects
    /// are left out.
    pub refreshed: Vec<Instance>,
    /// The addresses of the instances that the provider could not find.
    pub vanished: Vec<String>,
    /// The addresses of the instances that are still there after refreshing, or were not refreshed.
    pub remaining: BTreeSet<String>,
}

impl EnginePlan {
    /// Reads the plan that an engine has just saved.
    ///
    /// Fails if it is not in the form that the engines write, or if the engine must show it and
    /// cannot.
    pub(in crate::engine) fn read(file: &Path, engine: &Engine<'_>) -> Result<Self> {
        let archive = Archive::open(file).wrap_err("cannot read the saved plan")?;
        let changes = archive.as_ref().and_then(Archive::changes);
        let (address, state) = match archive {
            Some(archive) => (archive.state_address(), archive.refreshed_state),
            // An encrypted plan does not tell its state, so the engine is asked which one it uses.
            None => (engine.state_address(), engine.decrypt_state()?),
        };
        let changes = match changes {
            Some(changes) => changes,
            None => ask_engine(file, engine)?,
        };
        Ok(Self {
            address,
            lineage: state.lineage,
            serial: state.serial,
            changes: changes.planned,
            refreshed: changes.refreshed,
            vanished: changes.vanished,
            remaining: changes.remaining,
        })
    }
}
