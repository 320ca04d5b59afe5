//! Chooses the blocks for `declare --acknowledge`.

use super::draft::{Draft, common_folder, home_of};
use crate::scan::{Finding, Scan};
use crate::terragrunt::Role;
use jiff::civil::Date;

/// Returns a block for each orphan that is neither declared nor acknowledged yet. Each names one
/// address, so that none covers a later orphan.
pub fn acknowledgements(scan: &Scan, reason: &str, until: Date) -> Vec<Draft> {
    let tree = &scan.tree;
    let deployed = tree.units.iter().filter(|unit| unit.role == Role::Unit);
    let around_all = common_folder(deployed.map(|unit| unit.path.as_str()));
    let has_no_block =
        |orphan: &&Finding| orphan.declaration().is_none() && orphan.acknowledgement().is_none();
    let draft = |orphan: &Finding| {
        let folder = home_of(tree, orphan.status().unit().unwrap_or(around_all));
        Draft::acknowledged(&folder, &orphan.state().address.url(), reason, until)
    };
    scan.orphans().filter(has_no_block).map(draft).collect()
}
