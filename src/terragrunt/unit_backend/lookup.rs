//! Decides between `remote_state` and the `backend` blocks in a unit's files.

use super::declared::DeclaredBackend;
use super::in_files::backend_in_files;
use super::init_arguments::apply_backend_config;
use crate::backend::Location;
use crate::hcl::{self, Gap, Value};
use crate::terragrunt::evaluation::{Configuration, field, object_of};
use crate::terragrunt::module::{ModuleSource, is_engine_file, is_override};

/// Returns the backend that `terragrunt init` would set up, or `None` if the unit declares none.
///
/// It fails if the kind of backend is not known, or if unknown arguments of `init` could change
/// anything. Other unknowns are gaps among the backend's arguments.
pub fn find_backend(unit: Configuration<'_>) -> Result<Option<DeclaredBackend>, Gap> {
    let Some(mut backend) = declared_backend(unit)? else {
        return Ok(None);
    };
    apply_backend_config(unit, &mut backend)?;
    Ok(Some(backend))
}

fn declared_backend(unit: Configuration<'_>) -> Result<Option<DeclaredBackend>, Gap> {
    let remote_state = unit.remote_state().map_err(Gap::opaque)?;
    if remote_state.is_null() {
        return backend_in_files(unit, &ModuleSource::of(unit)?, is_engine_file);
    }
    let Some(kind) = field(&remote_state, "backend") else {
        return Err(Gap::error("remote_state has no `backend`"));
    };
    let from_remote_state = DeclaredBackend {
        kind: kind.to_text().map_err(Gap::opaque)?,
        layers: vec![field(&remote_state, "config").unwrap_or(Value::Null)],
    };
    let backend = match field(&remote_state, "generate") {
        Some(generate) => written_to_file(unit, from_remote_state, &generate)?,
        None => passed_as_flags(unit, from_remote_state)?,
    };
    Ok(Some(backend))
}

/// With `generate`, Terragrunt writes `remote_state` out as a backend block. That block loses to an
/// override file, and under `if_exists = "skip"` to a file that already has its name.
fn written_to_file(
    unit: Configuration<'_>,
    from_remote_state: DeclaredBackend,
    generate: &Value,
) -> Result<DeclaredBackend, Gap> {
    let known_text = |name: &str| field(generate, name)?.to_text().ok();
    let generated_name = hcl::clean_slash_path(known_text("path").as_deref().unwrap_or_default());
    let keeps_existing_file = known_text("if_exists").as_deref() == Some("skip");

    // The module is searched only if its file could be kept, so that the address of an ordinary
    // unit does not depend on its `source`.
    let source = if keeps_existing_file {
        ModuleSource::of(unit)?
    } else {
        ModuleSource::UnitFolder
    };
    let wins_over_generated = |name: &str| {
        if name == generated_name {
            keeps_existing_file
        } else {
            is_override(name)
        }
    };
    let winner = backend_in_files(unit, &source, wins_over_generated)?;
    Ok(winner.unwrap_or(from_remote_state))
}

/// Without `generate`, Terragrunt passes `config` to `init` as flags. The module's own backend
/// block supplies whatever those leave out.
fn passed_as_flags(
    unit: Configuration<'_>,
    mut from_remote_state: DeclaredBackend,
) -> Result<DeclaredBackend, Gap> {
    let has_key = from_remote_state.key().is_some();
    if has_key && is_resolved(&from_remote_state) {
        return Ok(from_remote_state);
    }
    let source = ModuleSource::of(unit)?;
    if let Some(mut in_module) = backend_in_files(unit, &source, is_engine_file)? {
        for flags in from_remote_state.layers {
            in_module.override_with(flags);
        }
        return Ok(in_module);
    }
    if !has_key && matches!(source, ModuleSource::Remote) {
        let key = from_remote_state.key_argument();
        let unseen = Gap::unknown(format!(
            "the backend's `{key}` may be set in the remote module"
        ));
        let in_module = object_of(key, Value::Gap(unseen))?;
        from_remote_state.layers.insert(0, in_module);
    }
    Ok(from_remote_state)
}

fn is_resolved(backend: &DeclaredBackend) -> bool {
    let (location, _settings) = backend.locate();
    !matches!(location, Location::Unresolved(..))
}
