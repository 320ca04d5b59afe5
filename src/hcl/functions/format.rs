//! `format` and `formatlist`, whose verbs resemble those of Go's `fmt`.

use super::function::{Function, MANY, Needs, error, unsupported};
use super::json;
use crate::hcl::limits;
use crate::hcl::number::Number;
use crate::hcl::value::{Gap, Outcome, Value};
use bigdecimal::{BigDecimal, RoundingMode, Signed};
use regex::{Captures, Regex};
use std::sync::LazyLock;
use unicode_segmentation::UnicodeSegmentation;

pub const FUNCTIONS: &[Function] = &[
    Function::new("format", 1..=MANY, format).needing(Needs::Text {
        keeps_holes: has_only_plain_string_verbs,
    }),
    Function::new("formatlist", 1..=MANY, formatlist),
];

/// How many decimal places `%f` prints unless it is told.
const DEFAULT_PLACES: usize = 6;
/// The highest precision for a number at which we are sure of Go's digits.
const HIGHEST_PRECISION: usize = 60;

/// Matches a whole verb, `%%`, or else a lone `%`.
static VERB: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"%(?:%|",
        r"([-+ #0]*)",        // flags
        r"([0-9]*)",          // width
        r"(?:\.([0-9]*))?",   // precision
        r"(?:\[([0-9]+)\])?", // argument number
        r"([a-zA-Z])",        // letter
        r")?",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

fn format(args: &[Value]) -> Outcome {
    let layout = args[0].to_text()?;
    render(&layout, &args[1..]).map(Value::from)
}

/// A bare `%s` copies a hole as it is. Any other verb might pad, cut or convert it.
fn has_only_plain_string_verbs(args: &[Value]) -> bool {
    let Ok(layout) = args[0].to_text() else {
        return false;
    };
    let mut after_percent_signs = layout.split('%').skip(1);
    after_percent_signs.all(|rest| rest.starts_with('s'))
}

/// Formats once for each position in the lists. An argument that is no list is used every time.
fn formatlist(args: &[Value]) -> Outcome {
    let layout = args[0].to_text()?;
    let columns = &args[1..];
    let mut lines = Vec::new();
    let mut total_bytes = 0;
    for row in 0..row_count(columns)? {
        let cells: Vec<Value> = columns.iter().map(|column| cell(column, row)).collect();
        let line = render(&layout, &cells)?;
        // Reading a long layout is work too, even if it prints little.
        total_bytes += line.len().max(layout.len());
        limits::check_size(total_bytes)?;
        lines.push(line);
    }
    Value::string_list(lines)
}

fn row_count(columns: &[Value]) -> Result<usize, Gap> {
    let lists = columns.iter().filter_map(|column| column.items().ok());
    let mut lengths = lists.map(|items| items.len());
    let count = lengths.next().unwrap_or(1);
    if lengths.any(|length| length != count) {
        return error("the lists have different lengths");
    }
    Ok(count)
}

fn cell(column: &Value, row: usize) -> Value {
    match column {
        Value::Sequence(_, items) => items.content[row].clone(),
        single => single.clone(),
    }
}

fn render(layout: &str, args: &[Value]) -> Result<String, Gap> {
    let mut output = String::new();
    let mut copied_until = 0;
    // Arguments are numbered from 1, as in `%[1]s`.
    let mut argument_number = 0;
    let mut highest_number_used = 0;
    for captures in VERB.captures_iter(layout) {
        let matched = captures.get_match();
        output += &layout[copied_until..matched.start()];
        copied_until = matched.end();
        if matched.as_str() == "%%" {
            output.push('%');
            continue;
        }
        let Some(verb) = Verb::from_captures(&captures) else {
            return error("the format has an incomplete verb");
        };
        limits::check_size(output.len().saturating_add(verb.most_padding()))?;

        argument_number = verb.argument_number.unwrap_or(argument_number + 1);
        highest_number_used = highest_number_used.max(argument_number);
        if argument_number == 0 || argument_number > args.len() {
            return error("the format needs more arguments");
        }
        output += &verb.apply(&args[argument_number - 1])?;
    }
    if highest_number_used < args.len() {
        return error("the format leaves arguments unused");
    }
    output += &layout[copied_until..];
    Ok(output)
}

/// One verb, such as `%-8.2[1]f`.
struct Verb<'a> {
    flags: Flags,
    /// The least number of characters to print.
    width: usize,
    precision: Option<usize>,
    argument_number: Option<usize>,
    letter: &'a str,
}

struct Flags {
    /// `-`
    aligns_left: bool,
    /// `0`
    pads_with_zeros: bool,
    /// `#`
    is_alternate: bool,
    /// What stands before a number that is not negative: `+`, a space or nothing.
    positive_sign: &'static str,
}

impl Flags {
    fn parse(flags: &str) -> Self {
        let positive_sign = if flags.contains('+') {
            "+"
        } else if flags.contains(' ') {
            " "
        } else {
            ""
        };
        Self {
            aligns_left: flags.contains('-'),
            pads_with_zeros: flags.contains('0'),
            is_alternate: flags.contains('#'),
            positive_sign,
        }
    }
}

impl<'a> Verb<'a> {
    /// Reads a match of [`VERB`], unless it has no letter.
    fn from_captures(captures: &Captures<'a>) -> Option<Self> {
        let [flags, width, precision, argument_number, letter] =
            [1, 2, 3, 4, 5].map(|group| captures.get(group).map(|found| found.as_str()));
        Some(Self {
            flags: Flags::parse(flags?),
            width: parse_count(width?),
            precision: precision.map(parse_count),
            argument_number: argument_number.map(parse_count),
            letter: letter?,
        })
    }

    fn most_padding(&self) -> usize {
        self.width.saturating_add(self.precision.unwrap_or(0))
    }

    fn apply(&self, arg: &Value) -> Result<String, Gap> {
        let text = match self.letter {
            "v" => self.default_form(arg)?,
            "s" => self.truncated(arg)?,
            "q" => json::encode(&self.truncated(arg)?.into())?,
            // Terraform ignores the width of a bool.
            "t" => return Ok(arg.to_bool()?.to_string()),
            "b" | "d" | "o" | "x" | "X" | "f" => return self.number(arg),
            "e" | "E" | "g" | "G" => return unsupported("a format with an exponent"),
            letter => return error(format_args!("%{letter} is not a format verb")),
        };
        let filler = if self.flags.pads_with_zeros { "0" } else { " " };
        Ok(self.pad(&text, filler))
    }

    /// `%v` prints a string or a number plainly, and anything else as JSON. `%#v` is always JSON.
    fn default_form(&self, arg: &Value) -> Result<String, Gap> {
        if self.flags.is_alternate {
            return json::encode(arg);
        }
        match arg {
            Value::String(text) => Ok(text.to_string()),
            Value::Number(number) => {
                let magnitude = number.to_f64().abs();
                let go_may_use_exponent = magnitude != 0.0 && !(1e-4..1e6).contains(&magnitude);
                if go_may_use_exponent {
                    return unsupported("%v of a very large or very small number");
                }
                Ok(number.text()?)
            }
            _ => json::encode(arg),
        }
    }

    /// For a string, the precision is the most graphemes to print. To Terraform, zero is no limit.
    fn truncated(&self, arg: &Value) -> Result<String, Gap> {
        let limit = match self.precision {
            None | Some(0) => usize::MAX,
            Some(limit) => limit,
        };
        Ok(arg.to_text()?.graphemes(true).take(limit).collect())
    }

    fn number(&self, arg: &Value) -> Result<String, Gap> {
        let number = arg.to_number()?;
        let is_too_precise = self.precision.is_some_and(|it| it > HIGHEST_PRECISION);
        if self.flags.is_alternate || is_too_precise {
            return unsupported("this number format");
        }
        let is_integer_verb = self.letter != "f";
        let digits = if is_integer_verb {
            self.integer_digits(&number)?
        } else {
            self.decimal_digits(&number)?
        };
        let sign = if number.is_negative() {
            "-"
        } else {
            self.flags.positive_sign
        };

        // In Go, the `0` flag gives way to `-`, and to the precision of an integer.
        let has_integer_precision = is_integer_verb && self.precision.is_some();
        if self.flags.pads_with_zeros && !self.flags.aligns_left && !has_integer_precision {
            let zeros = "0".repeat(self.width.saturating_sub(sign.len() + digits.len()));
            return Ok(format!("{sign}{zeros}{digits}"));
        }
        Ok(self.pad(&format!("{sign}{digits}"), " "))
    }

    /// Prints a whole number without its sign. The precision is the least number of digits.
    fn integer_digits(&self, number: &Number) -> Result<String, Gap> {
        let radix = match self.letter {
            "b" => 2,
            "o" => 8,
            "d" => 10,
            _ => 16,
        };
        let mut digits = number.integer()?.abs().to_str_radix(radix);
        if self.letter == "X" {
            digits.make_ascii_uppercase();
        }
        let least_digits = self.precision.unwrap_or(0);
        Ok(format!("{digits:0>least_digits$}"))
    }

    /// Prints a number without its sign. The precision is the number of decimal places.
    fn decimal_digits(&self, number: &Number) -> Result<String, Gap> {
        let magnitude = number.decimal()?.abs();
        let places = self.precision.unwrap_or(DEFAULT_PLACES) as i64;
        let rounded = |mode| magnitude.with_scale_round(places, mode);
        let is_tie = rounded(RoundingMode::HalfUp) != rounded(RoundingMode::HalfDown);
        // Go rounds the binary float, which for a number such as 0.15 lies to one side of the tie.
        if is_tie && !is_short_binary_fraction(&magnitude) {
            return unsupported("rounding a number that lies halfway");
        }
        Ok(rounded(RoundingMode::HalfEven).to_plain_string())
    }

    fn pad(&self, text: &str, filler: &str) -> String {
        if self.width == 0 {
            return text.into();
        }
        let missing = self.width.saturating_sub(text.graphemes(true).count());
        let padding = filler.repeat(missing);
        if self.flags.aligns_left {
            format!("{text}{padding}")
        } else {
            format!("{padding}{text}")
        }
    }
}

/// No digits mean zero. A count that overflows becomes the largest, which a later check refuses.
fn parse_count(digits: &str) -> usize {
    if digits.is_empty() {
        return 0;
    }
    digits.parse().unwrap_or(usize::MAX)
}

/// Tells whether 32 binary places hold the number exactly.
fn is_short_binary_fraction(number: &BigDecimal) -> bool {
    (number * BigDecimal::from(1u64 << 32)).is_integer()
}
