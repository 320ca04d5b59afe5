//! `format` and `formatlist`.

use super::{Function, MANY, Needs, error, json, unsupported};
use crate::hcl::{Gap, Outcome, Value, limits};
use bigdecimal::{RoundingMode, Signed};
use regex::Regex;
use std::sync::LazyLock;
use unicode_segmentation::UnicodeSegmentation;

pub const FUNCTIONS: &[Function] = &[
    Function::new("format", 1..=MANY, |a| {
        format(&a[0].to_text()?, &a[1..]).map(Value::from)
    })
    .needing(Needs::Text(|args| {
        args[0]
            .to_text()
            .is_ok_and(|layout| layout.split('%').skip(1).all(|verb| verb.starts_with('s')))
    })),
    Function::new("formatlist", 1..=MANY, format_list),
];

struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    letter: &'a str,
}

fn format(layout: &str, args: &[Value]) -> Result<String, Gap> {
    static VERB: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"%(?:%|([-+ #0]*)([0-9]*)(?:\.([0-9]*))?(?:\[([0-9]+)\])?([a-zA-Z]))?")
            .expect("the pattern is valid")
    });
    let (mut out, mut copied, mut next, mut used) = (String::new(), 0, 0, 0);
    for found in VERB.captures_iter(layout) {
        let whole = found.get_match();
        out += &layout[copied..whole.start()];
        copied = whole.end();
        let group = |index: usize| found.get(index).map(|group| group.as_str());
        let count = |digits: &str| {
            if digits.is_empty() {
                0
            } else {
                digits.parse().unwrap_or(usize::MAX)
            }
        };
        let Some(letter) = group(5) else {
            if whole.len() == 1 {
                return error("the format has an incomplete verb");
            }
            out.push('%');
            continue;
        };
        let (flags, width, precision) = (
            group(1).unwrap_or(""),
            group(2).map_or(0, count),
            group(3).map(count),
        );
        limits::check_size(
            out.len()
                .saturating_add(width)
                .saturating_add(precision.unwrap_or(0)),
        )?;
        next = group(4).map_or(next + 1, count);
        used = used.max(next);
        let Some(arg) = args.get(next.wrapping_sub(1)) else {
            return error("the format needs more arguments");
        };
        out += &Verb {
            flags,
            width,
            precision,
            letter,
        }
        .apply(arg)?;
    }
    if used < args.len() {
        return error("the format leaves arguments unused");
    }
    Ok(out + &layout[copied..])
}

impl Verb<'_> {
    fn apply(&self, arg: &Value) -> Result<String, Gap> {
        let text = match (self.letter, arg) {
            ("v", Value::String(text)) if !self.flags.contains('#') => text.to_string(),
            ("v", Value::Number(number)) if !self.flags.contains('#') => {
                // Outside this range the verb switches to an exponent.
                let size = number.to_f64().abs();
                if size != 0.0 && !(1e-4..1e6).contains(&size) {
                    return unsupported("%v of a very large or very small number");
                }
                number.text()?
            }
            ("v", _) => json::encode(arg)?,
            ("t", _) => return Ok(arg.to_bool()?.to_string()),
            ("s" | "q", _) => {
                let limit = self
                    .precision
                    .filter(|precision| *precision > 0)
                    .unwrap_or(usize::MAX);
                let text: String = arg.to_text()?.graphemes(true).take(limit).collect();
                if self.letter == "q" {
                    json::encode(&text.into())?
                } else {
                    text
                }
            }
            ("b" | "d" | "o" | "x" | "X" | "f", _) => return self.number(arg),
            ("e" | "E" | "g" | "G", _) => return unsupported("a format with an exponent"),
            _ => return error(format_args!("%{} is not a format verb", self.letter)),
        };
        Ok(self.pad(&text, if self.flags.contains('0') { "0" } else { " " }))
    }

    fn number(&self, arg: &Value) -> Result<String, Gap> {
        let number = arg.to_number()?;
        if self.flags.contains('#') || self.precision.is_some_and(|precision| precision > 60) {
            return unsupported("this number format");
        }
        let digits = if self.letter == "f" {
            let (size, scale) = (number.decimal()?.abs(), self.precision.unwrap_or(6) as i64);
            let [up, down] = [RoundingMode::HalfUp, RoundingMode::HalfDown]
                .map(|mode| size.with_scale_round(scale, mode));
            // A decimal tie is one in binary only if the number is a binary fraction.
            if up != down && !(&size * bigdecimal::BigDecimal::from(1u64 << 32)).is_integer() {
                return unsupported("rounding a number that lies halfway");
            }
            size.with_scale_round(scale, RoundingMode::HalfEven)
                .to_plain_string()
        } else {
            let radix = [("b", 2), ("o", 8), ("d", 10)]
                .iter()
                .find(|(letter, _)| *letter == self.letter);
            let digits = number
                .integer()?
                .abs()
                .to_str_radix(radix.map_or(16, |(_, radix)| *radix));
            let digits = if self.letter == "X" {
                digits.to_uppercase()
            } else {
                digits
            };
            format!("{digits:0>0$}", self.precision.unwrap_or(0))
        };
        let positive = ["+", " "]
            .into_iter()
            .find(|sign| self.flags.contains(sign))
            .unwrap_or("");
        let sign = if number.is_negative() { "-" } else { positive };
        if self.flags.contains('0')
            && !self.flags.contains('-')
            && (self.letter == "f" || self.precision.is_none())
        {
            return Ok(format!(
                "{sign}{}{digits}",
                "0".repeat(self.width.saturating_sub(sign.len() + digits.len()))
            ));
        }
        Ok(self.pad(&format!("{sign}{digits}"), " "))
    }

    fn pad(&self, text: &str, filler: &str) -> String {
        if self.width == 0 {
            return text.into();
        }
        let padding = filler.repeat(self.width.saturating_sub(text.graphemes(true).count()));
        if self.flags.contains('-') {
            format!("{text}{padding}")
        } else {
            format!("{padding}{text}")
        }
    }
}

fn format_list(args: &[Value]) -> Outcome {
    let (layout, args) = (args[0].to_text()?, &args[1..]);
    let mut lengths = args
        .iter()
        .filter_map(|arg| arg.items().ok())
        .map(<[Value]>::len);
    let rows = lengths.next().unwrap_or(1);
    if lengths.any(|length| length != rows) {
        return error("the lists have different lengths");
    }
    let (mut lines, mut bytes) = (Vec::new(), 0);
    for row in 0..rows {
        let cells: Vec<Value> = args
            .iter()
            .map(|arg| arg.items().map_or(arg, |items| &items[row]).clone())
            .collect();
        let line = format(&layout, &cells)?;
        bytes += line.len().max(layout.len());
        limits::check_size(bytes)?;
        lines.push(line);
    }
    Value::string_list(lines)
}
