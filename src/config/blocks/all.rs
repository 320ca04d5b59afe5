//! The blocks of a file or of a whole tree.

use super::expire::Expire;
use super::kinds::{Acknowledged, Moved, Removed};
use super::origin::Origin;
use crate::config::file::{ConfigBlock, ConfigFile};
use crate::config::keys;
use crate::files::Files;
use crate::hcl::Gap;
use rustc_hash::FxHashSet;
use std::path::Path;
use std::sync::Arc;

/// Blocks by their kind, each in the order in which they are written.
#[derive(Default)]
pub struct Blocks {
    pub moved: Vec<Arc<Moved>>,
    pub removed: Vec<Arc<Removed>>,
    pub acknowledged: Vec<Arc<Acknowledged>>,
    pub expire: Vec<Arc<Expire>>,
}

impl Blocks {
    /// Reads one block. It fails if that is of no known kind, or has a mistake.
    ///
    /// A block in a file above `root` is left out, since it belongs to another
    /// repository and was never merged in this one.
    pub(in crate::config) fn add(
        &mut self,
        block: &ConfigBlock<'_>,
        root: &Path,
    ) -> Result<(), Gap> {
        let is_known = matches!(block.kind(), "moved" | "removed" | "acknowledged");
        if is_known && !block.file().folder().starts_with(root) {
            return Ok(());
        }
        match block.kind() {
            "moved" => self.moved.push(Moved::read(block, root)?.into()),
            "removed" => self.removed.push(Removed::read(block, root)?.into()),
            "acknowledged" => {
                let acknowledged = Acknowledged::read(block, root)?;
                self.acknowledged.push(acknowledged.into());
            }
            "expire" => self.expire.push(Expire::read(block, root)?.into()),
            other => return Err(keys::unknown(other)),
        }
        Ok(())
    }

    /// Takes over the blocks of another file.
    pub(in crate::config) fn append(&mut self, other: &mut Self) {
        self.moved.append(&mut other.moved);
        self.removed.append(&mut other.removed);
        self.acknowledged.append(&mut other.acknowledged);
        self.expire.append(&mut other.expire);
    }

    /// Returns where each block is written.
    pub fn origins(&self) -> impl Iterator<Item = &Origin> {
        let moved = self.moved.iter().map(|block| &block.origin);
        let removed = self.removed.iter().map(|block| &block.origin);
        let acknowledged = self.acknowledged.iter().map(|block| &block.origin);
        let expire = self.expire.iter().map(|block| &block.origin);
        moved.chain(removed).chain(acknowledged).chain(expire)
    }

    /// Whether there is no block of any kind.
    pub fn is_empty(&self) -> bool {
        self.origins().next().is_none()
    }
}

/// What the blocks of one version of one file say.
#[derive(Default)]
pub struct Meanings {
    said: FxHashSet<Arc<str>>,
    blocks: Blocks,
}

impl Meanings {
    /// Reads a file, which is given from `root`. A file that is not there has no blocks, and a
    /// block with a mistake says nothing. It is `None` if the file cannot be read or parsed.
    pub fn read(files: &dyn Files, root: &Path, file: &str) -> Option<Self> {
        let path = root.join(file);
        if files.entry(&path).is_none() {
            return Some(Self::default());
        }
        let file = ConfigFile::open(files, &path).ok()?;
        let mut blocks = Blocks::default();
        for block in file.blocks() {
            blocks.add(&block, root).ok();
        }
        let meanings = blocks.origins().map(|origin| origin.meaning.clone());
        let said = meanings.collect();
        Some(Self { said, blocks })
    }

    /// Whether some block says the same as this one, however it is written.
    pub fn has(&self, block: &Origin) -> bool {
        self.said.contains(&block.meaning)
    }

    /// Returns the blocks that have no mistake.
    pub fn blocks(&self) -> &Blocks {
        &self.blocks
    }
}
