//! One question covers every round.

use super::scene::*;
use crate::support::terminal::PROMPT;
use crate::support::*;

fn move_and_forget() -> Scene {
    let scene = pull_request(&["dns", "legacy"]);
    scene.rename("dns", "zones");
    scene.delete(&["legacy"]);
    declare(
        &scene,
        &[moved("dns", "zones", ""), forgotten("legacy", "")],
    );
    merge(&scene);
    scene
}

#[test]
fn nothing_is_done_without_a_yes() {
    let scene = move_and_forget();
    scene.refused(&["unconfirmed"], "apply");
    let terminal = scene.on_terminal("apply");
    terminal.wait_for(PROMPT);
    terminal.send("no\n");
    assert_eq!(terminal.finish().code, Some(3));
    assert_states(&scene, &["dns", "legacy"]);
}

#[test]
fn a_yes_covers_a_later_round_only_as_it_was_shown() {
    let scene = move_and_forget();
    let terminal = scene.on_terminal("apply");
    terminal.wait_for(PROMPT);
    scene.put(&key("legacy"), &state(&["legacy", "newer"]));
    terminal.send("yes\n");
    let screen = terminal.finish();

    let [shown, rest] = screen.text.split(PROMPT).collect::<Vec<_>>()[..] else {
        panic!("not one question: {}", screen.text);
    };
    assert!(
        shown.contains("move dns to zones") && shown.contains("forget legacy"),
        "{shown}"
    );
    assert_eq!(guards_named_in(rest), ["changed"]);
    assert_eq!(screen.code, Some(1));
    assert_states(&scene, &["legacy", "zones"]);
}
