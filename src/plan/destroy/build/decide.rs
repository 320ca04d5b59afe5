//! Decides how each target is to be destroyed, and runs the guards that look at it by itself.
//!
//! That is done when the plan is built, and again once Terragrunt has prepared the unit. Only then
//! can a remote module be read, or an encrypted state.

use crate::base::Result;
use crate::base::text::{printable, some_of};
use crate::plan::destroy::kept::{kept_by_settings, note_on_dropped_keep};
use crate::plan::destroy::notes::notes_on;
use crate::plan::destroy::treatments;
use crate::plan::destruction::Destruction;
use crate::plan::guards::{self, Loss, Mismatch, Objection, Protector};
use crate::plan::steps::{Extent, Operation, PlanSource, Protection, Step, Treatment};
use crate::scan::{Fate, Finding, Scan};
use crate::terragrunt::{Exclusion, ModuleTree, Role};
use crate::tfstate::{Selector, State};
use miette::{IntoDiagnostic, bail};
use std::{iter, slice};

/// Gives each instance of some targets its treatment, chooses what to plan each target from, and
/// returns the notes on each. `only` is from the command line.
///
/// It fails if the settings cannot be read, or if `--from config` cannot do what is needed.
pub fn decide(
    scan: &Scan,
    destructions: &mut [Destruction<'_>],
    only: &[Selector],
) -> Result<Vec<Vec<String>>> {
    let mut named = Vec::new();
    let mut all_notes: Vec<Vec<String>> = Vec::new();
    for destruction in &*destructions {
        let mut selectors = parse_all(&destruction.run.asked.keep)?;
        selectors.extend(kept_by_settings(scan, &destruction.target)?);
        let moved = destruction.selected_once_moved(&selectors);
        selectors.extend(exactly(&moved)?);
        let on_dropped_keep = note_on_dropped_keep(scan, &destruction.target);
        all_notes.push(
            note_on_moved(moved)
                .into_iter()
                .chain(on_dropped_keep)
                .collect(),
        );
        selectors.extend(exactly(&destruction.let_go())?);
        named.push((&destruction.target.contents.instances[..], selectors));
    }
    let inside_kept = treatments::inside_kept_elsewhere(&named);
    let named: Vec<_> = named.into_iter().map(|(_, selectors)| selectors).collect();

    for (position, (keep, inside_kept)) in named.into_iter().zip(inside_kept).enumerate() {
        let destruction = &mut destructions[position];
        all_notes[position].extend(decide_one(destruction, &keep, inside_kept, only)?);
    }
    Ok(all_notes)
}

/// `inside_kept` are the instances that lie inside something which another target keeps.
fn decide_one(
    destruction: &mut Destruction<'_>,
    keep: &[Selector],
    inside_kept: Vec<String>,
    only: &[Selector],
) -> Result<Vec<String>> {
    let contents = exactly(&inside_kept)?;
    let keep: Vec<&Selector> = keep.iter().chain(&contents).collect();
    let mut decision = treatments::for_destroy(&destruction.target.contents.instances, only, &keep);
    // A second decision sees no other target, so it may only spare more than the first did.
    for (address, &first) in &destruction.run.treatments {
        if first != Treatment::Destroy {
            decision.treatments.insert(address.clone(), first);
        }
    }
    destruction.run.treatments = decision.treatments;
    destruction.run.from = choose_source(destruction)?;

    let reasons = [
        (
            destruction.let_go(),
            "of a `removed` block or `destroy = false`",
        ),
        (
            inside_kept,
            "they lie inside a resource that another unit keeps",
        ),
    ];
    let mut notes = Vec::new();
    for (addresses, reason) in reasons {
        notes.extend(note_on_kept(destruction, addresses, reason));
    }
    notes.extend(decision.notes);
    notes.extend(notes_on(destruction));
    Ok(notes)
}

/// Returns selectors of just these instances, even if a key has a star.
fn exactly(addresses: &[String]) -> Result<Vec<Selector>> {
    let selector = |address: &String| {
        let with_wildcards = Selector::new(address).into_diagnostic()?;
        Ok(with_wildcards.literal_if_among(iter::once(address.as_str())))
    };
    addresses.iter().map(selector).collect()
}

fn note_on_moved(addresses: Vec<String>) -> Option<String> {
    (!addresses.is_empty()).then(|| {
        let kept = some_of(addresses, 20);
        format!("These are kept, because a `moved` block gives them a kept address: {kept}.")
    })
}

/// Names those of some instances that are kept. `--only` may have left the others alone.
fn note_on_kept(
    destruction: &Destruction<'_>,
    mut addresses: Vec<String>,
    reason: &str,
) -> Option<String> {
    addresses.retain(|address| destruction.run.treatments.get(address) == Some(&Treatment::Forget));
    addresses.dedup();
    if addresses.is_empty() {
        return None;
    }
    let kept = some_of(addresses, 20);
    Some(format!("These are kept, because {reason}: {kept}."))
}

/// Plans from the configuration wherever that can do the job, unless `--from` says otherwise.
fn choose_source(destruction: &Destruction<'_>) -> Result<PlanSource> {
    let asked = destruction.run.asked.from;
    let Some(obstacle) = why_not_from_config(destruction) else {
        return Ok(asked.unwrap_or(PlanSource::Config));
    };
    if asked == Some(PlanSource::Config) && destruction.needs_engine() {
        bail!(
            help = "Leave --from out.",
            "{} cannot be destroyed --from config: {obstacle}",
            destruction.target.name()
        );
    }
    Ok(PlanSource::State)
}

fn why_not_from_config(destruction: &Destruction<'_>) -> Option<&'static str> {
    let run = &destruction.run;
    let config = destruction.config.as_ref();
    let unit = destruction.target.unit();
    let is_terragrunt_unit = unit.is_some_and(|unit| unit.role != Role::TerraformRoot);
    let destroys_protected_resource = config.is_some_and(|config| {
        guards::prevent_destroy(destruction, Protector::Module(&config.module)).is_some()
    });
    if run.extent == Extent::SomeInstances {
        Some("--only needs a generated root")
    } else if run.has_any(Treatment::Forget) {
        Some("keeping a resource needs a generated root")
    } else if !is_terragrunt_unit {
        Some("no Terragrunt configuration is known for it")
    } else if run.protection == Protection::Bypassed && destroys_protected_resource {
        Some("the engine obeys a resource's prevent_destroy")
    } else if config.is_some_and(|config| config.plan_exclusion == Exclusion::Total) {
        Some("its `exclude` block keeps Terragrunt from planning it")
    } else {
        None
    }
}

/// Runs the guards that ask what a destruction's own resources and configuration say against it.
pub fn own_objections(scan: &Scan, destruction: &Destruction<'_>) -> Vec<Objection> {
    let mut objections = guards::deletion_protection(scan, destruction);
    objections.extend(guards::lost_config(destruction, Loss::Everything));
    if let Some(config) = &destruction.config {
        let module = &config.module;
        for protector in [Protector::Unit(config), Protector::Module(module)] {
            objections.extend(guards::prevent_destroy(destruction, protector));
        }
        for loss in [Loss::Provisioners(module), Loss::Actions(module)] {
            objections.extend(guards::lost_config(destruction, loss));
        }
    }
    // Terragrunt would run whichever state the configuration resolves to, and not the target.
    if destruction.needs_terragrunt() && destruction.is_in_another_environment() {
        let target = &destruction.target;
        let default = target.unit().and_then(|unit| unit.state());
        let resolved = default.map(|own| own.in_workspace(&target.state().workspace).address);
        let mismatch = Mismatch::ResolvesElsewhere(resolved.as_ref());
        objections.push(guards::plan_mismatch(target, mismatch));
    }
    objections
}

/// Returns the `keep` of the block that destroys an orphan, if one does.
pub fn kept_by_block(orphan: &Finding) -> &[Selector] {
    match orphan.declaration().map(|declaration| &declaration.fate) {
        Some(Fate::Destroy { keep }) => keep,
        Some(Fate::Move { .. } | Fate::Forget | Fate::Split) | None => &[],
    }
}

/// Fails unless a selector from the command line names one of the addresses.
pub fn check_matches_something(selector: &Selector, addresses: &[&str]) -> Result<()> {
    if addresses.iter().any(|address| selector.selects(address)) {
        return Ok(());
    }
    let mut tracked = some_of(addresses, 12);
    if tracked.is_empty() {
        tracked = "nothing".into();
    }
    bail!(
        help = format!("The state tracks: {tracked}."),
        "`{}` matches no resource",
        printable(&selector.text)
    )
}

/// A selector with a star means just one instance, if some instance's key is spelled with it.
pub fn literal_where_spelled(selectors: &[Selector], addresses: &[&str]) -> Vec<Selector> {
    let narrowed = |selector: &Selector| selector.literal_if_among(addresses.iter().copied());
    selectors.iter().map(narrowed).collect()
}

impl Destruction<'_> {
    /// Decides again with the module that Terragrunt has prepared, and with the content of a state
    /// that the engine has decrypted. It updates the step, and returns the objections that are new.
    ///
    /// It fails as the first decision would have, had it seen all that.
    pub fn revise(
        &mut self,
        scan: &Scan,
        step: &mut Step,
        module: ModuleTree,
        decrypted: Option<State>,
    ) -> Result<Vec<Objection>> {
        // `forget --only` does just what it is told, whatever the module says.
        let only_forgets =
            self.run.extent == Extent::SomeInstances && self.run.asked.only.is_empty();
        if only_forgets {
            return Ok(Vec::new());
        }
        let known_objections = own_objections(scan, self);
        let keep = parse_all(&self.run.asked.keep)?;
        let only = parse_all(&self.run.asked.only)?;

        self.config.get_or_insert_default().module = module;
        if let Some(state) = decrypted {
            let of_block = self
                .target
                .selected
                .finding()
                .map_or(&[][..], kept_by_block);
            for selector in keep.iter().chain(of_block).chain(&only) {
                check_matches_something(selector, &state.addresses())?;
            }
            self.target.contents = state;
        }
        let only = literal_where_spelled(&only, &self.target.contents.addresses());
        let notes = decide(scan, slice::from_mut(self), &only)?;
        step.operation = Operation::RunEngine(self.run.clone());
        for note in notes.into_iter().flatten() {
            if !step.notes.contains(&note) {
                step.notes.push(note);
            }
        }

        let mut objections = own_objections(scan, self);
        objections.retain(|objection| !known_objections.contains(objection));
        Ok(objections)
    }
}

fn parse_all(addresses: &[String]) -> Result<Vec<Selector>> {
    let selectors = addresses.iter().map(|address| Selector::new(address));
    selectors.collect::<Result<_, _>>().into_diagnostic()
}
