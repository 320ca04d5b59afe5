//! Tells the units that are only there to be copied from those that are broken.
//!
//! This decides only whether people are warned. A template keeps its role and its patterns, so a
//! state that it might own is still `uncertain`.

use super::evaluation::VALUES_FILE;
use super::parsing::read_document;
use super::tree::Tree;
use super::unit::{Role, Unit};
use crate::base::paths::folder_of;
use crate::files::Files;
use crate::hcl::syntax::Body;
use crate::hcl::{self, Cause, Problem};
use rustc_hash::FxHashSet;
use std::path::Path;

/// The usual names of folders that hold units for copying, less any leading `_` or `.`.
const TEMPLATE_FOLDERS: [&str; 7] = [
    "blueprints",
    "boilerplate",
    "examples",
    "scaffold",
    "skeleton",
    "template",
    "templates",
];
/// These are also names for live things, so they count only at the top of the tree or set aside.
const CATALOG_FOLDERS: [&str; 2] = ["catalog", "catalogs"];
/// The files that mark a folder as the template of a scaffolding tool.
const SCAFFOLDING_FILES: [&str; 5] = [
    "boilerplate.yaml",
    "boilerplate.yml",
    "cookiecutter.json",
    "copier.yaml",
    "copier.yml",
];

/// Recognises the templates of one tree.
pub struct Templates<'a> {
    tree: &'a Tree,
    /// The folders from which some stack copies a subfolder, other than the tree's root.
    catalogs: FxHashSet<&'a Path>,
}

impl<'a> Templates<'a> {
    /// Prepares to judge the units of a tree.
    pub fn of(tree: &'a Tree) -> Self {
        let sources = tree
            .units
            .iter()
            .filter(|unit| unit.role == Role::StackSource);
        let mut catalogs: FxHashSet<&Path> = sources
            .filter_map(|unit| folder_of(&unit.declared_in).parent())
            .collect();
        catalogs.remove(&*tree.root);
        Self { tree, catalogs }
    }

    /// Whether a unit is unresolved only because it has not been copied to where it would run.
    ///
    /// That takes a failure which copying would mend, and a sign that copying is what is meant. A
    /// live unit whose root file has gone missing has the first and not the second.
    pub fn contains(&self, unit: &Unit) -> bool {
        let Some(problem) = unit.problem() else {
            return false;
        };
        let file = &unit.declared_in;
        match &problem.cause {
            Cause::MissingFile(missing) if *missing == file.with_file_name(VALUES_FILE) => true,
            Cause::MissingFile(_) if is_in_include_block(problem) => {
                self.is_in_catalog(file) || self.is_scaffolding(file) || self.awaits_values(file)
            }
            Cause::Syntax => {
                let is_marked = self.is_in_catalog(file) || self.is_scaffolding(file);
                is_marked && has_placeholder(problem, file)
            }
            _ => false,
        }
    }

    /// The unit's own name does not count, since a live service may well be named `catalog`.
    fn is_in_catalog(&self, file: &Path) -> bool {
        let holder = folder_of(folder_of(file));
        self.catalogs.contains(holder)
            || self
                .folders_from(holder)
                .any(|folder| self.is_named_for_copying(folder))
    }

    fn is_scaffolding(&self, file: &Path) -> bool {
        let holds_marker = |folder: &Path| {
            let mut markers = SCAFFOLDING_FILES.iter();
            markers.any(|name| self.tree.disk.is_file(&folder.join(name)))
        };
        let own_folder = folder_of(file);
        let is_named_as_template =
            is_set_aside(own_folder) && self.is_named_for_copying(own_folder);
        is_named_as_template || self.folders_from(own_folder).any(holds_marker)
    }

    fn is_named_for_copying(&self, folder: &Path) -> bool {
        let name = name_of(folder).trim_start_matches(['_', '.']);
        let stands_apart = is_set_aside(folder) || folder_of(folder) == self.tree.root;
        TEMPLATE_FOLDERS.contains(&name) || (stands_apart && CATALOG_FOLDERS.contains(&name))
    }

    /// Whether a file reads `values`, and has none beside it.
    fn awaits_values(&self, file: &Path) -> bool {
        let disk = &self.tree.disk;
        let has_values = disk.is_file(&file.with_file_name(VALUES_FILE));
        !has_values && read_document(disk, file).is_ok_and(|document| reads_values(&document.body))
    }

    /// Returns a folder and those above it, up to but without the tree's root.
    fn folders_from<'p>(&self, folder: &'p Path) -> impl Iterator<Item = &'p Path> {
        let root = &self.tree.root;
        let folders = folder.ancestors();
        folders.take_while(move |folder| folder.starts_with(root) && folder != root)
    }
}

fn name_of(folder: &Path) -> &str {
    let name = folder.file_name().unwrap_or_default();
    name.to_str().unwrap_or_default()
}

fn is_set_aside(folder: &Path) -> bool {
    name_of(folder).starts_with(['_', '.'])
}

fn is_in_include_block(problem: &Problem) -> bool {
    let Some(place) = &problem.place else {
        return false;
    };
    let Ok(document) = hcl::parse(place.source.clone()) else {
        return false;
    };
    let mut includes = document.body.blocks_of("include");
    includes.any(|block| block.span.contains(&place.span.start))
}

/// Whether a syntax error is in this very file, and that has the marks of a template language.
fn has_placeholder(problem: &Problem, file: &Path) -> bool {
    problem.place.as_ref().is_some_and(|place| {
        let text = &place.source.text;
        place.source.path == file && (text.contains("{{") || text.contains("{%"))
    })
}

fn reads_values(body: &Body) -> bool {
    let mut references = Vec::new();
    for attribute in &body.attributes {
        attribute.value.references(&mut references);
    }
    let is_read_here = references.iter().any(|names| names[0] == "values");
    is_read_here || body.blocks.iter().any(|block| reads_values(&block.body))
}
