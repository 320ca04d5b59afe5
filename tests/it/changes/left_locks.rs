//! The locks that a crashed run leaves, and the one command that removes them.

use crate::support::gcs::Effect;
use crate::support::*;
use regex::Regex;
use std::process::Stdio;

fn unlock_command_in(text: &str) -> Option<String> {
    let command = Regex::new("`tgorphan (unlock [^`]+)`").unwrap();
    Some(format!("{} --auto-approve", &command.captures(text)?[1]))
}

#[test]
fn plan_tells_of_locks_on_live_units_once_their_run_has_ended() {
    let scene = Scene::new();
    scene.units(&["old/a", "old/b", "busy"]);
    scene.deployed(&["old/a", "old/b"]);
    scene.rename("old", "new");
    scene.put(&lock_key("busy"), LOCK);
    scene.gcs.inject(|_, request, _| {
        let releases_live_unit = request.op == "delete" && request.object.starts_with("live/new/");
        releases_live_unit.then_some(Effect::Hang { after: false })
    });
    let mut command = scene.command(BINARY, "move --unit 'old/**' --auto-approve");
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| {
        !scene
            .names()
            .iter()
            .any(|name| name.starts_with("live/old/"))
    });
    if cfg!(unix) {
        assert_eq!(unlock_command_in(&scene.ok("plan").out), None);
    }
    child.kill().unwrap();
    child.wait().unwrap();
    scene.gcs.heal();

    let report = scene.ok("plan").says("2 locks").says("for tgorphan move");
    let unlock = unlock_command_in(&report.out).unwrap();
    assert_eq!(column(&scene.json("check")["notes"], "subject"), ["locks"]);
    let again = scene.fails("move --unit 'old/**' --auto-approve", "fits no orphan");
    assert_eq!(unlock_command_in(&again.err).as_ref(), Some(&unlock));

    scene.ok(&unlock);
    assert_eq!(
        scene.names(),
        [lock_key("busy"), key("new/a"), key("new/b")]
    );
    scene.ok(&unlock).says("Nothing to unlock");
}

#[test]
fn a_run_elsewhere_is_told_of_unless_its_locks_are_another_trees() {
    let label = |run: &str| {
        format!(r#"{{"ID": "{run}", "Operation": "tgorphan forget", "Who": "kim (tgorphan)"}}"#)
    };
    let scene = Scene::new();
    scene.units(&["app"]);
    scene.put("theirs/app/default.tflock", &label("theirs"));
    assert_eq!(unlock_command_in(&scene.ok("plan").out), None);

    scene.put("live/app/blue.tflock", &label("ours"));
    let report = scene.ok("plan").says("If that run is dead");
    scene.ok(&unlock_command_in(&report.out).unwrap());
    assert_eq!(scene.names(), ["theirs/app/default.tflock"]);
}
