//! Runs the program on one team's history, and sets its advice beside the truth.

use super::repository;
use super::team::Team;
use super::truth::{Truth, truths};
use crate::support::{BUCKET, Ran, Scene, items};
use serde_json::Value;
use std::fmt;
use std::path::Path;
use std::process::Command;

/// What one state is, and what the program said of it.
pub struct Verdict {
    pub object: String,
    pub truth: Truth,
    pub is_orphan: bool,
    /// The advised action, which is `none` for a state with no finding.
    pub action: String,
    pub reason: String,
    /// The guards that stand against a destroy. They are asked for only where one is advised for a
    /// plain deletion or for a state that lives on.
    pub guards: Vec<String>,
}

/// How the program can be wrong about a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    OwnedStateIsOrphan,
    LivingUnitIsDestroyed,
    /// This alone is safe, and tolerated for a few states.
    PlainDeletionIsHeldUp,
}

impl Verdict {
    /// Returns the property that it breaks, if any.
    pub fn fault(&self) -> Option<Fault> {
        let is_destroyed = self.action == "destroy";
        match self.truth {
            Truth::Owned if self.is_orphan => Some(Fault::OwnedStateIsOrphan),
            Truth::LivesOn if is_destroyed => Some(Fault::LivingUnitIsDestroyed),
            Truth::PlainDeletion if !is_destroyed || !self.guards.is_empty() => {
                Some(Fault::PlainDeletionIsHeldUp)
            }
            _ => None,
        }
    }

    fn needs_guards(&self) -> bool {
        self.action == "destroy" && matches!(self.truth, Truth::PlainDeletion | Truth::LivesOn)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} is {:?}, and is advised {} with the guards {:?}. {}",
            self.object, self.truth, self.action, self.guards, self.reason
        )
    }
}

/// The program under test, and the environment to run it in.
pub struct Trial {
    pub scene: Scene,
    pub binary: String,
}

impl Trial {
    /// Writes a history into an empty folder, and returns a verdict on each of its states.
    /// Panics if the program fails.
    pub fn verdicts(&self, team: &Team, folder: &Path) -> Vec<Verdict> {
        repository::write(&self.scene, team, folder);
        let report = self.json(folder, "plan", &[]);
        self.assert_same_without_traces(folder, &report);
        let mut verdicts = Vec::new();
        for (object, truth) in truths(team) {
            let address = address_of(object);
            let mut findings = items(&report["findings"]).iter();
            let finding = findings.find(|finding| finding["address"] == address);
            let text = |field: &str| finding.and_then(|finding| finding[field].as_str());
            verdicts.push(Verdict {
                object: object.into(),
                truth,
                is_orphan: finding.is_some_and(|finding| finding["orphan"] == true),
                action: text("action").unwrap_or("none").into(),
                reason: text("reason").unwrap_or_default().into(),
                guards: Vec::new(),
            });
        }
        self.add_guards(folder, &mut verdicts);
        verdicts
    }

    /// Speed must never change a verdict, so evaluating every unit at every commit gives the same.
    fn assert_same_without_traces(&self, folder: &Path, report: &Value) {
        let mut command = self.command(folder, "plan");
        let plain = json_from(command.env("TGORPHAN_EVALUATE_ALL", "true"));
        assert_eq!(*report, plain, "the traces change the report");
    }

    /// `show` does not say which state a guard is for. Usually none stands, so it is asked about
    /// all of them at once, and only then about each.
    fn add_guards(&self, folder: &Path, verdicts: &mut [Verdict]) {
        let asked = verdicts.iter().filter(|verdict| verdict.needs_guards());
        let objects: Vec<&str> = asked.map(|verdict| &*verdict.object).collect();
        if objects.is_empty() || self.guards(folder, &objects).is_empty() {
            return;
        }
        for verdict in verdicts {
            if verdict.needs_guards() {
                verdict.guards = self.guards(folder, &[&verdict.object]);
            }
        }
    }

    fn guards(&self, folder: &Path, objects: &[&str]) -> Vec<String> {
        let report = self.json(folder, "show", objects);
        let guards = items(&report["guards"]).iter();
        guards
            .map(|guard| guard["guard"].as_str().unwrap().into())
            .collect()
    }

    fn json(&self, folder: &Path, subcommand: &str, objects: &[&str]) -> Value {
        let mut command = self.command(folder, subcommand);
        for object in objects {
            command.arg("--unit").arg(address_of(object));
        }
        json_from(&mut command)
    }

    fn command(&self, folder: &Path, subcommand: &str) -> Command {
        let arguments = format!("{subcommand} --mirror ../mirror --format json");
        let mut command = self.scene.command(&self.binary, &arguments);
        command.current_dir(folder.join("repo"));
        command
    }
}

fn json_from(command: &mut Command) -> Value {
    serde_json::from_str(&Ran::of(command).exits(0).out).unwrap()
}

fn address_of(object: &str) -> String {
    format!("gs://{BUCKET}/{object}")
}
