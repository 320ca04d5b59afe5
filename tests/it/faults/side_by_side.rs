//! Faults while `--parallelism` has two engines at work. Until the backups are made, a change runs
//! as it does with one, so only the requests after them are tried.

use super::injection::{
    Kill, assert_locks_released, own_requests, run_refused_at, run_until_killed,
    unlock_as_documented,
};
use crate::support::engines::{data, on_destroy};
use crate::support::gcs::Logged;
use crate::support::*;
use std::collections::BTreeMap;
use std::fs;

const UNITS: [&str; 2] = ["a", "b"];
const COMMAND: &str = "destroy --orphans --auto-approve --parallelism 2";

/// Two deleted units, each of which tracks a file of its own name.
struct Sweep {
    scene: Scene,
    applied: BTreeMap<String, String>,
}

impl Sweep {
    fn new() -> Self {
        let scene = Scene::new().with_engines();
        scene.units(&["other"]);
        for unit in UNITS {
            // `rm` fails on a file that is gone, so a second delete of the resource would show.
            scene.deploy(
                unit,
                &data(unit, &on_destroy(&format!("rm CLOUD/{unit}"))),
                "",
            );
        }
        scene.delete(&UNITS);
        fs::create_dir(scene.cloud()).unwrap();
        let applied = scene.everything();
        Self { scene, applied }
    }

    fn reset(&self) {
        self.scene.clear_bucket();
        self.scene.put_all(&self.applied);
        self.scene.heal();
        for unit in UNITS {
            fs::write(self.scene.cloud().join(unit), "").unwrap();
        }
    }

    /// Returns the numbers of the requests after the last backup, among those that are counted.
    fn after_backups(requests: &[Logged], counts: impl Fn(&Logged) -> bool) -> Vec<usize> {
        let counted = Vec::from_iter(requests.iter().filter(|request| counts(request)));
        let last_backup = counted
            .iter()
            .rposition(|it| it.object.ends_with(".backup"));
        (last_backup.unwrap() + 1..counted.len()).collect()
    }

    /// Asserts that nothing is lost, and that the documented recovery finishes the job.
    fn assert_recoverable(&self, what: &str) {
        let scene = &self.scene;
        // An engine outlives a kill, and saves its state.
        wait_until(|| {
            let is_settled = |unit: &str| {
                let state = scene.objects().remove(&key(unit)).unwrap_or_default();
                state.contains("terraform_data") == scene.cloud().join(unit).exists()
            };
            UNITS.into_iter().all(is_settled)
        });
        let objects = scene.everything();
        for state in self.applied.values() {
            assert!(
                objects.values().any(|text| text == state),
                "{what} left no backup"
            );
        }

        scene.heal();
        unlock_as_documented(scene, COMMAND, what);
        scene.ok(COMMAND);
        assert_eq!(
            (scene.files(), scene.names()),
            (vec![], vec![]),
            "after {what}"
        );
    }
}

#[test]
#[ignore = "needs Terragrunt"]
fn destroy_of_two_orphans_at_once() {
    let sweep = Sweep::new();
    let scene = &sweep.scene;
    sweep.reset();
    scene.ok(COMMAND);
    let undisturbed = own_requests(scene);

    for at in Sweep::after_backups(&undisturbed, |_| true) {
        sweep.reset();
        run_refused_at(scene, COMMAND, at);
        assert_locks_released(scene, at);
        sweep.assert_recoverable(&format!("a refusal of request {at}"));
    }
    for at in Sweep::after_backups(&undisturbed, Logged::changes_something) {
        sweep.reset();
        run_until_killed(scene, COMMAND, at, Kill::AfterItHappens);
        sweep.assert_recoverable(&format!("a kill after change {at}"));
    }
}
