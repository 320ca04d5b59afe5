//! A module's parsed files, and those of the modules that it calls.

use super::engine_files::is_engine_file;
use crate::files::{Entry, Files};
use crate::hcl::syntax::{Block, Document};
use crate::hcl::{self, Gap};
use crate::terragrunt::parsing::parse_file;
use path_clean::PathClean;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// Modules nest far less than this, unless they call each other in a circle.
const MOST_NESTING: usize = 8;
/// Bounds the work on modules that each call many others, which the depth alone does not.
const MOST_CALLS: usize = 2_000;

/// A module, as far as it could be read. Reading never fails, but says what is `missing`.
#[derive(Default)]
pub struct ModuleTree {
    /// The module's own files that parse.
    pub documents: Vec<Arc<Document>>,
    /// The modules that it calls, by the labels of the `module` blocks.
    pub children: BTreeMap<String, ModuleTree>,
    /// Why some of its own files could not be read. Each child says the same for itself.
    pub missing: Option<String>,
    /// The folder that its caller names, if nothing is there.
    absent_folder: Option<PathBuf>,
}

impl ModuleTree {
    /// Reads the module in a folder.
    ///
    /// `downloaded` gives the folder of each remote module that is at hand, by the labels that lead
    /// to it joined with dots, as the engine's `modules.json` does.
    pub fn read(files: &dyn Files, folder: &Path, downloaded: &BTreeMap<String, PathBuf>) -> Self {
        Reader::new(files, downloaded).read_folder(folder)
    }

    /// Takes a root module's own files as given, and reads the local modules that they call.
    pub fn from_documents(
        files: &dyn Files,
        folder: &Path,
        documents: Vec<Result<Arc<Document>, Gap>>,
    ) -> Self {
        Reader::new(files, &BTreeMap::new()).assemble(folder, documents)
    }

    /// Returns the module's own top-level blocks of one kind, each with its file.
    pub fn blocks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = (&'a Document, &'a Block)> {
        self.documents.iter().flat_map(move |document| {
            let blocks = document.body.blocks_of(kind);
            blocks.map(move |block| (&**document, block))
        })
    }

    /// Returns why some part, at any depth, could not be read. It is `None` if the tree is whole.
    pub fn first_missing(&self) -> Option<&str> {
        match &self.missing {
            Some(why) => Some(why),
            None => self.children.values().find_map(Self::first_missing),
        }
    }

    /// Returns the folders, at any depth, that are called as local modules and have no files.
    pub fn absent_folders(&self) -> Vec<PathBuf> {
        let below = self.children.values().flat_map(Self::absent_folders);
        self.absent_folder.iter().cloned().chain(below).collect()
    }

    /// Returns the blocks with which the module has OpenTofu encrypt its state or its plans.
    pub fn encryption_blocks(&self) -> impl Iterator<Item = (&Document, &Block)> {
        self.blocks("terraform").flat_map(|(document, terraform)| {
            let blocks = terraform.body.blocks_of("encryption");
            blocks.map(move |block| (document, block))
        })
    }
}

/// Returns an argument as text, unless it is absent or needs more than the expression itself.
pub(super) fn constant_text(document: &Document, block: &Block, name: &str) -> Option<Rc<str>> {
    let expr = block.body.attribute(name)?;
    let value = hcl::evaluate_constant(&document.source, expr).ok()?;
    value.to_text().ok()
}

/// Follows `module` blocks downwards from a root module.
struct Reader<'a> {
    files: &'a dyn Files,
    downloaded: &'a BTreeMap<String, PathBuf>,
    /// The labels of the calls that lead from the root to the module that is being read.
    call_labels: Vec<String>,
    calls_met: usize,
}

impl<'a> Reader<'a> {
    fn new(files: &'a dyn Files, downloaded: &'a BTreeMap<String, PathBuf>) -> Self {
        Self {
            files,
            downloaded,
            call_labels: Vec::new(),
            calls_met: 0,
        }
    }

    fn read_folder(&mut self, folder: &Path) -> ModuleTree {
        let mut documents = Vec::new();
        for (name, entry) in self.files.list(folder) {
            if entry == Entry::File && is_engine_file(&name) {
                documents.push(self.read_file(&folder.join(name)));
            }
        }
        self.assemble(folder, documents)
    }

    fn read_file(&self, file: &Path) -> Result<Arc<Document>, Gap> {
        match self.files.read(file) {
            Ok(bytes) => parse_file(file, &bytes),
            Err(error) => Err(Gap::unknown(error.to_string())),
        }
    }

    fn assemble(
        &mut self,
        folder: &Path,
        documents: Vec<Result<Arc<Document>, Gap>>,
    ) -> ModuleTree {
        let mut tree = ModuleTree::default();
        for document in documents {
            match document {
                Ok(document) => tree.documents.push(document),
                Err(gap) if tree.missing.is_none() => {
                    tree.missing = Some(gap.problem().reason.clone());
                }
                Err(_) => {}
            }
        }
        let mut children = BTreeMap::new();
        for (document, call) in tree.blocks("module") {
            let child = self.read_call(folder, document, call);
            children.insert(call.label().to_string(), child);
        }
        ModuleTree { children, ..tree }
    }

    fn read_call(&mut self, caller_folder: &Path, document: &Document, call: &Block) -> ModuleTree {
        self.calls_met += 1;
        self.call_labels.push(call.label().into());
        let is_within_limits =
            self.call_labels.len() <= MOST_NESTING && self.calls_met < MOST_CALLS;
        let child = match self.called_folder(caller_folder, document, call) {
            // The folder of a submodule that is not checked out is there, and empty.
            Some(folder) if is_within_limits && !self.files.list(&folder).is_empty() => {
                self.read_folder(&folder)
            }
            folder => ModuleTree {
                absent_folder: folder.filter(|_| is_within_limits),
                missing: Some(format!("module {} is not in the tree", call.label())),
                ..ModuleTree::default()
            },
        };
        self.call_labels.pop();
        child
    }

    /// Returns the folder of the module that is being called, if that is downloaded or local.
    fn called_folder(
        &self,
        caller_folder: &Path,
        document: &Document,
        call: &Block,
    ) -> Option<PathBuf> {
        if let Some(folder) = self.downloaded.get(&self.call_labels.join(".")) {
            return Some(folder.clone());
        }
        let source = constant_text(document, call, "source")?;
        // To the engines, only a source that starts with `./` or `../` is local.
        let is_local = source.starts_with('.');
        is_local.then(|| caller_folder.join(&*source).clean())
    }
}
