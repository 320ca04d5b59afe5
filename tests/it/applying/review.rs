//! `check --base` on a pull request that has blocks.

use super::scene::*;
use crate::support::*;
use std::fs;

const HOOK: &str = r#"terraform {
  before_hook "x" {
    commands = ["plan"]
    execute  = ["${get_repo_root()}/scripts/x.sh"]
  }
}
"#;

#[cfg(unix)]
#[test]
fn it_runs_no_program_and_writes_nothing() {
    use std::os::unix::fs::PermissionsExt;
    let scene = pull_request(&["app", "dns", "legacy"]);
    let trace = scene.scratch.path().join("ran");
    let program = scene.scratch.path().join("program");
    fs::write(&program, format!("#!/bin/sh\ntouch {}\n", trace.display())).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    scene.delete(&["dns", "legacy"]);
    scene.write_unit(
        "zones",
        &format!("inputs = {{ x = run_cmd({program:?}) }}\n"),
    );
    declare(
        &scene,
        &[
            moved("dns", "zones", "verify = true"),
            destroyed("legacy", ""),
        ],
    );

    let review = format!("{REVIEW} --tf-path {program:?} --terragrunt-path {program:?}");
    assert_eq!(
        outcomes_of(&scene, &review, 0),
        ["move planned", "destroy planned"]
    );
    assert!(!trace.exists());
    assert!(
        !scene
            .gcs
            .requests()
            .iter()
            .any(|each| each.changes_something())
    );
    scene.run("check").exits(2);
}

#[test]
fn a_keep_that_names_nothing_is_an_error_unless_another_state_of_the_block_has_it() {
    let scene = pull_request(&["app", "shop/db", "shop/web"]);
    scene.put(&key("shop/db"), &state(&["one", "two"]));
    scene.delete(&["shop"]);
    declare(
        &scene,
        &[destroyed(
            "shop",
            r#"keep = ["google_container_node_pool.r1"]"#,
        )],
    );
    scene
        .ok(REVIEW)
        .says("destroy 2 resources and leave 1 resource running");
    declare(
        &scene,
        &[destroyed(
            "shop",
            r#"keep = ["google_container_node_pool.r2"]"#,
        )],
    );
    scene
        .run(REVIEW)
        .exits(2)
        .says("in `keep` matches no resource");
    merge(&scene);
    scene.fails(APPLY, "in `keep` matches no resource");
}

#[test]
fn a_block_that_an_earlier_change_left_undone_is_shown_and_fails_nothing() {
    let scene = pull_request(&["app", "legacy"]);
    scene.delete(&["legacy"]);
    declare(&scene, &[forgotten("legacy", "")]);
    scene.put(&lock_key("legacy"), LOCK);
    assert_eq!(outcomes_of(&scene, REVIEW, 2), ["forget refused locked"]);
    merge(&scene);
    scene.git("switch -q -c change");
    assert_eq!(outcomes_of(&scene, REVIEW, 0), ["forget refused locked"]);

    declare(&scene, &[forgotten("legacy", r#"allow = ["in-use"]"#)]);
    assert_eq!(outcomes_of(&scene, REVIEW, 2), ["forget refused locked"]);
}

#[test]
fn a_destroy_may_run_only_what_the_merge_base_has_or_the_diff_shows() {
    let scene = Scene::new();
    scene.units(&["app", "net"]);
    let module = "terraform {\n  source = \"../modules/shop\"\n}\n";
    scene.write_unit("shop", &format!("{module}{}", depends_on("../net")));
    scene.write(
        "modules/shop/main.tf",
        "module \"db\" {\n  source = \"../db\"\n}\n",
    );
    scene.write("modules/db/main.tf", "");
    scene.write_unit("hooked", HOOK);
    scene.write("scripts/x.sh", "");
    scene.commit();
    scene.deployed(&["shop", "hooked"]);
    publish(&scene);

    // One commit edits a file. The next removes a unit, and may take the edit back.
    let rows = [
        ("shop", "shop/terragrunt.hcl", "taken back", 2),
        ("shop", "shop/extra.tf", "taken back", 2),
        ("shop", "root.hcl", "taken back", 2),
        ("shop", "modules/db/main.tf", "taken back", 2),
        ("shop", "net/terragrunt.hcl", "taken back", 2),
        ("hooked", "scripts/x.sh", "left in", 2),
        ("hooked", "scripts/lib.sh", "taken back", 2),
        ("shop", "net/terragrunt.hcl", "left in", 0),
        ("hooked", "scripts/lib.sh", "left in", 0),
        ("shop", "scripts/x.sh", "taken back", 0),
        ("hooked", "app/terragrunt.hcl", "taken back", 0),
        ("shop", "shop/README.md", "taken back", 0),
    ];
    for (unit, file, fate, code) in rows {
        scene.git("reset -q --hard origin/main");
        let text = fs::read_to_string(scene.repo.join(file)).unwrap_or_default();
        scene.write(file, &format!("{text}# edited\n"));
        scene.commit();
        if fate == "taken back" {
            scene.git("revert --no-commit HEAD");
        }
        scene.remove_folder(unit);
        declare(&scene, &[destroyed(unit, "")]);
        let on_branch = scene.run(REVIEW);
        check_out_trial_merge(&scene);
        for ran in [on_branch, scene.run(REVIEW)] {
            assert_eq!(ran.code, Some(code), "{file} {fate}:{ran}");
            assert_eq!(ran.out.contains(file), code == 2, "{file} {fate}:{ran}");
        }
        scene.git("switch -q change");
    }
}

#[test]
fn an_edit_to_a_stack_after_a_unit_has_left_it_fails_nothing() {
    let stack = |units: &[&str]| -> String {
        let block =
            |name| format!("unit {name:?} {{\n source = \"../catalog\"\n path = {name:?}\n}}\n");
        units.iter().map(block).collect()
    };
    const FILE: &str = "shop/terragrunt.stack.hcl";
    const GONE: &str = "shop/.terragrunt-stack/db";
    let scene = Scene::new();
    scene.write_unit("catalog", "");
    scene.write(FILE, &stack(&["db", "web"]));
    scene.commit();
    scene.deployed(&[GONE]);
    publish(&scene);
    scene.write(FILE, &stack(&["web"]));
    declare(&scene, &[destroyed(GONE, "allow = [\"renamed\"]")]);
    scene.write(FILE, &(stack(&["web"]) + "# edited\n"));
    scene.commit();

    check_out_trial_merge(&scene);
    let ran = scene.ok(REVIEW).says("will destroy 1 resource");
    assert!(!ran.out.contains("committed before"), "{ran}");
}

#[test]
fn apply_names_a_block_whose_unit_a_squash_has_left_out_of_history() {
    let scene = pull_request(&["app"]);
    scene.units(&["draft"]);
    scene.deployed(&["draft"]);
    scene.rename("draft", "final");
    declare(&scene, &[moved("draft", "final", "")]);
    merge(&scene);
    scene.ok(APPLY).says("never had a unit at draft");
}

#[test]
fn a_huge_change_fits_a_comment_and_still_counts_what_it_destroys() {
    let scene = pull_request(&["app", "big", "small"]);
    let pools: Vec<String> = (0..3000).map(|number| format!("pool{number}")).collect();
    scene.put(
        &key("big"),
        &state(&Vec::from_iter(pools.iter().map(String::as_str))),
    );
    scene.delete(&["big", "small"]);
    declare(&scene, &[destroyed("big", ""), destroyed("small", "")]);
    let ran = scene.ok(&format!("{REVIEW} --format markdown"));
    assert!(ran.out.len() <= 60_000, "{} bytes", ran.out.len());
    ran.says("will destroy 3001 resources")
        .says("cut short")
        .says("2800 unlisted resources")
        .says("Will destroy small");
}

#[test]
fn names_stay_text_in_every_format() {
    let scene = pull_request(&["app", "legacy"]);
    let hostile = r#""index_key":"`<img src=x> @all\n::error::x","attributes""#;
    scene.put(
        &key("legacy"),
        &state(&["app"]).replace("\"attributes\"", hostile),
    );
    scene.delete(&["legacy"]);
    for more in ["", r#"allow = ["shared-resources"]"#] {
        declare(&scene, &[destroyed("legacy", more)]);
        let markdown = scene
            .run(&format!("{REVIEW} --format markdown"))
            .says("&lt;img")
            .out;
        assert!(
            !markdown.contains("<img") && !markdown.contains("@all"),
            "{markdown}"
        );
        for format in ["text", "github", "markdown"] {
            let out = scene.run(&format!("{REVIEW} --format {format}")).out;
            assert!(
                !out.lines().any(|line| line.trim().starts_with("::error::")),
                "{out}"
            );
        }
    }
}

#[test]
fn a_block_that_was_committed_before_its_removal_is_pointed_out_before_and_after_the_merge() {
    let scene = pull_request(&["app", "db"]);
    declare(&scene, &[forgotten("db", "")]);
    scene.delete(&["db"]);
    scene.ok(REVIEW).says("committed before the removal of db");
    check_out_trial_merge(&scene);
    scene.ok(REVIEW).says("committed before the removal of db");

    scene.git("switch -q -C main change");
    scene.git("push -q origin main");
    scene.ok(APPLY).says("this block is too old to take db");
}

#[test]
fn a_chain_names_all_its_blocks_and_a_move_against_history_gets_a_note() {
    let scene = pull_request(&["app", "db", "dns"]);
    scene.delete(&["db"]);
    scene.rename("dns", "zones");
    scene.units(&["other"]);
    let blocks = [
        moved("db", "old", ""),
        forgotten("old", ""),
        moved("dns", "other", ""),
    ];
    declare(&scene, &blocks);
    let ran = scene.run(&format!("{REVIEW} --format markdown"));
    assert!(!ran.out.contains("committed before"), "{ran}");
    ran.says("Declared at `.tgorphan.hcl:1` and `.tgorphan.hcl:6`.")
        .says("dns became zones, but the block gives its state to other");
}

#[test]
fn a_change_that_tidies_a_block_away_does_not_declare_the_same_one_again() {
    let scene = pull_request(&["app", "db"]);
    for version in ["v2", "v3"] {
        scene.ok("declare --tidy");
        let prefix = format!("live/{version}/${{path_relative_to_include()}}");
        scene.write("root.hcl", &root_config(&prefix));
        scene.ok("declare --base origin/main");
        scene.commit();
        scene.ok(REVIEW).says("will move 2 states");
        merge(&scene);
        scene.ok(APPLY);
        scene.git("switch -q -c change");
    }
    assert_states(&scene, &["v3/app", "v3/db"]);
}
