//! Whom to ask about a finding, according to CODEOWNERS.

use super::finding::Finding;
use super::outcome::Scan;
use crate::base::paths::relative_name;
use crate::config::{CodeOwners, CodeOwnersFile};
use crate::history::Former;
use crate::terragrunt::Unit;
use rustc_hash::{FxHashMap, FxHashSet};

/// Today's CODEOWNERS, and each earlier version that has been needed.
pub struct Contacts<'a> {
    scan: &'a Scan,
    today: CodeOwners,
    earlier: FxHashMap<CodeOwnersFile, CodeOwners>,
}

impl<'a> Contacts<'a> {
    /// Reads today's file, if there is one.
    pub fn new(scan: &'a Scan) -> Self {
        let file = CodeOwnersFile::find(&scan.tree.disk, &scan.tree.root);
        Self {
            scan,
            today: CodeOwners::parse(&file),
            earlier: FxHashMap::default(),
        }
    }

    /// Returns the owners of a finding's unit: of its successor, its former unit or the live one.
    pub fn owners_of(&mut self, finding: &Finding) -> Vec<String> {
        let (scan, status) = (self.scan, finding.status());
        let successor = status.successor().and_then(|path| scan.tree.unit(path));
        let deleted = scan.former_of(finding).filter(|_| successor.is_none());
        let live = || scan.tree.unit(status.unit()?);
        let Some(unit) = successor
            .or(deleted.map(|former| &former.unit))
            .or_else(live)
        else {
            return Vec::new();
        };
        let dropped = deleted.and_then(|former| self.dropped_with(former));
        let mut owners = dropped.unwrap_or_else(|| {
            let entries = self.today.entries_for(&file_of(scan, unit));
            entries
                .into_iter()
                .flat_map(|entry| entry.owners.clone())
                .collect()
        });
        let mut seen = FxHashSet::default();
        owners.retain(|owner| seen.insert(owner.clone()));
        owners
    }

    /// People often delete a folder's entry together with the folder. It then says more than the
    /// broader entry that is left, so the owners of the unit's last commit are returned.
    fn dropped_with(&mut self, former: &Former) -> Option<Vec<String>> {
        let old_files = self.scan.history.files_before_removal(former)?;
        let old_file = CodeOwnersFile::find(&old_files, &self.scan.tree.root);
        let old = self
            .earlier
            .entry(old_file)
            .or_insert_with_key(CodeOwners::parse);

        let file = file_of(self.scan, &former.unit);
        let todays = self.today.entries_for(&file);
        let old_entries = old.entries_for(&file);
        let says_more = old_entries.iter().any(|entry| {
            let is_narrower = todays
                .iter()
                .all(|it| it.pattern.len() < entry.pattern.len());
            is_narrower && !entry.owners.is_empty() && !self.today.has_pattern(&entry.pattern)
        });
        says_more.then(|| {
            old_entries
                .iter()
                .flat_map(|it| it.owners.clone())
                .collect()
        })
    }
}

fn file_of(scan: &Scan, unit: &Unit) -> String {
    relative_name(&scan.tree.root, &unit.declared_in)
}
