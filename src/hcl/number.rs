//! Numbers.
//!
//! HCL's numbers are binary floats of 512 bits. Ours are decimals that know when the two might
//! print differently, so that a wrong digit never ends up in a state's address.

use super::problem::{Kind, Problem};
use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, One, RoundingMode, Signed, ToPrimitive, Zero};
use std::cmp::Ordering;

/// The precision of HCL's floats.
const MANTISSA_BITS: i64 = 512;
/// Decimals of up to this many digits survive the trip through 512 bits.
const SAFE_DIGITS: u64 = 90;
/// The most digits, and the largest exponent, that we compute with.
const MOST_DIGITS: u64 = 1000;
/// Uncertain numbers are compared only if they differ within this many decimal places.
const TRUSTED_PLACES: i64 = 9;

/// A number, which knows whether its last digits are certain.
#[derive(Clone, Debug)]
pub struct Number {
    value: BigDecimal,
    digits: Digits,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Digits {
    /// Every digit is the one that HCL would print.
    Exact,
    /// The number is very close to HCL's, but may print differently, as `1 / 3` does.
    Approximate,
}

/// The operators that make a number of two numbers.
#[derive(Clone, Copy)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl From<i64> for Number {
    fn from(value: i64) -> Self {
        Self {
            value: value.into(),
            digits: Digits::Exact,
        }
    }
}

impl Number {
    fn new(value: BigDecimal, mut digits: Digits) -> Result<Self, Problem> {
        let exponent = value.fractional_digit_count().unsigned_abs();
        if exponent > MOST_DIGITS || value.digits() > MOST_DIGITS {
            return Err(out_of_range());
        }
        let value = value.normalized();
        if value.digits() > SAFE_DIGITS {
            digits = Digits::Approximate;
        }
        Ok(Self { value, digits })
    }

    /// Reads a decimal number. Infinity and enormous numbers are unknown, and other text is an
    /// error.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let unsigned = text.trim_start_matches(['+', '-']);
        if text.len() as u64 > MOST_DIGITS || unsigned.eq_ignore_ascii_case("inf") {
            return Err(out_of_range());
        }
        // Rust's parser of floats has Go's grammar, except that it also takes words such as NaN.
        let is_word = unsigned.starts_with(char::is_alphabetic);
        if is_word || text.parse::<f64>().is_err() {
            return Err(Problem::new(Kind::Error, "a number is required"));
        }
        let value = text.parse().map_err(|_| out_of_range())?;
        Self::new(value, Digits::Exact)
    }

    /// Takes a whole number. It fails if the number is enormous.
    pub fn from_integer(value: BigInt) -> Result<Self, Problem> {
        Self::new(value.into(), Digits::Exact)
    }

    /// Takes the result of a function such as `pow`. It fails unless the result is finite.
    ///
    /// Go may compute the last digits differently, so only a round result counts as exact.
    pub fn from_f64(value: f64) -> Result<Self, Problem> {
        let decimal = value.to_string().parse().map_err(|_| out_of_range())?;
        let fits_mantissa = value.abs() < 2f64.powi(53);
        let is_round = (value * 1024.0).fract() == 0.0;
        if fits_mantissa && is_round {
            Self::new(decimal, Digits::Exact)
        } else {
            Self::new(decimal, Digits::Approximate)
        }
    }

    /// Returns the nearest 64-bit float, whether or not the digits are certain.
    pub fn to_f64(&self) -> f64 {
        self.value.to_f64().unwrap_or(f64::NAN)
    }

    /// Returns the exact value. It is unknown if the last digits are not certain.
    pub fn decimal(&self) -> Result<&BigDecimal, Problem> {
        match self.digits {
            Digits::Exact => Ok(&self.value),
            Digits::Approximate => Err(unknown("the last digits of this number are not certain")),
        }
    }

    /// Prints the [exact value](Self::decimal) as HCL does, which is without an exponent.
    pub fn text(&self) -> Result<String, Problem> {
        Ok(self.decimal()?.to_plain_string())
    }

    /// Returns the [exact value](Self::decimal), and fails if it has a fraction.
    pub fn integer(&self) -> Result<BigInt, Problem> {
        if !self.decimal()?.is_integer() {
            return Err(Problem::new(Kind::Error, "a whole number is required"));
        }
        let (integer, _scale) = self.value.with_scale(0).into_bigint_and_exponent();
        Ok(integer)
    }

    /// Returns the [whole number](Self::integer), and fails if it does not fit.
    pub fn to_i64(&self) -> Result<i64, Problem> {
        self.integer()?
            .to_i64()
            .ok_or_else(|| Problem::new(Kind::Error, "the number is too large"))
    }

    /// Gives an order for sorting. [`Self::compare`] is the one that the language sees.
    pub fn total_cmp(&self, other: &Self) -> Ordering {
        self.value.cmp(&other.value)
    }

    /// Compares two numbers. The answer is unknown if uncertain digits could change it.
    pub fn compare(&self, other: &Self) -> Result<Ordering, Problem> {
        if !self.is_exact() || !other.is_exact() {
            let distance = (&self.value - &other.value).abs();
            let tolerance = BigDecimal::new(BigInt::one(), TRUSTED_PLACES);
            if distance < tolerance {
                return Err(unknown(
                    "these numbers are too close to compare with certainty",
                ));
            }
        }
        Ok(self.total_cmp(other))
    }

    /// Returns the number with the other sign, which is as certain as this one.
    pub fn negated(&self) -> Self {
        Self {
            value: -&self.value,
            digits: self.digits,
        }
    }

    /// Tells whether the number is below zero, without regard to uncertain digits.
    pub fn is_negative(&self) -> bool {
        self.value.is_negative()
    }

    /// Rounds to a whole number.
    ///
    /// The result is unknown for an uncertain number that is nearly whole, such as `1 / 3 * 3`,
    /// because HCL's may lie on the other side of the whole number.
    pub fn rounded(&self, mode: RoundingMode) -> Result<Self, Problem> {
        let nearest_whole = Self::new(self.value.round(0), Digits::Exact)?;
        self.compare(&nearest_whole)?;
        Self::new(self.value.with_scale_round(0, mode), Digits::Exact)
    }

    /// Computes `self`, the operator, `other`.
    ///
    /// An enormous result is unknown. So is division by zero, which in HCL can give an infinity.
    pub fn apply(&self, operation: Arithmetic, other: &Self) -> Result<Self, Problem> {
        let left = &self.value;
        let right = &other.value;
        let result = match operation {
            Arithmetic::Divide | Arithmetic::Remainder if right.is_zero() => {
                return Err(unknown("division by zero"));
            }
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => left * right,
            Arithmetic::Divide => left / right,
            Arithmetic::Remainder => left % right,
        };
        let operands_are_exact = self.is_exact() && other.is_exact();
        let all_are_whole = left.is_integer() && right.is_integer() && result.is_integer();
        if operands_are_exact && (all_are_whole || binary_agrees(operation, left, right, &result)) {
            Self::new(result, Digits::Exact)
        } else {
            Self::new(result, Digits::Approximate)
        }
    }

    fn is_exact(&self) -> bool {
        self.digits == Digits::Exact
    }
}

fn unknown(reason: &str) -> Problem {
    Problem::new(Kind::Unknown, reason)
}

fn out_of_range() -> Problem {
    unknown("the number is too large or too precise")
}

/// Tells whether HCL's arithmetic lands on the float that is nearest to our decimal result.
///
/// If so, HCL prints the same digits as we do. That is why `0.1 + 0.2` is known to be `0.3`.
fn binary_agrees(
    operation: Arithmetic,
    left: &BigDecimal,
    right: &BigDecimal,
    result: &BigDecimal,
) -> bool {
    let left = Fraction::of(left).nearest_float();
    let right = Fraction::of(right).nearest_float();
    let computed = left.apply(operation, right).nearest_float();
    let expected = Fraction::of(result).nearest_float();
    computed.numerator * expected.denominator == expected.numerator * computed.denominator
}

/// A rational number, which can hold both a decimal and a binary float without loss.
struct Fraction {
    numerator: BigInt,
    /// Always above zero.
    denominator: BigInt,
}

impl Fraction {
    fn new(numerator: BigInt, denominator: BigInt) -> Self {
        Self {
            numerator,
            denominator,
        }
    }

    fn of(decimal: &BigDecimal) -> Self {
        let (digits, scale) = decimal.as_bigint_and_exponent();
        let power = BigInt::from(10).pow(scale.unsigned_abs() as u32);
        if scale < 0 {
            Self::new(digits * power, BigInt::one())
        } else {
            Self::new(digits, power)
        }
    }

    /// Computes without rounding. A divisor must not be zero.
    fn apply(self, operation: Arithmetic, other: Self) -> Self {
        // The operands are a/b and c/d.
        let a = self.numerator;
        let b = self.denominator;
        let c = other.numerator;
        let d = other.denominator;
        match operation {
            Arithmetic::Add => Self::new(a * &d + c * &b, b * d),
            Arithmetic::Subtract => Self::new(a * &d - c * &b, b * d),
            Arithmetic::Multiply => Self::new(a * c, b * d),
            Arithmetic::Divide => Self::new(a * d * c.signum(), b * c.abs()),
            Arithmetic::Remainder => Self::new((a * &d) % (c * &b), b * d),
        }
    }

    /// Rounds to [`MANTISSA_BITS`] significant bits. A tie goes to the even side, as in Go.
    fn nearest_float(&self) -> Self {
        // Find the power of two that leaves exactly a mantissa's worth of bits before the point.
        let magnitude = self.numerator.bits() as i64 - self.denominator.bits() as i64;
        let mut shift = MANTISSA_BITS - magnitude;
        let trial = self.absolute_shifted_by(shift);
        if (trial.numerator / trial.denominator).bits() as i64 > MANTISSA_BITS {
            shift -= 1;
        }

        let scaled = self.absolute_shifted_by(shift);
        let mut mantissa = &scaled.numerator / &scaled.denominator;
        let twice_remainder: BigInt = (scaled.numerator % &scaled.denominator) * 2;
        let is_odd = mantissa.bit(0);
        let rounds_up = match twice_remainder.cmp(&scaled.denominator) {
            Ordering::Less => false,
            Ordering::Equal => is_odd,
            Ordering::Greater => true,
        };
        if rounds_up {
            mantissa += 1;
        }

        let signed = mantissa * self.numerator.signum();
        Self::new(signed << (-shift).max(0), BigInt::one() << shift.max(0))
    }

    /// Returns the absolute value times two to the power of `shift`, which may be negative.
    fn absolute_shifted_by(&self, shift: i64) -> Self {
        Self::new(
            self.numerator.abs() << shift.max(0),
            &self.denominator << (-shift).max(0),
        )
    }
}
