//! The state of one evaluation. Whatever is read through it is recorded in its trace.

use super::choices::Choices;
use super::decoded_file::DecodedFile;
use super::lazy::LazyObject;
use super::observed::Observed;
use super::scope::{Scope, ScopeId};
use super::surroundings::Surroundings;
use crate::files::Entry;
use crate::hcl::limits::Budget;
use crate::hcl::syntax::{Body, Document, Expr};
use crate::hcl::{Decoder, Evaluator, Fields, Gap, Outcome, Value};
use crate::terragrunt::trace::{self, HashedPath, Key, Level};
use std::cell::{Ref, RefCell};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

/// What finding a file among those that are decoded already is charged, so that a loop meets the limit.
const BYTES_PER_STEP: usize = 256;

/// Gives expressions their variables and functions.
///
/// Those are themselves evaluated through a [`Run`], so this is where the recursion closes.
pub trait Language {
    /// Calls `work` with an evaluator for the expressions of one scope.
    fn with_evaluator(
        &self,
        run: &Run<'_>,
        scope: &Scope,
        work: &dyn Fn(&mut Evaluator<'_>) -> Outcome,
    ) -> Outcome;
}

/// One evaluation of one unit's or stack's file, with one set of variables.
pub struct Run<'a> {
    pub surroundings: Surroundings<'a>,
    language: &'static dyn Language,
    own_scope: Rc<Scope>,
    /// Every scope that has been opened, in the order of their IDs.
    scopes: RefCell<Vec<Rc<Scope>>>,
    decoded_files: RefCell<Vec<DecodedFile>>,
    observed: RefCell<Observed>,
    choices: RefCell<Choices>,
    budget: Budget,
    /// The variables `unit` and `stack`, which only a stack's file has.
    stack_variables: RefCell<Fields>,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        language: &'static dyn Language,
        surroundings: Surroundings<'a>,
        file: &Path,
        document: Arc<Document>,
        choices: Choices,
    ) -> Self {
        let run = Self {
            surroundings,
            language,
            own_scope: Rc::new(Scope::new(ScopeId(0), file, document, None)),
            scopes: RefCell::default(),
            decoded_files: RefCell::default(),
            observed: RefCell::default(),
            choices: RefCell::new(choices),
            budget: Budget::default(),
            stack_variables: RefCell::default(),
        };
        run.add_scope(run.own_scope.clone());
        run
    }

    /// Returns the scope of the file with which the run was started.
    pub fn own_scope(&self) -> &Scope {
        &self.own_scope
    }

    pub(super) fn scope(&self, id: ScopeId) -> Rc<Scope> {
        self.scopes.borrow()[id.0].clone()
    }

    /// Returns how many scopes have been opened, which is also the next one's ID.
    pub(super) fn scope_count(&self) -> usize {
        self.scopes.borrow().len()
    }

    /// Opens another file as one that stands alone. It fails if the file cannot be read or parsed.
    pub fn open(&self, file: &Path) -> Result<Rc<Scope>, Gap> {
        self.open_scope(file, None)
    }

    /// Opens a file as one that `includer` includes. It fails as [`Self::open`] does.
    pub(super) fn open_included(&self, file: &Path, includer: &Scope) -> Result<Rc<Scope>, Gap> {
        self.open_scope(file, Some(includer))
    }

    fn open_scope(&self, file: &Path, includer: Option<&Scope>) -> Result<Rc<Scope>, Gap> {
        let includer_id = includer.map(|includer| includer.id);
        let is_same = |scope: &&Rc<Scope>| {
            scope.includer == includer_id && scope.file.as_os_str() == file.as_os_str()
        };
        if let Some(opened) = self.scopes.borrow().iter().find(is_same) {
            return Ok(opened.clone());
        }
        // That search is linear, so each new file is charged for its length.
        let scope_count = self.scopes.borrow().len();
        self.budget.spend(scope_count)?;

        self.note_path(file, trace::PRESENCE);
        let autoinclude = self.surroundings.autoinclude_written_to(file);
        let document = match autoinclude {
            Some(autoinclude) => autoinclude.document.clone(),
            None => self.untraced_document(file)?,
        };
        let scope = Rc::new(Scope {
            autoinclude: autoinclude.cloned(),
            ..Scope::new(ScopeId(scope_count), file, document, includer)
        });
        self.add_scope(scope.clone());
        Ok(scope)
    }

    fn add_scope(&self, scope: Rc<Scope>) {
        self.note(scope.traced_as.item(Level::Top, trace::PRESENCE));
        self.scopes.borrow_mut().push(scope);
    }

    /// Says what is at a path. A file that a stack would write counts as there.
    pub fn entry(&self, path: &Path) -> Option<Entry> {
        self.note_path(path, trace::PRESENCE);
        if let Some(entry) = self.surroundings.files.entry(path) {
            return Some(entry);
        }
        let is_written = self.surroundings.values_written_to(path).is_some()
            || self.surroundings.autoinclude_written_to(path).is_some();
        is_written.then_some(Entry::File)
    }

    /// Returns a file's bytes. It fails if the file is missing, too large or unreadable.
    pub fn bytes(&self, path: &Path) -> Result<Arc<[u8]>, Gap> {
        self.note_path(path, trace::BYTES);
        let cache = self.surroundings.file_cache;
        cache.bytes(self.surroundings.files, path)
    }

    /// Returns a YAML or JSON file as a lazy object, or `None` unless it holds an object.
    pub(super) fn decode(&self, decoder: Decoder, path: &Path) -> Option<Value> {
        let files = self.surroundings.files;
        let bytes = self.surroundings.file_cache.bytes(files, path).ok()?;
        self.budget.spend(bytes.len() / BYTES_PER_STEP).ok()?;
        let file = DecodedFile {
            object: decoder.object_in(&bytes)?,
            decoder,
            traced_as: HashedPath::new(&files.origin(path)),
        };
        self.note_path(path, trace::PRESENCE);
        self.note(file.traced_as.entry(decoder, None));
        let mut decoded = self.decoded_files.borrow_mut();
        decoded.push(file);
        Some(LazyObject::of_decoded_file(decoded.len() - 1))
    }

    pub(super) fn decoded_file(&self, position: usize) -> Ref<'_, DecodedFile> {
        Ref::map(self.decoded_files.borrow(), |files| &files[position])
    }

    /// Returns all of a decoded file, and traces that.
    pub(super) fn whole_file(&self, position: usize) -> Value {
        let file = self.decoded_file(position);
        self.note(file.key_of_whole());
        file.object.clone()
    }

    /// Puts each decoded file within a value in the place of its lazy object.
    fn with_whole_files(&self, value: &Value) -> Outcome {
        match value {
            _ if value.is_plain() || self.decoded_files.borrow().is_empty() => Ok(value.clone()),
            Value::Record(record) => Ok(match LazyObject::from(*record) {
                LazyObject::DecodedFile(position) => self.whole_file(position),
                LazyObject::OfScope(..) => value.clone(),
            }),
            _ => value.map_elements(|element| self.with_whole_files(element)),
        }
    }

    /// Returns a folder's entries, sorted by name.
    pub fn list(&self, folder: &Path) -> Vec<(String, Entry)> {
        self.note_path(folder, trace::LISTING);
        self.surroundings.files.list(folder)
    }

    /// Parses a file, and leaves it to the caller to trace what it reads of that.
    pub fn untraced_document(&self, path: &Path) -> Result<Arc<Document>, Gap> {
        let cache = self.surroundings.file_cache;
        cache.document(self.surroundings.files, path)
    }

    /// Traces one item of a file, and returns the bodies in which to look for it.
    pub(super) fn bodies_holding<'s>(
        &self,
        scope: &'s Scope,
        level: Level,
        item: &str,
    ) -> impl Iterator<Item = &'s Body> + use<'s> {
        self.note(scope.traced_as.item(level, item));
        let top = &scope.document.body;
        let own_body = (level == Level::Top).then_some(top);
        let blocks = level.block_kind().map(|kind| top.blocks_of(kind));
        let block_bodies = blocks.into_iter().flatten().map(|block| &block.body);
        own_body.into_iter().chain(block_bodies)
    }

    /// Returns the expression of an attribute in one file, whatever that includes.
    pub(super) fn expression<'s>(
        &self,
        scope: &'s Scope,
        level: Level,
        name: &str,
    ) -> Option<&'s Expr> {
        self.bodies_holding(scope, level, name)
            .find_map(|body| body.attribute(name))
    }

    /// Evaluates an expression. If it gives a lazy object such as `local`, that stays lazy.
    pub(super) fn evaluate_lazily(&self, scope: &Scope, expr: &Expr) -> Outcome {
        self.language
            .with_evaluator(self, scope, &|evaluator| evaluator.evaluate(expr))
    }

    /// Evaluates an expression to a value that is not lazy itself, though its elements may be.
    pub(super) fn evaluate(&self, scope: &Scope, expr: &Expr) -> Outcome {
        if let Some(autoinclude) = &scope.autoinclude
            && let Some(result) = autoinclude.result_of(expr)
        {
            return result.known();
        }
        self.language.with_evaluator(self, scope, &|evaluator| {
            let value = evaluator.evaluate(expr)?;
            self.with_whole_files(&evaluator.open(value)?)
        })
    }

    /// Evaluates an expression as [`Self::evaluate`] does. To Terragrunt, an attribute that is null
    /// is one that is not set, so null gives `None`.
    pub(super) fn evaluate_if_set(&self, scope: &Scope, expr: &Expr) -> Option<Outcome> {
        match self.evaluate(scope, expr) {
            Ok(Value::Null) => None,
            outcome => Some(outcome),
        }
    }

    /// Evaluates a body's attributes into an object. One that fails is a gap within the object.
    pub(super) fn evaluate_body(&self, scope: &Scope, body: &Body) -> Outcome {
        let mut fields = Fields::new();
        for attribute in &body.attributes {
            let outcome = self.evaluate(scope, &attribute.value);
            fields.insert(attribute.name.as_str().into(), Value::deferred(outcome));
        }
        Value::object(fields)
    }

    /// Computes all that is lazy in a value, so that it means the same outside this run.
    pub fn detach(&self, value: &Value) -> Outcome {
        self.language
            .with_evaluator(self, &self.own_scope, &|evaluator| {
                evaluator.open_all(value)
            })
    }

    /// Gives a stack's file the variable `unit` or `stack`, once its blocks' paths are known.
    pub fn define_stack_variable(&self, name: &str, value: Value) {
        self.stack_variables.borrow_mut().insert(name.into(), value);
    }

    pub(super) fn stack_variable(&self, name: &str) -> Option<Value> {
        self.stack_variables.borrow().get(name).cloned()
    }

    pub(super) fn budget(&self) -> &Budget {
        &self.budget
    }

    pub(super) fn choose(&self, ways: usize) -> Option<usize> {
        self.choices.borrow_mut().choose(ways)
    }

    /// Ends the run, and returns the choices for the next if some combination is still untried.
    pub fn into_next_choices(self) -> Option<Choices> {
        self.choices.into_inner().next()
    }

    /// Returns what has been read so far, and starts a new record.
    pub fn take_observed(&self) -> Observed {
        self.observed.take()
    }

    /// Traces an aspect of the file or folder that really lies behind a path.
    pub(super) fn note_path(&self, path: &Path, aspect: &str) {
        let origin = self.surroundings.files.origin(path);
        self.note(trace::key(&origin, aspect));
        // A commit can also change the link that leads there.
        if origin.as_os_str() != path.as_os_str() {
            self.note(trace::key(path, trace::PRESENCE));
        }
    }

    pub(super) fn note_variable(&self, name: String) {
        self.observed.borrow_mut().variables.insert(name);
    }

    pub(super) fn note_checkout_name(&self) {
        self.observed.borrow_mut().may_read_checkout_name = true;
    }

    pub(super) fn note_relative_path(&self, path: String) {
        self.observed.borrow_mut().relative_paths.push(path);
    }

    /// Records that the run came upon a file that Terragrunt generated earlier.
    pub fn note_leftover(&self) {
        self.observed.borrow_mut().met_leftover = true;
    }

    pub(super) fn note(&self, key: Key) {
        self.observed.borrow_mut().trace.push(key);
    }
}
