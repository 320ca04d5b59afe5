//! A refusal, a lost reply, a kill and a competing writer at every request of every command that needs no engine.

use crate::support::gcs::{Attributes, Effect, Target};
use crate::support::*;
use std::collections::BTreeMap;
use std::process::Stdio;

const BACKUP: &str = ".tgorphan/backups/20260102T150405Z-forget-3fa91c/gs/acme-state/live/old/default.tfstate.backup";

struct Job {
    scene: Scene,
    command: &'static str,
    start: BTreeMap<String, String>,
    /// Without the backups.
    end: BTreeMap<String, String>,
    requests: usize,
}

impl Job {
    fn new(command: &'static str, start: &[(&str, &str)], end: &[(&str, &str)]) -> Self {
        let scene = Scene::new();
        scene.units(&["old", "other"]);
        scene.rename("old", "new");
        let bystander = (key("other"), state(&["other"]));
        let with_bystander = |objects: &[(&str, &str)]| {
            objects
                .iter()
                .map(|(name, text)| (name.to_string(), text.to_string()))
                .chain([bystander.clone()])
                .collect()
        };
        let mut job = Self {
            scene,
            command,
            start: with_bystander(start),
            end: with_bystander(end),
            requests: 0,
        };
        job.reset();
        job.scene.ok(&job.arguments());
        job.requests = job.scene.gcs.requests().len();
        assert!(job.is_finished() && job.requests > 2);
        job
    }

    fn reset(&self) {
        self.scene.gcs.server().store = Default::default();
        self.start
            .iter()
            .for_each(|(name, text)| drop(self.scene.put(name, text)));
        self.scene.gcs.heal();
    }

    fn locks(&self) -> Vec<gcs::Object> {
        self.scene
            .gcs
            .objects(BUCKET)
            .into_values()
            .filter(|object| object.name.ends_with(".tflock"))
            .collect()
    }

    fn arguments(&self) -> String {
        let id = self.locks().first().map(|lock| lock.generation.to_string());
        format!(
            "{} --auto-approve",
            self.command.replace("LOCK", &id.unwrap_or_default())
        )
    }

    fn is_finished(&self) -> bool {
        self.scene
            .everything()
            .into_iter()
            .filter(|(name, _)| !name.ends_with(".backup"))
            .eq(self.end.clone())
    }

    /// Nothing is lost, and `unlock` and the same command finish the job.
    fn assert_recoverable(&self, what: &str) {
        let objects = self.scene.everything();
        for text in self
            .start
            .values()
            .filter(|text| text.contains("nodePools"))
        {
            assert!(
                objects.values().any(|kept| kept == text),
                "{what} lost a state"
            );
        }
        self.scene.gcs.heal();
        for lock in self.locks().iter().filter(|lock| lock.data != LOCK) {
            self.scene.ok(&format!(
                "unlock --unit gs://{BUCKET}/{} --lock-id {} --auto-approve",
                lock.name, lock.generation
            ));
        }
        if !self.is_finished() {
            self.scene.ok(&self.arguments());
        }
        assert!(self.is_finished(), "{what} left {:?}", self.scene.names());
    }

    fn survives_everything(&self) {
        for at in 0..self.requests {
            self.survives_refusal(at);
            self.survives_lost_reply(at);
            [false, true]
                .into_iter()
                .for_each(|after| self.survives_kill(at, after));
            [key("old"), key("new")]
                .into_iter()
                .for_each(|name| self.survives_competitor(at, name));
        }
    }

    fn survives_refusal(&self, at: usize) {
        self.reset();
        self.scene
            .gcs
            .inject(move |number, _, _| (number == at).then_some(Effect::Refuse(403)));
        let ran = self.scene.run(&self.arguments());
        assert!(
            ran.code != Some(0) || self.is_finished(),
            "a refusal of request {at} passed for success"
        );
        let refused = &self.scene.gcs.requests()[at];
        assert!(
            self.locks()
                .iter()
                .all(|lock| lock.data == LOCK
                    || (refused.op, &refused.object) == ("delete", &lock.name)),
            "request {at}"
        );
        self.assert_recoverable(&format!("a refusal of request {at}"));
    }

    fn survives_lost_reply(&self, at: usize) {
        self.reset();
        self.scene
            .gcs
            .inject(move |number, _, _| (number == at).then_some(Effect::LoseReply));
        self.scene.ok(&self.arguments());
        assert!(self.is_finished(), "the lost reply to request {at}");
    }

    fn survives_kill(&self, at: usize, after: bool) {
        self.reset();
        self.scene.gcs.inject(move |number, _, _| {
            (number >= at).then_some(Effect::Hang {
                after: after && number == at,
            })
        });
        let mut child = self
            .scene
            .command(BINARY, &self.arguments())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until(|| self.scene.gcs.requests().iter().any(|request| request.hung));
        child.kill().unwrap();
        child.wait().unwrap();
        // A request that was already on its way must not land after the server is healed.
        std::thread::sleep(std::time::Duration::from_millis(30));
        self.assert_recoverable(&format!("a kill at request {at}"));
    }

    /// The competitor pays no heed to locks, as an engine with `-lock=false` does.
    fn survives_competitor(&self, at: usize, name: String) {
        self.reset();
        let (theirs, target) = (state(&["competitor"]), Target::new(BUCKET, &name));
        let text = theirs.clone();
        self.scene.gcs.inject(move |number, _, store| {
            (number == at).then(|| {
                store
                    .write(&target, text.clone().into(), Attributes::default())
                    .unwrap()
            });
            None
        });
        let ran = self.scene.run(&self.arguments());
        let objects = self.scene.everything();
        assert!(
            objects.values().any(|kept| *kept == theirs),
            "a write to {name} before request {at} was lost:\n{}",
            ran.err
        );
        for (_, text) in self
            .start
            .iter()
            .filter(|(other, text)| **other != name && text.contains("nodePools"))
        {
            assert!(
                objects.values().any(|kept| kept == text),
                "a write to {name} before request {at} cost another state"
            );
        }
        assert!(self.locks().iter().all(|lock| lock.data == LOCK));
    }
}

#[test]
fn prune() {
    Job::new("prune", &[(&key("old"), &state(&[]))], &[]).survives_everything();
}

#[test]
fn forget() {
    Job::new("forget --unit old", &[(&key("old"), &state(&["a"]))], &[]).survives_everything();
}

#[test]
fn move_over_an_empty_state() {
    let text = state(&["a"]);
    Job::new(
        "move --unit old",
        &[(&key("old"), &text), (&key("new"), &state(&[]))],
        &[(&key("new"), &text)],
    )
    .survives_everything();
}

#[test]
fn restore() {
    let text = state(&["a"]);
    Job::new(
        "restore 20260102T150405Z-forget-3fa91c",
        &[(BACKUP, &text)],
        &[(&key("old"), &text)],
    )
    .survives_everything();
}

#[test]
fn unlock() {
    let text = state(&["a"]);
    Job::new(
        "unlock --unit new --lock-id LOCK",
        &[(&key("new"), &text), (&lock_key("new"), LOCK)],
        &[(&key("new"), &text)],
    )
    .survives_everything();
}
