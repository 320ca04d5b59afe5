//! The files that a stack writes into a generated folder, beside those that it copies there.

use crate::base::paths::folder_of;
use crate::hcl::syntax::{Document, Expr};
use crate::hcl::{Span, Value};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// The file from which a unit reads `values`.
pub const VALUES_FILE: &str = "terragrunt.values.hcl";
/// Terragrunt merges this file over the unit's file beside it, with no `include` block.
pub const AUTOINCLUDE_FILE: &str = "terragrunt.autoinclude.hcl";
/// Terragrunt merges this file over the stack's file beside it, with no `include` block.
pub const STACK_AUTOINCLUDE_FILE: &str = "terragrunt.autoinclude.stack.hcl";

/// What one `unit` or `stack` block would write.
#[derive(Clone)]
pub struct StackFiles {
    /// The generated folder that would hold the files.
    pub folder: PathBuf,
    /// The content of the values file, if the block has `values`.
    pub values: Option<Value>,
    pub autoinclude: Option<Rc<Autoinclude>>,
}

/// The file that an `autoinclude` block becomes.
///
/// Terragrunt evaluates the block in the stack's file, and writes the results out as literals. We
/// keep the block as it is written, with the results beside it, because some may be unknown.
pub struct Autoinclude {
    /// [`AUTOINCLUDE_FILE`] or [`STACK_AUTOINCLUDE_FILE`].
    pub file_name: &'static str,
    /// The block's body, whose spans point into the stack's file.
    pub document: Arc<Document>,
    /// The value of each attribute at any depth, by the span of its expression.
    pub results: FxHashMap<Span, Value>,
}

impl Autoinclude {
    /// Returns the value that the stack gave an attribute, or `None` if it left that as written.
    pub fn result_of(&self, expr: &Expr) -> Option<&Value> {
        self.results.get(&expr.span)
    }
}

impl StackFiles {
    /// Returns the values that the block would write to this file, if it would write them there.
    pub fn values_in(&self, file: &Path) -> Option<&Value> {
        let values = self.values.as_ref()?;
        self.is_own_file(file, VALUES_FILE).then_some(values)
    }

    /// Returns the autoinclude that the block would write to this file, if it would write it there.
    pub fn autoinclude_in(&self, file: &Path) -> Option<&Rc<Autoinclude>> {
        let autoinclude = self.autoinclude.as_ref()?;
        self.is_own_file(file, autoinclude.file_name)
            .then_some(autoinclude)
    }

    fn is_own_file(&self, file: &Path, name: &str) -> bool {
        file.ends_with(name) && folder_of(file) == self.folder
    }
}
