//! The guards' objections, and `--allow`.

use crate::backend::Address;
use std::collections::BTreeMap;

pub use crate::config::Guard;

impl Guard {
    /// Makes an objection. `remedy` is what to do short of `--allow`, which is added where it
    /// helps.
    pub(super) fn objects(self, reason: impl Into<String>, remedy: impl Into<String>) -> Objection {
        Objection {
            guard: self,
            reason: reason.into(),
            remedy: remedy.into() + &self.way_past(),
            state: None,
        }
    }

    /// Returns the sentence that ends each remedy of a guard which `--allow` can lift.
    pub(super) fn way_past(self) -> String {
        if !self.is_allowable() {
            return String::new();
        }
        format!(" To go on regardless, pass --allow {}.", self.name())
    }
}

/// What one guard has against a change. Objections sort by guard.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Objection {
    pub guard: Guard,
    /// The fact and why it matters, as whole sentences.
    pub reason: String,
    /// The next step, as whole sentences.
    pub remedy: String,
    /// The target that it is against, or `None` if it is against the whole change.
    pub state: Option<Address>,
}

impl Objection {
    /// Says which target the objection is against, so that a bulk change can pass that one by.
    pub fn about(mut self, state: &Address) -> Self {
        self.state = Some(state.clone());
        self
    }
}

/// The guards that `--allow` has lifted, or that blocks lift for their own states.
#[derive(Clone, Default)]
pub struct Allowances {
    for_all: Vec<Guard>,
    by_state: BTreeMap<Address, Vec<Guard>>,
}

/// Objections, sorted by whether they stop the change.
#[derive(Default)]
pub struct Weighed {
    /// These refuse the change. They are sorted, and each is there once.
    pub standing: Vec<Objection>,
    pub lifted: Vec<Objection>,
}

impl Allowances {
    /// Lifts these guards, but for any that cannot be lifted.
    pub fn new(guards: &[Guard]) -> Self {
        let allowable = guards.iter().copied().filter(|guard| guard.is_allowable());
        Self {
            for_all: allowable.collect(),
            by_state: BTreeMap::new(),
        }
    }

    /// Lifts each list of guards for one target alone. Every target of the change must be given,
    /// since an objection to the whole change is lifted only if it is for each of them.
    pub fn by_state<'a>(lists: impl IntoIterator<Item = (&'a Address, &'a [Guard])>) -> Self {
        let mut by_state = BTreeMap::new();
        for (state, guards) in lists {
            by_state.insert(state.clone(), Self::new(guards).for_all);
        }
        let mut for_all = by_state.values().next().cloned().unwrap_or_default();
        for_all.retain(|guard| by_state.values().all(|guards| guards.contains(guard)));
        Self { for_all, by_state }
    }

    /// Returns the guards that are lifted for one target.
    pub fn of_state(&self, state: &Address) -> Self {
        Self::new(self.by_state.get(state).unwrap_or(&self.for_all))
    }

    /// Whether a guard is lifted for every target.
    pub fn lifts(&self, guard: Guard) -> bool {
        self.for_all.contains(&guard)
    }

    fn lifts_objection(&self, objection: &Objection) -> bool {
        match &objection.state {
            Some(state) => self.of_state(state).lifts(objection.guard),
            None => self.lifts(objection.guard),
        }
    }

    /// Sorts objections into those that stand and those that are lifted.
    pub fn weigh(&self, objections: Vec<Objection>) -> Weighed {
        let (lifted, mut standing): (Vec<Objection>, Vec<Objection>) = objections
            .into_iter()
            .partition(|objection| self.lifts_objection(objection));
        standing.sort();
        standing.dedup();
        Weighed { standing, lifted }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use strum::IntoEnumIterator;

    #[test]
    fn the_manual_and_the_schema_have_every_guard() {
        let schema = include_str!("../../docs/schema.json");
        let schema: serde_json::Value = serde_json::from_str(schema).unwrap();
        let names: Vec<&str> = Guard::iter().map(Guard::name).collect();
        assert_eq!(
            schema["$defs"]["guardName"]["enum"],
            serde_json::json!(names)
        );

        for guard in Guard::iter() {
            let start = format!("| `{}` |", guard.name());
            let mut lines = include_str!("../../docs/safety.md").lines();
            let row = lines.find(|line| line.starts_with(&start)).expect(&start);
            assert_eq!(row.ends_with("| yes |"), guard.is_allowable(), "{row}");
        }
    }
}
