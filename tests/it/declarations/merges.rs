//! A block covers what was removed no later than its merge, and counts as merged by its meaning.

use super::*;

const FORGOTTEN: [&str; 1] = ["db forget"];
const UNDECLARED: [&str; 1] = ["db destroy"];

/// The branch has a block for `db`, which was written long ago, and has yet to remove the unit.
fn block_before_removal() -> Scene {
    let mut scene = pull_request(&["app", "db"]);
    scene.set("GIT_AUTHOR_DATE", "2020-01-01T00:00:00Z");
    commit_blocks(&scene, &[removed("db", false)]);
    scene.env.remove("GIT_AUTHOR_DATE");
    scene
}

#[test]
fn a_block_and_a_removal_that_are_merged_together_belong_together() {
    for how in ["--squash", "--no-ff -m merge"] {
        let scene = block_before_removal();
        scene.remove_folder("db");
        assert_eq!(scene.findings("action"), FORGOTTEN);
        scene.commit();
        assert_eq!(scene.findings("action"), FORGOTTEN);
        scene.git("switch -q main");
        scene.git(&format!("merge -q {how} change"));
        scene.commit();
        assert_eq!(scene.findings("action"), FORGOTTEN, "{how}");
    }
}

#[test]
fn commits_that_one_rebase_rewrote_are_one_merge() {
    for (is_rebased, expected) in [(true, FORGOTTEN), (false, UNDECLARED)] {
        let mut scene = block_before_removal();
        let earlier = jiff::Timestamp::now().as_second() - 60 * 60;
        for name in ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"] {
            scene.set(name, &format!("{earlier} +0000"));
        }
        scene.delete(&["db"]);
        scene.env.retain(|name, _| !name.ends_with("_DATE"));
        if is_rebased {
            scene.git("rebase -q -f main");
        }
        scene.git("switch -q -C main");
        scene.git("branch -q -D change");
        assert_eq!(scene.findings("action"), expected);
    }
}

#[test]
fn a_block_from_an_earlier_merge_takes_nothing_until_it_is_written_anew() {
    let scene = block_before_removal();
    merge(&scene);
    scene.delete(&["db"]);
    assert_eq!(scene.findings("action"), UNDECLARED);
    merge(&scene);
    assert_eq!(scene.findings("action"), UNDECLARED);
    scene.ok("plan").says("this block is too old to take db");

    commit_blocks(
        &scene,
        &["# Only a comment is new.".into(), removed("./db", false)],
    );
    assert_eq!(scene.findings("action"), UNDECLARED);
    commit_blocks(&scene, &[]);
    merge(&scene);
    commit_blocks(&scene, &[removed("db", false)]);
    merge(&scene);
    assert_eq!(scene.findings("action"), FORGOTTEN);
}

#[test]
fn merging_the_trunk_into_an_older_removal_does_not_put_it_under_the_trunks_block() {
    let scene = pull_request(&["app", "db"]);
    scene.delete(&["db"]);
    scene.git("switch -q main");
    commit_blocks(&scene, &[removed("db", false)]);
    scene.git("switch -q change");
    scene.git("merge -q -m merge main");
    assert_eq!(scene.findings("action"), UNDECLARED);
}

#[test]
fn a_block_for_an_address_does_not_take_a_state_that_was_written_after_its_merge() {
    for (date, action) in [(None, "forget"), (Some("2020-01-01T00:00:00Z"), "review")] {
        let mut scene = pull_request(&["app"]);
        scene.deployed(&["stranger"]);
        let block = removed(&format!("gs://{BUCKET}/live/stranger"), false);
        if let Some(date) = date {
            scene.set("GIT_COMMITTER_DATE", date);
        }
        commit_blocks(&scene, &[with(&block, r#"allow = ["no-history"]"#)]);
        merge(&scene);
        assert_eq!(scene.findings("action"), [format!("stranger {action}")]);
    }
}

#[test]
fn an_acknowledged_glob_does_not_hide_a_later_orphan() {
    let scene = pull_request(&["app", "db", "later"]);
    scene.delete(&["db"]);
    commit_blocks(&scene, &[acknowledged("live/**", "2999-01-01")]);
    merge(&scene);
    scene.ok("check");
    scene.delete(&["later"]);
    scene.run("check").exits(2);
}

#[test]
fn orphans_passes_by_a_block_that_the_trunk_lacks_whatever_its_layout() {
    let scene = pull_request(&["app", "dns"]);
    scene.delete(&["dns"]);
    scene.units(&["zones"]);
    merge(&scene);
    let move_all = "move --orphans --auto-approve";
    scene.write(FILE, &moved("dns", "zones"));
    scene.run(move_all).says("is not committed");
    scene.commit();
    scene.run(move_all).says("is not on main");
    assert_eq!(scene.names(), [key("app"), key("dns")]);

    merge(&scene);
    scene.write(
        FILE,
        "\u{feff}moved {\r\nto = \"zones/\"\r\nfrom = \"dns\"\r\n}",
    );
    scene.ok(move_all);
    assert_eq!(scene.names(), [key("app"), key("zones")]);
}

#[test]
fn a_new_block_puts_an_older_orphan_under_review() {
    let scene = pull_request(&["app", "db"]);
    scene.put(&key("db"), &state(&["app"]));
    scene.delete(&["db"]);
    merge(&scene);
    scene.ok("check --base main");
    commit_blocks(&scene, &[removed("db", true)]);
    scene.run("check --base main").exits(2);
}

#[test]
fn a_shallow_clone_says_that_it_cannot_tell_what_a_block_means() {
    let mut scene = pull_request(&["app", "db"]);
    scene.delete(&["db"]);
    commit_blocks(&scene, &[removed("db", false)]);
    merge(&scene);
    scene.git("switch -q main");
    scene.clone_with("--depth 1");
    assert_eq!(scene.findings("status action"), ["db unclaimed review"]);
    scene
        .ok("plan")
        .says("which states are meant at .tgorphan.hcl:1");
    scene.fails("declare --tidy", "without the whole history");
}
