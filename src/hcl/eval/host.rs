//! What the evaluator asks of the program around it.

use crate::hcl::decoder::Decoder;
use crate::hcl::limits::Budget;
use crate::hcl::value::{Gap, Outcome, Record, Value};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Supplies everything outside the language: variables, further functions and files.
///
/// The default methods describe a host that has none of these.
pub trait Host {
    /// Returns the budget that all evaluation for one unit shares.
    fn budget(&self) -> &Budget;

    /// Evaluates a variable such as `local`, or returns `None` if there is none of this name.
    fn variable(&self, _name: &str) -> Option<Outcome> {
        None
    }

    /// Evaluates one attribute of a record that this host has made, or returns `None` if the record
    /// has no such attribute.
    fn field(&self, _record: Record, _name: &str) -> Option<Outcome> {
        None
    }

    /// Lists the attributes of a record. It fails if even their names are not known.
    fn field_names(&self, _record: Record) -> Result<Vec<String>, Gap> {
        Ok(Vec::new())
    }

    /// Returns all of a record at once, if that is quicker than asking for each attribute.
    fn whole(&self, _record: Record) -> Option<Value> {
        None
    }

    /// Calls one of the host's own functions, or returns `None` if it has none of this name.
    ///
    /// The arguments may be gaps. Within `try` or `can` the call is `guarded`, and must fail if
    /// anything in its result would.
    fn call(&self, _name: &str, _args: &[Value], _guarded: bool) -> Option<Outcome> {
        None
    }

    /// Sees the result of each library function that needs its arguments whole, as those for text
    /// do, and returns what is to count in its place.
    fn review_result(&self, _function: &str, _args: &[Value], result: Value) -> Outcome {
        Ok(result)
    }

    /// Picks one of the ways that an unknown could go, as a number below `ways`.
    ///
    /// A host should pick only if it means to evaluate again for each of the others. With `None`,
    /// whatever depends on the choice is unknown.
    fn choose(&self, _ways: usize) -> Option<usize> {
        None
    }

    /// Returns the folder at which relative file names start.
    fn base_folder(&self) -> &Path {
        Path::new("")
    }

    /// Returns the folder that `~` stands for, if it is known.
    fn home(&self) -> Option<&Path> {
        None
    }

    /// Reads a whole file. A missing file must give an error, so that `try` catches it.
    fn read_file(&self, _path: &Path) -> Result<Arc<[u8]>, Gap> {
        Err(no_files())
    }

    /// Answers a call such as `yamldecode(file(PATH))` in one step, or leaves it to the two functions.
    fn decoded_file(&self, _decoder: Decoder, _path: &Path) -> Option<Value> {
        None
    }

    /// Answers `fileexists`. It fails if the host cannot tell.
    fn is_file(&self, _path: &Path) -> Result<bool, Gap> {
        Err(no_files())
    }

    /// Lists the files at any depth below a folder, relative to it.
    fn files_below(&self, _folder: &Path) -> Result<Vec<PathBuf>, Gap> {
        Err(no_files())
    }
}

/// A budget alone is the host for expressions that need no variables and no files.
impl Host for Budget {
    fn budget(&self) -> &Budget {
        self
    }
}

fn no_files() -> Gap {
    Gap::unknown("files cannot be read here")
}
