//! Files, and places in them.

use bstr::ByteSlice;
use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// The character that some editors put at the start of a UTF-8 file.
pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// A range of bytes in a [`Source`].
pub type Span = Range<usize>;

/// The text of one file, which its syntax tree and its problems share.
#[derive(Debug)]
pub struct Source {
    /// The name under which problems are reported. Nothing is read from it.
    pub path: PathBuf,
    pub text: String,
    /// Whether bytes that are not UTF-8 were replaced, each run by [`char::REPLACEMENT_CHARACTER`].
    pub is_lossy: bool,
}

impl Source {
    /// Takes a file's text, less a leading byte order mark, which HCL allows and hcl-rs rejects.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self::of_text(path.into(), text.into()))
    }

    /// Takes a file's bytes, as [`Self::new`] takes its text. They need not all be UTF-8, because
    /// HCL does not look at the bytes of a comment.
    pub fn of_bytes(path: impl Into<PathBuf>, bytes: &[u8]) -> Arc<Self> {
        let text = bytes.to_str_lossy();
        Arc::new(Self {
            is_lossy: matches!(text, Cow::Owned(_)),
            ..Self::of_text(path.into(), text.into_owned())
        })
    }

    fn of_text(path: PathBuf, mut text: String) -> Self {
        if text.starts_with(BYTE_ORDER_MARK) {
            text.remove(0);
        }
        Self {
            path,
            text,
            is_lossy: false,
        }
    }

    /// Returns the text of a span, or the empty string if the span does not fit this file.
    pub fn slice(&self, span: &Span) -> &str {
        self.text.get(span.clone()).unwrap_or_default()
    }
}

/// A span together with its file, which is all that is needed to show it.
#[derive(Clone, Debug)]
pub struct Place {
    pub source: Arc<Source>,
    pub span: Span,
}

impl Place {
    /// Points at a span of `source`, without copying any text.
    pub fn new(source: &Arc<Source>, span: &Span) -> Self {
        Self {
            source: Arc::clone(source),
            span: span.clone(),
        }
    }

    /// Returns the line on which the span starts, counting from 1.
    pub fn line(&self) -> usize {
        let bytes_before = self.source.text.bytes().take(self.span.start);
        let line_breaks = bytes_before.filter(|&byte| byte == b'\n').count();
        line_breaks + 1
    }
}
