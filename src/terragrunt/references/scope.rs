//! Evaluates a module's expressions, as far as that can be done without an engine.

use super::modules::Module;
use super::variables::Given;
use crate::files::Files;
use crate::hcl::file::unreadable;
use crate::hcl::limits::{self, Budget};
use crate::hcl::syntax::{Block, Document, Expr};
use crate::hcl::{Evaluator, Fields, Gap, Host, Outcome, Record, Value};
use crate::terragrunt::evaluation::object_of;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

const LOCALS: Record = Record(0);
const VARIABLES: Record = Record(1);

/// What all the modules of one unit share.
pub struct Root<'a> {
    pub files: &'a dyn Files,
    /// The root module's folder, in which the engine runs.
    pub folder: &'a Path,
    pub workspace: &'a str,
    pub budget: Budget,
}

/// One instance of a module. Resources, data sources and other modules' outputs are unknown in it.
pub struct ModuleScope<'a> {
    pub root: &'a Root<'a>,
    pub module: &'a Module,
    given: Given,
    locals: RefCell<FxHashMap<String, Outcome>>,
}

/// One instance of a block, which has its own `each` or `count`.
pub struct BlockScope<'a> {
    module: &'a ModuleScope<'a>,
    /// The name and the value of that variable. Without one, both are unknown.
    repetition: Option<(&'static str, Value)>,
}

impl<'a> ModuleScope<'a> {
    /// Starts a scope in which nothing has been evaluated.
    pub fn new(root: &'a Root<'a>, module: &'a Module, given: Given) -> Self {
        Self {
            root,
            module,
            given,
            locals: RefCell::default(),
        }
    }

    /// Returns a scope for each instance of a block. Where `for_each` or `count` cannot be worked
    /// out, one scope stands for them all.
    pub fn instances_of(&'a self, document: &Document, block: &Block) -> Vec<BlockScope<'a>> {
        let outside = self.outside_blocks();
        let repetitions = if let Some(each) = outside.argument(document, block, "for_each") {
            values_of_each(&each).map(|values| ("each", values))
        } else if let Some(count) = outside.argument(document, block, "count") {
            self.values_of_count(&count).map(|values| ("count", values))
        } else {
            return vec![outside];
        };
        let Ok((name, values)) = repetitions else {
            return vec![outside];
        };
        let scope_with = |value| BlockScope {
            module: self,
            repetition: Some((name, value)),
        };
        values.into_iter().map(scope_with).collect()
    }

    fn outside_blocks(&'a self) -> BlockScope<'a> {
        BlockScope {
            module: self,
            repetition: None,
        }
    }

    fn values_of_count(&self, count: &Value) -> Result<Vec<Value>, Gap> {
        let count = usize::try_from(count.to_i64()?).unwrap_or_default();
        if count > limits::ITEMS {
            return Err(limits::exceeded("a block has too many instances"));
        }
        (0..count)
            .map(|index| object_of("index", index.into()))
            .collect()
    }

    fn local(&'a self, name: &str) -> Option<Outcome> {
        if let Some(known) = self.locals.borrow().get(name) {
            return Some(known.clone());
        }
        let mut blocks = self.module.blocks("locals");
        let (document, expr) =
            blocks.find_map(|(document, block)| Some((document, block.body.attribute(name)?)))?;
        let circular = Err(Gap::broken("a local refers to itself"));
        self.locals.borrow_mut().insert(name.into(), circular);
        let outcome = self.outside_blocks().evaluate(document, expr);
        self.locals
            .borrow_mut()
            .insert(name.into(), outcome.clone());
        Some(outcome)
    }

    fn input_variable(&'a self, name: &str) -> Outcome {
        let default = || {
            let mut declarations = self.module.blocks("variable");
            let (document, block) = declarations.find(|(_, block)| block.label() == name)?;
            self.outside_blocks().argument(document, block, "default")
        };
        match self.given.value_of(name).or_else(default) {
            Some(value) => value.known(),
            None => Err(Gap::unknown("a variable has no value here")),
        }
    }

    fn paths(&self) -> Outcome {
        let text = |folder: &Path| Value::from(folder.to_string_lossy().into_owned());
        Value::object(Fields::from([
            ("module".into(), text(&self.module.folder)),
            ("root".into(), text(self.root.folder)),
            ("cwd".into(), text(self.root.folder)),
        ]))
    }
}

/// Types are not tracked, so a list of strings is taken as the set that its variable may declare.
fn values_of_each(collection: &Value) -> Result<Vec<Value>, Gap> {
    let each = |key: Value, value: &Value| {
        let fields = [("key".into(), key), ("value".into(), value.clone())];
        Value::object(Fields::from(fields))
    };
    if let Ok(fields) = collection.fields() {
        let entries = fields.iter();
        return entries
            .map(|(key, value)| each(Value::from(&**key), value))
            .collect();
    }
    let items = collection.items()?.iter().enumerate();
    items
        .map(|(index, item)| match item {
            Value::String(_) | Value::Gap(_) => each(item.clone(), item),
            _ => each(index.into(), item),
        })
        .collect()
}

impl BlockScope<'_> {
    /// Evaluates an argument, which may give a gap. It returns `None` if that is absent or null.
    pub fn argument(&self, document: &Document, block: &Block, name: &str) -> Option<Value> {
        let value = Value::deferred(self.evaluate(document, block.body.attribute(name)?));
        (!value.is_null()).then_some(value)
    }

    /// Evaluates every argument of a block into an object.
    pub fn arguments(&self, document: &Document, block: &Block) -> Value {
        let mut fields = Fields::new();
        for attribute in &block.body.attributes {
            let value = Value::deferred(self.evaluate(document, &attribute.value));
            fields.insert(attribute.name.as_str().into(), value);
        }
        Value::deferred(Value::object(fields))
    }

    /// Evaluates any expression of the module.
    pub fn evaluate(&self, document: &Document, expr: &Expr) -> Outcome {
        limits::contained(|| Evaluator::new(self, &document.source).evaluate(expr))
    }
}

impl Host for BlockScope<'_> {
    fn budget(&self) -> &Budget {
        &self.module.root.budget
    }

    fn variable(&self, name: &str) -> Option<Outcome> {
        Some(match (name, &self.repetition) {
            ("local", _) => Ok(Value::Record(LOCALS)),
            ("var", _) => Ok(Value::Record(VARIABLES)),
            ("path", _) => self.module.paths(),
            ("terraform" | "tofu", _) => object_of("workspace", self.module.root.workspace.into()),
            (_, Some((repeated, value))) if name == *repeated => Ok(value.clone()),
            _ => Err(Gap::unknown("only the engine can tell its value")),
        })
    }

    fn field(&self, record: Record, name: &str) -> Option<Outcome> {
        if record == LOCALS {
            self.module.local(name)
        } else {
            Some(self.module.input_variable(name))
        }
    }

    fn base_folder(&self) -> &Path {
        self.module.root.folder
    }

    fn read_file(&self, path: &Path) -> Result<Arc<[u8]>, Gap> {
        let read = self.module.root.files.read(path);
        read.map_err(|error| unreadable(path, &error))
    }

    fn is_file(&self, path: &Path) -> Result<bool, Gap> {
        Ok(self.module.root.files.is_file(path))
    }
}
