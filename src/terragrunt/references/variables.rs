//! The values that the engine is given for a root module's variables.
//!
//! They come as layers, each an object that may have gaps, of which a later one wins.

use crate::base::Environment;
use crate::files::{Entry, Files};
use crate::hcl::{self, Value};
use crate::terragrunt::evaluation::{Configuration, ScopedBlock, field, object_of};
use crate::terragrunt::module::{ModuleSource, WorkingFile, working_files};
use crate::terragrunt::parsing::{parse_file, read_document};
use crate::terragrunt::trace::Level;
use crate::terragrunt::unit_backend::literal_arguments;
use path_clean::PathClean;
use std::path::{Path, PathBuf};

/// The values for a root module's variables.
#[derive(Clone, Default)]
pub struct Given {
    /// The unit's `inputs`, which the caller's own `TF_VAR_` variables win over.
    inputs: Option<Value>,
    environment: Environment,
    /// The files and arguments, which win over both.
    layers: Vec<Value>,
}

impl Given {
    /// Returns the arguments of a `module` block as the values of the module that it calls.
    pub fn by_call(arguments: Value) -> Self {
        Self {
            layers: vec![arguments],
            ..Self::default()
        }
    }

    /// Returns a unit's inputs, the variable files that the engine loads by itself, and what its
    /// `extra_arguments` add.
    pub fn to_unit(unit: Configuration<'_>) -> Self {
        let surroundings = unit.run.surroundings;
        let source = ModuleSource::of(unit).unwrap_or(ModuleSource::Remote);
        let automatic = working_files(unit, &source, is_loaded_automatically).unwrap_or_default();
        let mut automatic = Vec::from_iter(automatic);
        automatic.sort_by_key(|(name, _)| name.contains(".auto."));

        let mut layers = Vec::new();
        for (name, file) in automatic {
            layers.extend(match file {
                WorkingFile::Written(path) => in_file(surroundings.files, &path),
                WorkingFile::Generated(file) => {
                    let contents = file.text(unit.run, "contents");
                    let text = contents.unwrap_or_else(|gap| gap.shape().into());
                    in_text(Path::new(&name), &text)
                }
            });
        }
        // This fails only on a broken include, which leaves the inputs unknown too.
        let _ = unit.for_each_block(Level::Terraform, "extra_arguments", |block| {
            layers.extend(in_extra_arguments(unit, block));
        });
        Self {
            inputs: Some(Value::deferred(unit.inputs())),
            environment: surroundings.variables.environment.clone(),
            layers,
        }
    }

    /// Returns each way to run a plain root: with one of the variable files in or just below its
    /// folder, or with none if it has no such file.
    pub fn to_plain_root(files: &dyn Files, folder: &Path, environment: &Environment) -> Vec<Self> {
        let (mut automatic, mut chosen): (Vec<PathBuf>, Vec<PathBuf>) =
            variable_files_in(files, folder)
                .into_iter()
                .partition(|path| is_loaded_automatically(&file_name(path)));
        automatic.sort_by_key(|path| file_name(path).contains(".auto."));
        for (name, entry) in files.list(folder) {
            if entry == Entry::Folder {
                chosen.extend(variable_files_in(files, &folder.join(name)));
            }
        }

        let with_files = |paths: &mut dyn Iterator<Item = &PathBuf>| Self {
            inputs: None,
            environment: environment.clone(),
            layers: paths.filter_map(|path| in_file(files, path)).collect(),
        };
        if chosen.is_empty() {
            return vec![with_files(&mut automatic.iter())];
        }
        let ways = chosen.iter();
        ways.map(|path| with_files(&mut automatic.iter().chain([path])))
            .collect()
    }

    /// Returns a variable's value, or `None` if its default holds.
    pub fn value_of(&self, name: &str) -> Option<Value> {
        let mut strongest_first = self.layers.iter().rev();
        let in_layers = strongest_first.find_map(|layer| field(layer, name));
        let in_environment = || self.environment.get(&format!("TF_VAR_{name}"));
        in_layers
            .or_else(|| in_environment().map(as_engine_reads))
            .or_else(|| field(self.inputs.as_ref()?, name))
    }
}

/// A collection in a variable or on the command line is spelled in HCL, which includes JSON.
fn as_engine_reads(text: &str) -> Value {
    let collection = text.starts_with(['[', '{']).then(|| hcl::decode_json(text));
    match collection {
        Some(outcome) => Value::deferred(outcome),
        None => text.into(),
    }
}

fn is_loaded_automatically(name: &str) -> bool {
    let name = name.trim_end_matches(".json");
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

fn variable_files_in(files: &dyn Files, folder: &Path) -> Vec<PathBuf> {
    let names = files.list(folder).into_iter().map(|(name, _)| name);
    names
        .filter(|name| name.trim_end_matches(".json").ends_with(".tfvars"))
        .map(|name| folder.join(name))
        .collect()
}

fn in_file(files: &dyn Files, path: &Path) -> Option<Value> {
    let document = read_document(files, path).ok()?;
    literal_arguments(&document, &document.body, None).ok()
}

fn in_text(name: &Path, text: &str) -> Option<Value> {
    let document = parse_file(name, text.as_bytes()).ok()?;
    literal_arguments(&document, &document.body, None).ok()
}

/// Returns a layer for each `-var`, `-var-file` and listed file, in the order in which Terragrunt
/// passes them. One that cannot be worked out is left out.
fn in_extra_arguments(unit: Configuration<'_>, block: ScopedBlock<'_>) -> Vec<Value> {
    let texts_of = |name: &str| -> Vec<String> {
        let list = block.argument(name).map_or(Value::Null, Value::deferred);
        let known = list.elements().flat_map(Value::to_text);
        known.map(|text| text.to_string()).collect()
    };
    let in_named_file = |path: &str| {
        let file = unit.folder().join(path).clean();
        in_file(unit.run.surroundings.files, &file)
    };

    let mut layers = Vec::new();
    let mut words = texts_of("arguments").into_iter();
    while let Some(word) = words.next() {
        let (flag, value) = match word.split_once('=') {
            Some((flag, value)) => (flag, Some(value.to_string())),
            None if word.starts_with("-var") => (word.as_str(), words.next()),
            None => continue,
        };
        match (flag, value) {
            ("-var-file", Some(path)) => layers.extend(in_named_file(&path)),
            ("-var", Some(setting)) => layers.extend(
                setting
                    .split_once('=')
                    .and_then(|(name, text)| object_of(name, as_engine_reads(text)).ok()),
            ),
            _ => {}
        }
    }
    for list in ["required_var_files", "optional_var_files"] {
        layers.extend(texts_of(list).iter().filter_map(|path| in_named_file(path)));
    }
    layers
}
