//! The states that a block names, whether or not it takes them.

use crate::backend::StateRef;
use crate::config::Source;
use crate::scan::{Finding, Scan, StatusKind};
use crate::terragrunt::is_within;

/// Returns a note for each state that a block names, but cannot take because it is no orphan. That
/// is so while another deployed branch still has the unit, for example.
pub fn on_states_that_are_no_orphans(scan: &Scan) -> Vec<String> {
    let blocks = &scan.tree.settings.blocks;
    let whole_moves = blocks.moved.iter().filter(|block| !block.is_partial());
    let moved = whole_moves.map(|block| (&block.origin, &block.from));
    let removed = blocks
        .removed
        .iter()
        .map(|block| (&block.origin, &block.from));
    let sources: Vec<_> = moved.chain(removed).collect();

    let note_on = |finding: &Finding| {
        let (origin, _) = sources
            .iter()
            .find(|(_, from)| names(scan, from, finding.state()))?;
        Some(format!(
            "The block at {origin} cannot take {}, which is {}. {}",
            finding.state(),
            finding.status().kind().name(),
            finding.advice.reason
        ))
    };
    let others = scan.findings.iter().filter(|finding| !finding.is_orphan());
    others.filter_map(note_on).collect()
}

/// Whether a block names a state that only another branch keeps from being an orphan.
pub fn has_waiting_blocks(scan: &Scan) -> bool {
    let blocks = &scan.tree.settings.blocks;
    let moved = blocks.moved.iter().map(|block| &block.from);
    let sources = moved.chain(blocks.removed.iter().map(|block| &block.from));
    let findings = scan.findings.iter();
    let mut on_branches = findings.filter(|it| it.status().kind() == StatusKind::OnBranch);
    on_branches.any(|it| sources.clone().any(|from| names(scan, from, it.state())))
}

/// Whether a block's `from` is a state's address, or holds a former unit that had the state.
pub(super) fn names(scan: &Scan, from: &Source, state: &StateRef) -> bool {
    match from {
        Source::Address(_) => from.is_address_of(state),
        Source::Path(folder) => {
            let formers = scan.history.formers.iter().map(|former| &former.unit);
            let mut beneath = formers.filter(|unit| is_within(&unit.path, folder));
            beneath.any(|unit| unit.states().any(|own| own.group == state.group))
        }
    }
}
