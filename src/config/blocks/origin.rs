//! Where a block is written.

use crate::base::Notice;
use crate::base::text::printable;
use crate::hcl::{Place, Span};
use std::cmp::Ordering;
use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

/// Identifies one block. It displays as `live/.tgorphan.hcl:12`, which is safe to print.
#[derive(Clone)]
pub struct Origin {
    /// The path of the block's file, from the tree's root.
    pub file: String,
    /// The line on which the block starts, counting from 1.
    pub line: usize,
    pub(super) place: Place,
    /// What the block says, in a form that no comment, layout or order of a list changes.
    pub(super) meaning: Arc<str>,
}

impl Origin {
    /// Returns the folder of the block's file, from the tree's root.
    pub fn folder(&self) -> &str {
        self.file.rsplit_once('/').map_or(".", |(folder, _)| folder)
    }

    /// Returns the text of the block's file as it was parsed, without a byte order mark.
    pub fn file_text(&self) -> &str {
        &self.place.source.text
    }

    /// Returns the bytes of [`Self::file_text`] that the block takes up.
    pub fn span(&self) -> Span {
        self.place.span.clone()
    }

    /// Makes an error that names the block and shows its first line.
    pub fn error(&self, message: impl Display) -> Notice {
        self.shown_in(Notice::error(format!("{self}: {message}")))
    }

    /// Makes a warning that names the block and shows its first line.
    pub fn warning(&self, message: impl Display) -> Notice {
        self.shown_in(Notice::warning(format!("{self}: {message}")))
    }

    fn shown_in(&self, notice: Notice) -> Notice {
        notice.at(&self.file, self.file_text(), self.span())
    }
}

impl Display for Origin {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", printable(&self.file), self.line)
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl Ord for Origin {
    fn cmp(&self, other: &Self) -> Ordering {
        (&self.file, self.line).cmp(&(&other.file, other.line))
    }
}

impl PartialOrd for Origin {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Origin {}
