//! Each start of the engine costs about a tenth of a small destroy.

use super::*;
use crate::support::engines::file;
use std::fs;
use std::os::unix::fs::PermissionsExt;

#[test]
#[ignore = "needs Terragrunt"]
fn the_engine_is_started_once_for_each_part_of_a_destroy() {
    let scene = Scene::new().with_engines();
    scene.units(&["dns"]);
    scene.deploy("app", &file("f", ""), "");
    scene.delete(&["app"]);

    let engine = scene.scratch.path().join("engine");
    let real = &scene.env["TG_TF_PATH"];
    let script = format!("#!/bin/sh\necho \"$1\" >>\"$0.log\"\nexec {real} \"$@\"\n");
    fs::write(&engine, script).unwrap();
    fs::set_permissions(&engine, fs::Permissions::from_mode(0o755)).unwrap();

    scene.ok(&format!(
        "destroy --unit app --auto-approve --tf-path {}",
        engine.display()
    ));
    let log = fs::read_to_string(engine.with_extension("log")).unwrap();
    assert_eq!(log, "-version\ninit\nplan\nshow\napply\n");
}
