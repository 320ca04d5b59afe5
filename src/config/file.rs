//! One configuration file, and the declarations in it. Each declaration knows where it is written.

use crate::base::paths::{folder_of, relative_name};
use crate::base::{Error, Notice};
use crate::files::Files;
use crate::hcl::file::{source_of, unreadable};
use crate::hcl::syntax::{Attribute, Block, Body, Document};
use crate::hcl::{self, Gap, Place, Span, Value};
use std::path::{Path, PathBuf};

/// The name of a configuration file.
pub const SETTINGS_FILE: &str = ".tgorphan.hcl";

/// A configuration file that has been parsed, but whose declarations have not been checked.
pub struct ConfigFile {
    path: PathBuf,
    document: Document,
    /// Where each line feed is. A file may have thousands of blocks, which each ask for their line.
    line_feeds: Vec<usize>,
}

impl ConfigFile {
    /// Reads and parses a file. It fails if the file cannot be read, or is not HCL.
    pub fn open(files: &dyn Files, path: &Path) -> Result<Self, Gap> {
        let bytes = files.read(path).map_err(|error| unreadable(path, &error))?;
        let source = source_of(&files.origin(path), &bytes)?;
        Ok(Self {
            path: path.into(),
            line_feeds: source.text.match_indices('\n').map(|(at, _)| at).collect(),
            document: hcl::parse(source)?,
        })
    }

    /// Returns the folder at which the file's relative paths start.
    pub fn folder(&self) -> &Path {
        folder_of(&self.path)
    }

    /// Returns where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the top-level attributes, in the order in which they are written.
    pub fn attributes(&self) -> impl Iterator<Item = ConfigAttribute<'_>> {
        self.attributes_of(&self.document.body)
    }

    /// Returns the top-level blocks, in the order in which they are written.
    pub fn blocks(&self) -> impl Iterator<Item = ConfigBlock<'_>> {
        let blocks = self.document.body.blocks.iter();
        blocks.map(|syntax| ConfigBlock { file: self, syntax })
    }

    fn attributes_of<'a>(&'a self, body: &'a Body) -> impl Iterator<Item = ConfigAttribute<'a>> {
        let attributes = body.attributes.iter();
        attributes.map(|syntax| ConfigAttribute { file: self, syntax })
    }

    fn place(&self, span: &Span) -> Place {
        Place::new(&self.document.source, span)
    }
}

/// One `key = value` in a configuration file.
pub struct ConfigAttribute<'a> {
    file: &'a ConfigFile,
    syntax: &'a Attribute,
}

impl ConfigAttribute<'_> {
    /// Returns the name to the left of the `=`.
    pub fn key(&self) -> &str {
        &self.syntax.name
    }

    /// Evaluates the value. It fails if the expression uses a variable or reads a file.
    pub fn value(&self) -> Result<Value, Gap> {
        hcl::evaluate_constant(&self.file.document.source, &self.syntax.value)
    }

    /// Returns where the value is written.
    pub fn place(&self) -> Place {
        self.file.place(&self.syntax.value.span)
    }
}

/// One top-level block in a configuration file.
pub struct ConfigBlock<'a> {
    file: &'a ConfigFile,
    syntax: &'a Block,
}

impl ConfigBlock<'_> {
    /// Returns the word that opens the block, such as `environment`.
    pub fn kind(&self) -> &str {
        &self.syntax.kind
    }

    /// Returns the quoted names that follow the kind.
    pub fn labels(&self) -> &[String] {
        &self.syntax.labels
    }

    /// Whether other blocks are nested in this one.
    pub fn holds_blocks(&self) -> bool {
        !self.syntax.body.blocks.is_empty()
    }

    /// Returns the block's attributes, in the order in which they are written.
    pub fn attributes(&self) -> impl Iterator<Item = ConfigAttribute<'_>> {
        self.file.attributes_of(&self.syntax.body)
    }

    /// Returns the file that the block is in.
    pub fn file(&self) -> &ConfigFile {
        self.file
    }

    /// Returns the line on which the block starts, counting from 1.
    pub fn line(&self) -> usize {
        let start = self.syntax.span.start;
        self.file.line_feeds.partition_point(|&at| at < start) + 1
    }

    /// Returns where the block is written.
    pub fn place(&self) -> Place {
        self.file.place(&self.syntax.span)
    }
}

/// Turns a mistake in the file at `path` into an error that quotes the line, if that is known.
pub fn explain_mistake(mistake: &Gap, path: &Path, working_dir: &Path) -> Error {
    let problem = mistake.problem();
    let shown_path = relative_name(working_dir, path);
    let mut notice = Notice::error(format!("{shown_path}: {}", problem.reason));
    if let Some(place) = &problem.place {
        notice = notice.at(&shown_path, &place.source.text, place.span.clone());
    }
    Error::new(notice)
}
