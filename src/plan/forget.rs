//! Plans to stop tracking whole orphans, and to leave their resources alone.

use super::guards::{self, Takes};
use super::steps::{Command, Operation, Plan};
use super::target::Target;
use crate::base::Result;
use crate::scan::Action;
use crate::select::{Names, Prefer, Selection, select};
use crate::store::Stores;
use crate::tfstate::Detail;

/// A state can be forgotten whether or not we can read what it tracks.
pub fn plan(names: &Names<'_>, stores: &Stores, selection: &Selection) -> Result<Plan> {
    let scan = names.scan;
    let selected = select(names, selection, Prefer::Neither)?;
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

    let (survey, objections, warning) = guards::survey_for_forget(scan, stores, &targets);
    plan.objections.extend(objections);
    plan.warnings.extend(warning);
    plan.survey = Some(survey);
    Ok(plan)
}
