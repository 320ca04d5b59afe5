//! A refusal, a lost reply and a kill at each request of `move --only`.

use super::injection::{
    Counts, Kill, assert_locks_released, run_losing_replies, run_refused_at, run_until_killed,
    unlock_as_documented,
};
use crate::splits::states::{move_db_to, names_at, state_with, three_units};
use crate::support::*;
use std::collections::BTreeMap;

/// `db` goes from `shop` to one of the other units.
struct Sweep {
    scene: Scene,
    to: &'static str,
    start: BTreeMap<String, String>,
    /// The resources that `shop` and the destination must end up with.
    end: [&'static [&'static str]; 2],
}

impl Sweep {
    fn command(&self) -> String {
        move_db_to(self.to)
    }

    fn reset(&self) {
        self.scene.reset_buckets(BUCKET);
        self.scene.put_all(&self.start);
        self.scene.gcs.heal();
    }

    fn tracked(&self) -> [Vec<String>; 2] {
        ["shop", self.to].map(|unit| names_at(&self.scene, &key(unit)))
    }

    /// Asserts that a state tracks each resource, and that each state is in place or in a backup.
    fn assert_nothing_lost(&self, what: &str) {
        let tracked = self.tracked().concat();
        for name in self.end.concat() {
            assert!(
                tracked.contains(&name.into()),
                "{what} lost track of {name}"
            );
        }
        let texts: Vec<String> = self.scene.everything().into_values().collect();
        for (name, text) in &self.start {
            assert!(texts.contains(text), "{what} left no backup of {name}");
        }
    }

    fn assert_finished(&self, what: &str) {
        self.assert_nothing_lost(what);
        assert_eq!(self.tracked(), self.end, "after {what}");
        let has_source = self.scene.objects().contains_key(&key("shop"));
        assert_eq!(has_source, !self.end[0].is_empty(), "after {what}");
        self.scene.assert_nothing_left_behind();
    }

    /// Follows "After a crash" in docs/safety.md, and asserts that this finishes the move.
    fn assert_recoverable(&self, what: &str) {
        self.assert_nothing_lost(what);
        self.scene.gcs.heal();
        unlock_as_documented(&self.scene, &self.command(), what);
        if self.scene.objects() == self.start {
            // The run that counted the requests has shown that the move finishes from here.
            self.scene.assert_nothing_left_behind();
            return;
        }
        if self.scene.objects().contains_key(&key("shop")) {
            self.scene.ok(&self.command());
        }
        self.assert_finished(what);
    }

    fn survives_everything(&self) {
        self.reset();
        self.scene.ok(&self.command());
        self.assert_finished("no fault");
        let undisturbed = Counts::of(&self.scene);

        for at in 0..undisturbed.requests {
            self.reset();
            let what = format!("a refusal of request {at}");
            let ran = run_refused_at(&self.scene, &self.command(), at);
            assert_locks_released(&self.scene, at);
            if ran.code == Some(0) {
                self.assert_finished(&what);
            }
            self.assert_recoverable(&what);
        }

        self.reset();
        run_losing_replies(&self.scene, &self.command(), undisturbed);
        self.assert_finished("the lost replies");

        // The private copies are gone before the first backup, so not even a kill leaves them.
        for at in 0..undisturbed.changes {
            for kill in Kill::BOTH {
                self.reset();
                run_until_killed(&self.scene, &self.command(), at, kill);
                self.assert_recoverable(&format!("a kill at change {at}, {kill:?},"));
            }
        }
    }
}

#[test]
#[ignore = "needs Terragrunt"]
fn move_of_one_resource_between_live_units() {
    let scene = three_units(Scene::new().with_engines());
    let sweep = Sweep {
        start: scene.everything(),
        scene,
        to: "storage",
        end: [&["web"], &["db", "files"]],
    };
    sweep.survives_everything();
}

#[test]
#[ignore = "needs Terragrunt"]
fn move_of_an_orphans_last_resource_to_a_unit_with_no_state() {
    let scene = three_units(Scene::new().with_engines());
    scene.put(&key("shop"), &state_with(&["db"]));
    scene.delete(&["shop"]);
    let sweep = Sweep {
        start: scene.everything(),
        scene,
        to: "database",
        end: [&[], &["db"]],
    };
    sweep.survives_everything();
}
