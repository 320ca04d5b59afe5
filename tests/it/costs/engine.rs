//! Each start of the engine costs about a tenth of a small destroy.

use super::*;
use crate::support::engines::file;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

/// Puts first on PATH a `tofu` that logs its subcommand and then runs the tests' engine. It returns
/// that script, whose log has the extension `log`.
fn put_logging_engine_on_path(scene: &mut Scene) -> PathBuf {
    let folder = scene.scratch.path().join("engine");
    let script = folder.join("tofu");
    let real = which::which(&scene.env["TG_TF_PATH"]).unwrap();
    let text = format!("#!/bin/sh\necho \"$1\" >>\"$0.log\"\nexec {real:?} \"$@\"\n");
    fs::create_dir(&folder).unwrap();
    fs::write(&script, text).unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();

    let path = format!("{}:{}", folder.display(), scene.env["PATH"]);
    scene.set("PATH", &path);
    scene.set("TG_TF_PATH", "tofu");
    script
}

#[test]
#[ignore = "needs Terragrunt"]
fn the_engine_is_started_once_for_each_part_of_a_destroy() {
    let mut scene = Scene::new().with_engines();
    scene.units(&["dns"]);
    scene.deploy("app", &file("f", ""), "");
    scene.delete(&["app"]);
    let engine = put_logging_engine_on_path(&mut scene);

    scene.ok("destroy --unit app --auto-approve");
    let log = fs::read_to_string(engine.with_extension("log")).unwrap();
    // The first is from `terragrunt --help`, which is run once for all units.
    assert_eq!(log, "-version\n-version\ninit\nplan\napply\n");
}

#[test]
#[ignore = "needs Terragrunt"]
fn the_units_own_commands_find_the_real_engine_on_path() {
    let mut scene = Scene::new().with_engines();
    let found = scene.scratch.path().join("found");
    let look = format!(r#""sh", "-c", "command -v tofu >>{}""#, found.display());
    let config = format!(
        r#"
        locals {{
          looked = run_cmd({look})
        }}
        terraform {{
          before_hook "look" {{
            commands = ["init", "plan", "destroy"]
            execute  = [{look}]
          }}
        }}
        "#
    );
    scene.units(&["dns"]);
    scene.deploy("app", &file("f", ""), &config);
    scene.delete(&["app"]);
    let engine = put_logging_engine_on_path(&mut scene);
    fs::remove_file(&found).unwrap();

    scene.ok("destroy --unit app --auto-approve");
    let found = fs::read_to_string(found).unwrap();
    let mut paths = Vec::from_iter(found.lines());
    paths.dedup();
    assert_eq!(paths, [engine.to_str().unwrap()]);
}
