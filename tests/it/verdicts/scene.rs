//! The scenes that these tests start from, and the assertions that they share.

use crate::support::*;
use jiff::Timestamp;
use std::time::{Duration, SystemTime};

/// A destroy that has passed its guards fails with this, because the scene has no engine.
const NO_ENGINE: &str = "cannot find the engine";

/// A scene with no units, in which a destroy stops just after its guards.
pub fn without_engine() -> Scene {
    let mut scene = Scene::new();
    scene.set("TG_TF_PATH", "no-such-engine");
    scene
}

/// `web` and `queue` are committed on `main` today. Each has a state with one resource.
pub fn web_and_queue() -> Scene {
    let scene = without_engine();
    scene.units(&["web", "queue"]);
    scene.deployed(&["web", "queue"]);
    scene
}

/// Asserts that a destroy with these arguments selects something, and that no guard refuses it.
#[track_caller]
pub fn passes_guards(scene: &Scene, arguments: &str) {
    scene.fails(&format!("destroy {arguments} --auto-approve"), NO_ENGINE);
}

/// Asserts that this guard alone refuses to destroy a unit, and that `--allow` lifts it.
#[track_caller]
pub fn guarded_by(scene: &Scene, guard: &str, unit: &str) -> Ran {
    let refusal = scene.refused(&[guard], &format!("destroy --unit {unit} --auto-approve"));
    passes_guards(scene, &format!("--unit {unit} --allow {guard}"));
    refusal
}

/// Asserts that `destroy --orphans` succeeds, and leaves the bucket as it was.
#[track_caller]
pub fn bulk_destroy_takes_nothing(scene: &Scene) -> Ran {
    let before = scene.everything();
    let ran = scene.ok("destroy --orphans --auto-approve");
    assert_eq!(scene.everything(), before);
    ran
}

/// Dates every later commit this many days before today.
pub fn commit_days_ago(scene: &mut Scene, days: u64) {
    let time = Timestamp::try_from(days_ago(days)).unwrap();
    let date = format!("{} +0000", time.as_second());
    scene.set("GIT_AUTHOR_DATE", &date);
    scene.set("GIT_COMMITTER_DATE", &date);
}

/// Gives a unit a state with one resource of its own, last written this many days before today.
pub fn deployed_days_ago(scene: &Scene, unit: &str, days: u64) {
    let mut object = scene.gcs.put(BUCKET, &key(unit), &state(&[unit]));
    object.created = days_ago(days);
    let mut server = scene.gcs.server();
    let bucket = server.store.bucket(BUCKET).unwrap();
    bucket.erase(&object.name, object.generation);
    bucket.insert(object);
}

fn days_ago(days: u64) -> SystemTime {
    SystemTime::now() - Duration::from_secs(days * 24 * 60 * 60)
}
