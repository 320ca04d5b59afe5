//! Reads the `unit` and `stack` blocks of a stack file.

use super::member::MemberKind;
use crate::files::Entry;
use crate::hcl::syntax::Block;
use crate::hcl::{Cause, Gap, Value, has_holes};
use crate::terragrunt::evaluation::{Run, Scope, ScopedBlock, VariableMode};
use crate::terragrunt::module::local_source;
use crate::terragrunt::site::GENERATED_FOLDER;
use crate::terragrunt::trace::Level;
use path_clean::PathClean;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Terragrunt reads this file along with the stack file beside it, with no `include` block.
const AUTOINCLUDE_FILE: &str = "terragrunt.autoinclude.stack.hcl";

/// One `unit` or `stack` block.
///
/// `enabled = false` is not heeded. Terragrunt 1.0.6 ignores it, so such a unit may own a state.
pub struct Declaration {
    pub kind: MemberKind,
    /// The chain of blocks that leads from the outermost stack to this one, inclusive.
    pub block_chain: String,
    /// The folder that Terragrunt would generate. If the block's `path` is not known, its label
    /// stands in for that, and `source` is an error.
    pub folder: PathBuf,
    /// Where the folder's files come from, or why they cannot be seen.
    pub source: Result<StackSource, Gap>,
    pub values: Option<Value>,
}

/// Where to read the files of a generated folder.
pub enum StackSource {
    /// Terragrunt would copy this folder.
    Local(PathBuf),
    /// The source is remote, so what an earlier `terragrunt stack generate` wrote is read instead.
    AlreadyGenerated,
}

/// Returns the blocks of the stack file with which a run was started, and of the files that it
/// includes. `outer_chain` is the chain of blocks that leads to this stack.
///
/// It fails if an included file cannot be read. A fault in one block affects only that block.
pub fn declarations(run: &Run<'_>, outer_chain: &str) -> Result<Vec<Declaration>, Gap> {
    let included = open_included_files(run)?;
    let mut scopes = vec![run.own_scope()];
    scopes.extend(included.iter().map(Rc::as_ref));

    let mut declarations = Vec::new();
    for scope in scopes {
        for block in ScopedBlock::all_in(run, scope, Level::Top, "unit") {
            declarations.push(Declaration::read(MemberKind::Unit, block, outer_chain));
        }
        for block in ScopedBlock::all_in(run, scope, Level::Top, "stack") {
            declarations.push(Declaration::read(MemberKind::Stack, block, outer_chain));
        }
    }
    Ok(declarations)
}

fn open_included_files(run: &Run<'_>) -> Result<Vec<Rc<Scope>>, Gap> {
    let stack = run.own_scope();
    let mut files = Vec::new();
    for include in ScopedBlock::all_in(run, stack, Level::Top, "include") {
        let path = include.required_text("path")?;
        files.push(stack.folder.join(&*path).clean());
    }
    let autoinclude = stack.folder.join(AUTOINCLUDE_FILE);
    if run.entry(&autoinclude).is_some() {
        files.push(autoinclude);
    }
    files.iter().map(|file| run.open(file)).collect()
}

impl Declaration {
    fn read(kind: MemberKind, block: ScopedBlock<'_>, outer_chain: &str) -> Self {
        let destination = Destination::of(block);
        let source = read_source(block, &destination);
        Self {
            kind,
            block_chain: format!("{outer_chain}/{}.{}", block.syntax.kind, block.label()),
            folder: destination.folder,
            source: source.map_err(|gap| gap.opaque().at(|| block.place())),
            values: read_values(block),
        }
    }

    /// Returns the folder that Terragrunt would copy, if that is known and local.
    pub fn local_source(&self) -> Option<&Path> {
        match &self.source {
            Ok(StackSource::Local(folder)) => Some(folder),
            Ok(StackSource::AlreadyGenerated) | Err(_) => None,
        }
    }
}

/// The folder that a block generates.
struct Destination {
    folder: PathBuf,
    /// Why `folder` is only a guess, if it is one.
    doubt: Option<Gap>,
}

impl Destination {
    fn of(block: ScopedBlock<'_>) -> Self {
        let path = read_path(block);
        let is_beside_stack_file = block.flag("no_dot_terragrunt_stack");

        let mut folder = stack_folder(block).to_path_buf();
        if !matches!(is_beside_stack_file, Ok(Some(true))) {
            folder.push(GENERATED_FOLDER);
        }
        let name = path.as_deref().unwrap_or(block.label());
        folder.push(name.trim_start_matches('/'));
        Self {
            folder: folder.clean(),
            doubt: path.err().or(is_beside_stack_file.err()),
        }
    }
}

/// Returns the folder at which a block's paths start. Even for a block in an included file, that is
/// the folder of the stack's own file.
fn stack_folder(block: ScopedBlock<'_>) -> &Path {
    &block.run.own_scope().folder
}

fn read_path(block: ScopedBlock<'_>) -> Result<Rc<str>, Gap> {
    // Where variables may be anything, the path keeps its holes, which carry over into the address.
    let keeps_holes = block.run.surroundings.variable_mode == VariableMode::AnyValue;
    match block.required_text("path") {
        Err(gap) if keeps_holes && has_holes(gap.shape()) => Ok(gap.shape().into()),
        path => path,
    }
}

fn read_source(block: ScopedBlock<'_>, destination: &Destination) -> Result<StackSource, Gap> {
    if !block.syntax.body.blocks.iter().all(is_harmless) {
        let kind = &block.syntax.kind;
        return Err(Gap::unknown(format!(
            "a block within this {kind} is not supported"
        )));
    }
    if let Some(doubt) = &destination.doubt {
        return Err(doubt.clone());
    }
    let run = block.run;
    match local_source_folder(block)? {
        Some(folder) if run.entry(&folder) == Some(Entry::Folder) => Ok(StackSource::Local(folder)),
        Some(folder) => {
            let gap = Gap::error("the source folder is not there");
            Err(gap.because(Cause::MissingFile(folder)))
        }
        None if run.entry(&destination.folder).is_some() => Ok(StackSource::AlreadyGenerated),
        None => {
            let gap = Gap::unknown("its source is remote, and the stack is not generated");
            Err(gap.because(Cause::NotFetched))
        }
    }
}

/// Whether a block within a `unit` or a `stack` block is sure to leave the addresses alone.
///
/// `expansion` multiplies the unit. `autoinclude` is merged over it, and so could replace its
/// backend unless it holds only dependencies and other attributes than `remote_state`.
fn is_harmless(inner: &Block) -> bool {
    let body = &inner.body;
    let sets_remote_state = body.attribute("remote_state").is_some();
    let has_only_dependencies = body.blocks.iter().all(|block| block.kind == "dependency");
    inner.kind == "autoinclude" && has_only_dependencies && !sets_remote_state
}

/// Returns the folder that `source` names, or `None` if it is remote. It fails if the source is not
/// known and may be local.
fn local_source_folder(block: ScopedBlock<'_>) -> Result<Option<PathBuf>, Gap> {
    let base = stack_folder(block);
    match block.required_text("source") {
        Ok(source) => Ok(local_source(base, &source)),
        Err(gap) if local_source(base, gap.shape()).is_none() => Ok(None),
        Err(gap) => Err(gap),
    }
}

/// The values are read in the unit's run, so nothing in them may stay tied to the stack's.
fn read_values(block: ScopedBlock<'_>) -> Option<Value> {
    let outcome = block.argument("values")?;
    let detached = outcome.and_then(|values| block.run.detach(&values));
    Some(Value::deferred(detached))
}
