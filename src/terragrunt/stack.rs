//! Explicit stacks: the units that a stack file declares, without generating them.

use super::config::{Choices, Observed, Run, Scope, Surroundings};
use super::module::local_source;
use super::parsing::read_document;
use super::site::GENERATED_FOLDER;
use super::{Site, trace};
use crate::files::Entry;
use crate::files::Overlay;
use crate::hcl::syntax::{Block, Document};
use crate::hcl::{Cause, Gap, Value, has_holes, limits};
use path_clean::PathClean;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const AUTOINCLUDE_FILE: &str = "terragrunt.autoinclude.stack.hcl";
/// Units and stacks that one stack file may declare, at any depth.
const MOST_MEMBERS: usize = 20_000;

/// A unit's file in the surroundings that it will have, or the reason why there is none.
pub struct Member<'a> {
    pub around: Surroundings<'a>,
    pub folder: &'a Path,
    /// As in [`Unit`](super::Unit).
    pub block: &'a str,
    pub file: Result<(PathBuf, Arc<Document>), Gap>,
    pub is_whole_stack: bool,
    pub values: Option<&'a Value>,
}

/// Visits each unit of a site.
pub struct Expansion<'v> {
    visit: &'v mut dyn FnMut(Member<'_>, &mut Observed),
    pub observed: Observed,
    pub sources: Vec<PathBuf>,
    /// The stack files that are being expanded.
    chain: Vec<PathBuf>,
    members: usize,
}

struct Declaration {
    block_path: String,
    is_stack: bool,
    folder: PathBuf,
    /// `None` where the generated folder must be read instead.
    source: Result<Option<PathBuf>, Gap>,
    values: Option<Value>,
}

impl<'v> Expansion<'v> {
    pub fn new(visit: &'v mut dyn FnMut(Member<'_>, &mut Observed)) -> Self {
        Self {
            visit,
            observed: Observed::default(),
            sources: Vec::new(),
            chain: Vec::new(),
            members: 0,
        }
    }

    pub fn site(
        &mut self,
        around: Surroundings<'_>,
        site: &Site,
        block_path: &str,
        values: Option<&Value>,
    ) {
        let Some(file) = site.file(around.files, around.environments) else {
            return;
        };
        self.observed
            .trace
            .push(trace::key(&around.files.origin(&file), trace::PRESENCE));
        // Only a stack's sources are parsed more than once.
        let document = if self.chain.is_empty() {
            read_document(around.files, &file)
        } else {
            around.file_cache.document(around.files, &file)
        };
        let file = match document {
            Ok(document) if site.is_stack => match self.stack(around, &file, &document, block_path)
            {
                Ok(()) => return,
                Err(gap) => Err(gap),
            },
            document => document.map(|document| (file, document)),
        };
        let member = Member {
            around,
            folder: &site.folder,
            block: block_path,
            file,
            is_whole_stack: site.is_stack,
            values,
        };
        (self.visit)(member, &mut self.observed);
    }

    fn stack(
        &mut self,
        around: Surroundings<'_>,
        file: &Path,
        document: &Arc<Document>,
        block_path: &str,
    ) -> Result<(), Gap> {
        if self.chain.contains(&document.source.path) {
            return Err(Gap::broken("the stack contains itself"));
        }
        let (run, scope) = Run::start(around, file, document, Choices::default());
        let declarations = declarations(&run, &scope, block_path);
        let observed = run.observed.take();
        self.observed.trace.extend(observed.trace);
        self.observed.variables.extend(observed.variables);
        let declarations = declarations?;
        self.members += declarations.len();
        if self.members > MOST_MEMBERS {
            return Err(limits::exceeded(format_args!(
                "a stack declares more than {MOST_MEMBERS} units"
            )));
        }

        let copies = declarations
            .iter()
            .filter_map(|each| Some((each.folder.clone(), each.source.clone().ok()??)));
        let overlay = Overlay::new(around.files, copies.collect());
        self.chain.push(document.source.path.clone());
        for declaration in &declarations {
            let written = declaration
                .values
                .iter()
                .map(|values| (declaration.folder.clone(), values.clone()));
            let values: Vec<_> = written.chain(around.values.iter().cloned()).collect();
            self.declared(
                Surroundings {
                    files: &overlay,
                    values: &values,
                    ..around
                },
                declaration,
            );
        }
        self.chain.pop();
        Ok(())
    }

    fn declared(&mut self, around: Surroundings<'_>, declaration: &Declaration) {
        let Declaration {
            block_path,
            is_stack,
            folder,
            source,
            values,
        } = declaration;
        let origin = around.files.origin(folder);
        self.observed
            .trace
            .push(trace::key(&origin, trace::SUBTREE));
        let sites = if source.is_ok() {
            Site::below(around.files, folder, around.environments)
        } else {
            Vec::new()
        };
        if let Ok(Some(_)) = source {
            self.sources.push(origin.into_owned());
        }
        if !sites.iter().any(|site| site.folder == *folder) {
            let gap = source
                .clone()
                .err()
                .unwrap_or_else(|| Gap::error("the source holds no Terragrunt file"));
            let member = Member {
                around,
                folder,
                block: block_path,
                file: Err(gap),
                is_whole_stack: *is_stack,
                values: values.as_ref(),
            };
            (self.visit)(member, &mut self.observed);
        }
        for site in &sites {
            let below = site.folder.strip_prefix(folder).unwrap_or(&site.folder);
            self.site(
                around,
                site,
                &format!("{block_path}/{}/{}", below.display(), site.is_stack),
                values.as_ref(),
            );
        }
    }
}

fn declarations(run: &Run<'_>, stack: &Scope, block_path: &str) -> Result<Vec<Declaration>, Gap> {
    let mut files = Vec::new();
    for include in run.blocks(stack, "", "include") {
        files.push(
            stack
                .folder
                .join(&*run.text_argument(stack, include, "path")?)
                .clean(),
        );
    }
    files
        .extend(Some(stack.folder.join(AUTOINCLUDE_FILE)).filter(|file| run.entry(file).is_some()));
    let included = files
        .iter()
        .map(|file| run.open(file, None))
        .collect::<Result<Vec<_>, _>>()?;

    let mut found = Vec::new();
    for scope in [stack]
        .into_iter()
        .chain(included.iter().map(|scope| &**scope))
    {
        for block in run
            .blocks(scope, "", "unit")
            .chain(run.blocks(scope, "", "stack"))
        {
            let block_path = format!("{block_path}/{}.{}", block.kind, block.label());
            found.push(declaration(run, stack, scope, block, block_path));
        }
    }
    Ok(found)
}

fn declaration(
    run: &Run<'_>,
    stack: &Scope,
    scope: &Scope,
    block: &Block,
    block_path: String,
) -> Declaration {
    let path = run.text_argument(scope, block, "path");
    let beside = run.flag(scope, &block.body, "no_dot_terragrunt_stack");
    let parent = if matches!(beside, Ok(Some(true))) {
        stack.folder.clone()
    } else {
        stack.folder.join(GENERATED_FOLDER)
    };
    // Where variables are open, a path may keep its holes, and they carry over into the address.
    let path = path.or_else(|gap| {
        if run.around.open && has_holes(gap.shape()) {
            Ok(gap.shape().into())
        } else {
            Err(gap)
        }
    });
    let folder = parent
        .join(
            path.as_deref()
                .unwrap_or(block.label())
                .trim_start_matches('/'),
        )
        .clean();

    let source =
        || {
            let overrides = |inner: &Block| {
                inner.body.attribute("remote_state").is_some()
                    || inner.body.blocks.iter().any(|b| b.kind != "dependency")
            };
            if block
                .body
                .blocks
                .iter()
                .any(|inner| inner.kind != "autoinclude" || overrides(inner))
            {
                return Err(Gap::unknown(format!(
                    "a block within this {} is not supported",
                    block.kind
                )));
            }
            path.clone()?;
            beside.clone()?;
            let source = match run.text_argument(scope, block, "source") {
                Ok(source) => local_source(&stack.folder, &source),
                Err(gap) if local_source(&stack.folder, gap.shape()).is_some() => return Err(gap),
                Err(_) => None,
            };
            match source {
                Some(source) if run.entry(&source) == Some(Entry::Folder) => Ok(Some(source)),
                Some(source) => Err(Gap::error("the source folder is not there")
                    .because(Cause::MissingFile(source))),
                None if run.entry(&folder).is_some() => Ok(None),
                None => Err(
                    Gap::unknown("its source is remote, and the stack is not generated")
                        .because(Cause::NotFetched),
                ),
            }
        };
    let source = source().map_err(|gap| gap.opaque().at(|| scope.place(&block.span)));
    let values = run
        .argument(scope, &block.body, "values")
        .map(|values| Value::deferred(values.and_then(|v| run.detach(&v))));
    Declaration {
        block_path,
        is_stack: block.kind == "stack",
        folder,
        source,
        values,
    }
}
