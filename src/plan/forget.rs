//! Plans to stop tracking whole orphans, and to leave their resources alone.

use super::guards::{self, Takes};
use super::steps::{Command, Operation, Plan};
use super::target::Target;
use crate::backend::Address;
use crate::base::Result;
use crate::scan::{Action, Scan};
use crate::select::{Names, Prefer, Selected, Selection, select};
use crate::store::Stores;
use crate::tfstate::Detail;

/// A state can be forgotten whether or not we can read what it tracks.
pub fn plan(names: &Names<'_>, stores: &Stores, selection: &Selection) -> Result<Plan> {
    let selected = select(names, selection, Prefer::Neither)?;
    plan_selected(names.scan, stores, selected, &[])
}

/// Plans to forget these states, once those in `also_going` have been destroyed.
pub(super) fn plan_selected(
    scan: &Scan,
    stores: &Stores,
    selected: Vec<Selected<'_>>,
    also_going: &[Address],
) -> Result<Plan> {
    let mut plan = Plan::new(Command::Forget);
    let targets = Target::read_all(scan, stores, selected, Detail::Identifiers)?;
    for target in &targets {
        guards::on_ownership(&mut plan, target, Takes::OnlyOrphans);

        let tracked = target.contents.addresses().into_iter();
        let forgets = tracked.map(String::from).collect();
        let mut step = target.step(Operation::Remove { forgets });
        if !target.contents.content.is_legible() {
            step.notes
                .push("What this state tracks cannot be read.".into());
        }
        // Its reason says that the successor would start from nothing.
        if let Some(finding) = target.selected.finding()
            && finding.action() == Action::Move
        {
            step.notes.push(finding.advice.reason.clone());
        }
        plan.steps.push(step);
    }

    let (survey, objections, warning) =
        guards::survey_for_forget(scan, stores, &targets, also_going);
    plan.objections.extend(objections);
    plan.warnings.extend(warning);
    plan.survey = Some(survey);
    Ok(plan)
}
