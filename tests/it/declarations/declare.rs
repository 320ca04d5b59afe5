//! `declare --base` and `declare --acknowledge`.

use super::*;

/// Runs `declare --base`, and asserts that it needs no bucket and leaves no block missing. Returns
/// the root's file.
#[track_caller]
fn declared(scene: &mut Scene, flags: &str) -> String {
    let server = scene.env["STORAGE_EMULATOR_HOST"].clone();
    scene.set("STORAGE_EMULATOR_HOST", "http://127.0.0.1:9");
    scene.run("declare --base main --check").exits(2);
    scene.ok(&format!("declare --base main {flags}"));
    let text = text_of(scene, FILE);
    scene.ok("declare --base main --check");
    assert_eq!(
        scene.ok("declare --base main").out,
        "No block is missing.\n"
    );
    assert_eq!(text_of(scene, FILE), text);
    scene.set("STORAGE_EMULATOR_HOST", &server);
    text
}

fn address(unit: &str) -> String {
    format!("gs://{BUCKET}/live/{unit}")
}

#[test]
fn a_folder_gets_one_block_only_where_that_is_exact() {
    let mut scene = pull_request(&["gke/a", "gke/b", "gke/c", "net/a", "net/b", "net/stays"]);
    scene.remove_folder("gke/c");
    scene.move_folder("gke", "clusters");
    scene.move_folder("net/a", "vpc/a");
    scene.move_folder("net/b", "vpc/b");
    let expected = [
        moved("gke", "clusters"),
        moved("net/a", "vpc/a"),
        moved("net/b", "vpc/b"),
        removed("gke/c", true),
    ];
    assert_eq!(
        declared(&mut scene, "--deleted destroy"),
        expected.join("\n")
    );
    assert_eq!(
        scene.findings("action successor"),
        [
            "gke/a move clusters/a",
            "gke/b move clusters/b",
            "gke/c destroy null",
            "net/a move vpc/a",
            "net/b move vpc/b"
        ]
    );
}

#[test]
fn a_path_that_would_take_more_gives_way_to_the_address() {
    let mut scene = pull_request(&["app", "app/child", "db", "db/ancient", "web"]);
    scene.delete(&["db/ancient"]);
    merge(&scene);
    scene.git("rm -q app/terragrunt.hcl db/terragrunt.hcl");
    let expected = ["app", "db"].map(|unit| removed(&address(unit), false));
    assert_eq!(
        declared(&mut scene, "--deleted forget"),
        expected.join("\n")
    );
    let findings = ["app forget", "db/ancient destroy", "db forget"];
    assert_eq!(scene.findings("action"), findings);
}

#[test]
fn a_new_prefix_gets_one_block_and_a_rename_that_keeps_its_address_gets_none() {
    let mut scene = pull_request(&["a", "b"]);
    scene.write("root.hcl", &root_config("v2/${path_relative_to_include()}"));
    assert_eq!(declared(&mut scene, ""), moved(".", "."));
    assert_eq!(scene.findings("action successor"), ["a move a", "b move b"]);

    let scene = Scene::new();
    scene.write(
        "root.hcl",
        &root_config("${basename(get_terragrunt_dir())}"),
    );
    scene.units(&["old/a", "b"]);
    scene.git("switch -q -c change");
    scene.rename("old", "new");
    scene.ok("declare --base main --check");
}

#[test]
fn a_block_goes_to_the_nearest_file_and_any_name_stays_text() {
    let name = "caf\u{e9} ${x} \"q\"";
    let mut scene = pull_request(&["app", "team/db", &format!("team/{name}")]);
    let before = "\u{feff}# Ours.\r\nkeep = []";
    scene.write("team/.tgorphan.hcl", before);
    scene.move_folder("team/db", "db");
    scene.remove_folder(&format!("team/{name}"));
    assert_eq!(declared(&mut scene, "--deleted forget"), "");

    let text = text_of(&scene, "team/.tgorphan.hcl");
    let first_block = moved("db", "../db").replace('\n', "\r\n");
    assert!(
        text.starts_with(&format!("{before}\r\n\r\n{first_block}")),
        "{text}"
    );
    let forgotten = format!("team/{name} forget");
    assert_eq!(scene.findings("action"), [&forgotten, "team/db move"]);
}

#[test]
fn a_unit_that_resolves_only_in_ci_is_declared_by_its_path() {
    let mut scene = Scene::new();
    scene.write(
        "root.hcl",
        &root_config("${get_env(\"STAGE\")}/${path_relative_to_include()}"),
    );
    scene.units(&["app", "db"]);
    scene.put("prod/db/default.tfstate", &state(&["db"]));
    scene.git("switch -q -c change");
    scene.delete(&["db"]);
    assert_eq!(
        declared(&mut scene, "--deleted forget"),
        removed("db", false)
    );
    scene.set("STAGE", "prod");
    assert_eq!(scene.findings("action"), ["prod/db forget"]);
}

#[test]
fn a_second_change_of_address_gets_blocks_of_its_own() {
    let mut scene = pull_request(&["app"]);
    for version in ["v2", "v3"] {
        let prefix = format!("{version}/${{path_relative_to_include()}}");
        scene.write("root.hcl", &root_config(&prefix));
        declared(&mut scene, "");
        merge(&scene);
        assert!(scene.findings("command")[0].ends_with("tgorphan apply"));
        scene.ok("move --orphans --auto-approve");
    }
    let expected = [
        moved("app", "app"),
        moved(&format!("gs://{BUCKET}/v2/app"), "app"),
    ];
    assert_eq!(text_of(&scene, FILE), expected.join("\n"));
}

#[test]
fn without_an_answer_nothing_is_written() {
    let scene = pull_request(&["app", "db", "dns"]);
    scene.rename("dns", "zones");
    scene.delete(&["db"]);
    scene.fails("declare --base main", "--deleted destroy");
    assert!(!scene.repo.join(FILE).exists());
}

#[cfg(unix)]
#[test]
fn on_a_terminal_it_asks_about_each_deletion() {
    let scene = pull_request(&["app", "a", "b"]);
    scene.delete(&["a", "b"]);
    let terminal = scene.on_terminal("declare --base main");
    terminal.wait_for("a was deleted");
    terminal.send("yes\n\nforget\n");
    terminal.wait_for("b was deleted");
    terminal.send("destroy\n");
    assert_eq!(terminal.finish().code, Some(0));
    let expected = [removed("a", false), removed("b", true)];
    assert_eq!(text_of(&scene, FILE), expected.join("\n"));
}

#[test]
fn a_unit_that_may_have_an_heir_gets_no_removed_block() {
    for is_copy_merged_first in [false, true] {
        let scene = pull_request(&["app", "db", "gone"]);
        scene.write(
            "orders/terragrunt.hcl",
            &text_of(&scene, "db/terragrunt.hcl"),
        );
        scene.commit();
        if is_copy_merged_first {
            merge(&scene);
        }
        scene.delete(&["db", "gone"]);
        let ran = scene.fails(
            "declare --base main --deleted destroy",
            "no block was written for db",
        );
        ran.says("db may live on as orders");
        assert_eq!(text_of(&scene, FILE), removed("gone", true));
        scene.run("declare --base main --check").exits(2);
    }
}

#[test]
fn the_commands_for_a_swap_and_for_a_shift_work_as_printed() {
    let swap = [("a", "tmp"), ("b", "a"), ("tmp", "b")];
    let shift = [("b", "c"), ("a", "b")];
    for (renames, new_name_of_b) in [(&swap[..], "a"), (&shift, "c")] {
        let scene = pull_request(&["app", "a", "b"]);
        let before = scene.objects();
        for (old, new) in renames {
            scene.move_folder(old, new);
        }
        scene.commit();
        let ran = scene
            .ok("declare --base main")
            .says("no block can describe");
        assert!(!scene.repo.join(FILE).exists());
        for line in ran.err.lines() {
            match line.trim().split_once(' ') {
                Some(("git", arguments)) => drop(scene.git(arguments)),
                Some(("tgorphan", rest)) => drop(scene.ok(&format!("{rest} --auto-approve"))),
                _ => {}
            }
        }
        let after = scene.objects();
        assert_eq!(after.len(), 3, "{}", ran.err);
        assert_eq!(after[&key("b")], before[&key("a")]);
        assert_eq!(after[&key(new_name_of_b)], before[&key("b")]);
        assert_eq!(scene.git("status --porcelain"), "");
    }
}

#[cfg(unix)]
#[test]
fn a_link_cannot_have_a_file_outside_the_tree_written() {
    let scene = pull_request(&["app", "dns"]);
    scene.rename("dns", "zones");
    let outside = scene.scratch.path().join("outside");
    std::os::unix::fs::symlink(&outside, scene.repo.join(FILE)).unwrap();
    scene.fails("declare --base main", "a link to no file in the tree");
    assert!(!outside.exists());
}

#[test]
fn acknowledging_names_each_undeclared_orphan_exactly_and_once() {
    let scene = pull_request(&["app", "db", "declared"]);
    scene.delete(&["db", "declared"]);
    scene.deployed(&[r"[a]*{b}\c"]);
    commit_blocks(&scene, &[removed("declared", false)]);
    let acknowledge = "declare --acknowledge --until 2999-01-01 --reason 'ask \"${them}\"'";
    scene.ok(acknowledge);
    scene.ok(acknowledge).says("No orphan is left");
    assert_eq!(text_of(&scene, FILE).matches("acknowledged {").count(), 2);
    scene.ok("forget --unit declared --auto-approve");
    scene.ok("check");

    scene.deployed(&["axbc"]);
    scene.run("check").exits(2);
    let too_late = "declare --acknowledge --until 2020-01-01 --reason late";
    scene.fails(too_late, "has come already");
}

#[test]
fn a_successor_that_gives_other_names_is_warned_of_and_does_not_override_the_flag() {
    let named = |name: &str| {
        format!(
            "terraform {{\n  source = \"tfr:///acme/svc/x\"\n}}\ninputs = {{ name = {name:?} }}\n"
        )
    };
    let scene = pull_request(&["dns"]);
    scene.write_unit("mail", &named("mail"));
    merge(&scene);
    scene.remove_folder("mail");
    scene.write_unit("chat", &named("chat"));

    let with_flag = "declare --base main --deleted forget";
    scene.fails(with_flag, "no block was written for mail");
    assert_eq!(text_of(&scene, FILE), "");
    scene.ok("declare --base main").says("other names");
    assert_eq!(text_of(&scene, FILE), moved("mail", "chat"));

    // With the same names it is a plain rename.
    scene.write(FILE, "");
    scene.write_unit("chat", &named("mail"));
    let ran = scene.ok(with_flag).says("--deleted was not used");
    assert!(!ran.err.contains("other names"), "{}", ran.err);
    assert_eq!(text_of(&scene, FILE), moved("mail", "chat"));
}
