//! A refusal, a lost reply, a kill and a competing writer, for each command that needs no engine.

use super::injection::{
    Counts, Kill, assert_locks_released, own_locks, run_losing_replies, run_refused_at,
    run_until_killed, unlock_as_documented,
};
use crate::every_cloud::in_every_cloud;
use crate::support::clouds::Cloud;
use crate::support::gcs::Logged;
use crate::support::*;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The text of each object, by its name.
type Objects = BTreeMap<String, String>;

/// One command, in a tree where `old` and `was` have been renamed to `new` and `now`, and `other`
/// stands by.
struct Sweep {
    scene: Scene,
    cloud: Cloud,
    /// `LOCK` in this stands for `lock_id`.
    command: String,
    /// The units whose states start locked, each with its label.
    locks: Vec<(&'static str, &'static str)>,
    /// The ID of the last of those locks.
    lock_id: RefCell<String>,
    start: Objects,
    /// What the command must leave, without the backups.
    end: Objects,
}

impl Sweep {
    /// `BUCKET` in a name stands for the scheme and the bucket, as a backup's name has them.
    fn new(cloud: Cloud, command: &str, start: &[(&str, &str)], end: &[(&str, &str)]) -> Self {
        let scene = Scene::on(cloud);
        let bucket = scene.url("").replace("://", "/");
        scene.units(&["old", "was", "other"]);
        scene.move_folder("was", "now");
        scene.rename("old", "new");
        let bystander = state(&["other"]);
        let with_bystander = |objects: &[(&str, &str)]| {
            let mut all = Objects::from([(key("other"), bystander.clone())]);
            for &(name, text) in objects {
                all.insert(name.replace("BUCKET/", &bucket), text.into());
            }
            all
        };
        Self {
            scene,
            cloud,
            command: command.into(),
            locks: Vec::new(),
            lock_id: RefCell::default(),
            start: with_bystander(start),
            end: with_bystander(end),
        }
    }

    fn with_locks(mut self, units: &[&'static str], label: &'static str) -> Self {
        self.locks = units.iter().map(|&unit| (unit, label)).collect();
        self
    }

    fn survives_everything(&self) {
        self.survives_faults();
        self.count_requests();
        let requests = self.scene.requests();
        for (at, request) in requests.iter().enumerate() {
            for name in [key("old"), key("new")] {
                // The other servers are slow, so there a competitor comes only before a request
                // that could tell of it or harm it.
                let is_on_state = request.op == "list" || request.object.starts_with(&name);
                // MinIO deletes whatever is there, which docs/s3.md warns of.
                let is_unguarded =
                    self.cloud == Cloud::Minio && request.op == "delete" && request.object == name;
                if (self.cloud == Cloud::Gcs || is_on_state) && !is_unguarded {
                    self.survives_competitor(at, &requests, &name);
                }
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
        self.assert_finished("the lost replies");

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
        self.assert_finished("no fault");
        let counts = Counts::of(&self.scene);
        assert!(counts.changes > 0, "no change was seen");
        counts
    }

    fn survives_refusal(&self, at: usize) {
        self.reset();
        let what = format!("a refusal of request {at}");
        let ran = run_refused_at(&self.scene, &self.arguments(), at);
        if ran.code == Some(0) {
            self.assert_finished(&format!("{what}, which passed for success"));
        }
        if !self.command.starts_with("unlock") {
            assert_locks_released(&self.scene, at);
        }
        self.assert_recoverable(&what);
    }

    /// The competitor pays no heed to locks, like an engine with `-lock=false`.
    fn survives_competitor(&self, at: usize, undisturbed: &[Logged], name: &str) {
        let request = &undisturbed[at];
        self.reset();
        let theirs = state(&["competitor"]);
        let has_written = self.write_before(at, undisturbed, name, &theirs);
        let ran = self.scene.run(&self.arguments());
        if !has_written.load(Ordering::SeqCst) {
            // Only a lease keeps such a writer out.
            assert_eq!(self.cloud, Cloud::Azure, "{request:?} never came:{ran}");
            return self.assert_finished("a write that the lease refused");
        }

        let what = format!("a write to {name} before request {at}, {request:?},");
        assert!(self.is_kept(&theirs), "{what} was lost:{ran}");
        for (other, text) in self.states_with_resources() {
            if other != name {
                assert!(self.is_kept(text), "{what} cost {other}");
            }
        }
        assert!(own_locks(&self.scene).is_empty(), "{what} left a lock");
    }

    /// Has someone write just before one of the next run's requests, and says whether they could.
    ///
    /// Requests on different objects may overtake each other. So outside GCS, where it matters which
    /// one it is, the request is known by how many of its kind come before it.
    fn write_before(
        &self,
        at: usize,
        undisturbed: &[Logged],
        name: &str,
        text: &str,
    ) -> Arc<AtomicBool> {
        let has_written = Arc::new(AtomicBool::new(false));
        let (name, text, flag) = (name.to_string(), text.to_string(), has_written.clone());
        let Some(bucket) = self.scene.bucket.clone() else {
            self.scene.gcs.inject(move |number, _, store| {
                if number == at {
                    store.put(BUCKET, &name, &text);
                    flag.store(true, Ordering::SeqCst);
                }
                None
            });
            return has_written;
        };
        let awaited = undisturbed[at].clone();
        let is_alike = move |it: &Logged| it.op == awaited.op && it.object == awaited.object;
        let position = undisturbed[..at].iter().filter(|it| is_alike(it)).count();
        let mut positions = 0..;
        self.scene.inject(move |request| {
            if is_alike(request) && positions.next() == Some(position) {
                flag.store(bucket.put(&name, &text), Ordering::SeqCst);
            }
            None
        });
        has_written
    }

    fn is_finished(&self) -> bool {
        let mut objects = self.scene.objects();
        // A crash may leave the empty blob that was made to be leased, which counts as no state.
        objects.retain(|_, text| !text.is_empty());
        objects == self.end && self.scene.locks().is_empty()
    }

    #[track_caller]
    fn assert_finished(&self, what: &str) {
        let scene = &self.scene;
        assert!(
            self.is_finished(),
            "after {what}: {:?} {:?}",
            scene.objects(),
            scene.locks()
        );
        assert_eq!(scene.stale_digests(), NONE, "after {what}");
    }

    /// Asserts that nothing is lost, and that the documented recovery finishes the job.
    fn assert_recoverable(&self, what: &str) {
        let everything = self.scene.everything();
        for (name, text) in self.states_with_resources() {
            assert!(
                everything.values().any(|kept| kept == text),
                "{what} lost {name}"
            );
        }
        assert_eq!(self.scene.stale_digests(), NONE, "after {what}");
        // The run that counted the requests has shown that the job finishes from the start.
        if everything == self.start && self.scene.locks().is_empty() {
            return;
        }
        self.scene.heal();
        unlock_as_documented(&self.scene, &self.arguments(), what);
        if !self.is_finished() {
            self.scene.ok(&self.arguments());
        }
        self.assert_finished(what);
    }

    fn reset(&self) {
        self.scene.clear_bucket();
        self.scene.put_all(&self.start);
        for (unit, label) in &self.locks {
            self.lock_id.replace(self.scene.lock(unit, label));
        }
        self.scene.heal();
    }

    fn arguments(&self) -> String {
        let command = self.command.replace("LOCK", &self.lock_id.borrow());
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
    Sweep::new(Cloud::Gcs, "prune", &start, &[]).survives_everything();
}

#[test]
fn forget() {
    let start = [(&*key("old"), &*state(&["a"]))];
    Sweep::new(Cloud::Gcs, "forget --unit old", &start, &[]).survives_everything();
}

fn move_over_an_empty_state(cloud: Cloud) {
    let text = state(&["a"]);
    let start = [(&*key("old"), &*text), (&*key("new"), &*state(&[]))];
    let end = [(&*key("new"), &*text)];
    Sweep::new(cloud, "move --unit old", &start, &end).survives_everything();
}

fn restore(cloud: Cloud) {
    let id = "20260102T150405Z-forget-3fa91c";
    let backup = format!(".tgorphan/backups/{id}/BUCKET/{}.backup", key("old"));
    let text = state(&["a"]);
    let start = [(&*backup, &*text)];
    let end = [(&*key("old"), &*text)];
    Sweep::new(cloud, &format!("restore {id}"), &start, &end).survives_everything();
}

fn unlock(cloud: Cloud) {
    let text = state(&["a"]);
    let states = [(&*key("new"), &*text)];
    let sweep = Sweep::new(cloud, "unlock --unit new --lock-id LOCK", &states, &states);
    sweep.with_locks(&["new"], LOCK).survives_everything();
}

#[test]
fn unlock_of_a_run() {
    let label = r#"{"ID": "r1", "Operation": "tgorphan move"}"#;
    let sweep = Sweep::new(Cloud::Gcs, "unlock --run r1", &[], &[]);
    sweep.with_locks(&["old", "new"], label).survives_faults();
}

// Between them, these three make every kind of request that a change with no engine can.
in_every_cloud!(move_over_an_empty_state, restore, unlock);

#[test]
fn prune_of_several() {
    let start = [(&*key("old"), &*state(&[])), (&*key("was"), &*state(&[]))];
    Sweep::new(Cloud::Gcs, "prune", &start, &[]).survives_faults();
}

#[test]
fn forget_of_several() {
    let start = [
        (&*key("old"), &*state(&["a"])),
        (&*key("was"), &*state(&["b"])),
    ];
    Sweep::new(Cloud::Gcs, "forget --unit '*'", &start, &[]).survives_faults();
}

#[test]
fn move_of_all_orphans() {
    let (first, second) = (state(&["a"]), state(&["b"]));
    let start = [(&*key("old"), &*first), (&*key("was"), &*second)];
    let end = [(&*key("new"), &*first), (&*key("now"), &*second)];
    Sweep::new(Cloud::Gcs, "move --orphans", &start, &end).survives_faults();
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
    Sweep::new(Cloud::Gcs, &format!("restore {id}"), &start, &end).survives_faults();
}
