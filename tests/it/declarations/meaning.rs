//! What the blocks mean to a scan, and to the commands that are run by hand.

use super::*;

#[test]
fn a_block_outranks_history() {
    let scene = pull_request(&["app", "dns", "legacy"]);
    scene.rename("dns", "zones");
    scene.delete(&["legacy"]);
    scene.units(&["other"]);
    commit_blocks(&scene, &[moved("dns", "other"), removed("legacy", false)]);
    assert_eq!(
        scene.findings("status successor action command"),
        [
            "dns renamed other move tgorphan apply",
            "legacy deleted null forget tgorphan apply"
        ]
    );
    scene.ok("move --unit dns --auto-approve");
    assert!(scene.names().contains(&key("other")));
}

#[test]
fn renamed_stands_against_a_removed_block_unless_it_is_allowed() {
    let scene = pull_request(&["app", "dns"]);
    scene.rename("dns", "zones");
    merge(&scene);
    for (destroy, verb) in [(true, "destroy"), (false, "forget")] {
        let block = removed("dns", destroy);
        commit_blocks(&scene, std::slice::from_ref(&block));
        assert_eq!(
            scene.findings("action candidates"),
            [r#"dns review ["zones"]"#]
        );
        scene.refused(&["renamed"], &format!("{verb} --unit dns --auto-approve"));

        commit_blocks(&scene, &[with(&block, r#"allow = ["renamed"]"#)]);
        assert_eq!(
            scene.findings("status action"),
            [format!("dns deleted {verb}")]
        );
    }
}

#[test]
fn a_move_onto_another_state_is_to_be_reviewed_and_two_moves_to_one_unit_are_a_mistake() {
    let scene = pull_request(&["app", "a", "b"]);
    scene.delete(&["a", "b"]);
    commit_blocks(&scene, &[moved("a", "app")]);
    assert_eq!(scene.findings("action"), ["a review", "b destroy"]);
    commit_blocks(&scene, &[moved("a", "app"), moved("b", "app")]);
    scene.fails("plan", "both move a state to app");
}

#[test]
fn a_live_source_stops_a_scan_and_shows_the_line_but_does_not_stop_units() {
    let scene = pull_request(&["app", "db"]);
    commit_blocks(&scene, &["# Gone.".into(), removed("db", true)]);
    for command in ["plan", "declare --base main", "prune --auto-approve"] {
        let ran = scene.fails(command, ".tgorphan.hcl:2: db is a live unit");
        ran.says("2 │ removed {");
    }
    scene.ok("units");
}

#[test]
fn a_mistyped_source_is_warned_of() {
    let scene = pull_request(&["app", "db"]);
    scene.delete(&["db"]);
    commit_blocks(&scene, &[removed("bd", false)]);
    scene
        .run("check --base main")
        .exits(2)
        .says("never had a unit at bd");
}

#[test]
fn a_block_takes_every_workspace_and_an_address_just_one() {
    let scene = pull_request(&["app", "db"]);
    scene.put("live/db/blue.tfstate", &state(&["blue"]));
    scene.delete(&["db"]);
    let one_workspace = format!("gs://{BUCKET}/live/db/blue.tfstate");
    for (from, default) in [("db", "db forget"), (&one_workspace, "db destroy")] {
        commit_blocks(&scene, &[removed(from, false)]);
        assert_eq!(
            scene.findings("action"),
            ["db/blue.tfstate forget", default]
        );
    }
}

#[test]
fn blocks_with_only_declare_an_orphan_once_they_take_all_of_it() {
    let scene = pull_request(&["app", "shop"]);
    scene.put(&key("shop"), &state(&["web", "db"]));
    scene.delete(&["shop"]);
    let part = |name: &str| {
        let only = format!("only = [\"google_container_node_pool.{name}\"]");
        with(&moved("shop", "app"), &only)
    };
    commit_blocks(&scene, &[part("r0")]);
    assert_eq!(scene.findings("action"), ["shop review"]);
    scene.refused(&["renamed"], "destroy --unit shop --auto-approve");
    commit_blocks(&scene, &[part("r0"), part("r1")]);
    assert_eq!(scene.findings("action"), ["shop move"]);
}

#[test]
fn destroy_spares_what_a_block_forgets_keeps_or_acknowledges() {
    let scene = pull_request(&["app", "empty", "forgotten", "kept", "waiting"]);
    scene.emptied(&["empty"]);
    scene.delete(&["empty", "forgotten", "kept", "waiting"]);
    let blocks = [
        removed("forgotten", false),
        acknowledged("live/{empty,kept,waiting}/**", "2999-01-01"),
    ];
    commit_blocks(&scene, &blocks);
    merge(&scene);
    let before = scene.everything();
    for command in ["destroy --orphans", "prune"] {
        let ran = scene.ok(&format!("{command} --auto-approve"));
        ran.says("acknowledges it until 2999-01-01");
    }
    assert_eq!(scene.everything(), before);
    scene.refused(
        &["prevent-destroy"],
        "destroy --unit forgotten --auto-approve",
    );

    let keep = r#"keep = ["google_container_node_pool"]"#;
    commit_blocks(&scene, &[with(&removed("kept", true), keep)]);
    let kept = r#"kept ["google_container_node_pool.r0"]"#;
    assert!(scene.findings("kept").contains(&kept.into()));
}

#[test]
fn an_orphan_is_shown_from_the_folder_that_a_block_moves_it_to() {
    let mut scene = pull_request(&["old/a", "other"]);
    scene.delete(&["old"]);
    scene.units(&["new/a"]);
    commit_blocks(&scene, &[moved("old", "new")]);
    scene.cwd = "new".into();
    assert_eq!(scene.findings("successor"), ["old/a new/a"]);
}
