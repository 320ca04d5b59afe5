//! `include` blocks, and the order in which files are merged.

use super::{Run, Scope};
use crate::base::paths::folder_of;
use crate::files::Entry;
use crate::hcl::Gap;
use crate::hcl::syntax::Block;
use path_clean::PathClean;
use std::path::PathBuf;
use std::rc::Rc;

const AUTOINCLUDE_FILE: &str = "terragrunt.autoinclude.hcl";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Merge {
    No,
    Shallow,
    Deep,
}

pub struct Include {
    pub label: String,
    pub scope: Rc<Scope>,
    pub merge: Merge,
    pub exposed: bool,
}

#[derive(Clone, Default)]
pub enum Includes {
    #[default]
    NotRead,
    BeingRead,
    Read(Result<Rc<[Include]>, Gap>),
}

impl Run<'_> {
    /// Empty while their own paths are being computed.
    pub(super) fn includes(&self, scope: &Scope) -> Result<Rc<[Include]>, Gap> {
        let state = scope.includes.borrow().clone();
        match state {
            Includes::Read(includes) => includes,
            Includes::BeingRead => Ok(Rc::new([])),
            Includes::NotRead => {
                scope.includes.replace(Includes::BeingRead);
                let read = |block: &Block| {
                    self.include(scope, block)
                        .map_err(|gap| gap.at(|| scope.place(&block.span)))
                };
                let includes: Result<Rc<[Include]>, Gap> =
                    self.blocks(scope, "", "include").map(read).collect();
                let includes = includes.map_err(|gap| gap.opaque().escaped());
                scope.includes.replace(Includes::Read(includes.clone()));
                includes
            }
        }
    }

    fn include_path(&self, scope: &Scope, block: &Block) -> Result<PathBuf, Gap> {
        Ok(scope
            .folder
            .join(&*self.text_argument(scope, block, "path")?)
            .clean())
    }

    fn include(&self, scope: &Scope, block: &Block) -> Result<Include, Gap> {
        let included = self.open(&self.include_path(scope, block)?, Some(scope))?;
        if let Some(nested) = self.blocks(&included, "", "include").next() {
            return Err(Gap::broken("an included file cannot include another")
                .at(|| included.place(&nested.span)));
        }
        let strategy = self
            .argument(scope, &block.body, "merge_strategy")
            .map(|value| value?.to_text())
            .transpose()?;
        let merge = match strategy.as_deref() {
            None | Some("shallow") => Merge::Shallow,
            Some("no_merge") => Merge::No,
            Some("deep") => Merge::Deep,
            Some(other) => return Err(Gap::error(format!("`{other}` is not a merge strategy"))),
        };
        let exposed = self.flag(scope, &block.body, "expose")?.unwrap_or(false);
        Ok(Include {
            label: block.label().into(),
            scope: included,
            merge,
            exposed,
        })
    }

    /// The files that a scope includes, even those that do not parse.
    pub fn included_files(&self, scope: &Scope) -> Vec<PathBuf> {
        match self.includes(scope) {
            Ok(includes) => includes
                .iter()
                .map(|include| include.scope.file.clone())
                .collect(),
            Err(_) => self
                .blocks(scope, "", "include")
                .flat_map(|block| self.include_path(scope, block))
                .collect(),
        }
    }

    /// The files that are merged into a configuration, the winner first, each with the way it joins those before it.
    pub(super) fn layers(&self, scope: &Scope) -> Result<Vec<(Rc<Scope>, Merge)>, Gap> {
        let mut layers = Vec::with_capacity(3);
        let autoinclude = folder_of(&scope.file).join(AUTOINCLUDE_FILE);
        if scope.includer.is_none()
            && scope.file != autoinclude
            && self.entry(&autoinclude) == Some(Entry::File)
        {
            layers.push((self.open(&autoinclude, None)?, Merge::Shallow));
        }
        layers.push((self.scope(scope.index), Merge::Shallow));
        let includes = self.includes(scope)?;
        let merged = includes
            .iter()
            .rev()
            .filter(|include| include.merge != Merge::No);
        layers.extend(merged.map(|include| (include.scope.clone(), include.merge)));
        Ok(layers)
    }
}
