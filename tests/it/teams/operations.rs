//! The scripts that teams follow, and how likely each operation is.
//!
//! An operation names its unit by a `Pick` among those that exist by then, so any part of a script
//! can be left out when proptest shrinks it. Picks do not shrink, since a lower one is no simpler.

use super::model::{Environment, Source};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// A choice among however many things there turn out to be.
#[derive(Clone, Copy, Debug)]
pub struct Pick(pub usize);

impl Pick {
    /// Returns the chosen one, or `None` if there are none.
    pub fn among<T: Clone>(self, choices: &[T]) -> Option<T> {
        let position = self.0.checked_rem(choices.len())?;
        Some(choices[position].clone())
    }
}

/// One team's whole history.
#[derive(Clone, Debug)]
pub struct Script {
    /// Whether `prod` is applied from a branch `production`, which lags behind `main`.
    pub has_production_branch: bool,
    pub steps: Vec<Step>,
    /// The units of the first commit, all of which are applied.
    pub first_units: Vec<NewUnit>,
}

/// Something that a team does in a day.
#[derive(Clone, Debug)]
pub enum Step {
    /// Brings changes to `main`, each made as one commit.
    Land(Vec<Change>, Landing),
    /// Undoes what landed last, whatever was applied since.
    Revert,
    /// Adds a unit on `production` alone.
    Hotfix(NewUnit),
    /// Merges any hotfixes into `main`, and brings `production` up to it.
    Promote,
    /// Applies the units whose positions are set in the mask.
    Apply(u64, Handover),
}

/// How commits reach `main`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Landing {
    Push,
    Merge,
    Squash,
    /// A squash merge, after which nobody deletes the branch.
    SquashKeepingBranch,
}

/// What an apply does about a resource that exists, but is not in the unit's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handover {
    /// Nobody reads the plan, which makes a second one and destroys what the unit does not declare.
    Recreate,
    /// It is imported, and stays in the old state too.
    Import,
    /// The old state is copied and left in place, as by `init -migrate-state`.
    CopyState,
    /// It is taken out of the old state, as by `state mv`.
    MoveState,
}

/// What a new unit is made from.
#[derive(Clone, Debug)]
pub struct NewUnit {
    pub environment: Environment,
    pub group: Pick,
    pub service: Pick,
    pub module: Pick,
    pub source: Source,
    pub settings: Pick,
}

/// One commit's change. The first `Pick` of each chooses the unit.
#[derive(Clone, Debug)]
pub enum Change {
    Delete(Pick),
    Add(NewUnit),
    Edit(Pick, Edit),
    Rename(Pick, Destination, Option<Edit>),
    /// Moves all the units of a group to another.
    RenameGroup(Pick, Pick),
    /// Starts a rename by copying the folder.
    StartMove(Pick, Destination),
    /// Removes the folders that `StartMove` left.
    FinishMoves,
    /// Copies a unit to the other environment, where the same text makes other resources.
    CopyToOtherEnvironment(Pick),
    /// Copies a unit for another service, and changes only the names.
    CopyForService(Pick, Pick),
    Split(Pick, Split),
    /// Gives a unit's resources to another of the same module, which may move as well.
    Merge(Pick, Pick, Option<Destination>),
    Swap(Pick, Pick),
    /// Moves a unit away, and another into its folder.
    Shift(Pick, Pick, Destination),
    /// Changes the prefix of every state.
    Rekey(Pick),
    /// Moves a unit into its environment's stack, or out of it.
    Restack(Pick),
    /// Moves the folder of the local modules.
    MoveModules,
}

/// Where a unit moves to.
#[derive(Clone, Debug)]
pub enum Destination {
    /// Its name gains `-v2`.
    Suffixed,
    OtherGroup(Pick),
    PlainName(Pick),
}

/// A change to a unit's text that keeps its resources.
#[derive(Clone, Debug)]
pub enum Edit {
    BumpVersion,
    Tune(Pick, Pick),
    /// Sets its label to its folder's name.
    Relabel,
    AddResource,
    /// Moves its `terraform` block to a shared file.
    Share,
}

/// Where the two halves of a unit go.
#[derive(Clone, Copy, Debug)]
pub enum Split {
    /// One stays, and the other goes beside it.
    Off,
    Beside,
    Beneath,
}

/// Generates a history of up to 24 steps, which starts with 3 to 9 units and the networks.
pub fn script() -> impl Strategy<Value = Script> {
    let parts = (
        prop::bool::weighted(0.3),
        vec(step(), 1..25),
        vec(new_unit().no_shrink(), 3..10),
    );
    parts.prop_map(|(has_production_branch, steps, first_units)| Script {
        has_production_branch,
        steps,
        first_units,
    })
}

fn step() -> impl Strategy<Value = Step> {
    let landing = select(&[
        Landing::Push,
        Landing::Merge,
        Landing::Squash,
        Landing::SquashKeepingBranch,
    ]);
    let handover = select(&[
        Handover::Recreate,
        Handover::Import,
        Handover::CopyState,
        Handover::MoveState,
    ]);
    let changes = vec(change().no_shrink(), 1..4);
    let units = prop_oneof![Just(u64::MAX), any::<u64>().no_shrink()];
    prop_oneof![
        10 => (changes, landing).prop_map(|(changes, how)| Step::Land(changes, how)),
        6 => (units, handover).prop_map(|(units, handover)| Step::Apply(units, handover)),
        1 => Just(Step::Revert),
        1 => new_unit().no_shrink().prop_map(Step::Hotfix),
        2 => Just(Step::Promote),
    ]
}

fn change() -> impl Strategy<Value = Change> {
    let split = select(&[Split::Off, Split::Beside, Split::Beneath]);
    let rename = (pick(), destination(), prop::option::of(edit()));
    let merge = (pick(), pick(), prop::option::of(destination()));
    let shift = (pick(), pick(), destination());
    prop_oneof![
        6 => pick().prop_map(Change::Delete),
        4 => new_unit().prop_map(Change::Add),
        6 => (pick(), edit()).prop_map(|(unit, edit)| Change::Edit(unit, edit)),
        5 => rename.prop_map(|(unit, to, edit)| Change::Rename(unit, to, edit)),
        1 => (pick(), pick()).prop_map(|(unit, to)| Change::RenameGroup(unit, to)),
        2 => (pick(), destination()).prop_map(|(unit, to)| Change::StartMove(unit, to)),
        4 => Just(Change::FinishMoves),
        2 => pick().prop_map(Change::CopyToOtherEnvironment),
        2 => (pick(), pick()).prop_map(|(unit, service)| Change::CopyForService(unit, service)),
        2 => (pick(), split).prop_map(|(unit, how)| Change::Split(unit, how)),
        3 => merge.prop_map(|(unit, into, to)| Change::Merge(unit, into, to)),
        1 => (pick(), pick()).prop_map(|(one, other)| Change::Swap(one, other)),
        1 => shift.prop_map(|(unit, follower, to)| Change::Shift(unit, follower, to)),
        1 => pick().prop_map(Change::Rekey),
        2 => pick().prop_map(Change::Restack),
        1 => Just(Change::MoveModules),
    ]
}

fn new_unit() -> impl Strategy<Value = NewUnit> {
    let source = prop_oneof![
        4 => Just(Source::Remote),
        2 => Just(Source::Local),
        1 => Just(Source::SharedFile),
        2 => Just(Source::Inline),
        1 => Just(Source::Stack),
    ];
    let parts = (
        select(&Environment::ALL),
        pick(),
        pick(),
        pick(),
        source,
        pick(),
    );
    parts.prop_map(
        |(environment, group, service, module, source, settings)| NewUnit {
            environment,
            group,
            service,
            module,
            source,
            settings,
        },
    )
}

fn destination() -> impl Strategy<Value = Destination> {
    prop_oneof![
        Just(Destination::Suffixed),
        pick().prop_map(Destination::OtherGroup),
        pick().prop_map(Destination::PlainName),
    ]
}

fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        Just(Edit::BumpVersion),
        (pick(), pick()).prop_map(|(setting, value)| Edit::Tune(setting, value)),
        Just(Edit::Relabel),
        Just(Edit::AddResource),
        Just(Edit::Share),
    ]
}

fn pick() -> impl Strategy<Value = Pick> {
    (0..720_usize).prop_map(Pick)
}
