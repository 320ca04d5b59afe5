//! One pass over all that is alive, and the second look after the prompt.

use super::backends::Foundations;
use super::doomed::Doomed;
use super::owners::Owners;
use super::prospect::Prospect;
use super::readers::{self, Readers};
use super::states::{self, Questions};
use super::unread::Unread;
use super::{dependents, imports, kept, places};
use crate::backend::{Address, StateGroup, StateRef};
use crate::base::Notice;

use crate::plan::destruction::Destruction;
use crate::plan::guards::shared::harm_to_other_owner;
use crate::plan::guards::survey::{Changing, Survey};
use crate::plan::objection::Objection;
use crate::plan::steps::{Extent, Step, Treatment};
use crate::plan::target::Target;
use crate::scan::{Finding, Scan};
use crate::store::{Object, Stores};
use crate::terragrunt::references::{UnitReferences, references_in};
use crate::tfstate::{Detail, State};
use rustc_hash::FxHashSet;
use std::cell::LazyCell;

/// Runs `shared-resources`, `dependents`, `state-bucket` and `unread-states` on a destroy.
///
/// `also_going` are the states of the change's other targets, which do not count as alive. It reads
/// nothing unless some instance is destroyed, or some state that is not empty is removed.
pub fn survey(
    scan: &Scan,
    stores: &Stores,
    destructions: &[&Destruction<'_>],
    also_going: &[Address],
) -> (Survey, Vec<Objection>) {
    survey_ahead(scan, stores, destructions, also_going, &Prospect::default())
}

/// Does what [`survey`] does, for a destroy that is to follow some moves.
pub fn survey_ahead(
    scan: &Scan,
    stores: &Stores,
    destructions: &[&Destruction<'_>],
    also_going: &[Address],
    prospect: &Prospect,
) -> (Survey, Vec<Objection>) {
    let removes_content = |each: &Destruction<'_>| {
        each.run.extent == Extent::WholeState && !each.target.contents.content.is_vacant()
    };
    let changing = destructions
        .iter()
        .filter(|each| may_destroy(each) || removes_content(each));
    let own = destructions.iter().map(|each| &each.target.state().address);
    let change = Change {
        scan,
        stores,
        destructions,
        going: own.chain(also_going).collect(),
        prospect,
    };
    let (survey, mut objections, unread) = change.survey(changing.map(|each| &each.target));
    if change.may_destroy() {
        objections.extend(unread.objections());
    }
    (survey, objections)
}

/// Runs `dependents` on states that are to be forgotten, for those who read them. A forget can be
/// undone, so what could not be read gives only a warning. The states in `also_going` are gone by
/// then, and so read nothing.
pub fn survey_for_forget(
    scan: &Scan,
    stores: &Stores,
    targets: &[Target<'_>],
    also_going: &[Address],
) -> (Survey, Vec<Objection>, Option<Notice>) {
    let own = targets.iter().map(|each| &each.state().address);
    let change = Change {
        scan,
        stores,
        destructions: &[],
        going: own.chain(also_going).collect(),
        prospect: &Prospect::default(),
    };
    // Whatever is no orphan is refused for that.
    let is_orphan = |each: &&Target<'_>| each.selected.finding().is_some_and(Finding::is_orphan);
    let orphans = targets.iter().filter(is_orphan);
    let changing = orphans.filter(|each| !each.contents.content.is_vacant());
    let (survey, objections, unread) = change.survey(changing);
    (survey, objections, unread.warning())
}

/// Lists again, and runs the guards on each state that has been written since the survey.
///
/// `steps` and `destructions` are those that are still to run. The state of any other target of the
/// survey stays, and so is read like the rest.
pub fn look_again(
    scan: &Scan,
    stores: &Stores,
    survey: &Survey,
    steps: &[&Step],
    destructions: &[&Destruction<'_>],
) -> Vec<Objection> {
    let change = Change {
        scan,
        stores,
        destructions,
        going: steps.iter().map(|step| &step.state.address).collect(),
        prospect: &Prospect::default(),
    };
    change.look_again(survey)
}

/// Returns the objections to a destroy that some of the other states account for by themselves.
pub fn objections_from(
    scan: &Scan,
    stores: &Stores,
    survey: &Survey,
    destructions: &[&Destruction<'_>],
    states: &[Object],
) -> Vec<Objection> {
    let own = destructions.iter().map(|each| &each.target.state().address);
    let change = Change {
        scan,
        stores,
        destructions,
        going: own.collect(),
        prospect: &Prospect::default(),
    };
    let unread = &mut Unread::default();
    let regardless = change.ask_states(survey, &survey.changing, &[], unread);
    let mut objections = change.ask_states(survey, &survey.changing, states, unread);
    objections.retain(|objection| !regardless.contains(objection));
    objections
}

/// What an encrypted state tracks is not known until its engine has read it.
fn may_destroy(destruction: &Destruction<'_>) -> bool {
    destruction.run.has_any(Treatment::Destroy) || !destruction.target.contents.content.is_legible()
}

/// The change that the guards are asked about.
struct Change<'a> {
    scan: &'a Scan,
    stores: &'a Stores,
    destructions: &'a [&'a Destruction<'a>],
    /// The states of all its targets.
    going: FxHashSet<&'a Address>,
    prospect: &'a Prospect,
}

impl Change<'_> {
    fn may_destroy(&self) -> bool {
        self.destructions.iter().any(|each| may_destroy(each))
    }

    fn survey<'t>(
        &self,
        changing: impl Iterator<Item = &'t Target<'t>>,
    ) -> (Survey, Vec<Objection>, Unread) {
        let Self { scan, stores, .. } = *self;
        let as_changing = |target: &Target<'_>| Changing {
            state: target.state().clone(),
            name: target.name(),
        };
        let changing: Vec<Changing> = changing.map(as_changing).collect();
        let mut unread = Unread::default();
        if changing.is_empty() {
            return (Survey::default(), Vec::new(), unread);
        }
        let owners = Owners::of(scan, &mut unread);
        owners.add_those_in_unknown_buckets(&mut unread);
        let (places, unscanned) = places::find(scan, stores, &owners, &mut unread);
        let all_states = || scan.listing.states().chain(&unscanned);

        let doomed = Doomed::new(self.destructions);
        let mut foundations = Foundations::named(scan, &owners, all_states());
        foundations.add_doomed_buckets_with_states(scan, stores, &owners, &doomed, &mut unread);
        let questions = Questions {
            doomed: &doomed,
            changing: &changing,
            foundations: &foundations,
        };
        let others = all_states().filter(|state| !self.going.contains(&state.address));
        let mut answers = states::read(stores, others, &questions, &mut unread);

        let mut objections = answers.objections;
        objections.extend(foundations.objections(&doomed));
        answers.sightings.extend(doomed.sightings_within_targets());
        objections.extend(doomed.index.objections(&answers.sightings));
        objections.extend(self.ask_configuration(&doomed, &changing, &mut answers.readers));
        objections.extend(answers.readers.objections(scan, &changing));

        let mut dependents = Vec::new();
        for Destruction { target, .. } in self.destructions.iter().filter(|each| may_destroy(each))
        {
            objections.extend(harm_to_other_owner(&scan.tree, target));
            dependents.extend(dependents::of(scan, &owners, &places, target));
        }
        let survey = Survey {
            places,
            judged: answers.judged,
            changing,
            dependents,
        };
        let judged = survey.judged.iter();
        let with_resources = judged.filter(|(_, judged)| judged.may_have_resources);
        objections.extend(self.on_dependents(&survey, with_resources.map(|(address, _)| address)));
        if self.may_destroy() {
            let kept = kept::Question {
                scan,
                stores,
                survey: &survey,
                doomed: &doomed,
                destructions: self.destructions,
            };
            objections.extend(kept.objections(&mut unread));
        }
        (survey, objections, unread)
    }

    fn look_again(&self, survey: &Survey) -> Vec<Objection> {
        let Self { scan, stores, .. } = *self;
        let mut changing = survey.changing.clone();
        changing.retain(|target| self.going.contains(&target.state.address));
        if changing.is_empty() {
            return Vec::new();
        }
        let mut unread = Unread::default();
        let mut written = places::list_again(scan, stores, &survey.places, &mut unread);
        written.retain(|state| {
            let judged = survey.judged.get(&state.address);
            let is_unchanged = judged.is_some_and(|judged| judged.object.version == state.version);
            !is_unchanged && !self.going.contains(&state.address)
        });

        let mut objections = self.ask_states(survey, &changing, &written, &mut unread);
        if self.may_destroy() {
            objections.extend(unread.objections());
        }
        objections
    }

    /// Reads just these states, and returns what they have against the change.
    fn ask_states(
        &self,
        survey: &Survey,
        changing: &[Changing],
        states: &[Object],
        unread: &mut Unread,
    ) -> Vec<Objection> {
        let doomed = Doomed::new(self.destructions);
        let questions = Questions {
            doomed: &doomed,
            changing,
            foundations: &Foundations::default(),
        };
        let answers = states::read(self.stores, states.iter(), &questions, unread);
        let mut objections = doomed.index.objections(&answers.sightings);
        objections.extend(answers.readers.objections(self.scan, changing));
        let judged = answers.judged.iter();
        let with_resources = judged.filter(|(_, judged)| judged.may_have_resources);
        objections.extend(self.on_dependents(survey, with_resources.map(|(address, _)| address)));
        objections
    }

    /// Returns the objections of live units' `import` blocks, and adds those that read a target.
    fn ask_configuration(
        &self,
        doomed: &Doomed<'_>,
        changing: &[Changing],
        readers: &mut Readers,
    ) -> Vec<Objection> {
        let own_groups: FxHashSet<&StateGroup> =
            changing.iter().map(|it| &it.state.group).collect();
        let is_going = |state: &StateRef| {
            own_groups.contains(&state.group) || self.going.contains(&state.address)
        };
        let mut objections = Vec::new();
        let names_a_target = |unit: &UnitReferences| {
            imports::names_any(unit, doomed) || readers::may_read_any(unit, changing)
        };
        for unit in references_in(&self.scan.tree, &names_a_target) {
            if !unit.states.is_empty() && unit.states.iter().all(is_going) {
                continue;
            }
            // Few units name a target, so reading their states once more costs little.
            let states = LazyCell::new(|| self.read_all(&unit.states));
            let is_applied = |has_it: &dyn Fn(&State) -> bool| {
                !states.is_empty() && states.iter().all(|it| it.as_ref().is_some_and(has_it))
            };
            objections.extend(imports::objections(&unit, doomed, is_applied));
            readers.add_unit(&unit, changing, is_applied);
        }
        objections
    }

    /// Returns `None` for each state that is absent or cannot be fetched.
    fn read_all(&self, states: &[StateRef]) -> Vec<Option<State>> {
        let read = |state: &StateRef| {
            let fetched = self.stores.read_current(&state.address, Detail::Full);
            Some(fetched.ok()??.state)
        };
        states.iter().map(read).collect()
    }

    /// Objects for the dependents that have one of these states, or keep something in this change.
    fn on_dependents<'s>(
        &self,
        survey: &Survey,
        with_resources: impl Iterator<Item = &'s Address>,
    ) -> Vec<Objection> {
        if survey.dependents.is_empty() {
            return Vec::new();
        }
        let states_tracking = |address: &Address| -> Vec<StateRef> {
            let trackers = self.prospect.trackers(address).iter();
            trackers
                .flat_map(|each| self.scan.listing.readings(each))
                .collect()
        };
        let mut inhabited: Vec<StateRef> = with_resources.flat_map(states_tracking).collect();
        for Destruction { target, run, .. } in self.destructions {
            if run.has_any(Treatment::Forget) {
                inhabited.push(target.state().clone());
            }
            if run.has_any(Treatment::Untouched) {
                inhabited.extend(states_tracking(&target.state().address));
            }
        }
        let inhabited = dependents::Inhabited::new(&inhabited);
        let targets = survey.changing.iter();
        targets
            .filter(|target| self.going.contains(&target.state.address))
            .filter_map(|target| dependents::objection(target, &survey.dependents, &inhabited))
            .collect()
    }
}
