//! Each start of Terragrunt or of the engine costs about a tenth of a small destroy.

use super::*;
use crate::support::engines::file;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Puts first on PATH a script that logs its subcommand and then runs a real program. It returns
/// that script.
fn log_starts(scene: &mut Scene, name: &str, real: &str) -> PathBuf {
    let folder = scene.scratch.path().join(name);
    let script = folder.join(name);
    let real = which::which(real).unwrap();
    let text = format!("#!/bin/sh\necho \"$1\" >>\"$0.log\"\nexec {real:?} \"$@\"\n");
    fs::create_dir(&folder).unwrap();
    fs::write(&script, text).unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();

    let path = format!("{}:{}", folder.display(), scene.env["PATH"]);
    scene.set("PATH", &path);
    script
}

/// The script is named `tofu` whichever engine the tests use, since Terragrunt probes for that.
fn log_engine(scene: &mut Scene) -> PathBuf {
    let real = scene.env["TG_TF_PATH"].clone();
    scene.set("TG_TF_PATH", "tofu");
    log_starts(scene, "tofu", &real)
}

/// Returns the subcommands that a script has logged, and empties its log.
fn starts_of(script: &Path) -> String {
    let log = script.with_extension("log");
    let text = fs::read_to_string(&log).unwrap();
    fs::remove_file(log).unwrap();
    Vec::from_iter(text.lines()).join(" ")
}

#[test]
#[ignore = "needs Terragrunt"]
fn terragrunt_and_the_engine_are_started_no_more_often_than_a_unit_needs() {
    let mut scene = Scene::new().with_engines();
    scene.units(&["dns"]);
    scene.deploy("a", &file("a", ""), "");
    scene.deploy("b", &file("b", ""), "");
    let hook = "before_hook \"h\" {\ncommands = [\"plan\"]\nexecute = [\"true\"]\n}";
    let config = format!("terraform_version_constraint = \">= 1\"\nterraform {{\n{hook}\n}}\n");
    scene.deploy("c", &file("c", ""), &config);
    scene.delete(&["a", "b", "c"]);
    let engine = log_engine(&mut scene);
    let terragrunt = log_starts(&mut scene, "terragrunt", "terragrunt");

    scene.ok("destroy --orphans --auto-approve");
    assert_eq!(scene.files(), NONE);
    assert_eq!(
        starts_of(&terragrunt),
        "--help plan plan init plan destroy destroy destroy"
    );
    // The first is from `terragrunt --help`, and the last is for the unit with the constraint.
    assert_eq!(
        starts_of(&engine),
        "-version -version init plan init plan -version init plan apply apply apply"
    );
}

#[test]
#[ignore = "needs Terragrunt"]
fn no_plan_is_made_if_the_module_that_init_downloads_is_protected() {
    let remote = Scene::new();
    let mut scene = Scene::new().with_engines();
    let protected = file("db", "lifecycle { prevent_destroy = true }");
    remote.write("main.tf", &scene.in_cloud(&protected));
    remote.commit();
    let source = format!("git::file://{}//.", remote.repo.display());
    scene.units(&["dns"]);
    scene.write_unit("db", &format!("terraform {{ source = {source:?} }}\n"));
    scene.apply("db");
    scene.commit();
    scene.delete(&["db"]);
    let engine = log_engine(&mut scene);

    scene.refused(&["prevent-destroy"], "destroy --unit db --auto-approve");
    assert_eq!(starts_of(&engine), "-version -version init");
    scene.assert_nothing_left_behind();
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
    let engine = log_engine(&mut scene);
    fs::remove_file(&found).unwrap();

    scene.ok("destroy --unit app --auto-approve");
    let found = fs::read_to_string(found).unwrap();
    let mut paths = Vec::from_iter(found.lines());
    paths.dedup();
    assert_eq!(paths, [engine.to_str().unwrap()]);
}
