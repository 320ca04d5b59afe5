//! Gives Terragrunt the outputs of a unit's dependencies, where it would not find them by itself.
//!
//! An old commit names each dependency by the path that it had then. Its state may have moved
//! since, or may be gone and have mocks that are meant for `destroy`.

use crate::backend::StateRef;
use crate::base::Result;
use crate::base::text::{printable, some_of};
use crate::engine::{Checkout, Session};
use crate::plan::Target;
use crate::scan::Scan;
use crate::store::Stores;
use crate::terragrunt::Unit;
use crate::tfstate::{Content, Detail, State};
use miette::{Report, miette};
use serde_json::{Map, Value as Json};

/// A unit that the target depends on, at any distance, with what has become of it.
pub struct Dependency {
    path: String,
    /// The state that the checkout names for it, in the target's workspace.
    state: StateRef,
    /// What is there now.
    contents: State,
    /// The unit that it has become, if that has another state.
    successor: Option<Successor>,
}

struct Successor {
    path: String,
    /// It is `None` if that could not be read.
    contents: Option<State>,
    /// Whether another live unit has the old address, so that the state there may be that unit's.
    was_displaced: bool,
}

/// Reads the states of a checkout's dependencies. Terragrunt may be able to read what we cannot, so
/// such a dependency is left out, and left to Terragrunt.
pub fn read(
    scan: &Scan,
    stores: &Stores,
    target: &Target<'_>,
    checkout: &Checkout,
) -> Vec<Dependency> {
    let contents_at = |state: &StateRef| {
        let there = stores.read_current(&state.address, Detail::Full).ok()?;
        Some(there.map_or(State::without_resources(Content::Absent), |it| it.state))
    };
    let read_one = |unit: &Unit| {
        let state = unit.state()?.in_workspace(&target.state().workspace);
        let successor = successor_of(scan, target, unit, &state).map(|(path, moved)| Successor {
            path,
            contents: contents_at(&moved),
            was_displaced: is_in_a_live_group(scan, &state),
        });
        Some(Dependency {
            path: unit.path.clone(),
            contents: contents_at(&state)?,
            state,
            successor,
        })
    };
    checkout.dependencies.iter().filter_map(read_one).collect()
}

/// Returns the path and the state of the unit that a dependency has become.
fn successor_of(
    scan: &Scan,
    target: &Target<'_>,
    dependency: &Unit,
    state: &StateRef,
) -> Option<(String, StateRef)> {
    let (then, now) = target.follow_dependency(scan, &dependency.path)?;
    let had_state = then.states().any(|own| own.group == state.group);
    let moved = then.counterpart(state, now)?;
    (had_state && moved != *state).then(|| (now.path.clone(), moved))
}

fn is_in_a_live_group(scan: &Scan, state: &StateRef) -> bool {
    let mut live_states = scan.tree.units.iter().flat_map(Unit::states);
    live_states.any(|live| live.group == state.group)
}

/// Returns the states that are not there, which Terragrunt brings back by reading them.
pub fn absent_states(dependencies: &[Dependency]) -> Vec<StateRef> {
    let all = dependencies.iter();
    all.filter(|dependency| dependency.contents.content == Content::Absent)
        .map(|dependency| dependency.state.clone())
        .collect()
}

/// Hands a session the outputs of each renamed dependency, and the mocks that `terragrunt destroy`
/// would use. It returns a note on each.
///
/// It fails if the unit reads the outputs of a dependency that has no state, and no such mocks.
pub fn supply_outputs(
    dependencies: Vec<Dependency>,
    checkout: &Checkout,
    session: &mut Session<'_>,
) -> Result<Vec<String>> {
    let config = &checkout.unit_config;
    // These go first, because Terragrunt reads outputs even to tell us its mocks.
    for dependency in &dependencies {
        if let Some((_, moved)) = dependency.moved_state() {
            session.supply_outputs(&dependency.state, outputs_of(moved))?;
        }
    }

    let mut notes = Vec::new();
    for dependency in dependencies {
        if !config.outputs_from.contains(&dependency.path) {
            continue;
        }
        let path = printable(&dependency.path);
        let mut contents = &dependency.contents;
        if let Some((successor, moved)) = dependency.moved_state() {
            contents = moved;
            notes.push(format!(
                "Its dependency {path} is {} now, whose outputs are used.",
                printable(successor)
            ));
        }

        let is_vacant = contents.content.is_vacant();
        let may_need_mocks = is_vacant || config.only_for_destroy.has_mocks;
        if !may_need_mocks || !contents.content.is_legible() {
            continue;
        }
        // Mocks stand in for what is gone, and not for what we merely cannot read.
        if is_vacant && dependency.has_unread_successor() {
            return Err(dependency.no_outputs());
        }
        let mocks = match session.mocks_for_destroy(&checkout.root.join(&dependency.path)) {
            Ok(Some(mocks)) => mocks,
            Ok(None) | Err(_) if is_vacant => return Err(dependency.no_outputs()),
            Ok(None) | Err(_) => continue,
        };
        let mut outputs = outputs_of(contents);
        let mocked = mocks.add_to(&mut outputs);
        if !mocked.is_empty() {
            session.supply_outputs(&dependency.state, outputs)?;
            notes.push(format!(
                "As in `terragrunt destroy`, mocks stand in for these outputs of {path}: {}.",
                some_of(mocked, 5)
            ));
        }
    }
    Ok(notes)
}

/// Returns a state's outputs in the form that a session takes.
pub fn outputs_of(state: &State) -> Map<String, Json> {
    let outputs = state.outputs.iter();
    outputs
        .filter_map(|(name, raw)| Some((name.clone(), serde_json::from_str(raw.get()).ok()?)))
        .collect()
}

impl Dependency {
    /// Returns the successor's path and state, if the dependency's state has been moved there.
    fn moved_state(&self) -> Option<(&str, &State)> {
        let successor = self.successor.as_ref()?;
        let moved = successor.contents.as_ref()?;
        let has_left = self.contents.content.is_vacant() || successor.was_displaced;
        let has_arrived = moved.content.is_legible() && !moved.content.is_vacant();
        (has_left && has_arrived).then_some((&successor.path, moved))
    }

    fn has_unread_successor(&self) -> bool {
        self.successor.as_ref().is_some_and(|successor| {
            let contents = successor.contents.as_ref();
            contents.is_none_or(|state| !state.content.is_legible())
        })
    }

    fn no_outputs(&self) -> Report {
        let why = match &self.successor {
            Some(successor) if self.has_unread_successor() => format!(
                "is {} now, whose state could not be read",
                printable(&successor.path)
            ),
            Some(successor) => format!(
                "is {} now, and has no state under either name",
                printable(&successor.path)
            ),
            None if self.contents.content == Content::Empty => {
                format!("has an empty state at {}", self.state)
            }
            None => format!("has no state at {}", self.state),
        };
        let path = printable(&self.path);
        miette!("it reads the outputs of its dependency {path}, which {why}")
    }
}
