//! Runs tgorphan with a fault at one of its own requests. An engine's requests pass untouched.

use crate::support::gcs::{Effect, Logged, Object};
use crate::support::*;
use regex::Regex;
use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Duration;

/// Whether the server carries out the request at which tgorphan is killed.
#[derive(Clone, Copy, Debug)]
pub enum Kill {
    BeforeItHappens,
    AfterItHappens,
}

impl Kill {
    pub const BOTH: [Self; 2] = [Self::BeforeItHappens, Self::AfterItHappens];
}

/// How many requests tgorphan itself has made.
#[derive(Clone, Copy)]
pub struct Counts {
    pub requests: usize,
    /// The writes and deletes among them.
    pub changes: usize,
}

impl Counts {
    pub fn of(scene: &Scene) -> Self {
        let requests = own_requests(scene);
        Self {
            requests: requests.len(),
            changes: requests
                .iter()
                .filter(|each| each.changes_something())
                .count(),
        }
    }
}

/// Returns the logged requests that tgorphan itself has made.
pub fn own_requests(scene: &Scene) -> Vec<Logged> {
    let mut requests = scene.gcs.requests();
    requests.retain(|request| !request.is_from_engine());
    requests
}

/// Returns the locks in the bucket, but for the one that a test has put there as someone else's.
pub fn own_locks(scene: &Scene) -> Vec<Object> {
    let objects = scene.gcs.objects(BUCKET).into_values();
    objects
        .filter(|object| object.name.ends_with(".tflock") && object.data != LOCK)
        .collect()
}

/// Asserts that no lock of tgorphan's is left, unless its release was the request that was refused.
#[track_caller]
pub fn assert_locks_released(scene: &Scene, refused_at: usize) {
    let refused = &own_requests(scene)[refused_at];
    for lock in own_locks(scene) {
        let was_its_release = refused.op == "delete" && refused.object == lock.name;
        assert!(was_its_release, "refusing {refused:?} left {}", lock.name);
    }
}

/// Does what "After a crash" in docs/safety.md says about locks: it runs the command again, and
/// then the one `unlock` command that this prints. No lock may be left after that.
#[track_caller]
pub fn unlock_as_documented(scene: &Scene, arguments: &str, what: &str) {
    if own_locks(scene).is_empty() {
        return;
    }
    let again = scene.run(arguments);
    // The command was itself an `unlock`.
    if own_locks(scene).is_empty() {
        return;
    }
    let suggestion = Regex::new("`tgorphan (unlock [^`]+)`").unwrap();
    let mut suggested: Vec<_> = suggestion.captures_iter(&again.err).collect();
    // `apply` repeats the command under each block that is refused.
    suggested.dedup_by(|one, other| one[1] == other[1]);
    assert_eq!(suggested.len(), 1, "after {what}:{again}");
    scene.ok(&format!("{} --auto-approve", &suggested[0][1]));
    assert!(own_locks(scene).is_empty(), "{what} left a lock for good");
}

/// Runs a command to its end with one request refused, and asserts that it got that far.
#[track_caller]
pub fn run_refused_at(scene: &Scene, arguments: &str, at: usize) -> Ran {
    let mut numbers = 0..;
    scene.gcs.inject(move |_, request, _| {
        let is_hit = !request.is_from_engine() && numbers.next() == Some(at);
        is_hit.then_some(Effect::Refuse(403))
    });
    let ran = scene.run(arguments);
    assert!(own_requests(scene).len() > at, "no request {at}:{ran}");
    ran
}

/// Loses the reply to the first attempt at each request, and asserts that the command succeeds. A
/// lost reply is retried and leaves no trace, so one run can lose them all.
#[track_caller]
pub fn run_losing_replies(scene: &Scene, arguments: &str, undisturbed: Counts) {
    let mut awaiting_retry = BTreeSet::new();
    scene.gcs.inject(move |_, request, _| {
        let same_request = (request.op, request.object.clone());
        if request.is_from_engine() || awaiting_retry.remove(&same_request) {
            return None;
        }
        awaiting_retry.insert(same_request);
        Some(Effect::LoseReply)
    });
    scene.ok(arguments);
    let requests = own_requests(scene).len();
    assert!(
        requests >= 2 * undisturbed.requests,
        "only {requests} requests"
    );
}

/// Runs a command until one of its writes and deletes, and kills it there. Later ones do not
/// happen. A kill at a read would leave just what a kill before the next of those does.
pub fn run_until_killed(scene: &Scene, arguments: &str, at: usize, kill: Kill) {
    let mut numbers = 0..;
    scene.gcs.inject(move |_, request, _| {
        if request.is_from_engine() || !request.changes_something() {
            return None;
        }
        let number = numbers.next().unwrap();
        let happens = number == at && matches!(kill, Kill::AfterItHappens);
        (number >= at).then_some(Effect::Hang { after: happens })
    });
    let mut child = scene
        .command(BINARY, arguments)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| scene.gcs.requests().iter().any(|request| request.hung));
    child.kill().unwrap();
    child.wait().unwrap();
    // A request that was already on its way must not land after the server is healed.
    std::thread::sleep(Duration::from_millis(30));
}
