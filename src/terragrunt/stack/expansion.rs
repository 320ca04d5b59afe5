//! Walks from a site to each of its units, through stacks at any depth.

use super::declaration::{Declaration, declarations};
use super::member::{Member, MemberKind, ParsedFile};
use crate::files::Overlay;
use crate::hcl::{Gap, Value, limits};
use crate::terragrunt::evaluation::{Choices, Observed, StackFiles, Surroundings};
use crate::terragrunt::parsing::read_document;
use crate::terragrunt::site::Site;
use crate::terragrunt::trace;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

/// How many units and stacks one stack file may declare, counting those of nested stacks.
const MOST_MEMBERS: usize = 20_000;
/// How many stack files may lie between a site and a unit, counting the site's own.
const MOST_LEVELS: usize = 8;

/// Is called with each member, and with the site's record, to which it adds what it reads.
pub type Visitor<'a> = dyn FnMut(Member<'_>, &mut Observed) + 'a;

/// What expanding a site has found, apart from its members.
#[derive(Default)]
pub struct Expanded {
    /// What the stack files and the visitor have read.
    pub observed: Observed,
    /// The local folders that the site's stacks copy.
    pub stack_sources: Vec<PathBuf>,
}

/// Calls `visit` with each unit of a site. If the site's file is not there, it has none.
///
/// It never fails. A unit or a stack that cannot be read is visited with the reason for its `file`.
pub fn expand(surroundings: Surroundings<'_>, site: &Site, visit: &mut Visitor<'_>) -> Expanded {
    let mut expansion = Expansion {
        visit,
        found: Expanded::default(),
        enclosing_stacks: Vec::new(),
        member_count: 0,
        exceeded_limit: None,
    };
    let outside_any_stack = Position {
        surroundings,
        block_chain: "",
        values: None,
        repeats: 1,
    };
    expansion.expand_site(outside_any_stack, site);
    expansion.found
}

/// What the enclosing stacks give to a site.
#[derive(Clone, Copy)]
struct Position<'a> {
    surroundings: Surroundings<'a>,
    block_chain: &'a str,
    values: Option<&'a Value>,
    /// How often the enclosing stacks copy the site's source, along this chain of sources.
    repeats: usize,
}

struct Expansion<'a, 'v> {
    visit: &'a mut Visitor<'v>,
    found: Expanded,
    /// The origins of the stack files that are being expanded, the outermost first.
    enclosing_stacks: Vec<PathBuf>,
    member_count: usize,
    /// The first limit that the site has exceeded. From then on, no further stack of it is read.
    exceeded_limit: Option<Gap>,
}

impl Expansion<'_, '_> {
    fn expand_site(&mut self, position: Position<'_>, site: &Site) {
        let surroundings = position.surroundings;
        let Some(path) = site.file(surroundings.files, surroundings.environments) else {
            return;
        };
        let file = self.parse(surroundings, path);
        if !site.is_stack() {
            self.visit_member(position, MemberKind::Unit, &site.folder, file);
        } else if let Err(gap) = file.and_then(|file| self.expand_stack(position, &file)) {
            self.visit_member(position, MemberKind::Stack, &site.folder, Err(gap));
        }
    }

    fn parse(&mut self, surroundings: Surroundings<'_>, path: PathBuf) -> Result<ParsedFile, Gap> {
        let files = surroundings.files;
        self.note(&files.origin(&path), trace::PRESENCE);
        // Only a stack's sources are needed more than once, so only they are worth caching.
        let document = if self.enclosing_stacks.is_empty() {
            read_document(files, &path)?
        } else {
            surroundings.file_cache.document(files, &path)?
        };
        Ok(ParsedFile { path, document })
    }

    /// Visits the units of a stack. If it fails, it has visited none of them.
    fn expand_stack(&mut self, position: Position<'_>, file: &ParsedFile) -> Result<(), Gap> {
        let origin = &file.document.source.path;
        if self.enclosing_stacks.contains(origin) {
            return Err(Gap::broken("the stack contains itself"));
        }
        if let Some(exceeded) = &self.exceeded_limit {
            return Err(exceeded.clone());
        }
        let declarations = self.read_declarations(position, file)?;
        if let Err(exceeded) = self.check_limits(position, declarations.len()) {
            self.exceeded_limit = Some(exceeded.clone());
            return Err(exceeded);
        }
        let overlay = Overlay::new(position.surroundings.files, copies(&declarations));
        let generated = Surroundings {
            files: &overlay,
            ..position.surroundings
        };
        self.enclosing_stacks.push(origin.clone());
        let uses = uses_of_sources(&declarations);
        for declaration in &declarations {
            let own_uses = declaration.local_source().map_or(1, |source| uses[source]);
            let repeats = position.repeats * own_uses;
            self.expand_declaration(generated, declaration, repeats);
        }
        self.enclosing_stacks.pop();
        Ok(())
    }

    fn read_declarations(
        &mut self,
        position: Position<'_>,
        file: &ParsedFile,
    ) -> Result<Vec<Declaration>, Gap> {
        let run = file.start(position.surroundings, Choices::LeaveUnknown);
        let declarations = declarations(&run, position.block_chain);
        // What led to a failure is traced too, since a commit that changes it may mend the stack.
        self.found.observed.absorb(&mut run.take_observed());
        declarations
    }

    /// Counts the blocks of one more stack file, and fails if the site is then too large.
    ///
    /// Stacks that copy each other multiply. What they will come to is worked out on the way down,
    /// so that they are refused before the work is done.
    fn check_limits(&mut self, position: Position<'_>, declared: usize) -> Result<(), Gap> {
        if self.enclosing_stacks.len() >= MOST_LEVELS {
            return Err(limits::exceeded(format_args!(
                "stacks nest more than {MOST_LEVELS} deep"
            )));
        }
        check_member_count(position.repeats * declared)?;
        check_member_count(self.member_count + declared)?;
        self.member_count += declared;
        Ok(())
    }

    fn expand_declaration(
        &mut self,
        generated: Surroundings<'_>,
        declaration: &Declaration,
        repeats: usize,
    ) {
        let folder = &declaration.folder;
        let stack_files = files_written(declaration, generated.stack_files);
        let position = Position {
            surroundings: Surroundings {
                stack_files: &stack_files,
                ..generated
            },
            block_chain: &declaration.block_chain,
            values: declaration.values.as_ref(),
            repeats,
        };

        let origin = generated.files.origin(folder);
        self.note(&origin, trace::SUBTREE);
        if let Err(gap) = &declaration.source {
            self.visit_member(position, declaration.kind, folder, Err(gap.clone()));
            return;
        }
        if declaration.local_source().is_some() {
            self.found.stack_sources.push(origin.into_owned());
        }

        // A source with many subfolders can pass the limit after its stack has been let through.
        if let Err(exceeded) = check_member_count(self.member_count) {
            self.visit_member(position, MemberKind::Stack, folder, Err(exceeded));
            return;
        }

        // Terragrunt copies the whole source folder, so its subfolders become units too.
        let sites = Site::below(generated.files, folder, generated.environments);
        self.member_count += sites.len().saturating_sub(1);
        if !sites.iter().any(|site| site.folder == *folder) {
            let gap = Gap::error("the source holds no Terragrunt file");
            self.visit_member(position, declaration.kind, folder, Err(gap));
        }
        for site in &sites {
            let within_source = Position {
                block_chain: &chain_to_site(declaration, site),
                ..position
            };
            self.expand_site(within_source, site);
        }
    }

    fn visit_member(
        &mut self,
        position: Position<'_>,
        kind: MemberKind,
        folder: &Path,
        file: Result<ParsedFile, Gap>,
    ) {
        let member = Member {
            kind,
            surroundings: position.surroundings,
            folder,
            block_chain: position.block_chain,
            file,
            values: position.values,
        };
        (self.visit)(member, &mut self.found.observed);
    }

    fn note(&mut self, path: &Path, aspect: &str) {
        self.found.observed.trace.push(trace::key(path, aspect));
    }
}

fn check_member_count(count: usize) -> Result<(), Gap> {
    if count > MOST_MEMBERS {
        return Err(limits::exceeded(format_args!(
            "a stack declares more than {MOST_MEMBERS} units"
        )));
    }
    Ok(())
}

/// Counts the blocks that copy each local source.
fn uses_of_sources(declarations: &[Declaration]) -> FxHashMap<&Path, usize> {
    let mut uses = FxHashMap::default();
    for source in declarations.iter().filter_map(Declaration::local_source) {
        *uses.entry(source).or_default() += 1;
    }
    uses
}

/// Returns each generated folder that has a local source, with that source.
fn copies(declarations: &[Declaration]) -> FxHashMap<PathBuf, PathBuf> {
    let copy = |declaration: &Declaration| {
        let source = declaration.local_source()?;
        Some((declaration.folder.clone(), source.to_path_buf()))
    };
    declarations.iter().filter_map(copy).collect()
}

/// Returns the files that a block writes, and then those that the enclosing stacks write.
fn files_written(declaration: &Declaration, enclosing: &[StackFiles]) -> Vec<StackFiles> {
    let own = StackFiles {
        folder: declaration.folder.clone(),
        values: declaration.values.clone(),
        autoinclude: declaration.autoinclude.clone(),
    };
    [&[own], enclosing].concat()
}

/// Extends a block's chain so that it tells the sites in the block's source apart. One folder may
/// hold both a unit and a stack, so the folder alone is not enough.
fn chain_to_site(declaration: &Declaration, site: &Site) -> String {
    let subfolder = site.folder.strip_prefix(&declaration.folder);
    let subfolder = subfolder.unwrap_or(&site.folder).display();
    format!(
        "{}/{subfolder}/{}",
        declaration.block_chain,
        site.is_stack()
    )
}
