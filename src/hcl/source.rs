//! Files and places in them.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// A range of bytes in a [`Source`].
pub type Span = Range<usize>;

#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

impl Source {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<Self> {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Arc::new(Self {
            path: path.into(),
            text,
        })
    }

    pub fn slice(&self, span: &Span) -> &str {
        self.text.get(span.clone()).unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    pub source: Arc<Source>,
    pub span: Span,
}

impl Place {
    pub fn new(source: &Arc<Source>, span: &Span) -> Self {
        Self {
            source: Arc::clone(source),
            span: span.clone(),
        }
    }

    pub fn line(&self) -> usize {
        1 + self
            .source
            .text
            .bytes()
            .take(self.span.start)
            .filter(|&byte| byte == b'\n')
            .count()
    }
}
