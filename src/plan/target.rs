//! A selected state that has been read.

use super::steps::{Operation, Seen, Step, StepUnit};
use crate::backend::StateRef;
use crate::base::Result;
use crate::base::parallel::map_waiting;
use crate::base::paths::relative_name;
use crate::base::text::shell_word;
use crate::config::NamedEnvironment;
use crate::history::Former;
use crate::scan::{Scan, Stored};
use crate::select::Selected;
use crate::store::{Object, Stores};
use crate::terragrunt::Unit;
use crate::tfstate::{Content, Detail, State};

/// Git takes this much of a commit's ID without doubt, even in a large repository.
const SHORT_COMMIT_LENGTH: usize = 12;

/// A state that a command is aimed at, with what it holds.
pub struct Target<'a> {
    pub selected: Selected<'a>,
    /// The former unit that had it.
    pub former: Option<&'a Former>,
    /// The live unit whose preview it is, if it has expired.
    pub expired_from: Option<&'a Unit>,
    /// The version that was judged, or `None` if there was no state.
    pub object: Option<Object>,
    pub contents: State,
}

impl<'a> Target<'a> {
    /// Reads the selected states, many at a time. It fails if any cannot be read.
    pub fn read_all(
        scan: &'a Scan,
        stores: &Stores,
        selected: Vec<Selected<'a>>,
        detail: Detail,
    ) -> Result<Vec<Self>> {
        let targets = map_waiting(selected, |each| Self::read(scan, stores, each, detail));
        targets.into_iter().collect()
    }

    fn read(
        scan: &'a Scan,
        stores: &Stores,
        selected: Selected<'a>,
        detail: Detail,
    ) -> Result<Self> {
        let absent = || State::without_resources(Content::Absent);
        let read_now = || -> Result<(Option<Object>, State)> {
            Ok(
                match stores.read_current(&selected.state.address, detail)? {
                    Some(now) => (Some(now.object), now.state),
                    None => (None, absent()),
                },
            )
        };
        let finding = selected.finding();
        let (object, contents) = match finding.map(|finding| &finding.evidence.stored) {
            None => read_now()?,
            Some(Stored::Absent) => (None, absent()),
            Some(Stored::Read(judged)) if detail == Detail::Identifiers => {
                (Some(judged.object.clone()), judged.state.clone())
            }
            // The version stays the one that the scan judged, so a write since then is refused.
            Some(Stored::Read(judged)) => (Some(judged.object.clone()), read_now()?.1),
            Some(Stored::Unread(_)) if finding.is_some_and(|each| each.is_orphan()) => read_now()?,
            // The `not-orphan` guard refuses it, so it is not worth downloading.
            Some(Stored::Unread(listed)) => (
                Some(Object::clone(listed)),
                State::without_resources(Content::Unreadable),
            ),
        };
        Ok(Self {
            former: finding.and_then(|finding| scan.former_of(finding)),
            expired_from: finding.and_then(|finding| scan.unit_of_expired(finding)),
            selected,
            object,
            contents,
        })
    }

    /// Returns the state itself.
    pub fn state(&self) -> &StateRef {
        &self.selected.state
    }

    /// Returns the live unit that owns it or has let it expire, or the former unit that had it.
    pub fn unit(&self) -> Option<&'a Unit> {
        let former = self.former.map(|former| &former.unit);
        self.selected.live_unit().or(self.expired_from).or(former)
    }

    /// Returns the values that its address shows, if it is an expired preview that needs any.
    pub fn preview_values(&self) -> Option<&'a NamedEnvironment> {
        self.selected.finding()?.status().expiry()?.values.as_ref()
    }

    /// Returns what a message calls it, safe to print.
    pub fn name(&self) -> String {
        self.selected.name()
    }

    /// Whether a live unit owns it.
    pub fn is_live(&self) -> bool {
        self.selected.live_unit().is_some()
    }

    /// Follows a dependency of its former unit, which the last commit names by `path`. If that has
    /// been renamed or given another address since, it returns what it was and what it has become.
    ///
    /// What it has become is a live unit, or else the last form of one that was deleted later.
    /// A `moved` block outranks history.
    pub fn follow_dependency<'s>(
        &self,
        scan: &'s Scan,
        path: &str,
    ) -> Option<(&'s Unit, &'s Unit)> {
        // A removal that is not committed has no time, and is later than any that is.
        let order = |former: &Former| (former.landed.is_none(), former.landed);
        let own_removal = order(self.former?);
        // Several units may have had that path in turn. The most recently removed comes first.
        let formers = &scan.history.formers;
        let was_there = |former: &&Former| former.unit.path == path && order(former) >= own_removal;
        let then = formers.iter().rfind(was_there)?;

        let by_history = || match &then.successor {
            Some(successor) => scan.tree.unit(successor),
            None => {
                let ending = Some(then.ending?);
                Some(&formers.iter().find(|former| former.ending == ending)?.unit)
            }
        };
        let now = scan.declared_successor(then).or_else(by_history)?;
        Some((&then.unit, now))
    }

    /// Returns the git command that brings its former unit back, if it has one.
    pub fn command_to_bring_back(&self, scan: &Scan) -> Option<String> {
        let Former {
            unit, last_commit, ..
        } = self.former?;
        let is_in_stack = unit.stack_values.is_some();
        let path = if is_in_stack {
            relative_name(&scan.tree.root, &unit.declared_in)
        } else {
            unit.path.clone()
        };
        let commit = &last_commit[..SHORT_COMMIT_LENGTH];
        let pathspec = format!(":/{path}");
        Some(format!(
            "git restore --source {commit} -- {}",
            shell_word(&pathspec)
        ))
    }

    /// Returns the state as a plan remembers it, if there is one.
    pub fn seen(&self) -> Option<Seen> {
        Some(Seen {
            object: self.object.clone()?,
            sha256: self.contents.digest,
            content: self.contents.content,
        })
    }

    /// Makes the step that does something to this state.
    pub fn step(&self, operation: Operation) -> Step {
        let finding = self.selected.finding();
        let unit = self.unit().map(|unit| StepUnit {
            path: unit.path.clone(),
            former: finding.and_then(|finding| finding.status().former()),
        });
        Step {
            unit,
            preview: self
                .expired_from
                .and(finding)
                .map(|it| it.status().name_of(self.state())),
            ..Step::new(self.state(), self.seen(), operation)
        }
    }
}
