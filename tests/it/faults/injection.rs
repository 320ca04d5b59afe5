//! Runs tgorphan with a fault at one of its own requests. An engine's requests pass untouched.

use crate::support::gcs::{Effect, Logged};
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
    let mut requests = scene.requests();
    requests.retain(|request| !request.is_from_engine());
    requests
}

/// Returns the label of each lock in the bucket, but for those that a test has put there as someone
/// else's.
pub fn own_locks(scene: &Scene) -> Vec<String> {
    let mut labels = scene.locks();
    labels.retain(|label| label != LOCK);
    labels
}

/// Asserts that no lock of tgorphan's is left, unless its release was the request that was refused.
#[track_caller]
pub fn assert_locks_released(scene: &Scene, refused_at: usize) {
    let refused = &own_requests(scene)[refused_at];
    let is_on_lock = refused.object.ends_with(".tflock")
        || (refused.object.starts_with("row:") && !refused.object.ends_with("-md5"));
    // On S3, a lock file is looked at just before it is deleted.
    let looks_first = scene.url("").starts_with("s3://") && refused.op == "stat";
    let was_a_release = (is_on_lock && (refused.op == "delete" || looks_first))
        || refused.object.ends_with("#release");
    // A row that stays keeps its state's lock file too.
    let most = usize::from(was_a_release)
        + usize::from(was_a_release && refused.object.starts_with("row:"));
    let left = own_locks(scene);
    assert!(left.len() <= most, "refusing {refused:?} left {left:?}");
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
    scene.inject(move |request| {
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
    scene.inject(move |request| {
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
    scene.inject(move |request| {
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
    wait_until(|| scene.requests().iter().any(|request| request.hung));
    child.kill().unwrap();
    child.wait().unwrap();
    // A request that was already on its way must not land after the server is healed.
    std::thread::sleep(Duration::from_millis(30));
    if scene.bucket.is_some() {
        wait_until(|| scene.front().is_idle());
    }
}
