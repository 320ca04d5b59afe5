//! One unit's configuration, evaluated lazily: nothing is computed until something asks for it.

mod choices;
mod functions;
mod includes;
mod names;
mod sections;

pub use choices::Choices;
pub use sections::Generated;

use super::FileCache;
use super::environments::{Environments, Variables};
use super::trace::{self, Key};
use crate::base::paths::folder_of;
use crate::files::{Entry, Files};
use crate::hcl::limits::Budget;
use crate::hcl::syntax::{Block, Body, Document, Expr};
use crate::hcl::{Evaluator, Gap, Outcome, Place, Span, Value};
use includes::Includes;
use names::Frame;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

pub const VALUES_FILE: &str = "terragrunt.values.hcl";

/// What a file is evaluated against.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub files: &'a dyn Files,
    pub file_cache: &'a FileCache,
    pub environments: &'a Environments,
    pub variables: &'a Variables,
    /// Treat each variable and feature as if it could have any value.
    pub open: bool,
    /// Pass over the files that Terragrunt generated in earlier runs, as a fresh checkout would.
    pub fresh: bool,
    /// The values files that stacks would write: the folder, and the values.
    pub values: &'a [(PathBuf, Value)],
}

/// What an evaluation turned out to depend on.
#[derive(Default)]
pub struct Observed {
    pub trace: Vec<Key>,
    /// Environment variables, and features as `feature.NAME`.
    pub variables: BTreeSet<String>,
    /// The values of `path_relative_to_include()`.
    pub relative_paths: Vec<String>,
    /// It read a file that Terragrunt generated in an earlier run.
    pub met_leftover: bool,
}

/// One evaluation of one unit or stack file.
pub struct Run<'a> {
    pub around: Surroundings<'a>,
    pub observed: RefCell<Observed>,
    pub choices: RefCell<Choices>,
    scopes: RefCell<Vec<Rc<Scope>>>,
    budget: Budget,
}

/// One file within a run. The same file has different values when it is included and when it is read.
pub struct Scope {
    index: usize,
    pub document: Arc<Document>,
    pub file: PathBuf,
    /// What `get_terragrunt_dir()` gives.
    pub folder: PathBuf,
    key: Key,
    includer: Option<usize>,
    /// `None` while a local is being computed.
    locals: RefCell<FxHashMap<String, Option<Outcome>>>,
    includes: RefCell<Includes>,
}

impl Scope {
    pub fn place(&self, span: &Span) -> Place {
        Place::new(&self.document.source, span)
    }
}

impl<'a> Run<'a> {
    /// A run, and the scope of its own file.
    pub fn start(
        around: Surroundings<'a>,
        file: &Path,
        document: &Arc<Document>,
        choices: Choices,
    ) -> (Self, Rc<Scope>) {
        let run = Self {
            around,
            observed: RefCell::default(),
            choices: choices.into(),
            scopes: RefCell::default(),
            budget: Budget::default(),
        };
        let scope = run.add_scope(file, document.clone(), None);
        (run, scope)
    }

    fn add_scope(
        &self,
        file: &Path,
        document: Arc<Document>,
        includer: Option<&Scope>,
    ) -> Rc<Scope> {
        let mut scopes = self.scopes.borrow_mut();
        let scope = Rc::new(Scope {
            index: scopes.len(),
            key: trace::path_key(&document.source.path),
            document,
            file: file.into(),
            folder: includer.map_or(folder_of(file), |unit| &unit.folder).into(),
            includer: includer.map(|unit| unit.index),
            locals: RefCell::default(),
            includes: RefCell::default(),
        });
        self.note(trace::item_key(scope.key, "", trace::PRESENCE));
        scopes.push(scope.clone());
        scope
    }

    fn scope(&self, index: usize) -> Rc<Scope> {
        self.scopes.borrow()[index].clone()
    }

    /// The scope of another file, either included or standing alone.
    pub fn open(&self, file: &Path, includer: Option<&Scope>) -> Result<Rc<Scope>, Gap> {
        let same = |scope: &&Rc<Scope>| {
            scope.includer == includer.map(|unit| unit.index) && scope.file.as_os_str() == file
        };
        if let Some(known) = self.scopes.borrow().iter().find(same) {
            return Ok(known.clone());
        }
        self.budget.spend(self.scopes.borrow().len())?;
        self.note_path(file, trace::PRESENCE);
        Ok(self.add_scope(
            file,
            self.around.file_cache.document(self.around.files, file)?,
            includer,
        ))
    }

    fn note(&self, key: Key) {
        self.observed.borrow_mut().trace.push(key);
    }

    pub fn note_path(&self, path: &Path, aspect: &str) {
        let origin = self.around.files.origin(path);
        self.note(trace::key(&origin, aspect));
        if origin.as_os_str() != path {
            self.note(trace::key(path, trace::PRESENCE));
        }
    }

    pub fn entry(&self, path: &Path) -> Option<Entry> {
        self.note_path(path, trace::PRESENCE);
        self.around
            .files
            .entry(path)
            .or_else(|| self.generated_values(path).map(|_| Entry::File))
    }

    pub fn bytes(&self, path: &Path) -> Result<Arc<[u8]>, Gap> {
        self.note_path(path, trace::BYTES);
        self.around.file_cache.bytes(self.around.files, path)
    }

    pub fn list(&self, folder: &Path) -> Vec<(String, Entry)> {
        self.note_path(folder, trace::LISTING);
        self.around.files.list(folder)
    }

    fn generated_values(&self, file: &Path) -> Option<&Value> {
        let in_folder = |(folder, _): &&(PathBuf, Value)| {
            file.ends_with(VALUES_FILE) && folder_of(file) == folder
        };
        self.around
            .values
            .iter()
            .find(in_folder)
            .map(|(_, values)| values)
    }

    /// The bodies that hold a section's items: the file's own for `""`, else those of its blocks of that kind.
    fn bodies<'s>(
        &self,
        scope: &'s Scope,
        within: &'s str,
        name: &str,
    ) -> impl Iterator<Item = &'s Body> + use<'s> {
        self.note(trace::item_key(scope.key, within, name));
        let body = &scope.document.body;
        within
            .is_empty()
            .then_some(body)
            .into_iter()
            .chain(body.blocks_of(within).map(|block| &block.body))
    }

    pub fn blocks<'s>(
        &self,
        scope: &'s Scope,
        within: &'s str,
        kind: &'s str,
    ) -> impl Iterator<Item = &'s Block> + use<'s> {
        self.bodies(scope, within, kind)
            .flat_map(move |body| body.blocks_of(kind))
    }

    fn expression<'s>(&self, scope: &'s Scope, within: &'s str, name: &str) -> Option<&'s Expr> {
        self.bodies(scope, within, name)
            .find_map(|body| body.attribute(name))
    }

    fn with_evaluator<T>(&self, scope: &Scope, work: impl FnOnce(&mut Evaluator<'_>) -> T) -> T {
        work(&mut Evaluator::new(
            &Frame { run: self, scope },
            &scope.document.source,
        ))
    }

    /// The expression's value, with records opened at the top.
    pub fn evaluate(&self, scope: &Scope, expr: &Expr) -> Outcome {
        self.with_evaluator(scope, |evaluator| {
            evaluator
                .evaluate(expr)
                .and_then(|value| evaluator.open(value))
        })
    }

    /// The value with records opened at any depth, so that it means the same outside this run.
    pub fn detach(&self, value: &Value) -> Outcome {
        self.with_evaluator(&self.scope(0), |evaluator| evaluator.open_all(value))
    }

    /// A block's argument, unless it is absent or null.
    pub fn argument(&self, scope: &Scope, body: &Body, name: &str) -> Option<Outcome> {
        Some(self.evaluate(scope, body.attribute(name)?))
            .filter(|value| !matches!(value, Ok(Value::Null)))
    }

    pub fn text_argument(&self, scope: &Scope, block: &Block, name: &str) -> Result<Rc<str>, Gap> {
        let absent = || {
            Err(Gap::error(format!(
                "the {} block has no `{name}`",
                block.kind
            )))
        };
        let text = self
            .argument(scope, &block.body, name)
            .unwrap_or_else(absent)
            .and_then(|value| value.to_text());
        text.map_err(|gap| gap.at(|| scope.place(&block.span)))
    }

    pub fn flag(&self, scope: &Scope, body: &Body, name: &str) -> Result<Option<bool>, Gap> {
        self.argument(scope, body, name)
            .map(|value| value?.to_bool())
            .transpose()
    }

    /// A body's attributes as an object.
    pub fn object(&self, scope: &Scope, body: &Body) -> Outcome {
        let fields = body.attributes.iter().map(|a| {
            (
                a.name.as_str().into(),
                Value::deferred(self.evaluate(scope, &a.value)),
            )
        });
        Value::object(fields.collect())
    }
}

/// An attribute of an object that may itself be a gap, unless it is absent or null.
pub fn field(object: &Value, name: &str) -> Option<Value> {
    match object {
        Value::Null => None,
        Value::Gap(gap) => Some(
            gap.fields()
                .get(name)
                .cloned()
                .unwrap_or_else(|| Value::Gap(gap.clone().opaque())),
        ),
        other => other.fields().map_or_else(
            |gap| Some(Value::Gap(gap)),
            |fields| fields.get(name).cloned(),
        ),
    }
    .filter(|value| !value.is_null())
}
