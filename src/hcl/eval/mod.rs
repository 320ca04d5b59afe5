//! The lazy evaluator. An expression gives a value, an error or an unknown, and a collection may hold any of them.

mod access;
mod call;
mod files;
mod loops;
mod operators;
mod template;

use super::limits::{self, Budget};
use super::number::Number;
use super::syntax::{Expr, Node};
use super::{Fields, Gap, Kind, Outcome, Place, Record, Source, Value};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// Everything outside the language: variables, further functions and files.
pub trait Host {
    fn budget(&self) -> &Budget;

    fn variable(&self, _name: &str) -> Option<Outcome> {
        None
    }

    fn field(&self, _record: Record, _name: &str) -> Option<Outcome> {
        None
    }

    fn field_names(&self, _record: Record) -> Result<Vec<String>, Gap> {
        Ok(Vec::new())
    }

    /// Calls one of the host's own functions, whose arguments may be gaps. Within a `try` the call is `guarded`, and
    /// must fail if anything in its result would.
    fn call(&self, _name: &str, _args: &[Value], _guarded: bool) -> Option<Outcome> {
        None
    }

    /// Picks one of several ways that an unknown could go, if the host means to try them all.
    fn choose(&self, _ways: usize) -> Option<usize> {
        None
    }

    /// The folder at which relative file names start.
    fn base_folder(&self) -> &Path {
        Path::new("")
    }

    fn home(&self) -> Option<&Path> {
        None
    }

    fn read_file(&self, _path: &Path) -> Result<Arc<[u8]>, Gap> {
        Err(no_files())
    }

    fn is_file(&self, _path: &Path) -> Result<bool, Gap> {
        Err(no_files())
    }

    /// The files at any depth below a folder, relative to it.
    fn files_below(&self, _folder: &Path) -> Result<Vec<PathBuf>, Gap> {
        Err(no_files())
    }
}

fn no_files() -> Gap {
    Gap::unknown("files cannot be read here")
}

impl Host for Budget {
    fn budget(&self) -> &Budget {
        self
    }
}

/// Evaluates an expression that needs no variables and no files.
pub fn evaluate_constant(source: &Arc<Source>, expr: &Expr) -> Outcome {
    Evaluator::new(&Budget::default(), source).evaluate(expr)
}

pub struct Evaluator<'a> {
    host: &'a dyn Host,
    source: &'a Arc<Source>,
    /// Loop and template variables, the innermost last.
    bindings: Vec<(Rc<str>, Value)>,
    /// In a template file, which sees only its own variables.
    sealed: bool,
    /// Within `try` or `can`, where no error may be put off until someone needs the value.
    guarded: bool,
    /// The first operation within the current `try` of which we cannot say that it succeeds.
    doubt: Option<Gap>,
}

impl<'a> Evaluator<'a> {
    pub fn new(host: &'a dyn Host, source: &'a Arc<Source>) -> Self {
        Self {
            host,
            source,
            bindings: Vec::new(),
            sealed: false,
            guarded: false,
            doubt: None,
        }
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Outcome {
        let (host, source) = (self.host, self.source);
        host.budget()
            .nested(|| self.node(&expr.node))
            .map_err(|gap| gap.at(|| Place::new(source, &expr.span)))
    }

    fn node(&mut self, node: &Node) -> Outcome {
        match node {
            Node::Null => Ok(Value::Null),
            Node::Bool(value) => Ok((*value).into()),
            Node::Number(text) => Number::parse(text).map(Value::from),
            Node::String(text) => {
                self.spend_bytes(text.len())?;
                Ok(text.as_str().into())
            }
            Node::Template(parts) => self.template(parts),
            Node::Tuple(items) => Value::tuple(
                items
                    .iter()
                    .map(|item| self.element(item))
                    .collect::<Result<_, _>>()?,
            ),
            Node::Object(pairs) => self.object(pairs),
            Node::Variable(name) => self.variable(name),
            Node::Access(base, steps) => {
                let base = self.evaluate(base);
                self.access(base, steps)
            }
            Node::Call {
                name,
                args,
                expand_last,
            } => self.call(name, args, *expand_last),
            Node::Unary(operator, operand) => self
                .unary(*operator, operand)
                .map_err(|gap| self.doubted(gap)),
            Node::Binary(operator, operands) => self
                .binary(*operator, operands)
                .map_err(|gap| self.doubted(gap)),
            Node::Conditional(operands) => self.conditional(operands),
            Node::For(each) => self.for_expression(each).map_err(|gap| self.doubted(gap)),
        }
    }

    /// Evaluates part of a collection, where a gap waits until someone needs that part.
    fn element(&mut self, expr: &Expr) -> Outcome {
        match self.evaluate(expr) {
            Err(gap) if self.guarded && gap.kind() == Kind::Error => Err(gap),
            outcome => Ok(Value::deferred(outcome)),
        }
    }

    fn object(&mut self, pairs: &[(Expr, Expr)]) -> Outcome {
        let mut fields = Fields::new();
        for (key, value) in pairs {
            let key = self
                .evaluate(key)
                .and_then(|key| key.to_text())
                .map_err(|gap| self.doubted(gap))?;
            fields.insert(key, self.element(value)?);
        }
        Value::object(fields)
    }

    fn variable(&self, name: &str) -> Outcome {
        if let Some((_, value)) = self
            .bindings
            .iter()
            .rev()
            .find(|(bound, _)| &**bound == name)
        {
            return value.known();
        }
        let outer = if self.sealed {
            None
        } else {
            self.host.variable(name)
        };
        outer.unwrap_or_else(|| Err(Gap::error(format!("there is no variable named `{name}`"))))
    }

    /// The gap of an operation on a gap. Such an operation might fail, which a surrounding `try` must know.
    fn doubted(&mut self, gap: Gap) -> Gap {
        self.note_doubt(&gap);
        gap.opaque()
    }

    fn note_doubt(&mut self, gap: &Gap) {
        if gap.kind() == Kind::Unknown {
            self.doubt.get_or_insert_with(|| gap.clone());
        }
    }

    /// Lets the host pick a way where an unknown decides between several.
    fn choose(&self, gap: &Gap, ways: usize) -> Option<usize> {
        if gap.kind() == Kind::Unknown && ways > 0 {
            self.host.choose(ways)
        } else {
            None
        }
    }

    fn spend_bytes(&self, bytes: usize) -> Result<(), Gap> {
        limits::check_size(bytes)?;
        self.host.budget().spend(bytes / limits::ELEMENT_BYTES)
    }

    /// Turns a record into an object.
    pub fn open(&self, value: Value) -> Outcome {
        let Value::Record(record) = value else {
            return value.known();
        };
        let names = self.host.field_names(record)?;
        let fields = names
            .iter()
            .filter_map(|name| Some((name.as_str().into(), self.host.field(record, name)?)));
        Value::object(
            fields
                .map(|(name, outcome)| (name, Value::deferred(outcome)))
                .collect(),
        )
    }

    /// Turns the records at any depth into objects.
    pub fn open_all(&self, value: &Value) -> Outcome {
        if value.is_plain() || matches!(value, Value::Gap(_)) {
            return Ok(value.clone());
        }
        self.host.budget().nested(|| {
            self.open(value.clone())?
                .map_elements(|element| self.open_all(element))
        })
    }

    /// The value if it is known throughout.
    pub fn force(&self, value: &Value) -> Outcome {
        let value = self.open_all(value)?;
        value
            .gaps()
            .into_iter()
            .reduce(Gap::or_worse)
            .map_or(Ok(value), Err)
    }
}
