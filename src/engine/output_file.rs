//! Follows what a running program writes.

use super::tools::Tools;
use regex::Regex;
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::process::Stdio;
use std::sync::LazyLock;
use tempfile::NamedTempFile;

/// A nameless temporary file that a program writes to while we read along.
///
/// A pipe would break if we were killed, and would take the engine down in the middle of a write.
pub struct OutputFile {
    reader: File,
    bytes: Vec<u8>,
    bytes_shown: usize,
}

impl OutputFile {
    /// Returns our end of a new file, and the program's.
    pub fn create() -> io::Result<(Self, Stdio)> {
        let file = NamedTempFile::new()?;
        // Opening it again gives us a position of our own, which a cloned handle would share.
        let ours = Self {
            reader: file.reopen()?,
            bytes: Vec::new(),
            bytes_shown: 0,
        };
        Ok((ours, file.into_file().into()))
    }

    /// Reads what has been written since the last call.
    pub fn catch_up(&mut self) {
        // Output that cannot be read is no reason to stop waiting for a running engine.
        let _ = self.reader.read_to_end(&mut self.bytes);
    }

    /// Shows the lines that are complete and have not been shown yet.
    pub fn show_new_lines(&mut self, tools: &Tools<'_>) {
        let unshown = &self.bytes[self.bytes_shown..];
        let Some(last_break) = unshown.iter().rposition(|&byte| byte == b'\n') else {
            return;
        };
        let complete = &unshown[..=last_break];
        for line in String::from_utf8_lossy(complete).lines() {
            tools.show(&without_signatures(line));
        }
        self.bytes_shown += complete.len();
    }

    /// Has all that was written so far count as shown.
    pub fn pass_over(&mut self) {
        self.catch_up();
        self.bytes_shown = self.bytes.len();
    }

    /// Returns all that has been read.
    pub fn into_text(self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

/// Hides the signature of each SAS, which an engine prints with the URL of a failed request.
pub fn without_signatures(line: &str) -> Cow<'_, str> {
    static SIGNATURE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([?&]sig=)[A-Za-z0-9%+/=]+").expect("the pattern is valid"));
    SIGNATURE.replace_all(line, "${1}REDACTED")
}
