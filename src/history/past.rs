//! Takes the profiles that units had at earlier commits.

use super::profile::{Profile, Profiler};
use super::revisions::Revisions;
use super::timeline::{Age, Timeline, Whereabouts};
use crate::files::Files;
use crate::terragrunt::Tree;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// The profile of the unit at each age and path, or `None` where no unit was.
type Profiles = FxHashMap<(Age, String), Option<Rc<Profile>>>;

/// The earlier versions of a tree. It remembers the profiles that it has taken.
pub struct Past<'a> {
    pub tree: &'a Tree,
    pub revisions: &'a Revisions,
    pub timeline: &'a Timeline,
    profiles: RefCell<Profiles>,
}

impl<'a> Past<'a> {
    /// Returns the past of a tree whose commits have been walked.
    pub fn new(tree: &'a Tree, revisions: &'a Revisions, timeline: &'a Timeline) -> Self {
        Self {
            tree,
            revisions,
            timeline,
            profiles: RefCell::default(),
        }
    }

    /// Returns the profile that a live unit had at some age, or `None` if it was not there yet.
    pub fn of_live_unit(&self, live_path: &str, age: Age) -> Option<Rc<Profile>> {
        self.profile(
            &self.timeline.whereabouts_at(self.tree, live_path, age)?,
            age,
        )
    }

    /// Returns the profile of the unit that was in some place at some age, if one was.
    pub fn profile(&self, whereabouts: &Whereabouts, age: Age) -> Option<Rc<Profile>> {
        let take = || {
            let files: &dyn Files = match self.timeline.commit_at(age) {
                Some(commit) => &self.revisions.files_at(commit),
                None => &self.tree.disk,
            };
            let unit = whereabouts.resolve(self.tree, files)?;
            Some(Rc::new(Profiler::new(self.tree, files).profile(&unit)))
        };
        let mut profiles = self.profiles.borrow_mut();
        profiles
            .entry((age, whereabouts.path.clone()))
            .or_insert_with(take)
            .clone()
    }
}

/// A unit that has no successor, as it was last seen.
pub struct Deleted {
    pub profile: Profile,
    /// The age of its removal.
    pub age: Age,
    /// See [`Timeline::baseline`].
    pub baseline: Age,
}
