//! The `shared-resources` guard.

use crate::backend::Address;
use crate::base::text::{printable, shell_flag};
use crate::plan::destruction::Destruction;
use crate::plan::objection::{Guard, Objection};
use crate::plan::steps::Treatment;
use crate::plan::target::Target;
use crate::terragrunt::{Role, Tree, Unit};
use crate::tfstate::{Identity, Instance};
use rustc_hash::FxHashMap;

/// An instance that is to be destroyed.
#[derive(Clone, Copy)]
struct Destroyed<'a> {
    target: &'a Target<'a>,
    instance: &'a Instance,
}

/// Everything that a plan destroys, by identity, so that each other state costs one pass.
pub struct DestroyedIndex<'a> {
    by_identity: FxHashMap<Identity<'a>, Destroyed<'a>>,
    /// Those whose identifiers are paths. A child's identifier starts with its parent's.
    by_path: FxHashMap<&'a str, Destroyed<'a>>,
}

impl<'a> DestroyedIndex<'a> {
    /// Indexes the instances that these destructions destroy.
    pub fn new(destructions: &'a [Destruction<'a>]) -> Self {
        let mut by_identity = FxHashMap::default();
        let mut by_path = FxHashMap::default();
        for destruction in destructions {
            let target = &destruction.target;
            for instance in destruction.instances(Treatment::Destroy) {
                for identity in instance.identities(&target.contents.lineage) {
                    by_identity.insert(identity, Destroyed { target, instance });
                    if identity.lineage.is_none() && identity.id.contains('/') {
                        by_path.insert(identity.id, Destroyed { target, instance });
                    }
                }
            }
        }
        Self {
            by_identity,
            by_path,
        }
    }

    /// Returns the destroyed instance that is the same resource as one in the state at `state`.
    fn same_as(&self, identity: Identity<'_>, state: &Address) -> Option<Destroyed<'a>> {
        let destroyed = self.find(identity)?;
        // Two files of equal content in one state share a lineage and an ID, and nothing else.
        let is_accident = identity.lineage.is_some() && destroyed.target.state().address == *state;
        (!is_accident).then_some(destroyed)
    }

    fn find<'k>(&self, identity: Identity<'k>) -> Option<Destroyed<'a>>
    where
        'a: 'k,
    {
        let by_identity: &FxHashMap<Identity<'k>, Destroyed<'a>> = &self.by_identity;
        by_identity.get(&identity).copied()
    }

    fn parent_of(&self, identity: Identity<'_>) -> Option<Destroyed<'a>> {
        let mut ends = identity.id.match_indices('/').map(|(end, _)| end);
        ends.find_map(|end| self.by_path.get(&identity.id[..end]).copied())
    }
}

/// Something that outlives the plan, and may need what the plan destroys.
pub enum Sharer<'a> {
    /// The instances that stay in the state at `address`, which has this lineage.
    State {
        address: &'a Address,
        lineage: &'a str,
        survivors: Vec<&'a Instance>,
    },
    /// Any other live unit of the tree that keeps its state where this target does.
    UnitAtSameAddress {
        tree: &'a Tree,
        target: &'a Target<'a>,
    },
}

/// Objects to destroying what something else tracks, or the parent of that.
pub fn shared_resources(destroyed: &DestroyedIndex<'_>, sharer: Sharer<'_>) -> Option<Objection> {
    match sharer {
        Sharer::State {
            address,
            lineage,
            survivors,
        } => survivors
            .into_iter()
            .find_map(|survivor| harm_to(destroyed, survivor, address, lineage)),
        Sharer::UnitAtSameAddress { tree, target } => harm_to_other_owner(tree, target),
    }
}

fn harm_to(
    index: &DestroyedIndex<'_>,
    survivor: &Instance,
    state: &Address,
    lineage: &str,
) -> Option<Objection> {
    let (destroyed, relation) =
        survivor
            .identities(lineage)
            .find_map(|identity| match index.same_as(identity, state) {
                Some(destroyed) => Some((destroyed, "is the same resource as")),
                None => Some((index.parent_of(identity)?, "is the parent of")),
            })?;
    let reason = format!(
        "{} of {} {relation} {} in {state}.",
        printable(&destroyed.instance.address),
        destroyed.target.name(),
        printable(&survivor.address)
    );
    let keep = shell_flag("--keep", &destroyed.instance.address);
    let remedy = format!("Pass {keep}, or forget the state instead.");
    Some(Guard::SharedResources.objects(reason, remedy))
}

fn harm_to_other_owner(tree: &Tree, target: &Target<'_>) -> Option<Objection> {
    let unit = target.selected.live_unit()?;
    let owns_it_too = |other: &&Unit| {
        let has_same_group = || other.states().any(|own| own.group == target.state().group);
        other.role == Role::Unit && other.path != unit.path && has_same_group()
    };
    let other = printable(&tree.owners().find(owns_it_too)?.path);
    Some(Guard::SharedResources.objects(
        format!(
            "{other} keeps its state at the same address as {}.",
            target.name()
        ),
        "Give each unit a prefix of its own first.",
    ))
}
