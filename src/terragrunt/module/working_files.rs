//! The files that will be in a unit's working folder when the engine starts.

use super::engine_files::is_generated;
use super::source::ModuleSource;
use crate::files::Entry;
use crate::hcl::{self, ANY_TEXT, Gap, Value};
use crate::terragrunt::evaluation::{
    Configuration, Generated, Leftovers, Run, generated_files, object_of,
};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Where one file of the working folder comes from.
pub enum WorkingFile {
    /// It is copied from this file of the module or of the unit.
    Written(PathBuf),
    /// Terragrunt generates it.
    Generated(Generated),
}

/// Returns the files whose names are `wanted`, by name. Subfolders are left out.
///
/// Terragrunt copies the module, copies the unit's folder over it, and then generates files, so a
/// later one of these wins a name. It fails if a wanted file or `generate` cannot be read.
pub fn working_files(
    unit: Configuration<'_>,
    source: &ModuleSource,
    wanted: impl Fn(&str) -> bool,
) -> Result<BTreeMap<String, WorkingFile>, Gap> {
    let mut working_folder = WorkingFolder {
        run: unit.run,
        wanted: &wanted,
        files: BTreeMap::new(),
    };
    if let Some(module_folder) = source.local_folder() {
        working_folder.copy_from(module_folder)?;
    }
    working_folder.copy_from(unit.folder())?;
    for generated in generated_files(unit)?.into_values() {
        working_folder.generate(generated)?;
    }
    Ok(working_folder.files)
}

struct WorkingFolder<'a> {
    run: &'a Run<'a>,
    wanted: &'a dyn Fn(&str) -> bool,
    files: BTreeMap<String, WorkingFile>,
}

impl WorkingFolder<'_> {
    fn copy_from(&mut self, folder: &Path) -> Result<(), Gap> {
        for (name, entry) in self.run.list(folder) {
            if entry != Entry::File || !(self.wanted)(&name) {
                continue;
            }
            let path = folder.join(&name);
            if is_generated(&self.run.bytes(&path)?) {
                self.run.note_leftover();
                if self.run.surroundings.leftovers == Leftovers::Ignore {
                    continue;
                }
            }
            self.files.insert(name, WorkingFile::Written(path));
        }
        Ok(())
    }

    fn generate(&mut self, generated: Generated) -> Result<(), Gap> {
        let name = self.file_name(&generated);
        let is_in_subfolder = name.contains('/');
        if is_in_subfolder || !(self.wanted)(&name) {
            return Ok(());
        }
        let file = match self.is_disabled(&generated) {
            Ok(true) => return Ok(()),
            Ok(false) if self.yields_to_existing_file(&generated, &name)? => return Ok(()),
            Ok(false) => generated,
            Err(doubt) => self.with_doubtful_contents(&generated, doubt)?,
        };
        self.files.insert(name, WorkingFile::Generated(file));
        Ok(())
    }

    /// Returns the name of a generated file, with holes where it is not known.
    fn file_name(&self, generated: &Generated) -> String {
        let mut name = hcl::clean_slash_path(&self.text_with_holes(generated, "path"));
        // A name whose ending is not known may be one of the engine's, and so may hold the backend.
        if name.ends_with(ANY_TEXT) {
            name.push_str(".tf");
        }
        name
    }

    fn is_disabled(&self, generated: &Generated) -> Result<bool, Gap> {
        match generated.argument(self.run, "disable") {
            Some(outcome) => outcome?.to_bool(),
            None => Ok(false),
        }
    }

    fn yields_to_existing_file(&self, generated: &Generated, name: &str) -> Result<bool, Gap> {
        if !self.files.contains_key(name) {
            return Ok(false);
        }
        Ok(&*generated.text(self.run, "if_exists")? == "skip")
    }

    /// Stands in for a file of which it is not known whether it will be generated. Its contents are
    /// unknown, but keep their text after a hole, so that one can tell whether they would matter.
    fn with_doubtful_contents(&self, generated: &Generated, doubt: Gap) -> Result<Generated, Gap> {
        let text = self.text_with_holes(generated, "contents");
        let contents = doubt.opaque().shaped(format!("{ANY_TEXT}{text}"));
        object_of("contents", Value::Gap(contents)).map(Generated::Object)
    }

    fn text_with_holes(&self, generated: &Generated, argument: &str) -> Rc<str> {
        let text = generated.text(self.run, argument);
        text.unwrap_or_else(|gap| gap.shape().into())
    }
}
