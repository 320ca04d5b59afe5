//! One unit of a site, ready to be evaluated.

use crate::hcl::syntax::Document;
use crate::hcl::{Gap, Value};
use crate::terragrunt::evaluation::{self, Choices, Run, Surroundings};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A unit's file in the surroundings that it will have. An ordinary unit is the only member of its
/// site, and a stack has one for each unit that it generates.
#[derive(Clone)]
pub struct Member<'a> {
    pub kind: MemberKind,
    pub surroundings: Surroundings<'a>,
    /// The folder in which Terragrunt would run it. Within a stack, that need not be on the disk.
    pub folder: &'a Path,
    /// The chain of stack blocks that declares it, which is empty outside a stack.
    pub block_chain: &'a str,
    /// Its parsed file, or the reason why there is none.
    pub file: Result<ParsedFile, Gap>,
    /// The `values` that its stack passes to it.
    pub values: Option<&'a Value>,
}

/// What a member stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MemberKind {
    Unit,
    /// A stack is a member only if it cannot be expanded, and then stands for all its units.
    Stack,
}

impl MemberKind {
    /// Returns the kind of block that declares such a member.
    pub(super) fn block_kind(self) -> &'static str {
        match self {
            Self::Unit => "unit",
            Self::Stack => "stack",
        }
    }
}

/// A unit's or a stack's file.
#[derive(Clone)]
pub struct ParsedFile {
    /// Where Terragrunt would read it. Within a stack, the document's own path is the source's.
    pub path: PathBuf,
    pub document: Arc<Document>,
}

impl ParsedFile {
    /// Starts a run of this file.
    pub(super) fn start<'a>(&self, surroundings: Surroundings<'a>, choices: Choices) -> Run<'a> {
        evaluation::start(surroundings, &self.path, &self.document, choices)
    }
}

impl<'a> Member<'a> {
    /// Starts a run of the member's file. It fails if there is no such file, or it does not parse.
    pub fn start(&self, choices: Choices) -> Result<Run<'a>, Gap> {
        let file = self.file.as_ref().map_err(Gap::clone)?;
        Ok(file.start(self.surroundings, choices))
    }

    /// Whether a stack declares it.
    pub fn is_in_stack(&self) -> bool {
        !self.block_chain.is_empty()
    }
}
