//! Plans the units of a move against the states that it would leave them with.

use super::checkouts::Checkouts;
use super::dependencies::outputs_of;
use crate::backend::{DEFAULT_WORKSPACE, StateRef};
use crate::base::text::{count, printable};
use crate::base::{ErrorExt, Result};
use crate::engine::{EnginePlan, Output, PlanError, PlannedChange, Session, Tools};
use crate::plan::Destination;
use crate::plan::guards::{self, Harm, Objection};
use crate::scan::{Finding, Scan};
use crate::store::Stores;
use crate::terragrunt::Unit;
use crate::tfstate::{Detail, State};
use miette::{IntoDiagnostic, miette};
use serde_json::Map;

const MOVE_UNVERIFIED: &str = "Nothing was changed. `terragrunt plan` must work in that unit, and \
                               its hooks must not need its backend. Or move without verifying.";

/// The plans that are made for one step, and what they have shown.
pub struct Rehearsals<'r, 'a> {
    pub scan: &'a Scan,
    pub stores: &'a Stores,
    pub tools: &'a Tools<'a>,
    pub checkouts: &'r mut Checkouts<'a>,
    pub notes: Vec<String>,
    pub objections: Vec<Objection>,
}

/// Why a unit is planned.
#[derive(Clone, Copy)]
enum Purpose {
    /// To see what its next apply would do, so the plan refreshes and is shown.
    NextApply,
    /// Only to see which instances it declares.
    Declarations,
}

impl Rehearsals<'_, '_> {
    /// Plans a destination against the state that it would get, and objects if that deletes or
    /// replaces anything. It fails if there is no plan to be had.
    pub fn verify(&mut self, to: &Destination, state: &[u8]) -> Result<()> {
        let name = printable(&to.state.name_under(Some(&to.unit))).into_owned();
        (self.tools.echo)(&format!(
            "Planning {name} against the state that it would get."
        ));
        let plan = match self.plan(&to.unit, &to.state, state, Purpose::NextApply) {
            Ok(plan) => plan,
            Err(PlanError::Protected) => {
                let objection = guards::would_destroy(&name, Harm::StoppedByProtection);
                self.objections.push(objection);
                return Ok(());
            }
            Err(PlanError::Failed(error)) => {
                self.tools.interrupt.check()?;
                let hint = error.hint().unwrap_or_else(|| MOVE_UNVERIFIED.into());
                let error = error.wrap_err(format!("cannot verify the move to {name}"));
                return Err(error.with_hint(hint));
            }
        };
        let harms: Vec<String> = plan.changes.iter().filter_map(harm_of).collect();
        if harms.is_empty() {
            self.notes.push(harmless_changes(&name, &plan));
        } else {
            let objection = guards::would_destroy(&name, Harm::Planned(&harms));
            self.objections.push(objection);
        }
        Ok(())
    }

    /// Plans a source against what would be left of its state, and objects if that creates any of
    /// `instances` again.
    ///
    /// After a split, the source often needs outputs that the destination does not have yet. So a
    /// plan that cannot be made is only noted: the worst that can follow is a second resource.
    pub fn check_let_go(
        &mut self,
        unit: &str,
        at: &StateRef,
        instances: &[String],
        state: &[u8],
    ) -> Result<()> {
        if instances.is_empty() {
            return Ok(());
        }
        let name = printable(&at.name_under(Some(unit))).into_owned();
        (self.tools.echo)(&format!("Planning {name}, to see what it still declares."));
        let plan = match self.plan(unit, at, state, Purpose::Declarations) {
            Ok(plan) => plan,
            Err(failure) => {
                self.tools.interrupt.check()?;
                if let PlanError::Failed(error) = failure {
                    tracing::info!(cause = ?error.message(), "cannot plan {name}");
                }
                self.notes.push(format!(
                    "{name} could not be planned, so read its next plan before you apply it."
                ));
                return Ok(());
            }
        };
        let created = plan.changes.iter().filter(|change| has(change, "create"));
        let again = created.filter(|change| instances.contains(&change.address));
        let again: Vec<&str> = again.map(|change| &*change.address).collect();
        if !again.is_empty() {
            self.objections.push(guards::still_declared(&name, &again));
        }
        Ok(())
    }

    /// Returns what the live unit at a path would plan if `state` lay at its address `at`.
    fn plan(
        &mut self,
        path: &str,
        at: &StateRef,
        state: &[u8],
        purpose: Purpose,
    ) -> Result<EnginePlan, PlanError> {
        let unit = self.scan.tree.unit(path);
        let unit = unit.ok_or_else(|| miette!("it is not a unit of this tree"))?;
        let (checkout, session) = self.checkouts.live_session(unit, at, self.tools)?;
        for dependency in &checkout.dependencies {
            self.answer_for(dependency, &at.workspace, &session)?;
        }
        let (flag, output) = match purpose {
            Purpose::NextApply => ("-refresh=true", Output::Shown),
            Purpose::Declarations => ("-refresh=false", Output::Hidden),
        };
        let plan = session
            .rehearsal(&at.workspace)?
            .plan(state, &[flag], output)?;

        // A plan from no state at all would only create, and so would pass for a harmless one.
        let given = State::read(state, Detail::Identifiers).into_diagnostic()?;
        if given.content.is_legible() && plan.lineage != given.lineage {
            return Err(miette!("the engine planned against another state").into());
        }
        Ok(plan)
    }

    /// Gives Terragrunt the outputs of a dependency that has no state yet, or an empty one. If it
    /// was renamed too, they are those of the state that is waiting to be moved to it.
    fn answer_for(
        &mut self,
        dependency: &Unit,
        workspace: &str,
        session: &Session<'_>,
    ) -> Result<()> {
        let Some(state) = dependency.state().map(|own| own.in_workspace(workspace)) else {
            return Ok(());
        };
        // Terragrunt may be able to read what we cannot.
        let Ok(there) = self
            .stores
            .read_current(&state.address, Detail::Identifiers)
        else {
            return Ok(());
        };
        if there.is_some_and(|there| !there.state.content.is_vacant()) {
            return Ok(());
        }
        for created_by_init in [state.in_workspace(DEFAULT_WORKSPACE), state.clone()] {
            if matches!(self.stores.stat(&created_by_init.address), Ok(None)) {
                self.checkouts.possible_strays.insert(created_by_init);
            }
        }
        let mut outputs = Map::new();
        if let Some(orphan) = self.orphan_waiting_for(dependency, &state)
            && let Some(waiting) = self
                .stores
                .read_current(&orphan.state().address, Detail::Full)?
        {
            outputs = outputs_of(&waiting.state);
        }
        session.supply_outputs(&state, outputs)
    }

    fn orphan_waiting_for(&self, unit: &Unit, state: &StateRef) -> Option<&Finding> {
        self.scan.findings.iter().find(|finding| {
            let former = self.scan.former_of(finding);
            let goes_to = former.and_then(|it| it.unit.counterpart(finding.state(), unit));
            finding.status().successor() == Some(&unit.path) && goes_to.as_ref() == Some(state)
        })
    }
}

fn has(change: &PlannedChange, action: &str) -> bool {
    change.actions.iter().any(|each| each == action)
}

/// Returns what a change would do to a resource that exists, if that is the end of it.
fn harm_of(change: &PlannedChange) -> Option<String> {
    let verb = if has(change, "create") {
        "replace"
    } else {
        "delete"
    };
    has(change, "delete").then(|| format!("{verb} {}", change.address))
}

/// Says what a plan that deletes nothing would still do.
fn harmless_changes(unit: &str, plan: &EnginePlan) -> String {
    let mut changes = Vec::new();
    for action in ["create", "update", "forget"] {
        let number = plan.changes.iter().filter(|it| has(it, action)).count();
        if number > 0 {
            changes.push(format!("{action} {}", count(number, "resource")));
        }
    }
    if changes.is_empty() {
        return format!("Verified: the next apply of {unit} would change no resource.");
    }
    let changes = changes.join(" and ");
    format!("Verified: the next apply of {unit} would {changes}, and delete none.")
}
