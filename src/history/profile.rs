//! What is compared of a unit: its module and its settings, in whichever file they are written.

use super::definition::Definition;
use super::module::{Contents, Mark, Module, Place, find_source, mark};
use super::sources::locate;
use super::wording::{
    Leaf, Speller, has_word, leaves_of_lines, text_of, without_steps_up, words, written_in,
};
use crate::base::parallel::MOST_UNITS_AT_A_TIME;
use crate::files::{Entry, Files};
use crate::hcl::syntax::Document;
use crate::terragrunt::{Resolver, Site, Tree, UNIT_FILE, Unit, parse_file};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// The endings of the files beside a unit that it may take its inputs from.
const DATA_FILES: [&str; 4] = [".tfvars", ".yaml", ".yml", ".json"];
/// The last parts of the keys of the settings that name what a unit deploys.
const NAMING_KEYS: [&str; 4] = ["name", "name_prefix", "identifier", "id"];
/// A few units are not worth handing to other threads.
const MIN_UNITS_PER_THREAD: usize = 16;

/// Where a setting is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// In the unit's Terragrunt file, its stack's block, or a file of values beside it.
    Unit,
    /// In the engine's files in the unit's own folder.
    OwnModule,
    /// In a file that it includes.
    Included,
}

/// One value that a unit sets, such as an input or one element of it.
pub struct Setting {
    /// The way to the value, such as `inputs.labels.team`.
    pub key: String,
    /// The value as it is written.
    pub text: String,
    /// Stands for the key and the text together.
    pub mark: Mark,
    pub origin: Origin,
}

impl Setting {
    fn new(Leaf { key, text }: Leaf, origin: Origin) -> Self {
        let text = without_steps_up(text);
        Self {
            mark: mark((&key, &text)),
            key,
            text,
            origin,
        }
    }

    /// Returns the name of the input that it is, or is a part of.
    pub fn input(&self) -> Option<&str> {
        self.key.strip_prefix("inputs.")?.split(['.', '[']).next()
    }

    /// Whether it is an element of a list or a map among the inputs.
    pub fn is_element(&self) -> bool {
        let below_inputs = self.key.strip_prefix("inputs.");
        below_inputs.is_some_and(|key| key.contains(['.', '[']))
    }

    /// Returns `orders` for `apps = ["orders"]`, and for `apps = { orders = { size = 1 } }`.
    fn entry(&self) -> Option<&str> {
        if self.key.ends_with("[]") || self.key.ends_with("[].name") {
            return self.is_literal().then_some(&self.text);
        }
        let (input, rest) = self.key.strip_prefix("inputs.")?.split_once('.')?;
        let is_map = !input.ends_with("[]");
        rest.split('.').next().filter(|_| is_map)
    }

    /// Whether no part of the value is computed.
    pub fn is_literal(&self) -> bool {
        !self.text.contains("${")
    }

    /// Whether the value is more than a switch or a small number.
    pub fn is_telling(&self) -> bool {
        let is_switch = self.text.parse::<bool>().is_ok();
        let is_small_number = self.text.parse::<u8>().is_ok();
        self.is_literal() && !is_switch && !is_small_number
    }

    /// Whether the whole value is computed, so that another text may have the same value.
    pub fn is_computed(&self) -> bool {
        let Some(inside) = self.text.strip_prefix("${") else {
            return false;
        };
        let mut depth = 1;
        let end = inside.find(|character| {
            match character {
                '{' => depth += 1,
                '}' => depth -= 1,
                _ => {}
            }
            depth == 0
        });
        end.is_some_and(|end| end + 1 == inside.len())
    }
}

/// What is compared of one unit.
pub struct Profile {
    /// The unit's path.
    pub path: String,
    /// Stands for the text of the unit's own files, at whatever depth they are.
    pub text: Mark,
    pub module: Module,
    /// They are sorted by key, and none is there twice.
    pub settings: Vec<Setting>,
    /// The IDs that its `import` blocks name.
    pub imports: Vec<String>,
    /// The words of the name of the unit's folder.
    pub folder_name: Vec<String>,
    /// The marks of the values that may name its resources, whatever their keys are. Those are its
    /// naming settings, and the parts of the IDs that it imports.
    pub resource_names: FxHashSet<Mark>,
    /// The positions of its [`Self::naming_settings`].
    naming: Vec<usize>,
}

impl Profile {
    /// Stands for [`Self::folder_name`].
    pub fn folder_mark(&self) -> Mark {
        mark(("folder", &self.folder_name))
    }

    /// Whether a setting names what the unit deploys: its key says so, or its value holds the name
    /// of the unit's folder.
    pub fn is_named_by(&self, setting: &Setting) -> bool {
        if setting.is_element() || setting.is_computed() || setting.origin == Origin::Included {
            return false;
        }
        let last_key = setting.key.rsplit('.').next().unwrap_or_default();
        if NAMING_KEYS.contains(&last_key) {
            return true;
        }
        let is_in_value = |word: &String| has_word(&setting.text, word);
        setting.input().is_some() && self.folder_name.iter().all(is_in_value)
    }

    /// Returns the settings that may name its resources: those that it is named by, and the
    /// elements of its lists.
    pub fn naming_settings(&self) -> impl Iterator<Item = &Setting> {
        self.naming.iter().map(|&position| &self.settings[position])
    }

    fn may_name_resources(&self, setting: &Setting) -> bool {
        let is_listed_word = setting.key.ends_with("[]")
            && setting.origin != Origin::Included
            && !setting.is_computed()
            && setting.text.contains(char::is_alphabetic);
        is_listed_word || self.is_named_by(setting)
    }

    /// Works out once what every comparison with it asks for.
    fn with_names(mut self) -> Self {
        let may_be_name = |position: &usize| self.may_name_resources(&self.settings[*position]);
        self.naming = (0..self.settings.len()).filter(may_be_name).collect();
        let written = self.naming_settings().map(|it| it.text.as_str());
        let imported = self.imports.iter().flat_map(|id| id.split(['/', ':']));
        self.resource_names = written.chain(imported).map(mark).collect();
        self
    }

    /// Returns the marks of the elements of its own lists, and of the keys of its own maps.
    pub fn entries(&self) -> impl Iterator<Item = Mark> {
        let own = self
            .settings
            .iter()
            .filter(|it| it.origin != Origin::Included);
        let worded = own
            .filter_map(Setting::entry)
            .filter(|entry| entry.contains(char::is_alphabetic));
        worded.map(|entry| mark(words(entry)))
    }

    /// Returns the marks of its module, its folder's name, its text and its settings.
    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        let general = [self.module.family(), self.folder_mark(), self.text];
        let settings = self.settings.iter().map(|setting| setting.mark);
        general.into_iter().chain(settings)
    }
}

/// Takes profiles in one version of the files, and reads what several units share only once.
pub struct Profiler<'a> {
    pub tree: &'a Tree,
    pub files: &'a dyn Files,
    included: Cache<Option<Arc<Document>>>,
    modules: Cache<Arc<Contents>>,
}

impl<'a> Profiler<'a> {
    /// Returns a profiler for the units that were evaluated from `files`.
    pub fn new(tree: &'a Tree, files: &'a dyn Files) -> Self {
        Self {
            tree,
            files,
            included: Cache::default(),
            modules: Cache::default(),
        }
    }

    /// Returns the profiles of several units, in their order.
    pub fn profiles(&self, units: &[&Unit]) -> Vec<Profile> {
        let units = units.par_iter().with_min_len(MIN_UNITS_PER_THREAD);
        let units = units.with_max_len(MOST_UNITS_AT_A_TIME);
        units.map(|unit| self.profile(unit)).collect()
    }

    /// Returns a unit's profile. What cannot be read or parsed is left out of it.
    pub fn profile(&self, unit: &Unit) -> Profile {
        let environments = &self.tree.environments;
        let own_file = Site::of_unit(unit.source_folder.clone()).file(self.files, environments);
        let own_bytes = own_file.as_ref().and_then(|it| self.files.read(it).ok());
        let own = own_file.zip(own_bytes.as_ref());
        let own = own.and_then(|(path, bytes)| parse_file(&path, bytes).ok());
        let included = own.as_deref().map(|own| self.included_by(unit, own));
        let included = included.unwrap_or_default();
        let stack_values = unit.stack_values.as_deref().and_then(parse_stack_values);
        let speller = Speller::new(&included, stack_values.as_deref());

        // The strongest file comes first.
        let documents = own.iter().chain(included.iter().rev());
        let source = documents.clone().find_map(|it| source_in(&speller, it));
        let module = self.module_of(unit, source);

        let mut found = inputs_in(&speller, documents.map(|it| &**it));
        let mut add = |leaves: Vec<Leaf>, origin: Origin| {
            found.extend(leaves.into_iter().map(|leaf| (leaf, origin)));
        };
        if let Some(own) = &own {
            add(other_leaves(&speller, own), Origin::Unit);
            if let Some(values) = &stack_values {
                add(unread_stack_values(&speller, own, values), Origin::Unit);
            }
        }
        let data_files = self.data_files(&unit.source_folder);
        for (name, text) in &data_files {
            add(leaves_of_lines(name, text), Origin::Unit);
        }
        if module.is_own() {
            add(module.contents.leaves.clone(), Origin::OwnModule);
        }
        // Every live unit's settings are held at once, so their list gets no room to spare.
        let mut settings = Vec::with_capacity(found.len());
        settings.extend(
            found
                .into_iter()
                .map(|(leaf, origin)| Setting::new(leaf, origin)),
        );
        settings.sort_by(|a, b| (&a.key, &a.text).cmp(&(&b.key, &b.text)));
        settings.dedup_by_key(|setting| setting.mark);

        let definition = Definition::with_unit_file(self.files, unit, own_bytes);
        let texts = Vec::from_iter(definition.texts.into_iter().map(without_steps_up));
        Profile {
            path: unit.path.clone(),
            folder_name: words(unit.path.rsplit('/').next().unwrap_or_default()),
            text: mark((texts, data_files)),
            imports: self.imports_of(unit, &module, &settings),
            module,
            settings,
            resource_names: FxHashSet::default(),
            naming: Vec::new(),
        }
        .with_names()
    }

    /// Returns the IDs that a unit imports in its module, in its folder or in a generated file.
    fn imports_of(&self, unit: &Unit, module: &Module, settings: &[Setting]) -> Vec<String> {
        let mut ids = module.contents.imports.clone();
        if !module.is_own() {
            ids.extend(Contents::read(self.files, &self.tree.root, &unit.source_folder).imports);
        }
        let is_generated_id =
            |it: &&Setting| it.key.starts_with("generate.") && it.key.ends_with(".contents.id");
        ids.extend(
            settings
                .iter()
                .filter(is_generated_id)
                .map(|it| it.text.clone()),
        );
        ids
    }

    /// Evaluates a unit's inputs. One that only Terragrunt can tell is `None`.
    ///
    /// This costs far more than a profile, so it is only for settling a doubt between two units.
    pub fn evaluate_inputs(&self, unit: &Unit) -> BTreeMap<String, Option<String>> {
        let resolver = Resolver::new(&self.tree.root, self.files, &self.tree.environments);
        let inputs = resolver.unit_config(unit).unwrap_or_default().inputs;
        let values = inputs.into_iter().map(|(name, value)| (name, value.ok()));
        values.collect()
    }

    fn parse(&self, path: &Path) -> Option<Arc<Document>> {
        parse_file(path, &self.files.read(path).ok()?).ok()
    }

    fn included_by(&self, unit: &Unit, own: &Document) -> Vec<Arc<Document>> {
        let root = &self.tree.root;
        let folder = root.join(&unit.path);
        let read = |path: String| {
            let file = locate(self.files, root, &folder, &path)?;
            self.included.get(&file, || self.parse(&file))
        };
        own.body
            .blocks_of("include")
            .filter_map(|block| block.body.attribute("path"))
            .map(|path| Speller::default().text(written_in(own, path)))
            .filter_map(read)
            .collect()
    }

    fn module_of(&self, unit: &Unit, source: Option<String>) -> Module {
        let root = &self.tree.root;
        let (place, name) = match source {
            Some(source) => {
                let source = with_path_filled_in(&source, unit);
                find_source(self.files, root, &root.join(&unit.path), &source)
            }
            None => (Place::OwnFolder(unit.source_folder.clone()), Vec::new()),
        };
        let read = |folder: &Path| Arc::new(Contents::read(self.files, root, folder));
        let contents = match &place {
            Place::OwnFolder(folder) => read(folder),
            Place::Local(folder) => self.modules.get(folder, || read(folder)),
            Place::Nowhere | Place::Elsewhere(_) => Arc::default(),
        };
        let place = match place {
            Place::OwnFolder(_) if contents.is_empty() => Place::Nowhere,
            place => place,
        };
        Module {
            place,
            name,
            contents,
        }
    }

    /// Returns the names and the texts of the files of values in a unit's folder.
    fn data_files(&self, folder: &Path) -> Vec<(String, String)> {
        let mut found = Vec::new();
        for (name, entry) in self.files.list(folder) {
            let holds_values = DATA_FILES.iter().any(|ending| name.ends_with(ending));
            let is_read_elsewhere = name.ends_with(".tf.json") || name.starts_with(UNIT_FILE);
            if entry == Entry::File
                && holds_values
                && !is_read_elsewhere
                && !name.starts_with('.')
                && let Ok(bytes) = self.files.read(&folder.join(&name))
            {
                found.push((name, text_of(&bytes)));
            }
        }
        found
    }
}

/// Remembers a value for each path. Threads may share it.
#[derive(Default)]
struct Cache<T>(Mutex<FxHashMap<PathBuf, T>>);

impl<T: Clone> Cache<T> {
    fn get(&self, path: &Path, compute: impl FnOnce() -> T) -> T {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = lock().get(path) {
            return value.clone();
        }
        let value = compute();
        lock().insert(path.into(), value.clone());
        value
    }
}

/// Parses [`Unit::stack_values`], without the values that are not known.
fn parse_stack_values(text: &str) -> Option<Arc<Document>> {
    let known = text.lines().filter(|line| !line.trim_end().ends_with('='));
    let text: String = known.flat_map(|line| [line, "\n"]).collect();
    parse_file(UNIT_FILE.as_ref(), text.as_bytes()).ok()
}

fn source_in<'a>(speller: &Speller<'a>, document: &'a Document) -> Option<String> {
    let mut blocks = document.body.blocks_of("terraform");
    let source = blocks.find_map(|block| block.body.attribute("source"))?;
    Some(speller.text(written_in(document, source)))
}

/// A shared file may choose each unit's module by the unit's path, and its text is then the same
/// for units that have nothing in common.
fn with_path_filled_in(source: &str, unit: &Unit) -> String {
    let name = unit.path.rsplit('/').next().unwrap_or_default();
    let relative_path = unit.relative_paths.first().unwrap_or(&unit.path);
    source
        .replace("${basename(get_terragrunt_dir())}", name)
        .replace("${basename(get_original_terragrunt_dir())}", name)
        .replace("${basename(path_relative_to_include())}", name)
        .replace("${path_relative_to_include()}", relative_path)
}

/// Returns the inputs of a unit's own file and of those that it includes, given in that order.
fn inputs_in<'a>(
    speller: &Speller<'a>,
    documents: impl Iterator<Item = &'a Document>,
) -> Vec<(Leaf, Origin)> {
    let mut found: Vec<(Leaf, Origin)> = Vec::new();
    for (position, document) in documents.enumerate() {
        let Some(inputs) = document.body.attribute("inputs") else {
            continue;
        };
        let origin = if position == 0 {
            Origin::Unit
        } else {
            Origin::Included
        };
        let overridden: FxHashSet<&str> = found.iter().map(|(it, _)| it.key.as_str()).collect();
        let mut leaves = speller.leaves("inputs", written_in(document, inputs));
        leaves.retain(|leaf| !overridden.contains(leaf.key.as_str()));
        found.extend(leaves.into_iter().map(|leaf| (leaf, origin)));
    }
    found
}

/// Returns what a unit's own file says of it apart from its inputs and its module.
fn other_leaves<'a>(speller: &Speller<'a>, own: &'a Document) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    for block in &own.body.blocks {
        let key = format!("{}.{}", block.kind, block.label());
        match block.kind.as_str() {
            "generate" => leaves.extend(speller.leaves_of_body(&key, own, &block.body)),
            "dependency" => {
                if let Some(path) = block.body.attribute("config_path") {
                    let path = speller.text(written_in(own, path));
                    let name = path.trim_end_matches('/').rsplit('/').next();
                    let text = name.unwrap_or_default().into();
                    leaves.push(Leaf { key, text });
                }
            }
            "locals" => {
                for local in &block.body.attributes {
                    let key = format!("local.{}", local.name);
                    // A local that the file uses counts where it is used. Another file reads the
                    // rest.
                    if !own.source.text.contains(&key) {
                        leaves.extend(speller.leaves(&key, written_in(own, &local.value)));
                    }
                }
            }
            _ => {}
        }
    }
    leaves
}

/// Returns the values of a stack that are not already among the unit's inputs by their names.
fn unread_stack_values<'a>(
    speller: &Speller<'a>,
    own: &Document,
    values: &'a Document,
) -> Vec<Leaf> {
    let attributes = values.body.attributes.iter();
    attributes
        .filter(|value| !own.source.text.contains(&format!("values.{}", value.name)))
        .flat_map(|value| {
            let key = format!("inputs.{}", value.name);
            speller.leaves(&key, written_in(values, &value.value))
        })
        .collect()
}
