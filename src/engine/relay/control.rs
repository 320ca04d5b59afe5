//! Our side of the relay: it installs the stand-in, gives it orders and reads what it recorded.

use super::captured::Captured;
use super::protocol::{
    CAPTURED_FILE, FOLDER_VARIABLE, ORDERS_FILE, Order, Orders, PROCESS_FILE, RELAY_NAME,
    read_record, write_record,
};
use crate::base::{Environment, Result};
use crate::engine::temporary::{link, private_folder};
use miette::{IntoDiagnostic, WrapErr, miette};
use std::env::consts::EXE_EXTENSION;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A private folder with the stand-in, its orders and its records. Dropping this removes them.
pub struct Relay {
    folder: TempDir,
    engine: PathBuf,
    workspace: String,
}

impl Relay {
    /// Installs the program at `own_path` as a stand-in for `engine`, with its first order.
    ///
    /// Fails if the temporary folder cannot be written to.
    pub fn new(own_path: &Path, engine: &Path, workspace: &str, order: Order) -> Result<Self> {
        let relay = Self {
            folder: private_folder()?,
            engine: engine.into(),
            workspace: workspace.into(),
        };
        link(own_path, &relay.program())
            .into_diagnostic()
            .wrap_err("cannot stand in for the engine")?;
        relay.set_order(order)?;
        Ok(relay)
    }

    /// Returns the path to give Terragrunt as its engine.
    pub fn program(&self) -> PathBuf {
        self.file(RELAY_NAME).with_extension(EXE_EXTENSION)
    }

    /// Adds the variable by which the stand-in finds its orders to Terragrunt's environment.
    pub fn add_to(&self, environment: &mut Environment) {
        environment.set(FOLDER_VARIABLE, self.folder.path());
    }

    /// Replaces the order, for every later start of the stand-in. Fails if it cannot be written.
    pub fn set_order(&self, order: Order) -> Result<()> {
        let orders = Orders {
            engine: self.engine.clone(),
            workspace: self.workspace.clone(),
            order,
        };
        write_record(&self.file(ORDERS_FILE), &orders)
    }

    /// Returns how Terragrunt started `plan`.
    ///
    /// Fails if it never did. Terragrunt still succeeds then, so its exit code does not tell.
    pub fn captured(&self) -> Result<Captured> {
        read_record(&self.file(CAPTURED_FILE)).map_err(|_| {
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
