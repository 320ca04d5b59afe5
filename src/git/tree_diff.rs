//! Compares two commits through their tree objects, which starts no process.

use super::change::{Change, ChangeKind};
use super::objects::Objects;
use super::tree::{ObjectId, Tree, TreeEntry, TreeKind, root_tree_of};
use std::io;
use std::sync::Arc;

/// One folder that differs, with its tree in each commit that has it.
struct Folder {
    /// It is empty, or ends in a slash.
    path: String,
    before: Option<ObjectId>,
    after: Option<ObjectId>,
}

impl Objects {
    /// Lists the paths whose content differs between two commits, in no order. It fails if the
    /// clone lacks one of their trees.
    pub fn changes_between(&self, from: &str, to: &str) -> io::Result<Vec<Change>> {
        let mut changes = Vec::new();
        let mut pending = vec![Folder {
            path: String::new(),
            before: Some(root_tree_of(from)),
            after: Some(root_tree_of(to)),
        }];
        while let Some(folder) = pending.pop() {
            let before = self.tree_or_empty(folder.before)?;
            let after = self.tree_or_empty(folder.after)?;
            let added = after.keys().filter(|name| !before.contains_key(*name));
            for name in before.keys().chain(added) {
                let (old, new) = (before.get(name), after.get(name));
                if old == new {
                    continue;
                }
                let path = format!("{}{name}", folder.path);
                let (before, after) = (tree_of(old), tree_of(new));
                if before.is_some() || after.is_some() {
                    let path = format!("{path}/");
                    pending.push(Folder {
                        path,
                        before,
                        after,
                    });
                }
                changes.extend(kind_of_change(old, new).map(|kind| Change { path, kind }));
            }
        }
        Ok(changes)
    }

    fn tree_or_empty(&self, id: Option<ObjectId>) -> io::Result<Arc<Tree>> {
        id.map_or_else(|| Ok(Arc::default()), |id| self.tree(&id))
    }
}

fn tree_of(entry: Option<&TreeEntry>) -> Option<ObjectId> {
    let folder = entry.filter(|entry| entry.kind == TreeKind::Folder)?;
    Some(folder.id.clone())
}

/// Says what has happened to a name whose entries differ. As in git, a folder is no change itself.
fn kind_of_change(old: Option<&TreeEntry>, new: Option<&TreeEntry>) -> Option<ChangeKind> {
    let unless_folder = |entry: Option<&TreeEntry>| {
        let kind = entry?.kind;
        (kind != TreeKind::Folder).then_some(kind)
    };
    match (unless_folder(old), unless_folder(new)) {
        (None, None) => None,
        (Some(_), None) => Some(ChangeKind::Deleted),
        (Some(TreeKind::File), Some(TreeKind::File)) => Some(ChangeKind::Edited),
        (_, Some(_)) => Some(ChangeKind::AddedOrRelinked),
    }
}
