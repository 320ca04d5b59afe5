//! Reads the attributes of one block. Each failure points at the attribute, or else at the block.

use super::origin::Origin;
use super::source::Source;
use crate::base::paths::relative_name;
use crate::config::file::ConfigBlock;
use crate::config::guard::Guard;
use crate::config::keys::{self, list_of};
use crate::hcl::{Gap, Value};
use path_clean::PathClean;
use std::path::{Path, PathBuf};

/// A block whose keys are all known.
pub struct Fields<'a> {
    block: &'a ConfigBlock<'a>,
    root: &'a Path,
}

impl<'a> Fields<'a> {
    /// It fails if the block has a label, a nested block, or a key that is not one of `keys`.
    pub fn new(block: &'a ConfigBlock<'a>, root: &'a Path, keys: &[&str]) -> Result<Self, Gap> {
        let kind = block.kind();
        if !block.labels().is_empty() || block.holds_blocks() {
            return Err(Gap::error(format!(
                "`{kind}` takes no name, and holds no blocks"
            )));
        }
        for attribute in block.attributes() {
            let key = attribute.key();
            if !keys.contains(&key) {
                let known = keys.join(", ");
                let reason = format!("`{key}` is not a key of `{kind}`. Its keys are {known}.");
                return Err(Gap::error(reason).at(|| attribute.place()));
            }
        }
        Ok(Self { block, root })
    }

    /// Reads an attribute with `read`, if the block has it.
    pub fn optional<T>(
        &self,
        key: &str,
        read: impl Fn(&Value) -> Result<T, Gap>,
    ) -> Result<Option<T>, Gap> {
        let Some(attribute) = self.block.attributes().find(|each| each.key() == key) else {
            return Ok(None);
        };
        let read = read(&attribute.value()?).map_err(|gap| gap.at(|| attribute.place()))?;
        Ok(Some(read))
    }

    /// Reads an attribute that the block must have. `what` says what its value should be.
    pub fn required<T>(
        &self,
        key: &str,
        what: &str,
        read: impl Fn(&Value) -> Result<T, Gap>,
    ) -> Result<T, Gap> {
        let missing = || Gap::error(format!("`{}` needs `{key}`: {what}", self.block.kind()));
        self.optional(key, read)?.ok_or_else(missing)
    }

    /// Reads `from`. A path must lie in the file's own folder, so that a team's file cannot give
    /// away or destroy the units of another.
    pub fn source(&self) -> Result<Source, Gap> {
        let what = "a former unit, a folder of them, or a state's address";
        self.required("from", what, |value| {
            let text = value.to_text()?;
            if !text.contains("://") {
                let folder = self.block.file().folder();
                return Ok(Source::Path(self.path(
                    &text,
                    folder,
                    "this file's folder",
                )?));
            }
            let address = keys::address(&text)?;
            if address.object.is_empty() {
                return Err(Gap::error(format!("`{text}` is a bucket, and no state")));
            }
            Ok(Source::Address(address))
        })
    }

    /// Reads `to`, which may lie anywhere in the tree.
    pub fn destination(&self) -> Result<String, Gap> {
        self.required("to", "the path of a unit or of a folder", |value| {
            let text = value.to_text()?;
            if text.contains("://") {
                return Err(Gap::error("`to` is the path of a unit, and no address"));
            }
            self.path(&text, self.root, "the tree")
        })
    }

    /// Reads `allow`, and returns each guard once and in order.
    pub fn allowed(&self) -> Result<Vec<Guard>, Gap> {
        let listed = self.optional("allow", |value| list_of(value, liftable_guard))?;
        let mut guards = listed.unwrap_or_default();
        guards.sort();
        guards.dedup();
        Ok(guards)
    }

    /// Returns the block's origin. `meaning` must differ between blocks that say different things.
    pub fn origin(&self, meaning: &str) -> Origin {
        Origin {
            file: relative_name(self.root, self.block.file().path()),
            line: self.block.line(),
            place: self.block.place(),
            meaning: format!("{} {meaning}", self.block.kind()).into(),
        }
    }

    /// Returns a path from the root. It fails unless that lies in `limit`.
    fn path(&self, text: &str, limit: &Path, name_of_limit: &str) -> Result<String, Gap> {
        if text.trim().is_empty() {
            return Err(Gap::error("the path is empty"));
        }
        if Path::new(text).has_root() {
            return Err(Gap::error(format!(
                "`{text}` is absolute, and paths start at this file's folder"
            )));
        }
        let path: PathBuf = self.block.file().folder().join(text).clean();
        if !path.starts_with(limit) {
            return Err(Gap::error(format!("`{text}` lies outside {name_of_limit}")));
        }
        Ok(relative_name(self.root, &path))
    }
}

fn liftable_guard(name: &str) -> Result<Guard, Gap> {
    let fact = match name.parse::<Guard>() {
        Ok(guard) if guard.is_allowable_in_block() => return Ok(guard),
        Ok(_) => format!("a block cannot allow `{name}`"),
        Err(_) => format!("no guard is named `{name}`"),
    };
    let liftable = Guard::allowable().filter(|guard| guard.is_allowable_in_block());
    let names: Vec<&str> = liftable.map(Guard::name).collect();
    let names = names.join(", ");
    Err(Gap::error(format!("{fact}. `allow` takes {names}.")))
}
