//! What `destroy --orphans` takes.

use crate::plan::bulk;
use crate::plan::guards::Allowances;
use crate::scan::{Action, Finding};
use crate::select::{Names, Selected};

/// Returns the orphans to destroy or to prune. Each of the others gets a note.
pub fn select<'a>(
    names: &Names<'a>,
    allowances: &Allowances,
    notes: &mut Vec<String>,
) -> Vec<Selected<'a>> {
    let is_wanted = |_: &Finding, action| matches!(action, Action::Destroy | Action::Prune);
    bulk::take(names, names.orphans(), is_wanted, allowances, notes)
}
