//! Slash-separated paths, as Go treats them.

use super::Function;
use crate::hcl::{Outcome, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("basename", 1..=1, base),
    Function::new("dirname", 1..=1, folder),
];

/// Go's `path.Clean`.
pub fn clean(path: &str) -> String {
    let rooted = path.starts_with('/');
    let mut kept: Vec<&str> = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." if kept.last().is_some_and(|last| *last != "..") => drop(kept.pop()),
            ".." if rooted => {}
            _ => kept.push(segment),
        }
    }
    match (rooted, kept.is_empty()) {
        (true, _) => format!("/{}", kept.join("/")),
        (false, true) => ".".into(),
        (false, false) => kept.join("/"),
    }
}

fn base(args: &[Value]) -> Outcome {
    let path = args[0].to_text()?;
    let bare = if path.is_empty() { "." } else { "/" };
    Ok(path
        .rsplit('/')
        .find(|segment| !segment.is_empty())
        .unwrap_or(bare)
        .into())
}

fn folder(args: &[Value]) -> Outcome {
    let path = args[0].to_text()?;
    Ok(clean(&path[..path.rfind('/').map_or(0, |slash| slash + 1)]).into())
}
