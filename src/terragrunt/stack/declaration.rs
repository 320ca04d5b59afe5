//! Reads the `unit` and `stack` blocks of a stack file.

use super::autoinclude::{AUTOINCLUDE, read_autoinclude};
use super::member::MemberKind;
use crate::base::paths::slashed;
use crate::base::text::shortened;
use crate::files::Entry;
use crate::hcl::{ANY_TEXT, Cause, Fields, Gap, Outcome, Value, has_holes, limits};
use crate::terragrunt::evaluation::{
    Autoinclude, Run, STACK_AUTOINCLUDE_FILE, Scope, ScopedBlock, VariableMode,
};
use crate::terragrunt::module::local_source;
use crate::terragrunt::site::GENERATED_FOLDER;
use crate::terragrunt::trace::Level;
use path_clean::PathClean;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const KINDS: [MemberKind; 2] = [MemberKind::Unit, MemberKind::Stack];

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
    pub autoinclude: Option<Rc<Autoinclude>>,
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
    let injected = open_autoinclude_file(run)?;

    let mut blocks = blocks_in(run, run.own_scope());
    for scope in &included {
        blocks.extend(blocks_in(run, scope));
    }
    if let Some(scope) = &injected {
        let stronger = blocks_in(run, scope);
        let replaced: FxHashSet<_> = stronger.iter().map(PlacedBlock::name).collect();
        blocks.retain(|block| !replaced.contains(&block.name()));
        blocks.extend(stronger);
    }
    for kind in KINDS {
        let paths = Value::deferred(paths_by_label(&blocks, kind));
        run.define_stack_variable(kind.block_kind(), paths);
    }
    let blocks = blocks.into_iter();
    Ok(blocks
        .map(|block| Declaration::read(block, outer_chain))
        .collect())
}

fn open_included_files(run: &Run<'_>) -> Result<Vec<Rc<Scope>>, Gap> {
    let stack = run.own_scope();
    let mut scopes = Vec::new();
    for include in ScopedBlock::all_in(run, stack, Level::Top, "include") {
        let path = include.required_text("path")?;
        scopes.push(run.open(&stack.folder.join(&*path).clean())?);
    }
    Ok(scopes)
}

/// Opens the file whose blocks are added to the stack's, or replace those of the same name.
fn open_autoinclude_file(run: &Run<'_>) -> Result<Option<Rc<Scope>>, Gap> {
    let file = run.own_scope().folder.join(STACK_AUTOINCLUDE_FILE);
    match run.entry(&file) {
        Some(_) => run.open(&file).map(Some),
        None => Ok(None),
    }
}

/// A `unit` or a `stack` block of which only the destination has been evaluated. All destinations
/// come first, because the rest of a block can refer to any of them.
struct PlacedBlock<'a> {
    kind: MemberKind,
    block: ScopedBlock<'a>,
    destination: Destination,
}

impl<'a> PlacedBlock<'a> {
    /// Returns the block's kind and label.
    fn name(&self) -> [&'a str; 2] {
        [self.kind.block_kind(), self.block.label()]
    }
}

fn blocks_in<'a>(run: &'a Run<'a>, scope: &'a Scope) -> Vec<PlacedBlock<'a>> {
    let mut blocks = Vec::new();
    for kind in KINDS {
        for block in ScopedBlock::all_in(run, scope, Level::Top, kind.block_kind()) {
            blocks.push(PlacedBlock {
                kind,
                block,
                destination: Destination::of(block),
            });
        }
    }
    blocks
}

/// Returns the variable `unit` or `stack`, in which `unit.NAME.path` is a block's generated folder.
fn paths_by_label(blocks: &[PlacedBlock<'_>], kind: MemberKind) -> Outcome {
    let mut by_label = Fields::new();
    for placed in blocks.iter().filter(|placed| placed.kind == kind) {
        let path = match &placed.destination.doubt {
            Some(doubt) => Value::Gap(doubt.clone().opaque().shaped(ANY_TEXT)),
            None => slashed(&placed.destination.folder).into(),
        };
        let label = placed.block.label();
        let fields = Fields::from([("name".into(), label.into()), ("path".into(), path)]);
        by_label.insert(label.into(), Value::object(fields)?);
    }
    Value::object(by_label)
}

impl Declaration {
    fn read(placed: PlacedBlock<'_>, outer_chain: &str) -> Self {
        let PlacedBlock {
            kind,
            block,
            destination,
        } = placed;
        let source = read_source(block, &destination);
        Self {
            kind,
            block_chain: format!("{outer_chain}/{}.{}", block.syntax.kind, block.label()),
            folder: destination.folder,
            source: source.map_err(|gap| gap.opaque().at(|| block.place())),
            values: read_values(block),
            autoinclude: read_autoinclude(kind, block).map(Rc::new),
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
        let label = shortened(block.label(), limits::NAME_BYTES);
        let name = path.as_deref().unwrap_or(&label);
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
    let path = match block.required_text("path") {
        Err(gap) if keeps_holes && has_holes(gap.shape()) => gap.shape().into(),
        path => path?,
    };
    limits::check_name("the path", &path)?;
    Ok(path)
}

fn read_source(block: ScopedBlock<'_>, destination: &Destination) -> Result<StackSource, Gap> {
    // `expansion`, for one, multiplies the unit.
    let mut inner_blocks = block.syntax.body.blocks.iter();
    if let Some(inner) = inner_blocks.find(|inner| inner.kind != AUTOINCLUDE) {
        return Err(Gap::unknown(format!(
            "`{}` within a {} block is not supported",
            inner.kind, block.syntax.kind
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

/// Returns the folder that `source` names or is mapped to, or `None` if it is remote. It fails if
/// the source is not known and may be local.
fn local_source_folder(block: ScopedBlock<'_>) -> Result<Option<PathBuf>, Gap> {
    let source_map = &block.run.surroundings.environments.source_map;
    let folder_of = |source: &str| {
        let replacement = source_map.replacement_for(source);
        local_source(
            stack_folder(block),
            replacement.as_deref().unwrap_or(source),
        )
    };
    let gap = match block.required_text("source") {
        Ok(source) => return Ok(folder_of(&source)),
        Err(gap) => gap,
    };
    // A remote source may have an unknown `ref`, which matters neither here nor in a checkout.
    let is_remote = local_source(stack_folder(block), gap.shape()).is_none();
    if !is_remote {
        return Err(gap);
    }
    Ok(folder_of(gap.shape()).filter(|folder| !has_holes(&folder.to_string_lossy())))
}

/// The values are read in the unit's run, so nothing in them may stay tied to the stack's.
fn read_values(block: ScopedBlock<'_>) -> Option<Value> {
    let outcome = block.argument("values")?;
    let detached = outcome.and_then(|values| block.run.detach(&values));
    Some(Value::deferred(detached))
}
