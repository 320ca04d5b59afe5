//! One file within a run, and what has been computed of it so far.

use super::stack_files::Autoinclude;
use crate::base::paths::folder_of;
use crate::hcl::syntax::Document;
use crate::hcl::{Gap, Outcome, Place, Span};
use crate::terragrunt::trace::HashedPath;
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// A scope's position in its run's list of scopes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ScopeId(pub usize);

/// One file within a run.
///
/// A file has one scope where it is included and another where it is read with
/// `read_terragrunt_config`, because Terragrunt's path functions answer differently in each.
pub struct Scope {
    pub document: Arc<Document>,
    /// The path by which the file was reached. The document's own is that of its origin.
    pub file: PathBuf,
    /// What `get_terragrunt_dir()` returns. In an included file, that is the includer's folder.
    pub folder: PathBuf,
    pub(super) id: ScopeId,
    /// The scope that includes this one, or `None` if the file stands alone.
    pub(super) includer: Option<ScopeId>,
    /// The file's origin, under which its items are traced.
    pub(super) traced_as: HashedPath,
    /// The locals that something has asked for.
    pub(super) locals: RefCell<FxHashMap<String, Local>>,
    pub(super) includes: RefCell<Includes>,
    /// Whether its folder has an autoinclude file, once that has been looked for.
    pub(super) has_autoinclude_file: OnceCell<bool>,
    /// What a stack has already computed of the file, if the file is one that a stack would write.
    pub(super) autoinclude: Option<Rc<Autoinclude>>,
}

impl Scope {
    pub(super) fn new(
        id: ScopeId,
        file: &Path,
        document: Arc<Document>,
        includer: Option<&Self>,
    ) -> Self {
        let folder = match includer {
            Some(includer) => &includer.folder,
            None => folder_of(file),
        };
        Self {
            id,
            includer: includer.map(|includer| includer.id),
            traced_as: HashedPath::new(&document.source.path),
            document,
            file: file.into(),
            folder: folder.into(),
            locals: RefCell::default(),
            includes: RefCell::default(),
            has_autoinclude_file: OnceCell::new(),
            autoinclude: None,
        }
    }

    /// Returns a place in this file, for a message.
    pub fn place(&self, span: &Span) -> Place {
        Place::new(&self.document.source, span)
    }

    pub(super) fn is_included(&self) -> bool {
        self.includer.is_some()
    }
}

/// How far one local has been computed.
pub enum Local {
    /// To ask for it again before it is done is to have found a cycle.
    BeingComputed,
    Computed(Outcome),
}

/// How far a file's `include` blocks have been read.
#[derive(Clone, Default)]
pub enum Includes {
    #[default]
    NotRead,
    BeingRead,
    Read(Result<Rc<[Include]>, Gap>),
}

/// One `include` block, with its file opened.
pub struct Include {
    /// It is empty for a bare `include {}`.
    pub label: String,
    pub scope: Rc<Scope>,
    pub strategy: MergeStrategy,
    /// Whether `expose = true` lets the includer read the file as `include.LABEL`.
    pub exposed: bool,
}

/// The values of `merge_strategy`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MergeStrategy {
    NoMerge,
    Shallow,
    Deep,
}
