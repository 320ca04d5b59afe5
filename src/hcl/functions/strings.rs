use super::{Function, MANY, Needs, error};
use crate::hcl::{Gap, Outcome, Value, limits};
use unicode_segmentation::UnicodeSegmentation;

const KEEPS_HOLES: Needs = Needs::Text(|_| true);

pub const FUNCTIONS: &[Function] = &[
    Function::new("chomp", 1..=1, |a| {
        Ok(a[0].to_text()?.trim_end_matches(['\r', '\n']).into())
    })
    .needing(KEEPS_HOLES),
    Function::new("endswith", 2..=2, |a| {
        Ok(a[0].to_text()?.ends_with(&*a[1].to_text()?).into())
    }),
    Function::new("indent", 2..=2, indent).needing(KEEPS_HOLES),
    Function::new("join", 2..=MANY, join).needing(KEEPS_HOLES),
    Function::new("lower", 1..=1, |a| {
        Ok(a[0]
            .to_text()?
            .chars()
            .map(lower)
            .collect::<String>()
            .into())
    })
    .needing(KEEPS_HOLES),
    Function::new("split", 2..=2, split),
    Function::new("startswith", 2..=2, |a| {
        Ok(a[0].to_text()?.starts_with(&*a[1].to_text()?).into())
    }),
    Function::new("strcontains", 2..=2, |a| {
        Ok(a[0].to_text()?.contains(&*a[1].to_text()?).into())
    }),
    Function::new("strrev", 1..=1, |a| {
        Ok(a[0]
            .to_text()?
            .graphemes(true)
            .rev()
            .collect::<String>()
            .into())
    }),
    Function::new("substr", 3..=3, substring),
    Function::new("title", 1..=1, title),
    Function::new("trim", 2..=2, trim).needing(TRIMS_SLASHES),
    Function::new("trimprefix", 2..=2, |a| {
        let text = a[0].to_text()?;
        Ok(text.strip_prefix(&*a[1].to_text()?).unwrap_or(&text).into())
    })
    .needing(TRIMS_SLASHES),
    Function::new("trimspace", 1..=1, |a| Ok(a[0].to_text()?.trim().into())).needing(KEEPS_HOLES),
    Function::new("trimsuffix", 2..=2, |a| {
        let text = a[0].to_text()?;
        Ok(text.strip_suffix(&*a[1].to_text()?).unwrap_or(&text).into())
    })
    .needing(TRIMS_SLASHES),
    Function::new("upper", 1..=1, |a| {
        Ok(a[0]
            .to_text()?
            .chars()
            .map(upper)
            .collect::<String>()
            .into())
    })
    .needing(KEEPS_HOLES),
];

// Go changes case one character at a time, so `ß` stays as it is.
fn upper(letter: char) -> char {
    let mut mapped = letter.to_uppercase();
    if mapped.len() == 1 {
        mapped.next().unwrap_or(letter)
    } else {
        letter
    }
}

fn lower(letter: char) -> char {
    letter.to_lowercase().next().unwrap_or(letter)
}

fn indent(args: &[Value]) -> Outcome {
    let Ok(width) = usize::try_from(args[0].to_i64()?) else {
        return error("the indent is negative");
    };
    let text = args[1].to_text()?;
    limits::check_size(width.saturating_mul(text.matches('\n').count().max(1)))?;
    Ok(text
        .replace('\n', &format!("\n{}", " ".repeat(width)))
        .into())
}

fn join(args: &[Value]) -> Outcome {
    let separator = args[0].to_text()?;
    let texts = args[1..]
        .iter()
        .map(Value::texts)
        .collect::<Result<Vec<_>, Gap>>()?
        .concat();
    limits::check_size(separator.len().saturating_mul(texts.len()))?;
    Ok(texts.join(&separator).into())
}

fn split(args: &[Value]) -> Outcome {
    let (separator, text) = (args[0].to_text()?, args[1].to_text()?);
    if separator.is_empty() {
        return Value::string_list(text.chars().map(String::from));
    }
    Value::string_list(text.split(&*separator))
}

fn substring(args: &[Value]) -> Outcome {
    let (text, offset, length) = (args[0].to_text()?, args[1].to_i64()?, args[2].to_i64()?);
    let start = if offset < 0 {
        offset
            .saturating_add(text.graphemes(true).count() as i64)
            .max(0)
    } else {
        offset
    };
    let length = usize::try_from(length).unwrap_or(usize::MAX);
    Ok(text
        .graphemes(true)
        .skip(start as usize)
        .take(length)
        .collect::<String>()
        .into())
}

fn title(args: &[Value]) -> Outcome {
    let separates = |c: char| {
        if c.is_ascii() {
            !(c.is_ascii_alphanumeric() || c == '_')
        } else {
            c.is_whitespace()
        }
    };
    let mut previous = ' ';
    let change = |letter| {
        if separates(std::mem::replace(&mut previous, letter)) {
            upper(letter)
        } else {
            letter
        }
    };
    Ok(args[0]
        .to_text()?
        .chars()
        .map(change)
        .collect::<String>()
        .into())
}

/// A prefix is cleaned of its outer slashes anyway, so trimming only those cannot change what a hole stands for.
const TRIMS_SLASHES: Needs =
    Needs::Text(|args| args[1].to_text().is_ok_and(|unwanted| &*unwanted == "/"));

fn trim(args: &[Value]) -> Outcome {
    let unwanted: std::collections::BTreeSet<char> = args[1].to_text()?.chars().collect();
    Ok(args[0]
        .to_text()?
        .trim_matches(|letter| unwanted.contains(&letter))
        .into())
}
