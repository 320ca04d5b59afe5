//! Reads those of a unit's modules that import something or read another state.

use crate::files::{Entry, Files};
use crate::hcl::syntax::{Block, Document};
use crate::hcl::{self, Gap};
use crate::terragrunt::evaluation::Configuration;
use crate::terragrunt::file_cache::FileCache;
use crate::terragrunt::module::{ModuleSource, WorkingFile, is_engine_file, working_files};
use crate::terragrunt::parsing::parse_file;
use path_clean::PathClean;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// The type of the data source that reads another state.
pub const REMOTE_STATE: &str = "terraform_remote_state";
/// A module in whose text none of these occurs is not parsed.
const TELLING_WORDS: [&str; 3] = ["import", REMOTE_STATE, "module"];

/// A module that has references, or calls one that has.
pub struct Module {
    pub folder: PathBuf,
    /// Its files that parse.
    documents: Vec<Arc<Document>>,
    /// The local modules with references that it calls, by the labels of the `module` blocks.
    pub children: FxHashMap<String, Rc<Module>>,
}

impl Module {
    /// Returns the top-level blocks of one kind, each with its file.
    pub fn blocks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = (&'a Document, &'a Block)> {
        self.documents.iter().flat_map(move |document| {
            let blocks = document.body.blocks_of(kind);
            blocks.map(move |block| (&**document, block))
        })
    }

    /// Returns the `terraform_remote_state` blocks.
    pub fn remote_states(&self) -> impl Iterator<Item = (&Document, &Block)> {
        let data_sources = self.blocks("data");
        data_sources.filter(|(_, block)| block.label() == REMOTE_STATE)
    }

    fn has_references(&self) -> bool {
        let mut own = self.blocks("import").chain(self.remote_states());
        own.next().is_some() || !self.children.is_empty()
    }
}

/// Reads the modules of one unit. Each method returns `None` for a module with no references.
pub struct ModuleReader<'a> {
    files: &'a dyn Files,
    file_cache: &'a FileCache,
    /// Each folder is read once, however often it is called.
    by_folder: FxHashMap<PathBuf, Option<Rc<Module>>>,
}

impl<'a> ModuleReader<'a> {
    /// Starts a reader that has read nothing.
    pub fn new(files: &'a dyn Files, file_cache: &'a FileCache) -> Self {
        Self {
            files,
            file_cache,
            by_folder: FxHashMap::default(),
        }
    }

    /// Reads what the engine would find in a unit's working folder, generated files included. Of a
    /// remote module, that is only what the unit adds to it.
    pub fn read_unit(&mut self, unit: Configuration<'_>) -> Option<Rc<Module>> {
        let source = ModuleSource::of(unit).unwrap_or(ModuleSource::Remote);
        let Ok(files) = working_files(unit, &source, is_engine_file) else {
            return self.read_folder(unit.folder());
        };
        let folder = source.local_folder().unwrap_or(unit.folder());
        let mut written = Vec::new();
        let mut generated = Vec::new();
        for (name, file) in files {
            match file {
                WorkingFile::Written(path) => written.push(path),
                // Contents with holes still parse if each hole lies within a string.
                WorkingFile::Generated(file) => {
                    let contents = file.text(unit.run, "contents");
                    let text = contents.unwrap_or_else(|gap| gap.shape().into());
                    generated.push((folder.join(name), text));
                }
            }
        }
        self.assemble(folder, &written, &generated)
    }

    /// Reads the module in a folder.
    pub fn read_folder(&mut self, folder: &Path) -> Option<Rc<Module>> {
        if let Some(known) = self.by_folder.get(folder) {
            return known.clone();
        }
        // This ends the reading of modules that call each other in a circle.
        self.by_folder.insert(folder.into(), None);
        let entries = self.files.list(folder).into_iter();
        let written: Vec<PathBuf> = entries
            .filter(|(name, entry)| *entry == Entry::File && is_engine_file(name))
            .map(|(name, _)| folder.join(name))
            .collect();
        let module = self.assemble(folder, &written, &[]);
        self.by_folder.insert(folder.into(), module.clone());
        module
    }

    fn assemble(
        &mut self,
        folder: &Path,
        written: &[PathBuf],
        generated: &[(PathBuf, Rc<str>)],
    ) -> Option<Rc<Module>> {
        let is_worth_parsing = written.iter().any(|path| self.is_telling_file(path))
            || generated.iter().any(|(_, text)| is_telling(text));
        if !is_worth_parsing {
            return None;
        }
        let mut documents: Vec<Result<Arc<Document>, Gap>> = Vec::new();
        for path in written {
            documents.push(self.file_cache.document(self.files, path));
        }
        for (path, text) in generated {
            documents.push(parse_file(path, text.as_bytes()));
        }
        let module = Module {
            folder: folder.into(),
            documents: documents.into_iter().flatten().collect(),
            children: FxHashMap::default(),
        };

        let mut children = FxHashMap::default();
        for (document, call) in module.blocks("module") {
            if let Some(called) = called_folder(folder, document, call)
                && let Some(child) = self.read_folder(&called)
            {
                children.insert(call.label().to_string(), child);
            }
        }
        let module = Module { children, ..module };
        module.has_references().then(|| Rc::new(module))
    }

    fn is_telling_file(&self, path: &Path) -> bool {
        let bytes = self.file_cache.bytes(self.files, path);
        bytes.is_ok_and(|bytes| is_telling(&String::from_utf8_lossy(&bytes)))
    }
}

fn is_telling(text: &str) -> bool {
    TELLING_WORDS.iter().any(|word| text.contains(word))
}

/// Returns the folder of the module that a block calls, if that is local.
fn called_folder(caller_folder: &Path, document: &Document, call: &Block) -> Option<PathBuf> {
    let source = hcl::evaluate_constant(&document.source, call.body.attribute("source")?);
    let source = source.ok()?.to_text().ok()?;
    let is_local = source.starts_with('.') || Path::new(&*source).is_absolute();
    is_local.then(|| caller_folder.join(&*source).clean())
}
