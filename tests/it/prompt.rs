//! The prompt, colour and width on a real pseudo-terminal, and signals.

use crate::support::gcs::Effect;
use crate::support::terminal::{COLUMNS, CTRL_C, CTRL_D, PROMPT, Screen, Terminal};
use crate::support::*;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::process::Stdio;
use std::time::Duration;

/// `db` is deleted, and its state is the only object.
fn deleted_db() -> Scene {
    let scene = Scene::new();
    scene.units(&["app", "db"]);
    scene.deployed(&["db"]);
    scene.delete(&["db"]);
    scene
}

fn forget_until_the_prompt(scene: &Scene) -> Terminal {
    let terminal = scene.on_terminal("forget --unit db");
    terminal.wait_for(PROMPT);
    terminal
}

/// Answers the prompt of `forget`, and asserts that it held the lock and had shown the resource.
#[track_caller]
fn answer(scene: &Scene, keys: &str) -> Screen {
    let terminal = forget_until_the_prompt(scene);
    let lock = &scene.everything()[&lock_key("db")];
    assert!(lock.contains("tgorphan"), "{lock}");

    terminal.send(keys);
    let screen = terminal.finish();
    let (proposal, _) = screen.text.split_once(PROMPT).unwrap();
    assert!(
        proposal.contains("google_container_node_pool.r0"),
        "{proposal}"
    );
    screen
}

#[test]
fn only_yes_goes_on_and_the_lock_is_held_meanwhile() {
    let scene = deleted_db();
    for keys in ["no\n", "y\n", "\n", CTRL_D, CTRL_C] {
        let screen = answer(&scene, keys);
        assert_eq!(screen.code, Some(3), "{keys:?}: {}", screen.text);
        assert_eq!(guards_named_in(&screen.text), ["unconfirmed"], "{keys:?}");
        assert_eq!(scene.names(), [key("db")], "{keys:?}");
    }

    let screen = answer(&scene, "yes\n");
    assert_eq!(screen.code, Some(0), "{}", screen.text);
    assert_eq!(scene.names(), NONE);
}

#[test]
fn a_write_while_the_prompt_waits_is_refused() {
    let scene = deleted_db();
    let terminal = forget_until_the_prompt(&scene);
    scene.deployed(&["db"]);
    terminal.send("yes\n");

    let screen = terminal.finish();
    assert_eq!(screen.code, Some(3), "{}", screen.text);
    assert_eq!(guards_named_in(&screen.text), ["changed"]);
    let names: Vec<String> = scene.everything().into_keys().collect();
    assert_eq!(names, [key("db")]);
}

#[test]
fn sigterm_releases_the_lock() {
    let scene = deleted_db();
    // The run retries this request, and so it stays where it holds the lock.
    scene
        .gcs
        .inject(|_, request, _| (request.op == "stat").then_some(Effect::Refuse(503)));
    let mut command = scene.command(BINARY, "forget --unit db --auto-approve");
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| scene.names().contains(&lock_key("db")));

    let pid = Pid::from_raw(child.id().cast_signed());
    kill(pid, Signal::SIGTERM).unwrap();
    // The signal must have been seen by the time that the request succeeds.
    std::thread::sleep(Duration::from_millis(200));
    scene.gcs.heal();

    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(scene.names(), [key("db")]);
}

#[test]
fn only_a_terminal_gets_colour_and_it_can_be_turned_off() {
    let scene = deleted_db();
    assert!(scene.on_terminal("plan").finish().has_colour);
    assert!(!scene.on_terminal("plan --no-color").finish().has_colour);
    assert!(!scene.ok("plan").out.contains('\u{1b}'));
}

#[test]
fn text_is_wrapped_to_the_terminals_width() {
    let widest_line = |text: &str| text.lines().map(|line| line.chars().count()).max().unwrap();
    let scene = deleted_db();
    scene.deployed(&["stray"]);
    let piped = scene.ok("show --unit stray").out;
    assert!(
        widest_line(&piped) > COLUMNS.into(),
        "nothing needs wrapping"
    );

    for command in ["show --unit stray", "show --unit stray --no-color"] {
        let text = scene.on_terminal(command).finish().text;
        assert!(text.contains("no-history"), "{text}");
        assert!(widest_line(&text) <= COLUMNS.into(), "{text}");
    }
}

#[test]
fn a_slow_scan_shows_its_progress() {
    let scene = deleted_db();
    scene.gcs.server().latency = Duration::from_millis(900);
    let text = scene.on_terminal("plan").finish().text;
    assert!(text.contains("Reading"), "{text}");
}

#[test]
fn a_long_change_counts_its_states_on_a_terminal() {
    let scene = Scene::new();
    scene.units(&["dns", "a", "b"]);
    scene.emptied(&["a", "b"]);
    scene.delete(&["a", "b"]);
    let held_back = key("b");
    scene.gcs.inject(move |_, request, _| {
        let is_held_back = request.op == "delete" && request.object == held_back;
        is_held_back.then_some(Effect::Hang { after: false })
    });

    let terminal = scene.on_terminal("prune --auto-approve");
    terminal.wait_for("Changing the states: 1 of 2 (");
    terminal.send(CTRL_C);
    assert_eq!(terminal.finish().code, Some(1));
}
