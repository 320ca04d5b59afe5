//! A refusal, a lost reply and a kill at each of tgorphan's own requests in a change that
//! runs a real engine.

use super::injection::{
    Counts, Kill, assert_locks_released, own_requests, run_losing_replies, run_refused_at,
    run_until_killed, unlock_as_documented,
};
use crate::support::clouds::Cloud;
use crate::support::engines::{data, on_destroy};
use crate::support::gcs::Logged;
use crate::support::*;
use std::fs;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    /// Destroys `app`, and takes the empty orphan `spent` along.
    DestroyOrphans,
    /// Takes `vm` out of the state of `app`, which keeps another resource.
    ForgetOnly,
}

/// A deleted unit `app` that tracks the file `vm`, beside a live unit that stands by.
struct Sweep {
    scene: Scene,
    change: Change,
    /// The state of `app` as the engine wrote it.
    applied: String,
    bystander: String,
}

impl Sweep {
    fn new(cloud: Cloud, change: Change) -> Self {
        let scene = Scene::on(cloud).with_engines();
        scene.units(&["other", "spent"]);
        // `rm` fails on a file that is gone, so a second delete of the resource would show.
        let module = data("vm", &on_destroy("rm CLOUD/vm")) + &data("disk", "");
        scene.deploy("app", &module, "");
        scene.delete(&["app", "spent"]);
        fs::create_dir(scene.cloud()).unwrap();
        Self {
            applied: scene.everything()[&key("app")].clone(),
            bystander: state(&["other"]),
            scene,
            change,
        }
    }

    fn command(&self) -> &'static str {
        match self.change {
            Change::DestroyOrphans => "destroy --orphans --auto-approve",
            Change::ForgetOnly => "forget --unit app --only terraform_data.vm --auto-approve",
        }
    }

    fn reset(&self) {
        self.scene.clear_bucket();
        self.scene.put(&key("app"), &self.applied);
        self.scene.put(&key("other"), &self.bystander);
        if self.change == Change::DestroyOrphans {
            self.scene.emptied(&["spent"]);
        }
        self.scene.heal();
        fs::write(self.scene.cloud().join("vm"), "").unwrap();
    }

    fn count_requests(&self) -> Counts {
        self.reset();
        self.scene.ok(self.command());
        self.assert_finished("no fault");

        let own = own_requests(&self.scene);
        let backs_up = own
            .iter()
            .any(|request| request.object.ends_with(".backup"));
        assert!(backs_up, "our requests were taken for the engine's");
        let writes_state = own
            .iter()
            .any(|request| request.op == "write" && request.object == key("app"));
        assert!(!writes_state, "the engine's requests were taken for ours");
        Counts::of(&self.scene)
    }

    /// Asserts that a destroy tracks the resource for as long as it exists, and that the state as
    /// it was is still in place or in a backup.
    fn assert_nothing_lost(&self, what: &str) {
        let objects = self.scene.everything();
        if self.change == Change::DestroyOrphans && self.scene.files() == ["vm"] {
            let state = objects.get(&key("app"));
            assert_eq!(state, Some(&self.applied), "{what} lost track of vm");
        }
        let is_kept = objects.values().any(|text| *text == self.applied);
        assert!(is_kept, "{what} left no backup");
        assert_eq!(objects[&key("other")], self.bystander, "after {what}");
        assert_eq!(self.scene.stale_digests(), NONE, "after {what}");
    }

    fn assert_finished(&self, what: &str) {
        self.assert_nothing_lost(what);
        assert!(
            self.is_finished(),
            "after {what}: {:?}",
            self.scene.objects()
        );
        self.scene.assert_nothing_left_behind();
    }

    fn is_finished(&self) -> bool {
        let scene = &self.scene;
        match self.change {
            Change::DestroyOrphans => scene.files().is_empty() && scene.names() == [key("other")],
            Change::ForgetOnly => {
                let state = &scene.objects()[&key("app")];
                scene.files() == ["vm"] && state.contains("\"disk\"") && !state.contains("\"vm\"")
            }
        }
    }

    /// Does what "After a crash" in docs/safety.md says, and asserts that this finishes the job.
    fn assert_recoverable(&self, what: &str) {
        self.assert_nothing_lost(what);
        self.scene.heal();
        unlock_as_documented(&self.scene, self.command(), what);
        if self.is_as_at_the_start() {
            // The run that counted the requests has shown that the job finishes from here.
            self.scene.assert_nothing_left_behind();
            return;
        }
        if !self.is_finished() {
            self.scene.ok(self.command());
        }
        self.assert_finished(what);
    }

    fn is_as_at_the_start(&self) -> bool {
        let objects = self.scene.everything();
        let has_only_states = objects.keys().all(|name| name.ends_with(".tfstate"));
        has_only_states && objects.get(&key("app")) == Some(&self.applied)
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

    fn survives_everything(&self) {
        let undisturbed = self.count_requests();
        for at in 0..undisturbed.requests {
            self.survives_refusal(at);
        }

        self.reset();
        run_losing_replies(&self.scene, self.command(), undisturbed);
        self.assert_finished("the lost replies");

        for at in 0..undisturbed.changes {
            for kill in Kill::BOTH {
                self.reset();
                run_until_killed(&self.scene, self.command(), at, kill);
                self.clean_up_after_kill();
                self.assert_recoverable(&format!("a kill at change {at}, {kill:?},"));
            }
        }
    }

    /// Tries only the requests on the destroyed state that follow its backup. The sweeps with no
    /// engine have tried the others.
    fn survives_faults_around_the_engine(&self) {
        let undisturbed = self.count_requests();
        let own = own_requests(&self.scene);
        let backup = own
            .iter()
            .rposition(|it| it.object.ends_with(".backup"))
            .unwrap();
        let is_chosen =
            |(at, request): &(usize, &Logged)| *at > backup && request.object.contains(&key("app"));
        for (at, _) in own.iter().enumerate().filter(is_chosen) {
            self.survives_refusal(at);
        }

        self.reset();
        run_losing_replies(&self.scene, self.command(), undisturbed);
        self.assert_finished("the lost replies");

        let changes = own
            .iter()
            .enumerate()
            .filter(|(_, it)| it.changes_something());
        for (at, _) in changes.enumerate().filter(|(_, change)| is_chosen(change)) {
            self.reset();
            run_until_killed(&self.scene, self.command(), at, Kill::AfterItHappens);
            self.clean_up_after_kill();
            self.assert_recoverable(&format!("a kill after change {at}"));
        }
    }

    fn survives_refusal(&self, at: usize) {
        self.reset();
        let what = format!("a refusal of request {at}");
        let ran = run_refused_at(&self.scene, self.command(), at);
        assert_locks_released(&self.scene, at);
        if ran.code == Some(0) {
            self.assert_finished(&what);
        }
        self.assert_recoverable(&what);
    }
}

#[test]
#[ignore = "needs Terragrunt"]
fn destroy_of_all_orphans() {
    Sweep::new(Cloud::Gcs, Change::DestroyOrphans).survives_everything();
}

#[test]
#[ignore = "needs Terragrunt"]
fn forget_of_one_resource() {
    Sweep::new(Cloud::Gcs, Change::ForgetOnly).survives_everything();
}

#[test]
#[ignore = "needs Terragrunt and moto"]
fn destroy_on_s3() {
    Sweep::new(Cloud::S3, Change::DestroyOrphans).survives_faults_around_the_engine();
}

#[test]
#[ignore = "needs Terragrunt and Azurite"]
fn destroy_on_azure() {
    Sweep::new(Cloud::Azure, Change::DestroyOrphans).survives_faults_around_the_engine();
}
