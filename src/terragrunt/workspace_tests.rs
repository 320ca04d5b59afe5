//! Which workspace a unit chooses, and that history can see the choice change.

use super::environments::Environments;
use super::resolver::Resolver;
use super::site::{Site, UNIT_FILE};
use super::site_units::SiteUnits;
use super::trace::{HashedPath, Level};
use super::unit::ChosenWorkspace::{Named, NotChosen, Unknown};
use crate::files::Disk;
use std::fs;
use std::path::Path;
use tempfile::TempDir;

const PREAMBLE: &str = r#"
locals {
  stage = get_env("STAGE", "dev")
  color = "blue"
}
remote_state {
  backend = "gcs"
  config  = { bucket = "b", prefix = local.stage }
}
"#;

/// Resolves a unit that has one `extra_arguments` block.
fn resolve(folder: &Path, command: &str, env_vars: &str) -> SiteUnits {
    let block = format!("commands = [{command:?}]\nenv_vars = {env_vars}");
    let text = format!("{PREAMBLE}terraform {{\nextra_arguments \"w\" {{\n{block}\n}}\n}}\n");
    fs::write(folder.join(UNIT_FILE), text).unwrap();
    let disk = Disk::default();
    let environments = Environments::default();
    Resolver::new(folder, &disk, &environments).resolve(&Site::of_unit(folder.into()))
}

#[test]
fn a_workspace_is_named_only_if_no_variable_decides_it() {
    let scratch = TempDir::new().unwrap();
    let blue = || Named("blue".into());
    for (env_vars, expected) in [
        ("{ TF_WORKSPACE = local.color }", blue()),
        (r#"{ TF_WORKSPACE = "blue", X = get_env("X", "") }"#, blue()),
        (r#"merge({ X = 1 }, { TF_WORKSPACE = "blue" })"#, blue()),
        (r#"{ X = run_cmd("x") }"#, NotChosen),
        (r#"merge({ X = get_env("X", "") })"#, NotChosen),
        (r#"{ TF_WORKSPACE = "" }"#, NotChosen),
        ("{ TF_WORKSPACE = local.stage }", Unknown),
        (r#"{ TF_WORKSPACE = get_env("W", "blue") }"#, Unknown),
        (r#"{ TF_WORKSPACE = get_env("W", "") }"#, Unknown),
        (r#"{ TF_WORKSPACE = run_cmd("x") }"#, Unknown),
        (r#"jsondecode(run_cmd("x"))"#, Unknown),
    ] {
        let found = resolve(scratch.path(), "apply", env_vars);
        assert_eq!(found.units[0].workspace, expected, "{env_vars}");
    }
    let only_for_output = resolve(scratch.path(), "output", r#"{ TF_WORKSPACE = "blue" }"#);
    assert_eq!(only_for_output.units[0].workspace, NotChosen);
}

#[test]
fn what_decides_the_workspace_is_traced_and_other_variables_are_not() {
    let scratch = TempDir::new().unwrap();
    let color = HashedPath::new(&scratch.path().join(UNIT_FILE)).item(Level::Locals, "color");
    for (env_vars, is_traced) in [
        ("{ TF_WORKSPACE = local.color }", true),
        ("{ TF_VAR_color = local.color }", false),
    ] {
        let found = resolve(scratch.path(), "apply", env_vars);
        assert_eq!(found.trace.contains(&color), is_traced, "{env_vars}");
    }
}
