//! The names that an expression can use: `local`, `include`, `feature`, `values` and `dependency`.

use super::includes::Includes;
use super::{Run, Scope, VALUES_FILE};
use crate::base::paths::folder_of;
use crate::files::Entry;
use crate::hcl::limits::Budget;
use crate::hcl::{ANY_SEGMENT, Cause, Fields, Gap, Host, Outcome, Record, Value};
use crate::terragrunt::trace;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The evaluator's view of one file.
pub struct Frame<'a> {
    pub run: &'a Run<'a>,
    pub scope: &'a Scope,
}

/// The objects whose attributes are computed one by one.
#[derive(Clone, Copy)]
pub enum Lazy {
    Locals,
    Includes,
    Features,
    Config,
}

impl Lazy {
    const ALL: [Self; 4] = [Self::Locals, Self::Includes, Self::Features, Self::Config];

    pub fn of(self, scope: &Scope) -> Value {
        Value::Record(Record(scope.index * Self::ALL.len() + self as usize))
    }
}

/// What stands for a variable or a feature that could be set to anything.
pub fn any_value(name: &str) -> Gap {
    Gap::unknown(format!("{name} could be set otherwise")).shaped(ANY_SEGMENT)
}

impl Run<'_> {
    fn local(&self, scope: &Scope, name: &str) -> Option<Outcome> {
        if let Some(known) = scope.locals.borrow().get(name) {
            return Some(
                known
                    .clone()
                    .unwrap_or_else(|| Err(Gap::broken(format!("local.{name} depends on itself")))),
            );
        }
        let expr = self.expression(scope, "locals", name)?;
        scope.locals.borrow_mut().insert(name.into(), None);
        let outcome = self
            .with_evaluator(scope, |evaluator| evaluator.evaluate(expr))
            .map_err(Gap::escaped);
        scope
            .locals
            .borrow_mut()
            .insert(name.into(), Some(outcome.clone()));
        Some(outcome)
    }

    /// The locals of each file that is merged into a configuration.
    pub fn all_locals(&self, scope: &Scope) -> Outcome {
        let layers = self.layers(scope)?;
        Value::tuple(
            layers
                .iter()
                .map(|(layer, _)| Value::deferred(self.detach(&Lazy::Locals.of(layer))))
                .collect(),
        )
    }

    fn feature(&self, scope: &Scope, name: &str) -> Result<Option<Value>, Gap> {
        let unit = self.scope(scope.includer.unwrap_or(scope.index));
        let default = self.layers(&unit)?.iter().find_map(|(layer, _)| {
            let block = self
                .blocks(layer, "", "feature")
                .find(|block| block.label() == name)?;
            Some(
                self.argument(layer, &block.body, "default")
                    .unwrap_or(Ok(Value::Null)),
            )
        });
        let given = self
            .around
            .variables
            .features
            .get(name)
            .map(|text| Value::from(text.as_str()));
        let label = format!("feature.{name}");
        let value = match (default, given) {
            (None, None) => return Ok(None),
            _ if self.around.open && !self.around.environments.listed_features.contains(name) => {
                Err(any_value(&label))
            }
            (Some(Ok(Value::Bool(_))), Some(given)) => given.to_bool().map(Value::from),
            (Some(Ok(Value::Number(_))), Some(given)) => given.to_number().map(Value::Number),
            (_, Some(given)) => Ok(given),
            (Some(default), None) => default,
        };
        self.observed.borrow_mut().variables.insert(label);
        Value::object(Fields::from([("value".into(), Value::deferred(value))])).map(Some)
    }

    /// The attributes of a values file, whether it is written by hand or by a stack.
    pub(super) fn values(&self, file: &Path) -> Outcome {
        match self.generated_values(file) {
            Some(values) => values.known(),
            None => self.open(file, None).and_then(|scope| {
                self.note_path(file, trace::BYTES);
                self.object(&scope, &scope.document.body)
            }),
        }
    }
}

impl Host for Frame<'_> {
    fn budget(&self) -> &Budget {
        &self.run.budget
    }

    fn variable(&self, name: &str) -> Option<Outcome> {
        let Self { run, scope } = *self;
        Some(match name {
            "local" if matches!(*scope.includes.borrow(), Includes::BeingRead) => {
                Err(Gap::error("an include block cannot use locals"))
            }
            "local" => Ok(Lazy::Locals.of(scope)),
            "feature" => Ok(Lazy::Features.of(scope)),
            "include" => run.includes(scope).map(|includes| match &includes[..] {
                [bare] if bare.label.is_empty() && bare.exposed => Lazy::Config.of(&bare.scope),
                _ => Lazy::Includes.of(scope),
            }),
            "values" => run.values(&folder_of(&scope.file).join(VALUES_FILE)),
            "dependency" => {
                Err(Gap::unknown("it needs a dependency's outputs").because(Cause::Impure))
            }
            "unit" | "stack" => Err(Gap::unknown(format!("`{name}` is not supported"))),
            _ => return None,
        })
    }

    fn field(&self, Record(record): Record, name: &str) -> Option<Outcome> {
        let (run, scope) = (self.run, self.run.scope(record / Lazy::ALL.len()));
        match Lazy::ALL[record % Lazy::ALL.len()] {
            Lazy::Locals => run.local(&scope, name),
            Lazy::Features => run.feature(&scope, name).transpose(),
            Lazy::Config => run.section(&scope, name),
            Lazy::Includes => {
                let includes = run.includes(&scope).ok()?;
                let include = includes
                    .iter()
                    .find(|include| include.exposed && include.label == name)?;
                Some(Ok(Lazy::Config.of(&include.scope)))
            }
        }
    }

    fn field_names(&self, Record(record): Record) -> Result<Vec<String>, Gap> {
        let (run, scope) = (self.run, self.run.scope(record / Lazy::ALL.len()));
        Ok(match Lazy::ALL[record % Lazy::ALL.len()] {
            Lazy::Locals => {
                let attributes = run
                    .bodies(&scope, "locals", trace::LISTING)
                    .flat_map(|body| &body.attributes);
                attributes.map(|attribute| attribute.name.clone()).collect()
            }
            Lazy::Includes => run
                .includes(&scope)?
                .iter()
                .map(|include| include.label.clone())
                .collect(),
            Lazy::Features => {
                let layers = run.layers(&run.scope(scope.includer.unwrap_or(scope.index)))?;
                layers
                    .iter()
                    .flat_map(|(layer, _)| run.blocks(layer, "", "feature"))
                    .map(|b| b.label().into())
                    .collect()
            }
            Lazy::Config => super::sections::NAMES.map(String::from).into(),
        })
    }

    fn call(&self, name: &str, args: &[Value], guarded: bool) -> Option<Outcome> {
        self.call_built_in(name, args, guarded)
    }

    fn choose(&self, ways: usize) -> Option<usize> {
        self.run.choices.borrow_mut().choose(ways)
    }

    fn base_folder(&self) -> &Path {
        folder_of(&self.scope.file)
    }

    fn home(&self) -> Option<&Path> {
        self.run.around.environments.home.as_deref()
    }

    fn read_file(&self, path: &Path) -> Result<Arc<[u8]>, Gap> {
        self.run.bytes(path)
    }

    fn is_file(&self, path: &Path) -> Result<bool, Gap> {
        match self.run.entry(path) {
            Some(Entry::Folder) => Err(Gap::error("this is a folder, not a file")),
            entry => Ok(entry.is_some()),
        }
    }

    fn files_below(&self, folder: &Path) -> Result<Vec<PathBuf>, Gap> {
        self.run.note_path(folder, trace::SUBTREE);
        let (mut found, mut pending) = (Vec::new(), vec![PathBuf::new()]);
        while let Some(below) = pending.pop() {
            let entries = self
                .run
                .around
                .files
                .list(&folder.iter().chain(&below).collect::<PathBuf>());
            self.budget().spend(100 + 20 * entries.len())?;
            for (name, entry) in entries {
                if entry == Entry::File {
                    &mut found
                } else {
                    &mut pending
                }
                .push(below.join(name));
            }
        }
        Ok(found)
    }
}
