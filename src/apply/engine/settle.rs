//! Applies an engine's plan, and then looks at what has become of the state.

use super::gate;
use super::planning::Prepared;
use crate::apply::locks::objection_for;
use crate::apply::operations;
use crate::backend::EngineLocking;
use crate::base::text::some_of;
use crate::base::{Error, ErrorExt, Result};
use crate::engine::{Engine, GeneratedRoot, PlanError, SavedPlan, Tools};
use crate::plan::{Destruction, Extent, Target, Treatment};
use crate::store::{Fetched, LockError, LockedState, Stores};
use crate::tfstate::{Content, Detail};
use miette::{WrapErr, bail, miette};
use std::collections::BTreeMap;

/// Lends the state to the engine for its plan, and removes the state if that empties it.
///
/// It fails if the engine does, or if anything that was to go is still there. The state is then
/// kept, and the error says what is left.
pub fn apply(
    stores: &Stores,
    tools: &Tools<'_>,
    destruction: &Destruction<'_>,
    prepared: Prepared<'_>,
    locked: &mut dyn LockedState,
) -> Result<()> {
    let target = &destruction.target;
    // The engine writes with no precondition, and earlier steps may have taken hours.
    if let Err(error) = locked.check() {
        let is_interference = !matches!(error, LockError::Failed(_));
        let error = error_for(target, error, "check");
        if is_interference {
            return Err(error.with_hint("Its plan was not applied."));
        }
        return Err(error);
    }

    (tools.echo)(&format!("Applying the plan for {}.", target.name()));
    let mut applied = Ok(());
    let engine = prepared.saved.engine().clone();
    let mut saved = Some(prepared.saved);
    let lent = locked.lend(&mut |locking| {
        if let Some(saved) = saved.take() {
            applied = run_engine(stores, destruction, saved, prepared.root.as_ref(), locking);
        }
    });
    if let Err(error) = lent {
        let has_run = saved.is_none();
        return Err(after_lost_lock(target, error, has_run.then_some(applied)));
    }

    let Some(object) = locked.current() else {
        return applied;
    };
    let now = stores
        .read_version(object, Detail::Identifiers)
        .wrap_err_with(|| format!("cannot read {}", target.state()))?;
    let now = decrypted(now, &engine);
    // A live unit's state stays after `--only`, even if that has emptied it.
    let may_go = destruction.run.extent == Extent::WholeState || !target.is_live();
    if applied.is_ok() && may_go && now.state.content == Content::Empty {
        return operations::delete(locked, &target.state().address);
    }

    // Unmarked, the engine's write would look like someone else's use of the orphan.
    let version_before = target.object.as_ref().map(|object| &object.version);
    let was_written = version_before != Some(&now.object.version);
    if was_written
        && !target.is_live()
        && let Err(error) = locked.mark_as_ours()
    {
        tracing::warn!("cannot mark {} as written by us: {error}", target.state());
    }
    judge_what_is_left(destruction, &now, applied)
}

/// Returns the error for a state that could not be lent, or could not be taken back afterwards.
/// `applied` is how the engine has ended, if it has run.
fn after_lost_lock(target: &Target<'_>, error: LockError, applied: Option<Result<()>>) -> Error {
    match applied {
        None => error_for(target, error, "hand over").with_hint("Its plan was not applied."),
        // The engine's own failure matters more, and may say where it has saved the state.
        Some(Err(engines)) => engines.wrap_err(target.name()),
        Some(Ok(())) => error_for(target, error, "take back").with_hint(
            "The engine has applied its plan. If that has emptied the state, `tgorphan prune` \
             removes it.",
        ),
    }
}

/// Has the engine decrypt a state that is encrypted. If it cannot, the state stays illegible, and
/// so is kept.
fn decrypted(mut fetched: Fetched, engine: &Engine<'_>) -> Fetched {
    if fetched.state.content == Content::Encrypted {
        match engine.decrypt_state() {
            Ok(state) => fetched.state = state,
            Err(error) => tracing::warn!("{}: {}", fetched.object.address, error.message()),
        }
    }
    fetched
}

fn error_for(target: &Target<'_>, error: LockError, verb: &str) -> Error {
    match objection_for(&target.state().address, error, verb) {
        Ok(objection) => Error::msg(objection.reason),
        Err(error) => error,
    }
}

fn run_engine(
    stores: &Stores,
    destruction: &Destruction<'_>,
    saved: SavedPlan<'_>,
    root: Option<&GeneratedRoot<'_>>,
    locking: EngineLocking,
) -> Result<()> {
    saved.apply(locking)?;
    match root {
        Some(root) if destruction.run.extent == Extent::WholeState => {
            drop_data_sources(stores, &destruction.target, root, locking)
        }
        _ => Ok(()),
    }
}

/// A generated root keeps the data sources that its lifted providers read. Once they are all that
/// the state has, a second plan drops them.
fn drop_data_sources(
    stores: &Stores,
    target: &Target<'_>,
    root: &GeneratedRoot<'_>,
    locking: EngineLocking,
) -> Result<()> {
    let address = &target.state().address;
    let now = stores.read_current(address, Detail::Identifiers)?;
    let now = match now.map(|now| decrypted(now, root.engine())) {
        Some(now) if now.state.content == Content::Outputs => now,
        _ => return Ok(()),
    };
    let no_treatments = BTreeMap::new();
    match root.plan_dropping_data() {
        Ok(saved) if gate::check(&saved.plan, address, &now.state, &no_treatments).is_ok() => {
            saved.apply(locking)
        }
        Ok(_) | Err(PlanError::Protected) => {
            bail!("the plan to drop the last data sources failed the gate")
        }
        Err(PlanError::Failed(error)) => Err(error),
    }
}

/// Decides whether a run has succeeded, though its state is still there.
fn judge_what_is_left(
    destruction: &Destruction<'_>,
    now: &Fetched,
    applied: Result<()>,
) -> Result<()> {
    let run = &destruction.run;
    let was_to_go = |address: &&str| {
        let treatment = run.treatments.get(*address);
        run.extent == Extent::WholeState
            || treatment.is_some_and(|each| *each != Treatment::Untouched)
    };
    let left: Vec<&str> = now
        .state
        .addresses()
        .into_iter()
        .filter(was_to_go)
        .collect();
    let is_legible = now.state.content.is_legible();
    let is_as_asked = run.extent == Extent::SomeInstances && left.is_empty() && is_legible;

    let error = match applied {
        Ok(()) if is_as_asked => return Ok(()),
        Ok(()) if !is_legible => miette!("the engine finished, but its state cannot be read"),
        Ok(()) => miette!("the engine finished, but not everything is gone"),
        Err(error) => error,
    };
    let error = error.wrap_err(destruction.target.name());
    // The engine's own hint, such as where it has saved an unwritten state, matters more.
    if error.hint().is_some() {
        return Err(error);
    }
    let left = if !is_legible {
        "What is left is not known".into()
    } else if left.is_empty() {
        "No resource is left".into()
    } else {
        format!("Left: {}", some_of(left, 10))
    };
    Err(error.with_hint(format!(
        "{left}. The state is kept. Run the command again to finish."
    )))
}
