//! The JSON files through which we and the stand-in talk, in a private folder.

use super::versions::KnownVersions;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// When this program is started under this name, it is the stand-in.
pub const RELAY_NAME: &str = "tgorphan-engine";
/// The variable that tells the stand-in where the folder is.
pub const FOLDER_VARIABLE: &str = "TGORPHAN_RELAY";
/// Terragrunt passes our flags to the unit's own `init` alone, so this tells it from a dependency's.
pub const NO_BACKEND_FLAG: &str = "-backend=false";

/// We write the [`Orders`] here before we start Terragrunt.
pub const ORDERS_FILE: &str = "orders";
/// The stand-in writes here how `init` was last started, as a [`Captured`](super::Captured).
/// Terragrunt initialises a unit after its dependencies, so that is the unit's own.
pub const INIT_FILE: &str = "init";
/// The stand-in writes here how `plan` was started, as a [`Captured`](super::Captured).
pub const PLAN_FILE: &str = "plan";
/// The stand-in writes its process ID here, just before it becomes the engine that applies.
pub const PROCESS_FILE: &str = "process";

/// All that the stand-in is told.
#[derive(Serialize, Deserialize)]
pub struct Orders {
    /// The real engine.
    pub engine: PathBuf,
    /// The `tofu` on PATH, if the stand-in is to answer for that too.
    pub probed: Option<PathBuf>,
    pub versions: KnownVersions,
    /// The workspace that the engine works in, unless Terragrunt names another.
    pub workspace: String,
    /// What to intercept. Every other command goes to the engine unchanged.
    pub order: Order,
    /// What `plan` gets beyond what Terragrunt passes.
    pub additions: Additions,
    /// What `output -json` prints for some dependencies, by the URL of their default workspace.
    pub outputs: BTreeMap<String, Map<String, Json>>,
}

/// What the stand-in does with one of the engine's commands.
#[derive(Serialize, Deserialize)]
pub enum Order {
    /// It records how `plan` is started, and does not run it.
    Capture,
    /// It records how `plan` is started, and runs it.
    Plan,
    /// It does the same, and adds `-destroy`.
    PlanToDestroy,
    /// It records how `plan` is started, and runs it if a [`Hold`](super::Hold) is released.
    HoldPlan,
    /// It records how the unit's own `init` and `plan` are started, and runs neither, so that
    /// nothing reaches the unit's backend.
    KeepFromBackend,
    /// It runs the engine with these arguments in place of `apply` or `destroy`.
    Apply(Vec<String>),
}

/// The arguments and the environment variables that a unit has for `destroy` alone.
#[derive(Default, Serialize, Deserialize)]
pub struct Additions {
    pub arguments: Vec<String>,
    pub variables: BTreeMap<String, String>,
}
