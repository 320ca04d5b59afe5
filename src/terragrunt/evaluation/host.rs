//! Joins the HCL evaluator to Terragrunt's variables, functions and files.

use super::checkout_name;
use super::choices::Choices;
use super::configuration::Configuration;
use super::functions::BuiltIns;
use super::lazy::{LazyKind, LazyObject};
use super::read_config::{CallSite, SECTION_NAMES, may_have_section, section};
use super::run::{Language, Run};
use super::scope::Scope;
use super::surroundings::Surroundings;
use super::variables;
use crate::base::paths::folder_of;
use crate::files::Entry;
use crate::hcl::limits::{self, Budget};
use crate::hcl::syntax::Document;
use crate::hcl::{Decoder, Evaluator, Gap, Host, Outcome, Record, Value};
use crate::terragrunt::trace;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What `fileset` is charged, in evaluation steps, so that a walk of a huge tree meets the limit.
const STEPS_PER_FOLDER: usize = 100;
const STEPS_PER_ENTRY: usize = 20;

/// Starts a run of a unit's or a stack's file. Nothing is evaluated yet.
pub fn start<'a>(
    surroundings: Surroundings<'a>,
    file: &Path,
    document: &Arc<Document>,
    choices: Choices,
) -> Run<'a> {
    Run::new(&Terragrunt, surroundings, file, document.clone(), choices)
}

/// HCL as Terragrunt extends it.
struct Terragrunt;

impl Language for Terragrunt {
    fn with_evaluator(
        &self,
        run: &Run<'_>,
        scope: &Scope,
        work: &dyn Fn(&mut Evaluator<'_>) -> Outcome,
    ) -> Outcome {
        let host = ScopeHost { run, scope };
        limits::contained(|| work(&mut Evaluator::new(&host, &scope.document.source)))
    }
}

/// What the evaluator sees from within one file.
struct ScopeHost<'a> {
    run: &'a Run<'a>,
    scope: &'a Scope,
}

impl Host for ScopeHost<'_> {
    fn budget(&self) -> &Budget {
        self.run.budget()
    }

    fn variable(&self, name: &str) -> Option<Outcome> {
        variables::variable(self.run, self.scope, name)
    }

    fn field(&self, record: Record, name: &str) -> Option<Outcome> {
        let run = self.run;
        let (kind, scope) = match LazyObject::from(record) {
            LazyObject::OfScope(kind, scope) => (kind, scope),
            LazyObject::DecodedFile(position) => {
                let file = run.decoded_file(position);
                run.note(file.key_of_entry(name));
                return file.entry(name).map(Ok);
            }
        };
        // The object may have come from another file than the one that reads it.
        let scope = &*run.scope(scope);
        match kind {
            LazyKind::Locals => variables::local(run, scope, name),
            LazyKind::Includes => variables::exposed_include(run, scope, name).map(Ok),
            LazyKind::Features => variables::feature(run, scope, name).transpose(),
            LazyKind::Configuration => {
                let config = Configuration { run, scope };
                may_have_section(config, name).then(|| section(config, name))
            }
        }
    }

    fn field_names(&self, record: Record) -> Result<Vec<String>, Gap> {
        let (kind, scope) = match LazyObject::from(record) {
            LazyObject::OfScope(kind, scope) => (kind, self.run.scope(scope)),
            LazyObject::DecodedFile(position) => {
                let whole = self.run.whole_file(position);
                return Ok(whole.fields()?.keys().map(ToString::to_string).collect());
            }
        };
        match kind {
            LazyKind::Locals => Ok(variables::local_names(self.run, &scope)),
            LazyKind::Includes => variables::include_labels(self.run, &scope),
            LazyKind::Features => variables::feature_names(self.run, &scope),
            LazyKind::Configuration => Ok(SECTION_NAMES.map(String::from).into()),
        }
    }

    fn whole(&self, record: Record) -> Option<Value> {
        match LazyObject::from(record) {
            LazyObject::OfScope(..) => None,
            LazyObject::DecodedFile(position) => Some(self.run.whole_file(position)),
        }
    }

    fn call(&self, name: &str, args: &[Value], guarded: bool) -> Option<Outcome> {
        let call_site = if guarded {
            CallSite::WithinTry
        } else {
            CallSite::Plain
        };
        let Self { run, scope } = *self;
        BuiltIns { run, scope }.call(name, args, call_site)
    }

    fn review_result(&self, function: &str, args: &[Value], result: Value) -> Outcome {
        checkout_name::review_result(self.run, function, args, result)
    }

    fn choose(&self, ways: usize) -> Option<usize> {
        self.run.choose(ways)
    }

    /// In an included file, `file` starts a relative path at that file's folder, not the unit's.
    fn base_folder(&self) -> &Path {
        folder_of(&self.scope.file)
    }

    fn home(&self) -> Option<&Path> {
        self.run.surroundings.environments.home.as_deref()
    }

    fn read_file(&self, path: &Path) -> Result<Arc<[u8]>, Gap> {
        self.run.bytes(path)
    }

    fn decoded_file(&self, decoder: Decoder, path: &Path) -> Option<Value> {
        self.run.decode(decoder, path)
    }

    fn is_file(&self, path: &Path) -> Result<bool, Gap> {
        match self.run.entry(path) {
            Some(Entry::File) => Ok(true),
            Some(Entry::Folder) => Err(Gap::error("this is a folder, not a file")),
            None => Ok(false),
        }
    }

    fn files_below(&self, top: &Path) -> Result<Vec<PathBuf>, Gap> {
        // One key stands for the whole walk, so the folders are listed without tracing each.
        self.run.note_path(top, trace::SUBTREE);
        let files = self.run.surroundings.files;
        let mut found = Vec::new();
        let mut unvisited = vec![PathBuf::new()];
        while let Some(relative) = unvisited.pop() {
            // Unlike `join`, this adds no trailing slash for the empty path.
            let folder: PathBuf = top.iter().chain(&relative).collect();
            let entries = files.list(&folder);
            let steps = STEPS_PER_FOLDER + STEPS_PER_ENTRY * entries.len();
            self.budget().spend(steps)?;
            for (name, entry) in entries {
                match entry {
                    Entry::File => found.push(relative.join(name)),
                    Entry::Folder => unvisited.push(relative.join(name)),
                }
            }
        }
        Ok(found)
    }
}
