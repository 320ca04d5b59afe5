//! A refusal, a lost reply and a kill at each request of an `apply` that takes several rounds.

use super::scene::*;
use crate::faults::injection::{
    Counts, Kill, assert_locks_released, own_requests, run_losing_replies, run_refused_at,
    run_until_killed, unlock_as_documented,
};
use crate::support::engines::{data, on_destroy};
use crate::support::gcs::Logged;
use crate::support::*;
use std::collections::BTreeMap;
use std::fs;

/// The text of each object, by its name.
type Objects = BTreeMap<String, String>;

/// One block moves `dns` to `zones`, and others remove the rest but for `other`.
struct Sweep {
    scene: Scene,
    start: Objects,
    /// What `apply` must leave, without the backups.
    end: Objects,
}

impl Sweep {
    fn new(scene: Scene, removals: &[String]) -> Self {
        scene.rename("dns", "zones");
        declare(&scene, &[removals, &[moved("dns", "zones", "")]].concat());
        let start = scene.everything();
        let end = Objects::from([
            (key("other"), start[&key("other")].clone()),
            (key("zones"), start[&key("dns")].clone()),
        ]);
        Self { scene, start, end }
    }

    /// The file `vm` stands for the resource of `app`, if there is such a unit.
    fn reset(&self) {
        self.scene.reset_buckets(BUCKET);
        self.scene.put_all(&self.start);
        self.scene.gcs.heal();
        if self.start.contains_key(&key("app")) {
            fs::create_dir_all(self.scene.cloud()).unwrap();
            fs::write(self.scene.cloud().join("vm"), "").unwrap();
        }
    }

    /// Loses every reply, and puts a refusal and a kill at each request that is chosen.
    fn survives_faults(&self, is_chosen: impl Fn(&Logged) -> bool) {
        self.reset();
        self.scene.ok(APPLY);
        self.assert_finished("no fault");
        let undisturbed = Counts::of(&self.scene);
        let mut requests = own_requests(&self.scene);
        let chosen_among = |requests: &[Logged]| -> Vec<usize> {
            let positions = 0..requests.len();
            positions.filter(|at| is_chosen(&requests[*at])).collect()
        };
        let refusals = chosen_among(&requests);
        requests.retain(Logged::changes_something);
        let kills = chosen_among(&requests);
        assert!(kills.len() >= 4, "only {} changes", kills.len());

        for at in refusals {
            self.reset();
            let what = format!("a refusal of request {at}");
            let ran = run_refused_at(&self.scene, APPLY, at);
            assert_locks_released(&self.scene, at);
            match ran.code {
                Some(0) => self.assert_finished(&what),
                Some(3) => assert_eq!(self.scene.everything(), self.start, "{what}:{ran}"),
                _ => drop(ran.exits(1)),
            }
            self.assert_recoverable(&what);
        }

        self.reset();
        run_losing_replies(&self.scene, APPLY, undisturbed);
        self.assert_finished("the lost replies");

        for at in kills {
            self.reset();
            run_until_killed(&self.scene, APPLY, at, Kill::AfterItHappens);
            self.scene.git("worktree prune");
            self.assert_recoverable(&format!("a kill after change {at}"));
        }
    }

    fn assert_finished(&self, what: &str) {
        assert_eq!(self.scene.objects(), self.end, "after {what}");
        assert_eq!(self.scene.files(), NONE, "after {what}");
    }

    /// Asserts that nothing is lost, and that "After a crash" in docs/apply.md finishes the job.
    fn assert_recoverable(&self, what: &str) {
        let left = self.scene.everything();
        for (name, text) in &self.start {
            assert!(left.values().any(|it| it == text), "{what} lost {name}");
        }
        if self.scene.files() == ["vm"] {
            assert_eq!(
                left.get(&key("app")),
                self.start.get(&key("app")),
                "{what} lost vm"
            );
        }
        // The undisturbed run has shown that the job finishes from the start.
        if left == self.start {
            return;
        }
        self.scene.gcs.heal();
        unlock_as_documented(&self.scene, APPLY, what);
        self.scene.ok(APPLY);
        self.assert_finished(what);
    }
}

#[test]
fn a_move_and_two_forgets() {
    let scene = Scene::new();
    let units = ["a", "b", "dns", "other"];
    scene.units(&units);
    scene.deployed(&units);
    scene.delete(&["a", "b"]);
    Sweep::new(scene, &[forgotten("a", ""), forgotten("b", "")]).survives_faults(|_| true);
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_move_and_a_destroy() {
    let scene = Scene::new().with_engines();
    scene.units(&["dns", "other"]);
    scene.deployed(&["dns", "other"]);
    // `rm` fails on a file that is gone, so a second delete of the resource would show.
    scene.deploy("app", &data("vm", &on_destroy("rm CLOUD/vm")), "");
    scene.delete(&["app"]);
    // The other requests are those of the sweep above, and of the sweep of `destroy`.
    let changes_app = |it: &Logged| it.changes_something() && it.object.contains("live/app/");
    Sweep::new(scene, &[destroyed("app", "")]).survives_faults(changes_app);
}
