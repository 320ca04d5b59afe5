//! Chooses the instances that move, and makes one step for each source that has any.

use super::declares::{Declares, declares};
use super::pair::{Counterpart, Pair, check_is_editable, read_source};
use super::spent::Traces;
use crate::base::Result;
use crate::base::parallel::map_waiting;
use crate::base::text::{command, printable, some_of};
use crate::plan::guards::{self, Intent, Objection, Occupant, Takes};
use crate::plan::move_states::destination;
use crate::plan::request::{AskedBy, MoveOnlyRequest};
use crate::plan::steps::{Command, Destination, NewDigests, Operation, Plan, Seen, Transfer};
use crate::scan::Scan;
use crate::select::{Names, Prefer, live_unit, select};
use crate::store::Stores;
use crate::terragrunt::{Unit, UnitConfig};
use crate::tfstate::{Detail, Index, Instance, Selector};
use miette::bail;

/// How many addresses a note spells out.
const MOST_NAMED: usize = 5;

/// Plans to move what `only` selects. A move that is done gives a plan with no step.
///
/// It fails if a state cannot be read or edited, or if an address is in neither state.
pub fn plan(names: &Names<'_>, stores: &Stores, request: &MoveOnlyRequest) -> Result<Plan> {
    let scan = names.scan;
    let unit = live_unit(&scan.tree, &request.to)?;
    let mut plan = Plan::new(Command::Move);
    let pairs = read_pairs(names, stores, request, unit, &mut plan)?;

    let tracked = || pairs.iter().flat_map(|it| it.source.contents.addresses());
    let arrived = || pairs.iter().flat_map(Pair::addresses_there);
    let only = request.only.iter();
    let only = only.map(|selector| selector.literal_if_among(tracked().chain(arrived())));
    let planner = Planner {
        names,
        stores,
        request,
        only: only.collect(),
        unit,
        config: config_of(scan, unit),
    };
    let has_every_source = plan.objections.is_empty() && names.left_out.refused.is_empty();
    if has_every_source {
        planner.account_for_each_selector(&pairs, &mut plan)?;
    }
    for pair in &pairs {
        planner.add_step(pair, &mut plan)?;
    }
    object_to_rivals(&mut plan);
    Ok(plan)
}

/// Reads each selected state and its destination. One that has none gets an objection instead.
fn read_pairs<'a>(
    names: &Names<'a>,
    stores: &Stores,
    request: &MoveOnlyRequest,
    unit: &Unit,
    plan: &mut Plan,
) -> Result<Vec<Pair<'a>>> {
    let scan = names.scan;
    let mut takeable = Vec::new();
    for selected in select(names, &request.selection, Prefer::GlobsTakeAll)? {
        match guards::not_orphan(&selected, Takes::LiveUnitsToo) {
            Some(objection) => plan.objections.push(objection),
            None => takeable.push(selected),
        }
    }
    let mut placed = Vec::new();
    for source in map_waiting(takeable, |selected| read_source(scan, stores, selected)) {
        let source = source?;
        check_is_editable(source.state(), &source.contents)?;
        let Some(to) = destination(scan, &source, unit, plan)? else {
            continue;
        };
        if to.address == source.state().address {
            bail!(
                help = "To give a resource another address in its unit, use the engine's own \
                        `moved` block.",
                "{to} is both the source and the destination"
            );
        }
        placed.push((source, to));
    }
    let pairs = map_waiting(placed, |(source, to)| {
        let there = stores.read_current(&to.address, Detail::Full)?;
        Ok(Pair { source, to, there })
    });
    pairs.into_iter().collect()
}

/// Returns a live unit's configuration. If that cannot be read, its module may declare anything.
fn config_of(scan: &Scan, unit: &Unit) -> UnitConfig {
    scan.tree.resolver().unit_config(unit).unwrap_or_else(|| {
        let mut unknown = UnitConfig::default();
        unknown.module.missing = Some("its configuration cannot be read".into());
        unknown
    })
}

/// Each rival gets the objection, so that `--skip-refused` does not choose between them.
fn object_to_rivals(plan: &mut Plan) {
    let destinations = || plan.steps.iter().filter_map(|step| step.destination());
    let mut objections = Vec::new();
    for (step, to) in plan.steps.iter().zip(destinations()) {
        if destinations().filter(|it| it.state == to.state).count() > 1 {
            let objection = guards::occupied(&to.state, Occupant::AnotherTransfer);
            objections.push(objection.about(&step.state.address));
        }
    }
    plan.objections.extend(objections);
}

/// What the steps of one request have in common.
struct Planner<'a> {
    names: &'a Names<'a>,
    stores: &'a Stores,
    request: &'a MoveOnlyRequest,
    only: Vec<Selector>,
    /// The unit that gets the instances.
    unit: &'a Unit,
    /// That unit's configuration.
    config: UnitConfig,
}

/// An instance that is to leave the source.
struct Leaving<'a> {
    address: &'a str,
    /// What the source's configuration says of it.
    declared: Declares,
    there: Counterpart,
}

fn addresses_where<'a>(
    leaving: &[Leaving<'a>],
    test: impl Fn(&Leaving<'a>) -> bool,
) -> Vec<&'a str> {
    let passing = leaving.iter().filter(|each| test(each));
    passing.map(|each| each.address).collect()
}

fn owned(addresses: Vec<&str>) -> Vec<String> {
    addresses.into_iter().map(String::from).collect()
}

impl Planner<'_> {
    fn selects(&self, address: &str) -> bool {
        self.only.iter().any(|selector| selector.selects(address))
    }

    /// Notes each selector whose instances have all moved already, and fails for one that is in
    /// neither state.
    fn account_for_each_selector(&self, pairs: &[Pair<'_>], plan: &mut Plan) -> Result<()> {
        let tracked = pairs.iter().flat_map(|it| it.source.contents.addresses());
        let tracked: Vec<&str> = tracked.collect();
        let arrived: Vec<&str> = pairs.iter().flat_map(Pair::addresses_there).collect();
        let must_select_something = match self.request.asked_by {
            AskedBy::Command => true,
            // A unit that was never deployed has nothing to give.
            AskedBy::NewBlock => !tracked.is_empty(),
            AskedBy::MergedBlock => false,
        };
        for selector in &self.only {
            let selects_any = |addresses: &[&str]| addresses.iter().any(|it| selector.selects(it));
            let text = printable(&selector.text);
            if selects_any(&tracked) {
                continue;
            }
            if selects_any(&arrived) {
                if self.request.asked_by == AskedBy::Command {
                    let unit = printable(&self.unit.path);
                    plan.notes.push(format!("{text} is in {unit} already."));
                }
            } else if must_select_something && let Some(Pair { source, .. }) = pairs.first() {
                let show = command("show", &source.state().address.url());
                bail!(
                    help = format!("`{show}` lists its resources."),
                    "`{text}` selects no resource of {}",
                    source.name()
                );
            }
        }
        Ok(())
    }

    /// Returns the instances that leave a source. What a live source got after a block was carried
    /// out is not among them.
    fn leaving<'p>(&self, pair: &'p Pair<'p>) -> Vec<Leaving<'p>> {
        let scan = self.names.scan;
        let mut selected = pair.source.contents.addresses();
        selected.retain(|address| self.selects(address));
        let giver = pair.source.selected.live_unit();
        let module = giver
            .filter(|_| !selected.is_empty())
            .map(|unit| config_of(scan, unit).module);

        let traces = Traces::new(scan, self.stores, pair);
        let may_be_done = self.request.asked_by == AskedBy::MergedBlock;
        let mut leaving = Vec::new();
        for address in selected {
            let declared = module
                .as_ref()
                .map_or(Declares::No, |it| declares(it, address));
            let mut selectors = self.only.iter().filter(|it| it.selects(address));
            if may_be_done && selectors.all(|it| traces.show_it_is_new(address, declared, it)) {
                continue;
            }
            leaving.push(Leaving {
                address,
                declared,
                there: pair.counterpart(address),
            });
        }
        leaving
    }

    fn add_step(&self, pair: &Pair<'_>, plan: &mut Plan) -> Result<()> {
        let leaving = self.leaving(pair);
        if leaving.is_empty() {
            return Ok(());
        }
        self.check_can_receive(pair)?;

        let source = &pair.source;
        guards::on_ownership(plan, source, Takes::LiveUnitsToo);
        plan.objections
            .extend(guards::renamed(self.names, source, Intent::Move));
        for objection in self.objections(pair, &leaving) {
            plan.objections
                .push(objection.about(&source.state().address));
        }

        let transfer = self.transfer(pair, &leaving);
        let notes = self.notes(pair, &leaving, &transfer);
        let mut step = source.step(Operation::Transfer(Box::new(transfer)));
        step.notes = notes;
        plan.steps.push(step);
        Ok(())
    }

    /// Fails unless the destination could read a state that `state mv` has written in plain text.
    fn check_can_receive(&self, pair: &Pair<'_>) -> Result<()> {
        if let Some(there) = &pair.there {
            return check_is_editable(&pair.to, &there.state);
        }
        let config = &self.config;
        if config.encrypts_state || config.module.encryption_blocks().next().is_some() {
            bail!(
                help = "Move the resources first, and turn its encryption on afterwards.",
                "{} has OpenTofu encrypt its state, and --only can write only a plain one",
                printable(&self.unit.path)
            );
        }
        Ok(())
    }

    fn is_for_block(&self) -> bool {
        self.request.asked_by != AskedBy::Command
    }

    fn objections(&self, pair: &Pair<'_>, leaving: &[Leaving<'_>]) -> Vec<Objection> {
        let mut objections = Vec::new();
        let taken = addresses_where(leaving, |it| it.there == Counterpart::AnotherResource);
        if !taken.is_empty() {
            let occupant = Occupant::OtherResources {
                unit: &self.unit.path,
                addresses: &taken,
                asked_by: self.request.asked_by,
            };
            objections.push(guards::occupied(&pair.to, occupant));
        }
        let declared = addresses_where(leaving, |it| it.declared == Declares::Yes);
        if self.is_for_block() && !declared.is_empty() {
            objections.push(guards::still_declared(&pair.source.name(), &declared));
        }
        objections
    }

    fn transfer(&self, pair: &Pair<'_>, leaving: &[Leaving<'_>]) -> Transfer {
        let contents = &pair.source.contents;
        let instances = addresses_where(leaving, |_| true);
        let mut left = contents.addresses();
        left.retain(|address| instances.binary_search(address).is_err());
        let data_sources = contents.data_sources.iter().map(|it| &*it.address);
        let needs_plan = |it: &Leaving<'_>| self.is_for_block() && it.declared == Declares::Perhaps;
        Transfer {
            to: Destination {
                state: pair.to.clone(),
                unit: self.unit.path.clone(),
                seen: pair.there.as_ref().map(Seen::of),
                verification: self.request.verification,
            },
            instances: owned(instances),
            arrived: owned(addresses_where(leaving, |it| {
                it.there == Counterpart::SameResource
            })),
            perhaps_declared: owned(addresses_where(leaving, needs_plan)),
            data_sources: owned(data_sources.filter(|it| self.selects(it)).collect()),
            empties_orphan: left.is_empty() && !pair.source.is_live(),
            left: owned(left),
            digests: NewDigests::default(),
        }
    }

    /// Says what the move does beyond moving, and what the next applies would make of it.
    fn notes(&self, pair: &Pair<'_>, leaving: &[Leaving<'_>], transfer: &Transfer) -> Vec<String> {
        let giver = pair.source.name();
        let taker = printable(&self.unit.path);
        let mut notes = Vec::new();
        if let Some(arrived) = listed(&transfer.arrived) {
            notes.push(format!(
                "{taker} tracks {arrived} already, so that only leaves {giver}."
            ));
        }
        if let Some(twice) = listed(&tracked_elsewhere(pair, transfer)) {
            notes.push(format!(
                "{taker} tracks the resource of {twice} at another address too. Destroying either \
                 would delete it."
            ));
        }
        let declared = addresses_where(leaving, |it| it.declared == Declares::Yes);
        if let Some(declared) = listed(&declared) {
            notes.push(format!(
                "{giver} still declares {declared}, so its next apply would create that again."
            ));
        }
        if let Some(doubtful) = listed(&transfer.perhaps_declared) {
            notes.push(format!(
                "Its files do not tell whether {giver} still declares {doubtful}, so it is planned \
                 before the move."
            ));
        }
        let is_unwanted =
            |it: &Leaving<'_>| declares(&self.config.module, it.address) == Declares::No;
        if let Some(unwanted) = listed(&addresses_where(leaving, is_unwanted)) {
            notes.push(format!(
                "{taker} does not declare {unwanted}, so its next apply would destroy that."
            ));
        }
        if transfer.empties_orphan {
            notes.push(format!(
                "{giver} is left with no resource, so its state is removed."
            ));
        }
        notes
    }
}

fn listed(addresses: &[impl AsRef<str>]) -> Option<String> {
    (!addresses.is_empty()).then(|| some_of(addresses, MOST_NAMED))
}

/// Returns the arriving instances whose resource the destination has at some other address.
fn tracked_elsewhere<'t>(pair: &Pair<'_>, transfer: &'t Transfer) -> Vec<&'t str> {
    let theirs = pair.there.iter().flat_map(|it| it.state.instances.iter());
    let theirs = Index::new(theirs);
    let is_tracked = |object: &Instance| theirs.tracks(object);
    let objects_at = |address| pair.source.contents.objects_at(address).iter();
    let arriving = transfer.arriving();
    arriving
        .filter(|address| objects_at(address).any(is_tracked))
        .collect()
}
