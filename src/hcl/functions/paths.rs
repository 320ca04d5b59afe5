//! Slash-separated paths, as Go treats them.

use super::function::Function;
use crate::hcl::value::{Outcome, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("basename", 1..=1, basename),
    Function::new("dirname", 1..=1, dirname),
];

/// Returns the shortest path that means the same, as Go's `path.Clean` does.
///
/// It resolves `.` and `..` without looking at any file, and drops repeated and trailing slashes.
/// The empty path becomes `.`.
pub fn clean(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut kept: Vec<&str> = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." if kept.last().is_some_and(|last| *last != "..") => {
                kept.pop();
            }
            // The root is its own parent.
            ".." if is_absolute => {}
            _ => kept.push(segment),
        }
    }
    if is_absolute {
        format!("/{}", kept.join("/"))
    } else if kept.is_empty() {
        ".".into()
    } else {
        kept.join("/")
    }
}

fn basename(args: &[Value]) -> Outcome {
    let path = args[0].to_text()?;
    let name = match path.rsplit('/').find(|segment| !segment.is_empty()) {
        Some(last_segment) => last_segment,
        None if path.is_empty() => ".",
        None => "/",
    };
    Ok(name.into())
}

/// Go cuts at the last slash before it cleans, so the result for `a/b/` is `a/b`.
fn dirname(args: &[Value]) -> Outcome {
    let path = args[0].to_text()?;
    let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
    Ok(clean(&path[..name_start]).into())
}
