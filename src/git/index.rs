//! What git's index knows about a working tree that the disk does not show.

/// The mode of a submodule's entry, with the spaces that set it apart from an object's ID.
const SUBMODULE_MODE: &str = " 160000 ";
/// The tag of an entry with the skip-worktree bit, which is how a sparse checkout leaves it out.
const SKIP_WORKTREE_TAG: char = 'S';

/// The tracked paths, each from the repository's root and with forward slashes.
#[derive(Default)]
pub struct Index {
    /// Every path, in git's order, which is sorted by bytes.
    tracked: Vec<String>,
    /// The files that a sparse checkout leaves out.
    pub hidden: Vec<String>,
    /// The submodules, whether or not they are checked out.
    pub submodules: Vec<String>,
}

impl Index {
    /// Reads the output of `ls-files -z -t --stage`, whose entries are `TAG MODE ID STAGE\tPATH`.
    pub(super) fn parse(listing: &str) -> Self {
        let mut index = Self::default();
        for entry in listing.split('\0') {
            let Some((details, path)) = entry.split_once('\t') else {
                continue;
            };
            if details.contains(SUBMODULE_MODE) {
                index.submodules.push(path.into());
            } else if details.starts_with(SKIP_WORKTREE_TAG) {
                index.hidden.push(path.into());
            }
            index.tracked.push(path.into());
        }
        index
    }

    /// Whether git tracks a file or a submodule at exactly this path.
    pub fn tracks(&self, path: &str) -> bool {
        self.tracked
            .binary_search_by(|tracked| tracked.as_str().cmp(path))
            .is_ok()
    }
}
