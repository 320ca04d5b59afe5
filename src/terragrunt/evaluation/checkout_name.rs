//! Follows the name of the checkout's folder through the functions that take paths apart.
//!
//! The name is part of every absolute path, and nearly all of those only lead to a file. So an
//! ordinary run just notes that the name may have come loose from its path. The site is then
//! evaluated again in a folder named [`OTHER_CHECKOUT`], to see whether the address changes.

use super::run::Run;
use super::surroundings::VariableMode;
use super::variables::any_value;
use crate::hcl::{ANY_SEGMENT, Outcome, Value};
use path_clean::PathClean;
use std::path::Path;

/// The name under which the checkout's name is listed among the variables that a unit reads.
pub const CHECKOUT_NAME: &str = "the name of the checkout's folder";
/// Stands for any other name. It is all letters, so that a pattern for names is likely to take it.
pub const OTHER_CHECKOUT: &str = "tgorphanothercheckout";

/// The functions whose result shows nothing of their argument, though it depends on all of it.
const DIGESTS: [&str; 8] = [
    "base64encode",
    "base64sha256",
    "base64sha512",
    "md5",
    "sha1",
    "sha256",
    "sha512",
    "uuidv5",
];

/// Looks at what a library function has made of its arguments, and returns what is to count.
pub fn review_result(run: &Run<'_>, function: &str, args: &[Value], result: Value) -> Outcome {
    if may_loosen_name(run, function, args) {
        run.note_checkout_name();
    }
    match run.surroundings.variable_mode {
        VariableMode::AsSet => Ok(result),
        VariableMode::AnyValue => with_any_name(function, args, result),
    }
}

fn may_loosen_name(run: &Run<'_>, function: &str, args: &[Value]) -> bool {
    let mut paths = texts(args).map(Path::new).filter(|path| path.is_absolute());
    match function {
        "dirname" => false,
        // Many trees name each unit after its folder, and they should not all be evaluated twice.
        "basename" => paths.any(|path| is_checkout(run, path)),
        _ => paths.next().is_some(),
    }
}

fn is_checkout(run: &Run<'_>, path: &Path) -> bool {
    let git_folder = path.join(".git").clean();
    run.surroundings.files.entry(&git_folder).is_some()
}

/// Makes a variable of [`OTHER_CHECKOUT`] once it is out of its path, so that each condition on it
/// is tried both ways. Within a path it stays text, since the path must still lead to its file.
fn with_any_name(function: &str, args: &[Value], result: Value) -> Outcome {
    let Value::String(text) = &result else {
        return Ok(result);
    };
    if is_loose_name(text) {
        let shape = text.replace(OTHER_CHECKOUT, &ANY_SEGMENT.to_string());
        return Err(any_value(CHECKOUT_NAME).shaped(shape));
    }
    let hides_name = if DIGESTS.contains(&function) {
        texts(args).any(|text| text.contains(OTHER_CHECKOUT))
    } else {
        texts(args).any(is_loose_name) && !text.contains('/')
    };
    if hides_name {
        return Err(any_value(CHECKOUT_NAME));
    }
    Ok(result)
}

fn is_loose_name(text: &str) -> bool {
    text.contains(OTHER_CHECKOUT) && !text.contains('/')
}

fn texts(args: &[Value]) -> impl Iterator<Item = &str> {
    args.iter().filter_map(|arg| match arg {
        Value::String(text) => Some(&**text),
        _ => None,
    })
}
