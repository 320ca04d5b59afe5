//! A refusal, a lost reply, a kill and a competing writer, for each command that needs no engine.

use super::injection::{
    Counts, Kill, assert_locks_released, own_locks, run_losing_replies, run_refused_at,
    run_until_killed, unlock_as_documented,
};
use crate::support::*;
use std::collections::BTreeMap;

/// The text of each object, by its name.
type Objects = BTreeMap<String, String>;

/// One command, in a tree where `old` and `was` have been renamed to `new` and `now`, and `other`
/// stands by.
struct Sweep {
    scene: Scene,
    /// `LOCK` in this stands for the ID of the lock on the state of `new`.
    command: String,
    start: Objects,
    /// What the command must leave, without the backups.
    end: Objects,
}

impl Sweep {
    fn new(command: &str, start: &[(&str, &str)], end: &[(&str, &str)]) -> Self {
        let scene = Scene::new();
        scene.units(&["old", "was", "other"]);
        scene.move_folder("was", "now");
        scene.rename("old", "new");
        let bystander = state(&["other"]);
        let with_bystander = |objects: &[(&str, &str)]| {
            let mut all = Objects::from([(key("other"), bystander.clone())]);
            for &(name, text) in objects {
                all.insert(name.into(), text.into());
            }
            all
        };
        Self {
            scene,
            command: command.into(),
            start: with_bystander(start),
            end: with_bystander(end),
        }
    }

    fn survives_everything(&self) {
        self.survives_faults();
        for at in 0..self.count_requests().requests {
            for name in [key("old"), key("new")] {
                self.survives_competitor(at, &name);
            }
        }
    }

    /// Leaves out the competitor, for a change whose steps another sweep has already shown it.
    fn survives_faults(&self) {
        let undisturbed = self.count_requests();
        for at in 0..undisturbed.requests {
            self.survives_refusal(at);
        }

        self.reset();
        run_losing_replies(&self.scene, &self.arguments(), undisturbed);
        assert_eq!(self.scene.objects(), self.end, "after the lost replies");

        // With no engine at work, a kill before one change is a kill after the one before it.
        for at in 0..undisturbed.changes {
            self.reset();
            run_until_killed(&self.scene, &self.arguments(), at, Kill::AfterItHappens);
            self.assert_recoverable(&format!("a kill after change {at}"));
        }
    }

    fn count_requests(&self) -> Counts {
        self.reset();
        self.scene.ok(&self.arguments());
        assert_eq!(self.scene.objects(), self.end);
        let counts = Counts::of(&self.scene);
        assert!(counts.changes > 0, "no change was seen");
        counts
    }

    fn survives_refusal(&self, at: usize) {
        self.reset();
        let what = format!("a refusal of request {at}");
        let ran = run_refused_at(&self.scene, &self.arguments(), at);
        if ran.code == Some(0) {
            assert_eq!(self.scene.objects(), self.end, "{what} passed for success");
        }
        if !self.command.starts_with("unlock") {
            assert_locks_released(&self.scene, at);
        }
        self.assert_recoverable(&what);
    }

    /// The competitor pays no heed to locks, like an engine with `-lock=false`.
    fn survives_competitor(&self, at: usize, name: &str) {
        self.reset();
        let theirs = state(&["competitor"]);
        self.scene.gcs.inject({
            let name = name.to_string();
            let theirs = theirs.clone();
            move |number, _, store| {
                if number == at {
                    store.put(BUCKET, &name, &theirs);
                }
                None
            }
        });
        let ran = self.scene.run(&self.arguments());

        let what = format!("a write to {name} before request {at}");
        assert!(self.is_kept(&theirs), "{what} was lost:{ran}");
        for (other, text) in self.states_with_resources() {
            if other != name {
                assert!(self.is_kept(text), "{what} cost {other}");
            }
        }
        assert!(own_locks(&self.scene).is_empty(), "{what} left a lock");
    }

    /// Asserts that nothing is lost, and that the documented recovery finishes the job.
    fn assert_recoverable(&self, what: &str) {
        for (name, text) in self.states_with_resources() {
            assert!(self.is_kept(text), "{what} lost {name}");
        }
        // The run that counted the requests has shown that the job finishes from the start.
        if self.scene.everything() == self.start {
            return;
        }
        self.scene.gcs.heal();
        unlock_as_documented(&self.scene, &self.arguments(), what);
        if self.scene.objects() != self.end {
            self.scene.ok(&self.arguments());
        }
        assert_eq!(self.scene.objects(), self.end, "after {what}");
    }

    fn reset(&self) {
        self.scene.reset_buckets(BUCKET);
        self.scene.put_all(&self.start);
        self.scene.gcs.heal();
    }

    fn arguments(&self) -> String {
        let mut command = self.command.clone();
        if let Some(lock) = self.scene.gcs.objects(BUCKET).get(&lock_key("new")) {
            command = command.replace("LOCK", &lock.generation.to_string());
        }
        format!("{command} --auto-approve")
    }

    fn states_with_resources(&self) -> impl Iterator<Item = (&String, &String)> {
        let objects = self.start.iter();
        objects.filter(|(_, text)| text.contains("nodePools"))
    }

    /// Whether any object has this text, be it a state or a backup.
    fn is_kept(&self, text: &str) -> bool {
        self.scene.everything().values().any(|kept| kept == text)
    }
}

#[test]
fn prune() {
    let start = [(&*key("old"), &*state(&[]))];
    Sweep::new("prune", &start, &[]).survives_everything();
}

#[test]
fn forget() {
    let start = [(&*key("old"), &*state(&["a"]))];
    Sweep::new("forget --unit old", &start, &[]).survives_everything();
}

#[test]
fn move_over_an_empty_state() {
    let text = state(&["a"]);
    let start = [(&*key("old"), &*text), (&*key("new"), &*state(&[]))];
    let end = [(&*key("new"), &*text)];
    Sweep::new("move --unit old", &start, &end).survives_everything();
}

#[test]
fn restore() {
    let id = "20260102T150405Z-forget-3fa91c";
    let backup = format!(".tgorphan/backups/{id}/gs/{BUCKET}/{}.backup", key("old"));
    let text = state(&["a"]);
    let start = [(&*backup, &*text)];
    let end = [(&*key("old"), &*text)];
    Sweep::new(&format!("restore {id}"), &start, &end).survives_everything();
}

#[test]
fn unlock() {
    let text = state(&["a"]);
    let start = [(&*key("new"), &*text), (&*lock_key("new"), LOCK)];
    let end = [(&*key("new"), &*text)];
    Sweep::new("unlock --unit new --lock-id LOCK", &start, &end).survives_everything();
}

#[test]
fn prune_of_several() {
    let start = [(&*key("old"), &*state(&[])), (&*key("was"), &*state(&[]))];
    Sweep::new("prune", &start, &[]).survives_faults();
}

#[test]
fn forget_of_several() {
    let start = [
        (&*key("old"), &*state(&["a"])),
        (&*key("was"), &*state(&["b"])),
    ];
    Sweep::new("forget --unit '*'", &start, &[]).survives_faults();
}

#[test]
fn move_of_all_orphans() {
    let (first, second) = (state(&["a"]), state(&["b"]));
    let start = [(&*key("old"), &*first), (&*key("was"), &*second)];
    let end = [(&*key("new"), &*first), (&*key("now"), &*second)];
    Sweep::new("move --orphans", &start, &end).survives_faults();
}

/// Every later release must read this record as it is written here.
#[test]
fn restore_that_undoes_a_move() {
    let id = "20260102T150405Z-move-3fa91c";
    let stem = format!(".tgorphan/backups/{id}/gs/{BUCKET}/{}", key("old"));
    let record =
        r#"{"change":"moved","to":"gs://acme-state/live/new/default.tfstate","unit":"new"}"#;
    let text = state(&["a"]);
    let start = [
        (&*format!("{stem}.backup"), &*text),
        (&*format!("{stem}.undo.json"), record),
        (&*key("new"), &*text),
    ];
    let end = [(&*key("old"), &*text)];
    Sweep::new(&format!("restore {id}"), &start, &end).survives_faults();
}

#[test]
fn unlock_of_a_run() {
    let label = r#"{"ID": "r1", "Operation": "tgorphan move"}"#;
    let start = [(&*lock_key("old"), label), (&*lock_key("new"), label)];
    let sweep = Sweep::new("unlock --run r1", &start, &[]);
    sweep.survives_faults();
}
