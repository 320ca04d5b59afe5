//! The `keep` settings that cover a target.

use crate::base::Result;
use crate::base::text::some_of;
use crate::history::Former;
use crate::plan::target::Target;
use crate::scan::{Fate, Scan};
use crate::tfstate::Selector;
use miette::bail;
use std::collections::BTreeSet;

/// Returns what the settings and the target's `removed` blocks keep of its resources.
///
/// A `keep` that went with the unit still holds. It fails if a file that went with the unit cannot
/// be understood, since that may have kept anything.
pub fn kept_by_settings(scan: &Scan, target: &Target<'_>) -> Result<Vec<Selector>> {
    let tree = &scan.tree;
    let unit_folder = target.unit().map(|unit| tree.root.join(&unit.path));
    let current = tree.settings.keep_for(unit_folder.as_deref());
    let mut kept: Vec<Selector> = current.into_iter().cloned().collect();
    kept.extend(kept_by_blocks(target));

    for former in forms_of(scan, target) {
        if let Some(mistake) = &former.dropped_settings.mistake {
            let name = target.name();
            bail!("cannot read the settings that went with {name}: {mistake}");
        }
        kept.extend(former.dropped_settings.keep().cloned());
    }
    Ok(kept)
}

/// Names the entries of `keep` that spare something of a target, though they went with its unit.
pub(super) fn note_on_dropped_keep(scan: &Scan, target: &Target<'_>) -> Option<String> {
    let addresses = target.contents.addresses();
    let dropped = forms_of(scan, target).flat_map(|former| former.dropped_settings.keep());
    let holding = dropped.filter(|entry| addresses.iter().any(|it| entry.selects(it)));
    let entries = some_of(BTreeSet::from_iter(holding.map(|entry| &entry.text)), 5);
    (!entries.is_empty()).then(|| {
        format!(
            "`keep` named {entries} until the unit went, and still holds. To lift a `keep`, drop \
             it in a change that leaves the unit in place."
        )
    })
}

/// Returns a target's former unit, and its later forms if it was renamed and then deleted.
fn forms_of<'s>(scan: &'s Scan, target: &Target<'s>) -> impl Iterator<Item = &'s Former> {
    let ending = target.former.and_then(|former| former.ending);
    let formers = scan.history.formers.iter();
    let with_same_ending = formers.filter(move |it| ending.is_some() && it.ending == ending);
    // An earlier form's `keep` may only have moved with its folder, and been dropped there since.
    let own = target.former;
    let is_own = move |former: &&Former| own.is_some_and(|own| std::ptr::eq(own, *former));
    let later = with_same_ending.take_while(move |former| !is_own(former));
    later.chain(own)
}

/// What a block with `only` has yet to move is spared too, in case the destroy comes first.
fn kept_by_blocks(target: &Target<'_>) -> Vec<Selector> {
    let Some(ruling) = target.selected.finding().map(|it| &it.evidence.ruling) else {
        return Vec::new();
    };
    let Some(Fate::Destroy { keep }) = ruling.fate() else {
        return Vec::new();
    };
    let promised = ruling.transfers.iter().flat_map(|part| &part.block.only);
    keep.iter().chain(promised).cloned().collect()
}
