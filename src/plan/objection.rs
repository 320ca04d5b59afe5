//! The guards' objections, and `--allow`.

use crate::backend::Address;

pub use crate::config::Guard;

impl Guard {
    /// Makes an objection. `remedy` is what to do short of `--allow`, which is added where it
    /// helps.
    pub(super) fn objects(self, reason: impl Into<String>, remedy: impl Into<String>) -> Objection {
        let mut remedy: String = remedy.into();
        if self.is_allowable() {
            remedy += &format!(" To go on regardless, pass --allow {}.", self.name());
        }
        Objection {
            guard: self,
            reason: reason.into(),
            remedy,
            state: None,
        }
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

/// The guards that `--allow` has lifted.
#[derive(Clone, Default)]
pub struct Allowances(Vec<Guard>);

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
        Self(allowable.collect())
    }

    /// Whether a guard is lifted.
    pub fn lifts(&self, guard: Guard) -> bool {
        self.0.contains(&guard)
    }

    /// Sorts objections into those that stand and those that are lifted.
    pub fn weigh(&self, objections: Vec<Objection>) -> Weighed {
        let (lifted, mut standing): (Vec<Objection>, Vec<Objection>) = objections
            .into_iter()
            .partition(|objection| self.lifts(objection.guard));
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
