//! A refusal, a lost reply, a kill and a competing writer, for each command that needs no engine.

use super::injection::{
    Kill, assert_locks_released, own_locks, own_requests, run_until_killed, run_with_effect,
};
use crate::support::gcs::Effect;
use crate::support::*;
use std::collections::BTreeMap;

/// The text of each object, by its name.
type Objects = BTreeMap<String, String>;

/// One command, in a tree where `old` has been renamed to `new`, and `other` stands by.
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
        scene.units(&["old", "other"]);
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
        for at in 0..self.count_requests() {
            self.survives_refusal(at);
            self.survives_lost_reply(at);
            for kill in Kill::BOTH {
                self.survives_kill(at, kill);
            }
            for name in [key("old"), key("new")] {
                self.survives_competitor(at, &name);
            }
        }
    }

    fn count_requests(&self) -> usize {
        self.reset();
        self.scene.ok(&self.arguments());
        assert_eq!(self.without_backups(), self.end);
        let count = own_requests(&self.scene).len();
        assert!(count > 2, "only {count} requests were seen");
        count
    }

    fn survives_refusal(&self, at: usize) {
        self.reset();
        let what = format!("a refusal of request {at}");
        let ran = run_with_effect(&self.scene, &self.arguments(), at, Effect::Refuse(403));
        if ran.code == Some(0) {
            assert_eq!(
                self.without_backups(),
                self.end,
                "{what} passed for success"
            );
        }
        assert_locks_released(&self.scene, at);
        self.assert_recoverable(&what);
    }

    fn survives_lost_reply(&self, at: usize) {
        self.reset();
        run_with_effect(&self.scene, &self.arguments(), at, Effect::LoseReply).exits(0);
        assert_eq!(self.without_backups(), self.end, "reply {at} was lost");
    }

    fn survives_kill(&self, at: usize, kill: Kill) {
        self.reset();
        run_until_killed(&self.scene, &self.arguments(), at, kill);
        self.assert_recoverable(&format!("a kill at request {at}, {kill:?},"));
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

    /// Asserts that nothing is lost, and that `unlock` and the same command finish the job.
    fn assert_recoverable(&self, what: &str) {
        for (name, text) in self.states_with_resources() {
            assert!(self.is_kept(text), "{what} lost {name}");
        }
        self.scene.gcs.heal();
        for lock in own_locks(&self.scene) {
            let unit = format!("--unit gs://{BUCKET}/{}", lock.name);
            let id = format!("--lock-id {}", lock.generation);
            self.scene.ok(&format!("unlock {unit} {id} --auto-approve"));
        }
        if self.without_backups() != self.end {
            self.scene.ok(&self.arguments());
        }
        assert_eq!(self.without_backups(), self.end, "after {what}");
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

    fn without_backups(&self) -> Objects {
        let mut objects = self.scene.everything();
        objects.retain(|name, _| !name.ends_with(".backup"));
        objects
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
