//! A destroy that fails, is interrupted, or meets another run.

use super::scene::scene;
use crate::support::engines::{file, on_destroy};
use crate::support::*;
use serde_json::{Value, json};
use std::fs;

/// A module in which `top` is destroyed first, and then `base`, which runs this command.
fn two_layers(command: &str) -> String {
    file("base", &on_destroy(command)) + &file("top", "depends_on = [local_file.base]")
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_failure_keeps_the_state_stops_what_it_depends_on_and_can_be_run_again() {
    let mut scene = scene();
    scene.deploy("net", &file("net", ""), "");
    let module = two_layers("test -e CLOUD/mended");
    // Some earlier run has left this, so it is no record of ours.
    scene.write("app/errored.tfstate", &state(&["long-gone"]));
    scene.deploy("app", &module, &depends_on("../net"));
    scene.set("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    scene.delete(&["app", "net"]);

    let command = "destroy --orphans --allow in-use --auto-approve --format json";
    let failed = scene.fails(command, "Left: local_file.base");
    assert!(!failed.err.contains("errored.tfstate"), "{}", failed.err);
    let record = failed.json();
    assert_eq!(column(&record["changes"], "outcome"), ["failed", "skipped"]);
    assert_eq!(scene.files(), ["base", "net"]);
    scene.assert_nothing_left_behind();

    // The last write was our own, so `in-use` does not stand.
    fs::write(scene.cloud().join("mended"), "").unwrap();
    scene.ok("destroy --unit app --auto-approve");
    assert_eq!(scene.names(), [key("net")]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs Terragrunt"]
fn the_engines_and_we_respect_each_others_lock_and_ctrl_c_lets_the_engine_stop_first() {
    use crate::support::terminal::{CTRL_C, PROMPT};

    let scene = scene();
    let waits_for_go = "touch CLOUD/started; while [ ! -e CLOUD/go ]; do sleep 0.1; done";
    scene.deploy("app", &two_layers(waits_for_go), "");

    let terminal = scene.on_terminal("destroy --unit app");
    terminal.wait_for(PROMPT);
    let theirs = scene.terragrunt("app", "plan");
    theirs.exits(1).says("tgorphan destroy");

    terminal.send("yes\n");
    wait_until(|| scene.cloud().join("started").exists());
    terminal.send(CTRL_C);
    let screen = terminal.finish();
    assert_eq!(screen.code, Some(1), "{}", screen.text);
    // The proposal names this resource too, so the test looks for the words of the failure.
    assert!(
        screen.text.contains("Left: local_file.base"),
        "{}",
        screen.text
    );
    assert_eq!(scene.tracked("app"), json!(["local_file.base"]));
    scene.assert_nothing_left_behind();

    std::thread::scope(|threads| {
        let theirs = threads.spawn(|| scene.terragrunt("app", "destroy -auto-approve"));
        wait_until(|| scene.names().contains(&lock_key("app")));
        let ours = scene.run("destroy --unit app --allow live --auto-approve");
        fs::write(scene.cloud().join("go"), "").unwrap();
        theirs.join().unwrap().exits(0);
        ours.refused_by(&["locked"]);
    });
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_state_that_the_engine_could_not_write_is_saved_and_an_excluded_unit_is_named() {
    let scene = scene();
    scene.deploy("app", &file("f", ""), "");
    let exclude = r#"
        exclude {
          if      = true
          no_run  = true
          actions = ["plan"]
        }
    "#;
    scene.write_unit("app", exclude);
    let command = "destroy --unit app --from config --allow live --auto-approve";
    scene.fails(command, "`exclude` block");

    scene.delete(&["app"]);
    scene
        .gcs
        .forbid(|request| request.op == "write" && request.object == key("app"));
    let ran = scene.fails("destroy --unit app --auto-approve", "--allow already-gone");
    let mut words = ran.err.split([' ', ',']);
    let path = words.find(|word| word.starts_with('/') && word.ends_with("errored.tfstate"));
    let saved = fs::read(path.unwrap()).unwrap();
    let saved: Value = serde_json::from_slice(&saved).unwrap();
    assert_eq!(saved["resources"], json!([]));
}
