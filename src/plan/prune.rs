//! Plans the removal of empty states.

use super::bulk::why_acknowledged;
use super::guards::{self, Takes};
use super::request::Targets;
use super::steps::{Command, Operation, Plan};
use super::target::Target;
use crate::base::text::command;
use crate::base::{Error, Result};
use crate::scan::Action;
use crate::select::{Names, Naming, Prefer, Selected, select};
use crate::store::Stores;
use crate::tfstate::{Content, Detail};
use miette::miette;

/// A state that is not empty stays. It is an error only if it was named and nothing else is to go.
pub fn plan(names: &Names<'_>, stores: &Stores, targets: &Targets) -> Result<Plan> {
    let scan = names.scan;
    let mut plan = Plan::new(Command::Prune);
    let selected = match targets {
        Targets::Selected(selection) => select(names, selection, Prefer::Neither)?,
        Targets::Orphans => {
            plan.omissions = scan.missed();
            let mut selected = Vec::new();
            for orphan in names.orphans().filter(|it| it.action() == Action::Prune) {
                if let Some(why) = why_acknowledged(orphan) {
                    let name = orphan.evidence.name();
                    plan.notes.push(format!("{name} is left alone. {why}"));
                } else {
                    selected.push(Selected::of_finding(orphan, Naming::InBulk));
                }
            }
            selected
        }
    };

    let mut first_named_in_vain = None;
    for target in Target::read_all(scan, stores, selected, Detail::Identifiers)? {
        let objection = guards::not_orphan(&target.selected, Takes::LiveUnitsToo);
        plan.objections.extend(objection);
        if target.contents.content == Content::Empty {
            let forgets = Vec::new();
            plan.steps.push(target.step(Operation::Remove { forgets }));
        } else if target.object.is_some() {
            let note = format!("{} is not empty, so it stays.", target.name());
            plan.notes.push(note);
            if target.selected.naming == Naming::ByItself {
                first_named_in_vain.get_or_insert(target);
            }
        }
    }
    match first_named_in_vain {
        Some(target) if plan.steps.is_empty() && plan.objections.is_empty() => {
            Err(not_empty(&target))
        }
        _ => Ok(plan),
    }
}

fn not_empty(target: &Target<'_>) -> Error {
    let show = command("show", &target.state().address.url());
    miette!(
        help = format!("See it with `{show}`."),
        "the state of {} is not empty: its content is `{}`",
        target.name(),
        target.contents.content.name()
    )
}
