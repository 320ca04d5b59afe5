//! Turns the result of reading a file into a source or a gap. The caller does the reading.

use super::limits;
use super::problem::Cause;
use super::source::Source;
use super::value::Gap;
use crate::base::FILE_BYTES;
use std::borrow::Cow;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

/// Takes a file's bytes as a source. It fails if they are UTF-16, which HCL does not read.
///
/// Other bytes that are not UTF-8 are left to the parser, which allows them in comments.
pub fn source_of(path: &Path, bytes: &[u8]) -> Result<Arc<Source>, Gap> {
    // UTF-16 starts with its byte order mark, or else with a letter of which one byte is zero.
    let is_utf_16 = matches!(
        bytes,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..]
    );
    if is_utf_16 {
        let gap = Gap::broken(format!("{} is not UTF-8 text", file_name(path)));
        return Err(gap.because(Cause::Syntax));
    }
    Ok(Source::of_bytes(path, bytes))
}

/// Says that a file is not there. Terragrunt would fail too, so `try` catches this.
pub fn missing(path: &Path) -> Gap {
    Gap::error(format!("there is no file named {}", file_name(path)))
        .because(Cause::MissingFile(path.into()))
}

/// Says why a file could not be read.
///
/// Only a missing file is an error. Any other is unknown, since Terragrunt may be able to read it.
pub fn unreadable(path: &Path, error: &io::Error) -> Gap {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => missing(path),
        ErrorKind::FileTooLarge => limits::exceeded(format_args!(
            "{} is larger than {} MiB",
            file_name(path),
            FILE_BYTES >> 20
        )),
        _ => Gap::unknown(format!("cannot read {}: {error}", file_name(path))),
    }
}

fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}
