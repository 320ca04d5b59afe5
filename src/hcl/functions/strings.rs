//! Functions of strings. Positions count graphemes, the characters that a reader sees.

use super::function::{ALWAYS_KEEPS_HOLES, Function, MANY, Needs, error};
use crate::hcl::limits;
use crate::hcl::value::{Outcome, Value};
use std::collections::BTreeSet;
use unicode_segmentation::UnicodeSegmentation;

pub const FUNCTIONS: &[Function] = &[
    Function::new("chomp", 1..=1, chomp).needing(ALWAYS_KEEPS_HOLES),
    Function::new("endswith", 2..=2, endswith),
    Function::new("indent", 2..=2, indent).needing(ALWAYS_KEEPS_HOLES),
    Function::new("join", 2..=MANY, join).needing(ALWAYS_KEEPS_HOLES),
    Function::new("lower", 1..=1, lower).needing(ALWAYS_KEEPS_HOLES),
    Function::new("split", 2..=2, split),
    Function::new("startswith", 2..=2, startswith),
    Function::new("strcontains", 2..=2, strcontains),
    Function::new("strrev", 1..=1, strrev),
    Function::new("substr", 3..=3, substr),
    Function::new("title", 1..=1, title),
    Function::new("trim", 2..=2, trim).needing(KEEPS_HOLES_FOR_SLASH),
    Function::new("trimprefix", 2..=2, trimprefix).needing(KEEPS_HOLES_FOR_SLASH),
    Function::new("trimspace", 1..=1, trimspace).needing(ALWAYS_KEEPS_HOLES),
    Function::new("trimsuffix", 2..=2, trimsuffix).needing(KEEPS_HOLES_FOR_SLASH),
    Function::new("upper", 1..=1, upper).needing(ALWAYS_KEEPS_HOLES),
];

/// In general, trimming could reach through a hole into the known text. But a state's prefix loses
/// its outer slashes anyway, so trimming only those cannot change which states a shape stands for.
const KEEPS_HOLES_FOR_SLASH: Needs = Needs::Text {
    keeps_holes: trims_only_slashes,
};

fn trims_only_slashes(args: &[Value]) -> bool {
    args[1].to_text().is_ok_and(|unwanted| &*unwanted == "/")
}

fn chomp(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?;
    Ok(text.trim_end_matches(['\r', '\n']).into())
}

fn endswith(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?;
    let suffix = args[1].to_text()?;
    Ok(text.ends_with(&*suffix).into())
}

/// Indents every line but the first.
fn indent(args: &[Value]) -> Outcome {
    let Ok(width) = usize::try_from(args[0].to_i64()?) else {
        return error("the indent is negative");
    };
    let text = args[1].to_text()?;
    // The indentation is built once even if there is no line break.
    let copies = text.matches('\n').count().max(1);
    limits::check_size(width.saturating_mul(copies))?;
    let indented_break = format!("\n{}", " ".repeat(width));
    Ok(text.replace('\n', &indented_break).into())
}

fn join(args: &[Value]) -> Outcome {
    let separator = args[0].to_text()?;
    let mut texts = Vec::new();
    for list in &args[1..] {
        texts.extend(list.texts()?);
    }
    limits::check_size(separator.len().saturating_mul(texts.len()))?;
    Ok(texts.join(&separator).into())
}

fn lower(args: &[Value]) -> Outcome {
    let changed: String = args[0].to_text()?.chars().map(to_lower_case).collect();
    Ok(changed.into())
}

fn split(args: &[Value]) -> Outcome {
    let separator = args[0].to_text()?;
    let text = args[1].to_text()?;
    // Rust would add an empty piece at each end, which Go does not.
    if separator.is_empty() {
        return Value::string_list(text.chars().map(String::from));
    }
    Value::string_list(text.split(&*separator))
}

fn startswith(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?;
    let prefix = args[1].to_text()?;
    Ok(text.starts_with(&*prefix).into())
}

fn strcontains(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?;
    let part = args[1].to_text()?;
    Ok(text.contains(&*part).into())
}

fn strrev(args: &[Value]) -> Outcome {
    let reversed: String = args[0].to_text()?.graphemes(true).rev().collect();
    Ok(reversed.into())
}

/// A negative offset counts from the end, and a negative length takes all the rest.
fn substr(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?;
    let mut offset = args[1].to_i64()?;
    let length = usize::try_from(args[2].to_i64()?).unwrap_or(usize::MAX);
    if offset < 0 {
        let text_length = text.graphemes(true).count() as i64;
        offset = offset.saturating_add(text_length).max(0);
    }
    let from_offset = text.graphemes(true).skip(offset as usize);
    let part: String = from_offset.take(length).collect();
    Ok(part.into())
}

fn title(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?;
    let mut titled = String::with_capacity(text.len());
    let mut starts_word = true;
    for character in text.chars() {
        if starts_word {
            titled.push(to_upper_case(character));
        } else {
            titled.push(character);
        }
        starts_word = separates_words(character);
    }
    Ok(titled.into())
}

/// This is the rule of Go's `strings.Title`, by which an apostrophe ends a word and `_` does not.
fn separates_words(character: char) -> bool {
    if character.is_ascii() {
        !character.is_ascii_alphanumeric() && character != '_'
    } else {
        character.is_whitespace()
    }
}

/// The second argument is a set of characters, each of which is trimmed from both ends.
fn trim(args: &[Value]) -> Outcome {
    let unwanted: BTreeSet<char> = args[1].to_text()?.chars().collect();
    let text = args[0].to_text()?;
    let trimmed = text.trim_matches(|character| unwanted.contains(&character));
    Ok(trimmed.into())
}

fn trimprefix(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?;
    let prefix = args[1].to_text()?;
    Ok(text.strip_prefix(&*prefix).unwrap_or(&text).into())
}

fn trimspace(args: &[Value]) -> Outcome {
    Ok(args[0].to_text()?.trim().into())
}

fn trimsuffix(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?;
    let suffix = args[1].to_text()?;
    Ok(text.strip_suffix(&*suffix).unwrap_or(&text).into())
}

fn upper(args: &[Value]) -> Outcome {
    let changed: String = args[0].to_text()?.chars().map(to_upper_case).collect();
    Ok(changed.into())
}

/// Go maps one character to one, so `ß` stays as it is, where Rust would make it `SS`.
fn to_upper_case(character: char) -> char {
    let mut mapped = character.to_uppercase();
    match (mapped.next(), mapped.next()) {
        (Some(only), None) => only,
        _ => character,
    }
}

/// Go maps one character to one, so `İ` becomes a plain `i`, where Rust would add a dot above.
fn to_lower_case(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}
