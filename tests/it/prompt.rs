//! The prompt, colour and width on a real pseudo-terminal, and signals.

use crate::support::gcs::Effect;
use crate::support::*;
use nix::sys::signal::{Signal, kill};

const PROMPT: &str = "Type yes";

fn deleted_db() -> Scene {
    let scene = Scene::new();
    scene.units(&["app", "db"]);
    scene.deployed(&["db"]);
    scene.delete(&["db"]);
    scene
}

#[test]
fn only_yes_goes_on_and_the_lock_is_held_meanwhile() {
    let scene = deleted_db();
    for (keys, code) in [
        ("no\n", 3),
        ("y\n", 3),
        ("\n", 3),
        ("\u{4}", 3),
        ("\u{3}", 3),
        ("yes\n", 0),
    ] {
        let terminal = scene.on_terminal("forget --unit db").wait_for(PROMPT);
        assert!(scene.everything()[&lock_key("db")].contains("tgorphan"));
        let (ended, screen) = terminal.send(keys).finish();
        assert!(
            ended == Some(code) && screen.contains("google_container_node_pool.r0"),
            "{keys:?}: {screen}"
        );
        assert_eq!(
            scene.names(),
            Vec::from_iter((code == 3).then(|| key("db"))),
            "{keys:?}"
        );
    }
}

#[test]
fn a_write_while_the_prompt_waits_is_refused() {
    let scene = deleted_db();
    let terminal = scene.on_terminal("forget --unit db").wait_for(PROMPT);
    scene.deployed(&["db"]);
    let (code, screen) = terminal.send("yes\n").finish();
    assert!(code == Some(3) && screen.contains("changed"), "{screen}");
    assert_eq!(scene.everything().len(), 1);
}

#[test]
fn sigterm_releases_the_lock() {
    let scene = deleted_db();
    scene
        .gcs
        .inject(|_, request, _| (request.op == "stat").then_some(Effect::Refuse(503)));
    let mut child = scene
        .command(BINARY, "forget --unit db --auto-approve")
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| scene.names().contains(&lock_key("db")));
    kill(
        nix::unistd::Pid::from_raw(child.id().cast_signed()),
        Signal::SIGTERM,
    )
    .unwrap();
    std::thread::sleep(std::time::Duration::from_millis(200));
    scene.gcs.heal();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(scene.names(), [key("db")]);
}

#[test]
fn a_terminal_gets_colour_its_own_width_and_progress() {
    let scene = deleted_db();
    scene.deployed(&["stray"]);
    assert!(
        scene.on_terminal("plan").finish().1.contains("\u{1b}[")
            && !scene.ok("plan").out.contains('\u{1b}')
    );
    let (_, plain) = scene.on_terminal("show --unit stray --no-color").finish();
    assert!(
        plain.contains("no-history")
            && plain
                .lines()
                .all(|line| line.chars().count() <= 80 || line.contains('\u{1b}')),
        "{plain}"
    );
    scene.gcs.server().latency = std::time::Duration::from_millis(900);
    assert!(scene.on_terminal("plan").finish().1.contains("Reading"));
}
