//! A bucket that stops answering, and Ctrl-C, in the middle of a bulk change.

use super::injection::{own_locks, unlock_as_documented};
use crate::support::gcs::{Effect, Logged};
use crate::support::*;

const PRUNE: &str = "prune --auto-approve";
/// This is several times as many as are changed at once.
const MANY: usize = 200;

fn empty_orphans(number: usize) -> Scene {
    let scene = Scene::new();
    scene.units(&["app"]);
    let strays: Vec<String> = (0..number).map(|each| format!("stray{each}")).collect();
    scene.emptied(&strays);
    scene
}

fn deletes_state(request: &Logged) -> bool {
    request.op == "delete" && request.object.ends_with(".tfstate")
}

fn count_requests(scene: &Scene, is_counted: fn(&Logged) -> bool) -> usize {
    scene.gcs.requests().into_iter().filter(is_counted).count()
}

fn answer_with(scene: &Scene, effect: Effect, is_hit: fn(&Logged) -> bool) {
    scene
        .gcs
        .inject(move |_, request, _| is_hit(request).then_some(effect));
}

#[test]
fn a_bulk_change_gives_up_and_still_releases_its_locks() {
    let scene = empty_orphans(MANY);
    answer_with(&scene, Effect::Refuse(503), deletes_state);
    let ran = scene.run(&format!("{PRUNE} --format json")).exits(1);
    let outcomes = column(&ran.says("gave up").json()["changes"], "outcome");
    let skipped = outcomes.iter().filter(|each| *each == "skipped").count();
    assert!(skipped > MANY / 2, "only {skipped} were skipped");
    assert!(own_locks(&scene).is_empty());
}

#[test]
fn locks_that_cannot_be_released_get_one_command() {
    let scene = empty_orphans(MANY);
    answer_with(&scene, Effect::Refuse(503), |request| {
        request.op == "delete"
    });
    let ran = scene.fails(PRUNE, "cannot release 200 locks");
    assert_eq!(ran.err.matches("tgorphan unlock").count(), 1, "{ran}");
    // To wait out the retries of each state and of each lock would take twelve for each.
    let deletes = count_requests(&scene, |request| request.op == "delete");
    assert!(deletes < 6 * MANY, "{deletes} attempts");

    scene.gcs.heal();
    unlock_as_documented(&scene, PRUNE, "the outage");
}

#[test]
fn a_move_that_fails_halfway_names_its_backup_and_the_way_on() {
    let scene = Scene::new();
    scene.units(&["web"]);
    scene.deployed(&["web"]);
    scene.rename("web", "site");
    answer_with(&scene, Effect::Refuse(403), deletes_state);
    let ran = scene.run("move --orphans --auto-approve --format json");
    let record = ran.exits(1).json();

    let id = record["backup"].as_str().unwrap();
    let note = format!("The states are backed up as {id}. Run the command again to finish.");
    assert_eq!(items(&record["notes"]), [note]);
}

#[cfg(unix)]
mod ctrl_c {
    use super::*;
    use nix::sys::signal::{Signal, kill};
    use nix::unistd::Pid;
    use std::process::Stdio;
    use std::time::{Duration, Instant};

    /// Interrupts a prune at the first request of one kind, and asserts that it leaves no lock.
    fn interrupt_at(scene: &Scene, is_awaited: fn(&Logged) -> bool) {
        let mut command = scene.command(BINARY, PRUNE);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        wait_until(|| count_requests(scene, is_awaited) > 0);
        kill(Pid::from_raw(child.id().cast_signed()), Signal::SIGINT).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(1));
        assert!(own_locks(scene).is_empty());
    }

    #[test]
    fn stops_the_taking_of_locks() {
        let scene = empty_orphans(MANY);
        scene.gcs.server().latency = Duration::from_millis(200);
        let takes_lock = |request: &Logged| request.op == "write";
        interrupt_at(&scene, takes_lock);
        assert!(count_requests(&scene, takes_lock) < MANY);
    }

    #[test]
    fn stops_the_retries() {
        let scene = empty_orphans(1);
        answer_with(&scene, Effect::Refuse(503), deletes_state);
        interrupt_at(&scene, deletes_state);
        assert!(count_requests(&scene, deletes_state) < 6);
    }

    #[test]
    fn cuts_short_a_request_that_hangs() {
        let scene = empty_orphans(1);
        answer_with(&scene, Effect::Hang { after: false }, deletes_state);
        let started = Instant::now();
        interrupt_at(&scene, deletes_state);
        assert!(started.elapsed() < Duration::from_secs(19));
    }
}
