//! Chooses the blocks that `declare --tidy` takes out.

use crate::base::parallel::map_waiting;
use crate::base::time::today;
use crate::base::{Error, Result};
use crate::config::{Moved, Origin, Source};
use crate::history::Depth;
use crate::scan::{Finding, Misplaced, Scan, Status, overlap};
use crate::store::Stores;
use crate::terragrunt::{Unit, is_within};
use crate::tfstate::Detail;
use miette::bail;
use std::collections::BTreeSet;

/// A `moved` or a `removed` block.
struct Block<'a> {
    origin: &'a Origin,
    from: &'a Source,
    moved: Option<&'a Moved>,
}

/// Returns the working directory's blocks that have nothing left to do, in the order of the files.
///
/// It fails if a bucket, a state or a part of history is out of sight, since a block may be waiting
/// for an orphan there.
pub fn blocks_that_are_done(scan: &Scan, stores: &Stores) -> Result<Vec<Origin>> {
    if let Some(error) = scan.errors.first() {
        return Err(Error::new(error.clone()).wrap_err("cannot tell which blocks are done"));
    }
    let all = &scan.tree.settings.blocks;
    let moved = all.moved.iter().map(|block| Block {
        origin: &block.origin,
        from: &block.from,
        moved: Some(block),
    });
    let removed = all.removed.iter().map(|block| Block {
        origin: &block.origin,
        from: &block.from,
        moved: None,
    });
    let blocks: Vec<Block<'_>> = moved.chain(removed).collect();
    if scan.history.depth != Depth::Full && !blocks.is_empty() {
        let notes = scan.history.notes.join(" ");
        bail!(
            help = notes,
            "cannot tell which blocks are done without the whole history"
        );
    }

    let mut needed = with_resources_to_move(scan, stores)?;
    needed.extend(scan.orphans().flat_map(|it| it.evidence.ruling.origins()));
    let misplaced = Misplaced::unwritten(scan, stores)?;
    for block in &blocks {
        // A block that was never applied is not done just because a new unit has taken its `from`.
        let is_its_own = |it: &Misplaced<'_>| {
            let path = block.from.path();
            block.from.is_address_of(it.state)
                || path.is_some_and(|from| is_within(&it.former.unit.path, from))
        };
        if misplaced.iter().any(is_its_own) {
            needed.insert(block.origin);
        }
        let mut findings = scan.findings.iter();
        // Nothing shows whether a faulty block has already taken its resources from a live unit.
        let is_faulty_split = block.moved.is_some_and(Moved::is_partial)
            && scan.mistakes.iter().any(|it| it.involves(block.origin));
        let may_be_waiting = is_faulty_split || findings.any(|it| may_take_later(block, it));
        if may_be_waiting || !is_in_sight(scan, block) {
            needed.insert(block.origin);
        }
    }
    add_rest_of_chains(scan, &blocks, &mut needed);
    for block in &all.acknowledged {
        let has_orphan = || scan.findings.iter().any(|it| block.names(it.state()));
        let is_in_sight = scan.tree.is_in_focus(block.origin.folder());
        if today() < block.until && (!is_in_sight || has_orphan()) {
            needed.insert(&block.origin);
        }
    }

    // An `expire` block is a standing rule, so it is never done.
    needed.extend(all.expire.iter().map(|block| &block.origin));

    let done: BTreeSet<&Origin> = all.origins().filter(|it| !needed.contains(it)).collect();
    Ok(done.into_iter().cloned().collect())
}

/// Returns the blocks with `only` whose source still tracks something that they select.
fn with_resources_to_move<'a>(scan: &'a Scan, stores: &Stores) -> Result<BTreeSet<&'a Origin>> {
    let mut needed = BTreeSet::new();
    for transfer in &scan.transfers {
        let sources = map_waiting(&transfer.states, |state| {
            stores.read_current(&state.address, Detail::Identifiers)
        });
        for source in sources {
            if let Some(source) = source?
                && transfer.may_take_from(Some(&source.state).filter(|it| it.content.is_legible()))
            {
                needed.extend(&transfer.origins);
            }
        }
    }
    Ok(needed)
}

/// Whether this scan would have shown all the orphans of a block.
fn is_in_sight(scan: &Scan, block: &Block<'_>) -> bool {
    match block.from {
        Source::Path(path) => scan.tree.is_in_focus(path) && !has_unknown_address(scan, path),
        Source::Address(address) => {
            scan.tree.is_in_focus(block.origin.folder()) && scan.listing.covers(address)
        }
    }
}

/// Whether some unit that a folder once had is of no known address at any commit.
fn has_unknown_address(scan: &Scan, folder: &str) -> bool {
    let formers = scan.history.formers.iter().map(|former| &former.unit);
    let (known, unknown): (Vec<&Unit>, Vec<&Unit>) = formers
        .filter(|unit| unit.may_be_deployed() && is_within(&unit.path, folder))
        .partition(|unit| !unit.is_unresolved() || unit.states().next().is_some());
    let is_known_elsewhere = |unit: &&Unit| known.iter().any(|other| other.path == unit.path);
    !unknown.iter().all(is_known_elsewhere)
}

/// Whether a block names a state that it does not take today, but may take yet: once another branch
/// has given it up, once a unit resolves again, or once a mistake in the blocks is mended.
fn may_take_later(block: &Block<'_>, finding: &Finding) -> bool {
    let is_open = match finding.status() {
        Status::OnBranch { .. } | Status::Uncertain { .. } => true,
        Status::Renamed { .. }
        | Status::Deleted { .. }
        | Status::Expired { .. }
        | Status::Unclaimed => finding.evidence.ruling.has_mistake,
        Status::OtherEnvironment { .. }
        | Status::Owned { .. }
        | Status::Ignored
        | Status::Foreign => false,
    };
    let paths = finding.status().unit().zip(block.from.path());
    let names_it = paths.is_some_and(|(unit, from)| is_within(unit, from));
    is_open && (names_it || block.from.is_address_of(finding.state()))
}

/// A `moved` block that stays needs those that lead on from its `to`, unless that is a live unit.
fn add_rest_of_chains<'a>(scan: &Scan, blocks: &[Block<'a>], needed: &mut BTreeSet<&'a Origin>) {
    let is_live = |path: &str| scan.tree.units.iter().any(|it| is_within(&it.path, path));
    let staying = blocks.iter().filter(|block| needed.contains(block.origin));
    let mut to_follow: Vec<&Moved> = staying.filter_map(|block| block.moved).collect();
    while let Some(moved) = to_follow.pop() {
        for next in blocks {
            let leads_on = |from: &str| overlap(from, &moved.to) && !is_live(&moved.to);
            if next.from.path().is_some_and(leads_on) && needed.insert(next.origin) {
                to_follow.extend(next.moved);
            }
        }
    }
}
