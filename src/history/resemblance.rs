//! Says whether a live unit is like enough to a deleted one that it may be waiting for its state.
//!
//! This asks less than a rename does, since all that follows from it is a review. What the deleted
//! unit shared with many others still counts for little, or every deletion would be in doubt.

use super::census::Rarity;
use super::module::{Kinship, mark};
use super::profile::Setting;
use super::similarity::{Comparison, Naming};
use rustc_hash::FxHashSet;

/// How much of what was particular to a unit another must have, if it has the same module.
const ENOUGH: f64 = 0.4;
/// How much it must have otherwise.
const MOST: f64 = 0.6;
/// Two units do not share this many rare settings by chance.
const TOO_MANY_FOR_CHANCE: usize = 3;
/// A module weighs as much as this many settings that are as rare.
const MODULE_WEIGHT: f64 = 2.0;

/// When a live unit was added, as seen from a removal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// It came with the removal, or within a commit or two and some weeks of it.
    WithRemoval,
    /// It came shortly before the removal, or at any time after it.
    Newcomer,
    /// It stood beside the deleted unit for long, or for all of that unit's life.
    Companion,
}

/// Whether the newer unit of a comparison resembles the older, deleted one.
pub fn resembles(comparison: &Comparison<'_>, timing: Timing, rarity: &Rarity<'_>) -> bool {
    let likeness = likeness(comparison, timing, rarity);
    let has_same_module = matches!(comparison.kinship, Kinship::Same | Kinship::Absent);
    let keeps_name = comparison.naming == Naming::Kept;
    let keeps_folder_name = comparison.has_same_folder_name();
    let is_particular = comparison.rare_shared > 0;

    if is_stranger(comparison, timing, rarity) {
        return false;
    }
    match timing {
        // Two units that stood side by side under two names are two units.
        Timing::Companion => {
            let is_twin = comparison.conflicting.count == 0
                && comparison.following_path.count == 0
                && (keeps_folder_name || is_particular);
            has_same_module && (keeps_name || is_twin) && likeness >= ENOUGH
        }
        _ if has_same_module => {
            let is_copy = comparison.old.text == comparison.new.text;
            // The names of its settings may have changed with a new version of the module.
            let is_reworked_sibling = comparison.are_siblings()
                && is_particular
                && comparison.naming == Naming::Silent
                && comparison.conflicting.count <= 1;
            let takes_its_place = timing == Timing::WithRemoval
                && (is_copy || keeps_folder_name || is_reworked_sibling);
            keeps_name || takes_its_place || likeness >= ENOUGH
        }
        // A unit may be rewritten around another module as it moves.
        Timing::WithRemoval if comparison.extends_folder_name() => true,
        Timing::WithRemoval | Timing::Newcomer => {
            let has_same_settings = is_particular && comparison.share() >= MOST;
            let has_another_sign =
                keeps_name || keeps_folder_name || comparison.rare_shared >= TOO_MANY_FOR_CHANCE;
            has_same_settings && has_another_sign
        }
    }
}

/// Whether a unit deploys things of other names, and did not take the deleted unit's place. Sharing
/// a size or a tier with it is then a coincidence.
fn is_stranger(comparison: &Comparison<'_>, timing: Timing, rarity: &Rarity<'_>) -> bool {
    let other_changes = comparison
        .disputed
        .iter()
        .filter(|it| !comparison.old.is_named_by(it));
    let is_like_sibling = comparison.are_siblings() && other_changes.count() <= 1;
    let takes_its_place =
        timing == Timing::WithRemoval && (is_like_sibling || comparison.extends_folder_name());
    !takes_its_place
        && comparison.telling_shared < TOO_MANY_FOR_CHANCE
        && has_other_names(comparison, rarity)
}

/// Whether two units spell out wholly different names in one setting, and share no rare name.
fn has_other_names(comparison: &Comparison<'_>, rarity: &Rarity<'_>) -> bool {
    let Comparison { old, new, .. } = comparison;
    let is_shared = |name: &Setting| new.resource_names.contains(&mark(&name.text));
    if old
        .naming_settings()
        .any(|it| is_shared(it) && rarity.is_rare(it.mark))
    {
        return false;
    }

    let shared = old.naming_settings().filter(|it| is_shared(it));
    let agreeing_keys: FxHashSet<&String> = shared.map(|it| &it.key).collect();
    let literals = new.settings.iter().filter(|it| it.is_literal());
    let new_keys: FxHashSet<&String> = literals.map(|it| &it.key).collect();
    // A list may hold zones or roles, so it does not outweigh the folder's name.
    let lists_count = !comparison.extends_folder_name();
    old.naming_settings()
        .filter(|it| it.is_literal() && (lists_count || old.is_named_by(it)))
        .any(|it| new_keys.contains(&it.key) && !agreeing_keys.contains(&it.key))
}

/// Returns how much of what is particular to the lesser of two units the other has, from 0 to 1.
///
/// Going by the lesser one lets a part of a split unit resemble the whole, and lets a unit grow.
fn likeness(comparison: &Comparison<'_>, timing: Timing, rarity: &Rarity<'_>) -> f64 {
    let Comparison { old, new, .. } = comparison;
    let mut agreeing = comparison.shared.weight + comparison.reworded.weight / 2.0;
    let mut differing = comparison.conflicting.weight + comparison.reworded.weight / 2.0;
    differing += comparison.only_old.weight.min(comparison.only_new.weight);

    if comparison.kinship == Kinship::Same {
        agreeing += MODULE_WEIGHT * rarity.weight(new.module.family());
    }
    // Any sibling's name follows its path. That is a sign only in a unit which came with the
    // removal, and has nothing else of its own.
    if timing == Timing::WithRemoval && comparison.conflicting.weight < ENOUGH {
        agreeing += comparison.following_path.weight;
    } else {
        differing += comparison.following_path.weight;
    }

    let folder_weight = rarity.weight(old.folder_mark());
    if comparison.extends_folder_name() {
        agreeing += folder_weight;
    } else if comparison.following_path.count == 0 {
        differing += folder_weight / 2.0;
    }
    agreeing / (agreeing + differing).max(f64::MIN_POSITIVE)
}
