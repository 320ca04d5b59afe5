//! Each finding of `check` says whether it fails the check.

use super::scene::web_and_queue;
use crate::support::*;

#[test]
fn only_the_orphans_that_a_check_is_about_count() {
    let scene = web_and_queue();
    scene.units(&["audit", "batch"]);
    scene.deployed(&["audit", "trial"]);
    scene.emptied(&["batch"]);
    scene.delete(&["audit"]);
    scene.git("switch -q -c experiment");
    scene.units(&["trial"]);
    scene.git("switch -q -c tidy main");
    scene.delete(&["batch", "queue"]);

    // `audit` is an older orphan, `batch` is empty, and `trial` is no orphan.
    let units = ["audit", "batch", "queue", "trial"];
    let cases = [
        ("", [true, true, true, false]),
        ("--fail-on resources", [true, false, true, false]),
        ("--base main", [false, true, true, false]),
    ];
    for (flags, expected) in cases {
        let ran = scene.run(&format!("check --format json {flags}")).exits(2);
        let findings = &ran.json()["findings"];
        assert_eq!(column(findings, "unit"), units);
        assert_eq!(column(findings, "counts"), expected, "check {flags}");
    }
}
