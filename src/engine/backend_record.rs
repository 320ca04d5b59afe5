//! Reads which backend `init` has set a folder up for.

use crate::backend::{Location, StateRef};
use crate::base::Environment;
use crate::hcl::Value;
use serde_json::Value as Json;
use std::fs;
use std::path::Path;

/// Returns the state of the default workspace of the backend that the engine would use in a folder.
///
/// It is `None` if the folder is not initialised, or if its backend has no address that we know.
pub fn initialised_state(folder: &Path, environment: &Environment) -> Option<StateRef> {
    let data_folder = environment.first(&["TF_DATA_DIR"]).unwrap_or(".terraform");
    let bytes = fs::read(folder.join(data_folder).join("terraform.tfstate")).ok()?;
    let record: Json = serde_json::from_slice(&bytes).ok()?;

    let backend = &record["backend"];
    let argument = |name: &str| backend["config"][name].as_str().map(Value::from);
    let (location, _) = Location::of(backend["type"].as_str()?, argument);
    location.state().cloned()
}
