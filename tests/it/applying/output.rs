//! What the reports say of blocks, word for word.

use super::scene::*;
use crate::support::transcript::Transcript;
use crate::support::*;

const ACKNOWLEDGED: &str = r#"acknowledged {
  state  = "gs://acme-state/live/waiting/**"
  reason = "waiting for the data team"
  until  = "2999-01-01"
}
"#;

#[test]
fn a_review_in_every_format() {
    let scene = Scene::new().frozen();
    let units = ["app", "dns", "old", "shared", "shop", "stray", "waiting"];
    scene.units(&units);
    scene.deployed(&units);
    scene.put(&key("shop"), &state(&["db", "web", "dns"]));
    scene.put(&key("shared"), &state(&["app"]));
    scene.delete(&["old"]);
    publish(&scene);
    scene.move_folder("dns", "zones");
    scene.delete(&["shared", "shop", "stray", "waiting"]);
    let more = "keep = [\"google_container_node_pool.r0\"]\n  allow = [\"shared-resources\"]";
    let blocks = [
        moved("dns", "zones", ""),
        destroyed("shop", more),
        destroyed("shared", ""),
        ACKNOWLEDGED.into(),
    ];
    declare(&scene, &blocks);

    let mut transcript = Transcript::default();
    for format in ["text", "markdown", "github"] {
        transcript.run(&scene, &format!("{REVIEW} --format {format}"));
    }
    transcript
        .run(&scene, &format!("{REVIEW} --format json"))
        .json();
    transcript.run_all(
        &scene,
        &["plan", "plan --format markdown", "show --unit shop"],
    );
    transcript.assert_matches("review");
}

#[test]
fn an_apply_that_does_some_blocks_and_refuses_another() {
    let scene = Scene::new().frozen();
    let units = ["busy", "dns", "legacy"];
    scene.units(&units);
    scene.deployed(&units);
    scene.move_folder("dns", "zones");
    scene.delete(&["busy", "legacy"]);
    declare(
        &scene,
        &[
            forgotten("busy", ""),
            forgotten("legacy", ""),
            moved("dns", "zones", ""),
        ],
    );
    scene.put(&lock_key("busy"), LOCK);

    let mut transcript = Transcript::default();
    let apply = format!("{APPLY} --summary ../summary.md");
    transcript.run(&scene, "apply --dry-run");
    // The order of two backups' names depends on the clock, so this run's objects are left out.
    transcript.note(&format!("{apply}{}", scene.run(&apply).exits(1)));
    transcript.run(&scene, APPLY);
    let summary = std::fs::read_to_string(scene.scratch.path().join("summary.md")).unwrap();
    transcript.note(&format!("summary.md\n{summary}"));
    transcript.assert_matches("apply");
}
