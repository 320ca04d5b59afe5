//! Our side of the relay: it installs the stand-in, gives it orders and reads what it recorded.

use super::captured::Captured;
use super::hold::Hold;
use super::protocol::{
    Additions, FOLDER_VARIABLE, INIT_FILE, ORDERS_FILE, Order, Orders, PLAN_FILE, PROCESS_FILE,
    RELAY_NAME,
};
use super::records::{read_record, write_record};
use super::versions::{KnownVersions, PROBED_NAME, intercept_probe};
use crate::backend::{DEFAULT_WORKSPACE, StateRef};
use crate::base::{Environment, Result};
use crate::engine::temporary::{link, private_folder};
use crate::engine::tools::Tools;
use crate::terragrunt::HOOK_VARIABLE;
use miette::{IntoDiagnostic, WrapErr, miette};
use serde_json::{Map, Value as Json};
use std::collections::BTreeMap;
use std::env::consts::EXE_EXTENSION;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A private folder with the stand-in, its orders and its records. Dropping this removes them.
///
/// An order holds for every later start of the stand-in. Giving one fails if it cannot be written.
pub struct Relay {
    folder: TempDir,
    engine: PathBuf,
    answers_probe: bool,
}

impl Relay {
    /// Installs this program as a stand-in for `engine`. Until it is told otherwise, it makes no
    /// plan.
    ///
    /// Fails if the temporary folder cannot be written to.
    pub fn new(
        tools: &Tools<'_>,
        engine: &Path,
        workspace: &str,
        versions: KnownVersions,
    ) -> Result<Self> {
        // Where there are no links, copying this program would cost more than the probe does.
        let probed = tools.find(PROBED_NAME.as_ref()).filter(|_| cfg!(unix));
        let relay = Self {
            folder: private_folder()?,
            engine: engine.into(),
            answers_probe: probed.is_some(),
        };
        link(&tools.own_path, &relay.program())
            .into_diagnostic()
            .wrap_err("cannot stand in for the engine")?;
        let orders = Orders {
            engine: engine.into(),
            probed,
            versions,
            workspace: workspace.into(),
            order: Order::Capture,
            additions: Additions::default(),
            outputs: BTreeMap::new(),
        };
        write_record(&relay.file(ORDERS_FILE), &orders)?;
        Ok(relay)
    }

    /// Returns the path to give Terragrunt as its engine.
    pub fn program(&self) -> PathBuf {
        self.file(RELAY_NAME).with_extension(EXE_EXTENSION)
    }

    /// Returns the real engine.
    pub fn engine(&self) -> &Path {
        &self.engine
    }

    /// Adds the variable by which the stand-in finds its orders to Terragrunt's environment.
    pub fn add_to(&self, environment: &mut Environment) {
        environment.set(FOLDER_VARIABLE, self.folder.path());
        // We may have been started by a hook ourselves.
        environment.remove_if(|name| name == HOOK_VARIABLE);
    }

    /// Has the stand-in answer for the `tofu` on PATH at the next start of Terragrunt.
    pub fn expect_probe(&self, environment: &mut Environment) {
        if self.answers_probe {
            intercept_probe(self.folder.path(), &self.program(), environment);
        }
    }

    /// Says which command to intercept, and how.
    pub fn set_order(&self, order: Order) -> Result<()> {
        self.amend(|orders| orders.order = order)
    }

    /// Has the stand-in wait before it plans.
    pub fn hold_plan(&self) -> Result<Hold> {
        let hold = Hold::take(self.folder.path())?;
        self.set_order(Order::HoldPlan)?;
        Ok(hold)
    }

    /// Forgets how `plan` was started, so that a later run which skips the unit is not mistaken.
    pub fn forget_plan(&self) {
        // It is not there unless Terragrunt got that far.
        let _ = fs::remove_file(self.file(PLAN_FILE));
    }

    /// Says what `plan` is to get beyond what Terragrunt passes.
    pub fn add_to_plan(&self, additions: Additions) -> Result<()> {
        self.amend(|orders| orders.additions = additions)
    }

    /// Says what to answer when Terragrunt asks for the outputs at a state.
    pub fn supply_outputs(&self, state: &StateRef, outputs: Map<String, Json>) -> Result<()> {
        let url = state.in_workspace(DEFAULT_WORKSPACE).address.url();
        self.amend(|orders| {
            orders.outputs.insert(url, outputs);
        })
    }

    fn amend(&self, change: impl FnOnce(&mut Orders)) -> Result<()> {
        let file = self.file(ORDERS_FILE);
        let mut orders = read_record(&file)?;
        change(&mut orders);
        write_record(&file, &orders)
    }

    /// Returns how Terragrunt started `plan`.
    ///
    /// Fails if it never did. Terragrunt still succeeds then, so its exit code does not tell.
    pub fn captured(&self) -> Result<Captured> {
        self.record(PLAN_FILE)
    }

    /// Is like [`Self::captured`], for `init`.
    pub fn captured_init(&self) -> Result<Captured> {
        self.record(INIT_FILE)
    }

    fn record(&self, name: &str) -> Result<Captured> {
        read_record(&self.file(name)).map_err(|_| {
            miette!(
                "Terragrunt did not start the engine; an `exclude` block or `skip` may leave the \
                 unit out"
            )
        })
    }

    /// Returns the engine's process ID once it has begun to apply. It leads its own process group.
    pub fn applying_process(&self) -> Option<u32> {
        read_record(&self.file(PROCESS_FILE)).ok()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}
