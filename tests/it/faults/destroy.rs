//! A refusal, a lost reply and a kill at each of tgorphan's own requests in a real `destroy`.

use super::injection::{
    Kill, assert_locks_released, own_locks, own_requests, run_until_killed, run_with_effect,
};
use crate::support::engines::{data, on_destroy};
use crate::support::gcs::Effect;
use crate::support::*;
use regex::Regex;
use std::fs;
use std::path::Path;

const DESTROY: &str = "destroy --unit app --auto-approve";

/// A deleted unit whose one resource is the file `vm`, beside a live unit that stands by.
struct Sweep {
    scene: Scene,
    /// The state of `app` as the engine wrote it.
    applied: String,
    bystander: String,
}

impl Sweep {
    fn new() -> Self {
        let scene = Scene::new().with_engines();
        scene.units(&["other"]);
        // `rm` fails on a file that is gone, so a second delete of the resource would show.
        scene.deploy("app", &data("vm", &on_destroy("rm CLOUD/vm")), "");
        scene.delete(&["app"]);
        fs::create_dir(scene.cloud()).unwrap();
        Self {
            applied: scene.everything()[&key("app")].clone(),
            bystander: state(&["other"]),
            scene,
        }
    }

    fn reset(&self) {
        self.scene.reset_buckets(BUCKET);
        self.scene.put(&key("app"), &self.applied);
        self.scene.put(&key("other"), &self.bystander);
        self.scene.gcs.heal();
        fs::write(self.scene.cloud().join("vm"), "").unwrap();
    }

    fn count_requests(&self) -> usize {
        self.reset();
        self.scene.ok(DESTROY);
        self.assert_finished("no fault");

        let own = own_requests(&self.scene);
        let deletes_state = own
            .iter()
            .any(|request| request.op == "delete" && request.object == key("app"));
        assert!(deletes_state, "our requests were taken for the engine's");
        let writes_state = own
            .iter()
            .any(|request| request.op == "write" && request.object == key("app"));
        assert!(!writes_state, "the engine's requests were taken for ours");
        own.len()
    }

    /// Asserts that the resource is tracked for as long as it exists, and that the state as it was
    /// is still in place or in a backup.
    fn assert_nothing_lost(&self, what: &str) {
        let objects = self.scene.everything();
        if self.scene.files() == ["vm"] {
            let state = objects.get(&key("app"));
            assert_eq!(state, Some(&self.applied), "{what} lost track of vm");
        }
        let is_kept = objects.values().any(|text| *text == self.applied);
        assert!(is_kept, "{what} left no backup");
        assert_eq!(objects[&key("other")], self.bystander, "after {what}");
    }

    fn assert_finished(&self, what: &str) {
        self.assert_nothing_lost(what);
        assert_eq!(self.scene.files(), NONE, "after {what}");
        assert_eq!(self.scene.names(), [key("other")], "after {what}");
        self.scene.assert_nothing_left_behind();
    }

    /// Does what "Recovery" in docs/safety.md says, and asserts that this finishes the job.
    fn assert_recoverable(&self, what: &str) {
        self.assert_nothing_lost(what);
        self.scene.gcs.heal();
        if !own_locks(&self.scene).is_empty() {
            self.unlock_as_the_refusal_says();
        }
        if self.is_as_at_the_start() {
            // The run that counted the requests has shown that the job finishes from here.
            self.scene.assert_nothing_left_behind();
            return;
        }
        if self.scene.names().contains(&key("app")) {
            self.scene.ok(DESTROY);
        }
        self.assert_finished(what);
    }

    fn is_as_at_the_start(&self) -> bool {
        let objects = self.scene.everything();
        let has_only_the_states = objects.keys().eq([&key("app"), &key("other")]);
        has_only_the_states && self.scene.files() == ["vm"]
    }

    fn unlock_as_the_refusal_says(&self) {
        let refusal = self.scene.refused(&["locked"], DESTROY);
        let suggestion = Regex::new("`tgorphan (unlock [^`]+)`").unwrap();
        for found in suggestion.captures_iter(&refusal.err) {
            self.scene.ok(&format!("{} --auto-approve", &found[1]));
        }
    }

    /// Removes what only a kill may leave: the temporary folder and its worktree.
    fn clean_up_after_kill(&self) {
        let temporary = Path::new(&self.scene.env["TMPDIR"]);
        for name in self.scene.temporary_names() {
            if name.starts_with("tgorphan-") {
                fs::remove_dir_all(temporary.join(name)).unwrap();
            }
        }
        self.scene.git("worktree prune");
    }
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_refusal_is_reported_and_the_job_can_be_finished() {
    let sweep = Sweep::new();
    for at in 0..sweep.count_requests() {
        sweep.reset();
        let what = format!("a refusal of request {at}");
        let ran = run_with_effect(&sweep.scene, DESTROY, at, Effect::Refuse(403));
        if ran.code == Some(0) {
            sweep.assert_finished(&what);
        }
        assert_locks_released(&sweep.scene, at);
        sweep.assert_recoverable(&what);
    }
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_lost_reply_changes_nothing() {
    let sweep = Sweep::new();
    for at in 0..sweep.count_requests() {
        sweep.reset();
        run_with_effect(&sweep.scene, DESTROY, at, Effect::LoseReply).exits(0);
        sweep.assert_finished(&format!("the lost reply to request {at}"));
    }
}

#[test]
#[ignore = "needs Terragrunt"]
fn after_a_kill_the_job_can_be_finished() {
    let sweep = Sweep::new();
    for at in 0..sweep.count_requests() {
        for kill in Kill::BOTH {
            sweep.reset();
            run_until_killed(&sweep.scene, DESTROY, at, kill);
            let request = &own_requests(&sweep.scene)[at];
            sweep.clean_up_after_kill();
            sweep.assert_recoverable(&format!("a kill at request {at}, {kill:?},"));
            // Whether a read happens makes no difference to what a kill leaves.
            if !request.changes_something() {
                break;
            }
        }
    }
}
