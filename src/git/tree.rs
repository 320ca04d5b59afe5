//! Git's tree objects, each of which lists one folder of a commit.

use rustc_hash::FxHashMap;
use std::sync::Arc;

/// An object's ID in hexadecimal, or another name for it, such as `COMMIT^{tree}`.
pub type ObjectId = Arc<str>;

/// The entries of one folder, by name.
pub type Tree = FxHashMap<Box<str>, TreeEntry>;

/// One name in a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    /// What sort of object `id` names.
    pub kind: TreeKind,
    /// The object that holds the entry's content.
    pub id: ObjectId,
}

/// What a name in a folder stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TreeKind {
    /// Its object is a blob with the file's bytes.
    File,
    /// Its object is another tree.
    Folder,
    /// Its object is a blob with the path that the symbolic link points to.
    Link,
    /// Its object is a commit of another repository, so this one does not have it.
    Submodule,
}

impl TreeKind {
    fn from_mode(mode: &str) -> Self {
        match mode {
            // Some tools pad the mode with a zero, and git accepts that.
            "40000" | "040000" => Self::Folder,
            "120000" => Self::Link,
            "160000" => Self::Submodule,
            _ => Self::File,
        }
    }
}

/// Returns a name for the top folder of a commit.
pub fn root_tree_of(commit: &str) -> ObjectId {
    format!("{commit}^{{tree}}").into()
}

/// Reads a tree object, or returns `None` if it is damaged.
///
/// Each entry is `MODE NAME\0ID`, where the ID is `id_length` raw bytes with nothing after it.
pub fn parse_tree(mut bytes: &[u8], id_length: usize) -> Option<Tree> {
    let mut tree = Tree::default();
    while !bytes.is_empty() {
        let label_end = bytes.iter().position(|&byte| byte == b'\0')?;
        let label = String::from_utf8_lossy(&bytes[..label_end]);
        let (mode, name) = label.split_once(' ')?;
        let (id, rest) = bytes[label_end + 1..].split_at_checked(id_length)?;

        let entry = TreeEntry {
            kind: TreeKind::from_mode(mode),
            id: hex::encode(id).into(),
        };
        tree.insert(name.into(), entry);
        bytes = rest;
    }
    Some(tree)
}
