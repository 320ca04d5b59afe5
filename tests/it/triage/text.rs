//! The reports for people, where there are many findings.

use super::old_bucket;
use crate::support::*;
use serde_json::json;

#[test]
fn the_verdict_comes_first_and_each_orphan_has_one_line_until_details_are_asked_for() {
    let scene = old_bucket();
    let report = scene.ok("plan").out;
    assert!(
        report.starts_with("7 orphans: 7 to destroy. 1 may bill.\n"),
        "{report}"
    );
    let lines = Vec::from_iter(report.lines().filter(|line| line.starts_with("  - ")));
    assert_eq!(lines.len(), 7);
    for part in [
        "ml/gpu",
        "by test",
        "@acme/research",
        "1 × google_container_node_pool",
    ] {
        assert!(lines[0].contains(part), "{report}");
    }
    assert!(report.lines().count() < 20, "{report}");
    scene
        .ok("plan --details")
        .says("Retire the <b>trial</b>")
        .says("tgorphan destroy --unit access/team1");
}

#[test]
fn what_may_bill_comes_before_any_action_and_is_never_summed_up() {
    let scene = old_bucket();
    let free = ["a", "a", "b", "b", "c", "c", "d", "d"];
    let billable = [
        "aws_instance",
        "aws_eip",
        "aws_lb",
        "aws_ebs_volume",
        "aws_eks_cluster",
    ];
    let all = free
        .iter()
        .chain(&billable)
        .map(|it| (*it, json!({"id": it})));
    scene.put(&key("stray"), &state_of(&Vec::from_iter(all)));
    for flags in [
        "",
        "--details",
        "--format markdown",
        "--format github",
        "--format html",
    ] {
        let report = scene.ok(&format!("plan {flags}")).out;
        let first_free = report.find("access/team").unwrap();
        for kind in billable {
            assert!(report[..first_free].contains(kind), "{report}");
        }
    }
}

#[test]
fn a_check_says_first_whether_it_has_passed() {
    let scene = old_bucket();
    let verdict = |arguments, code| {
        scene
            .run(arguments)
            .exits(code)
            .out
            .lines()
            .next()
            .unwrap()
            .to_string()
    };
    assert_eq!(
        verdict("check", 2),
        "Failed: 7 orphans: 7 to destroy. 1 may bill."
    );
    scene.git("switch -q -c change");
    assert_eq!(
        verdict("check --base main", 0),
        "Passed: this change orphans nothing (7 older orphans)."
    );
    scene.deployed(&["app"]);
    scene.units(&["other"]);
    scene.delete(&["app"]);
    assert!(verdict("check --base main", 2).starts_with("Failed: this change leaves 1 orphan"));
    scene.clear_bucket();
    assert_eq!(verdict("check", 0), "Passed: no orphans.");
}
