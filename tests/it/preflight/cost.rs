//! What the hook costs a unit that has its state, which is nearly every unit on every apply.

use super::*;

fn operations(scene: &Scene) -> Vec<String> {
    let requests = scene.gcs.requests().into_iter();
    requests
        .map(|request| format!("{} {}", request.op, request.object))
        .collect()
}

#[test]
fn a_unit_that_has_its_state_costs_two_requests_or_one_if_that_is_large() {
    let scene = renamed();
    passes(&scene, "db").says("db has its state");
    let expected = ["stat", "read"].map(|op| format!("{op} {}", key("db")));
    assert_eq!(operations(&scene), expected);

    scene.put(&key("db"), &state(&["pool"; 1000]));
    scene.gcs.heal();
    passes(&scene, "db");
    assert_eq!(operations(&scene), expected[..1]);
}

/// A folder's time of access changes when it is listed, and a file's when it is read.
#[cfg(target_os = "linux")]
#[test]
fn a_unit_that_has_its_state_runs_no_git_and_opens_nothing_of_the_rest_of_the_tree() {
    use std::fs::{self, File, FileTimes};
    use std::os::unix::fs::PermissionsExt;
    use std::time::UNIX_EPOCH;

    let mut scene = renamed();
    scene.write(".tgorphan.hcl", "");
    let tools = scene.scratch.path().join("tools");
    let sign_of_git = scene.scratch.path().join("git-ran");
    fs::create_dir(&tools).unwrap();
    let stand_in = format!("#!/bin/sh\n: >'{}'\nexit 1\n", sign_of_git.display());
    fs::write(tools.join("git"), stand_in).unwrap();
    fs::set_permissions(tools.join("git"), fs::Permissions::from_mode(0o755)).unwrap();
    scene.set("PATH", tools.to_str().unwrap());

    let watched = [".", "zones", "zones/terragrunt.hcl", ".tgorphan.hcl"];
    for path in watched {
        let file = File::open(scene.repo.join(path)).unwrap();
        let never = FileTimes::new().set_accessed(UNIX_EPOCH);
        file.set_times(never).unwrap();
    }
    let accessed = |path: &str| fs::metadata(scene.repo.join(path)).unwrap().accessed();
    let was_opened = |path: &&str| accessed(path).unwrap() != UNIX_EPOCH;
    let opened = || Vec::from_iter(watched.into_iter().filter(was_opened));

    passes(&scene, "db");
    assert_eq!(opened(), NONE);
    assert!(!sign_of_git.exists());

    // A unit with no state does all of that, which shows that the test would have seen it.
    scene.run("preflight --working-dir zones");
    assert!(sign_of_git.exists());
    fs::read(scene.repo.join("zones/terragrunt.hcl")).unwrap();
    let records_access = was_opened(&"zones/terragrunt.hcl");
    if records_access {
        assert_eq!(opened(), watched);
    }
}

#[test]
fn a_unit_that_cannot_be_judged_passes_with_no_request() {
    let scene = renamed();
    let remote_state = |backend: &str, config: &str| {
        format!("remote_state {{\n  backend = \"{backend}\"\n  config = {{ {config} }}\n}}\n")
    };
    let by_command = r#"bucket = "acme-state", prefix = run_cmd("touch", "ran")"#;
    #[rustfmt::skip]
    let cases = [
        // The unit's file, and why it is not checked.
        (String::new(), "its backend is not one that is scanned"),
        (remote_state("local", r#"path = "x.tfstate""#), "its backend is not one that is scanned"),
        (remote_state("http", ""), "its backend is not one that is scanned"),
        (remote_state("gcs", by_command), "its address is not known"),
    ];
    for (config, why) in cases {
        scene.write("other/terragrunt.hcl", &config);
        passes(&scene, "other").says(why);
        assert_eq!(operations(&scene), NONE, "{config}");
    }
    assert!(!scene.repo.join("other/ran").exists());
}
