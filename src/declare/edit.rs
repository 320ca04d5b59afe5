//! Adds blocks to a file and takes them out. Every other byte stays as it is.
//!
//! It works on the bytes and not on a syntax tree, which could hold neither a byte order mark nor
//! a comment that is not UTF-8.

use super::draft::Draft;
use crate::base::Result;
use crate::base::text::printable;
use crate::config::Origin;
use crate::hcl::{Source, Span};
use miette::{IntoDiagnostic, WrapErr, bail};
use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Appends each block to its file, which is made if it is not there.
pub fn append(root: &Path, drafts: &[Draft]) -> Result<()> {
    let mut by_file = BTreeMap::<&str, Vec<&str>>::new();
    for draft in drafts {
        by_file.entry(&draft.file).or_default().push(&draft.text);
    }
    for (file, blocks) in by_file {
        rewrite(root, file, |bytes| Ok(with_blocks(bytes, &blocks)))?;
    }
    Ok(())
}

/// Takes blocks out of their files. It fails if a file has changed since it was parsed.
pub fn take_out(root: &Path, blocks: &[Origin]) -> Result<()> {
    let mut by_file = BTreeMap::<&str, Vec<&Origin>>::new();
    for block in blocks {
        by_file.entry(&block.file).or_default().push(block);
    }
    for (file, blocks) in by_file {
        rewrite(root, file, |bytes| {
            if Source::of_bytes(file, &bytes).text != blocks[0].file_text() {
                bail!(help = "Run the command again.", "it has changed meanwhile");
            }
            Ok(without_blocks(bytes, blocks.iter().map(|it| it.span())))
        })?;
    }
    Ok(())
}

fn rewrite(root: &Path, file: &str, change: impl Fn(Vec<u8>) -> Result<Vec<u8>>) -> Result<()> {
    let path = root.join(file);
    let attempt = || {
        // The tree may be a stranger's, and must not choose a file elsewhere for us to write.
        let stays_in_tree = || dunce::canonicalize(&path).is_ok_and(|it| it.starts_with(root));
        if path.is_symlink() && !stays_in_tree() {
            bail!("it is a link to no file in the tree");
        }
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.into_diagnostic()?,
        };
        fs::write(&path, change(bytes)?).into_diagnostic()
    };
    attempt().wrap_err_with(|| format!("cannot change {}", printable(file)))
}

/// Puts one empty line before each block, and ends the lines as the file's first line is ended.
fn with_blocks(mut bytes: Vec<u8>, blocks: &[&str]) -> Vec<u8> {
    let first_line = bytes.split_inclusive(|&byte| byte == b'\n').next();
    let has_crlf = first_line.is_some_and(|line| line.ends_with(b"\r\n"));
    let line_end = if has_crlf { "\r\n" } else { "\n" };
    for block in blocks {
        let content = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
        let last_line = content.split_inclusive(|&byte| byte == b'\n').next_back();
        let missing_line_ends = match last_line {
            None => 0,
            Some(line) => usize::from(!line.ends_with(b"\n")) + usize::from(!is_blank(line)),
        };
        bytes.extend(line_end.repeat(missing_line_ends).bytes());
        bytes.extend(block.replace('\n', line_end).bytes());
    }
    bytes
}

/// Cuts out each block with its lines, and with the empty line that set it apart. A comment before
/// or after a block stays.
fn without_blocks(mut bytes: Vec<u8>, spans: impl Iterator<Item = Span>) -> Vec<u8> {
    let mark = if bytes.starts_with(BYTE_ORDER_MARK) {
        BYTE_ORDER_MARK
    } else {
        &[]
    };
    let mut content = bytes.split_off(mark.len());
    let in_bytes = |span: Span| byte_offset(&content, span.start)..byte_offset(&content, span.end);
    let mut spans: Vec<Span> = spans.map(in_bytes).collect();
    spans.sort_by_key(|span| span.start);
    for span in spans.into_iter().rev() {
        let cut = with_its_lines(&content, span);
        content.drain(cut);
    }
    [bytes, content].concat()
}

fn with_its_lines(content: &[u8], block: Span) -> Span {
    let line_start = |position: usize| {
        let line_break = content[..position].iter().rposition(|&byte| byte == b'\n');
        line_break.map_or(0, |found| found + 1)
    };
    let line_end = |position: usize| {
        let line_break = content[position..].iter().position(|&byte| byte == b'\n');
        line_break.map_or(content.len(), |found| position + found + 1)
    };
    let (start, end) = (line_start(block.start), line_end(block.end));
    if !is_blank(&content[start..block.start]) || !is_blank(&content[block.end..end]) {
        return block;
    }
    let line_before = line_start(start.saturating_sub(1))..start;
    let line_after = end..line_end(end);
    let stands_apart =
        is_blank(&content[line_before.clone()]) && is_blank(&content[line_after.clone()]);
    match (stands_apart, line_after.is_empty()) {
        (false, _) => start..end,
        (true, false) => start..line_after.end,
        (true, true) => line_before.start..end,
    }
}

/// Finds a place of the parsed text in the bytes. They differ where bytes were not UTF-8.
fn byte_offset(bytes: &[u8], text_offset: usize) -> usize {
    let (mut in_text, mut in_bytes) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        if text_offset <= in_text + chunk.valid().len() {
            break;
        }
        in_text += chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8();
        in_bytes += chunk.valid().len() + chunk.invalid().len();
    }
    in_bytes + text_offset - in_text
}

fn is_blank(bytes: &[u8]) -> bool {
    bytes.trim_ascii().is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_appended_in_the_manner_of_the_file() {
        let cases: [(&[u8], &[u8]); 7] = [
            (b"", b"a {\n}\n\nb {}\n"),
            (b"\xef\xbb\xbf", b"a {\n}\n\nb {}\n"),
            (b"x = 1\n", b"\na {\n}\n\nb {}\n"),
            (b"x = 1\n\n", b"a {\n}\n\nb {}\n"),
            (b"# caf\xe9", b"\n\na {\n}\n\nb {}\n"),
            (b"x = 1\r\n", b"\r\na {\r\n}\r\n\r\nb {}\r\n"),
            (b"x = 1\r\ny = 2", b"\r\n\r\na {\r\n}\r\n\r\nb {}\r\n"),
        ];
        for (before, added) in cases {
            let after = with_blocks(before.into(), &["a {\n}\n", "b {}\n"]);
            assert_eq!(after, [before, added].concat(), "{}", before.escape_ascii());
        }
    }

    #[test]
    fn a_block_goes_with_its_lines_and_leaves_the_comments() {
        let cases: [(&[u8], &[u8]); 9] = [
            (b"gone {\n}\n", b""),
            (b"x = 1\n\ngone {}\n", b"x = 1\n"),
            (b"x = 1\n\ngone {}\n\ngone {}", b"x = 1\n"),
            (b"gone {}\n\ngone {}\n\nstays {}\n", b"stays {}\n"),
            (
                b"x = 1\r\n\r\n  gone {\r\n}\r\n\r\ny = 2",
                b"x = 1\r\n\r\ny = 2",
            ),
            (b"# why\ngone {}\n\nx = 1\n", b"# why\n\nx = 1\n"),
            (b"gone {} # why\n", b" # why\n"),
            (b"\xef\xbb\xbfgone {}\nx = 1\n", b"\xef\xbb\xbfx = 1\n"),
            (
                b"# \xe9\xe9\ngone {\n# \xe9\n}\nx = 1\n",
                b"# \xe9\xe9\nx = 1\n",
            ),
        ];
        for (before, expected) in cases {
            let document = crate::hcl::parse(Source::of_bytes("file", before)).unwrap();
            let spans = document.body.blocks_of("gone").map(|it| it.span.clone());
            let after = without_blocks(before.into(), spans);
            assert_eq!(after, expected, "{}", before.escape_ascii());
        }
    }
}
