//! `declare --tidy`.

use super::*;

#[test]
fn only_the_blocks_that_are_done_go() {
    let scene = pull_request(&["app", "done", "pending", "chained", "waiting"]);
    scene.delete(&["done", "pending", "chained", "waiting"]);
    scene.units(&["end"]);
    let only = |name: &str| with(&moved("app", "end"), &format!("only = [\"*.{name}\"]"));
    let staying = [
        "# Ours.\n".into(),
        removed("pending", false),
        moved("chained", "middle"),
        moved("middle", "end"),
        only("r0"),
        acknowledged("live/waiting/**", "2999-01-01"),
    ];
    let done = [
        removed("done", false),
        only("r1"),
        acknowledged("live/waiting/**", "2020-01-01"),
        acknowledged("live/nothing/**", "2999-01-01"),
    ];
    commit_blocks(&scene, &[&staying[..2], &done, &staying[2..]].concat());
    merge(&scene);
    scene.ok("forget --unit done --auto-approve");
    scene
        .ok("declare --tidy")
        .says("Took out 4 blocks, and left 5");
    assert_eq!(text_of(&scene, FILE), staying.join("\n"));
}

#[test]
fn tidying_clears_the_way_for_a_rename_back() {
    let scene = pull_request(&["app", "dns"]);
    scene.rename("dns", "zones");
    scene.ok("declare --base main");
    merge(&scene);
    scene.ok("move --orphans --auto-approve");
    scene.rename("zones", "dns");
    scene.fails("declare --base main", "declare --tidy");
    scene.ok("declare --tidy");
    scene.ok("declare --base main");
    assert_eq!(text_of(&scene, FILE), moved("zones", "dns"));
}

#[test]
fn a_block_that_is_done_stays_harmless_once_its_destination_has_gone() {
    let scene = pull_request(&["app", "dns"]);
    scene.rename("dns", "zones");
    scene.ok("declare --base main");
    merge(&scene);
    scene.ok("move --orphans --auto-approve");
    scene.delete(&["zones"]);
    assert_eq!(scene.findings("action"), ["zones destroy"]);
}

#[test]
fn a_block_stays_while_another_branch_or_a_mistake_holds_its_state_back() {
    let scene = pull_request(&["app", "a", "b"]);
    scene.delete(&["a"]);
    scene.git("branch staging");
    scene.delete(&["b"]);
    let only = |to: &str, name: &str| with(&moved("app", to), &format!("only = [\"*.{name}\"]"));
    scene.units(&["other"]);
    let blocks = [
        removed("a", true),
        removed("a", false),
        removed("b", false),
        only("typo", "r1"),
        only("other", "r0"),
    ];
    commit_blocks(&scene, &blocks);
    scene.ok("declare --tidy").says("disagree about a");
    assert_eq!(text_of(&scene, FILE), blocks.join("\n"));
}

#[test]
fn nothing_goes_while_a_bucket_is_out_of_sight() {
    let scene = pull_request(&["app", "db"]);
    scene.delete(&["db"]);
    commit_blocks(&scene, &[removed("db", false)]);
    scene.reset_buckets("another");
    scene.fails("declare --tidy", "cannot tell which blocks are done");
    assert_eq!(text_of(&scene, FILE), removed("db", false));
}
