//! Numbers. HCL's are binary floats of 512 bits; ours are decimals that know when the two would print differently.

use super::Gap;
use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, One, RoundingMode, Signed, ToPrimitive, Zero};
use std::cmp::Ordering;

const MANTISSA_BITS: i64 = 512;
/// Decimals of up to this many digits survive the trip through 512 bits.
const SAFE_DIGITS: u64 = 90;
const MAX_EXPONENT: u64 = 1000;

#[derive(Clone, Debug)]
pub struct Number {
    value: BigDecimal,
    /// Whether every digit is the one that HCL would print.
    exact: bool,
}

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
            exact: true,
        }
    }
}

impl Number {
    fn new(value: BigDecimal, exact: bool) -> Result<Self, Gap> {
        if value.fractional_digit_count().unsigned_abs() > MAX_EXPONENT
            || value.digits() > MAX_EXPONENT
        {
            return Err(out_of_range());
        }
        let value = value.normalized();
        Ok(Self {
            exact: exact && value.digits() <= SAFE_DIGITS,
            value,
        })
    }

    pub fn parse(text: &str) -> Result<Self, Gap> {
        let unsigned = text.trim_start_matches(['+', '-']);
        if text.len() as u64 > MAX_EXPONENT || unsigned.eq_ignore_ascii_case("inf") {
            return Err(out_of_range());
        }
        // The standard parser has Go's grammar, but for words such as NaN.
        if text.parse::<f64>().is_err() || unsigned.starts_with(char::is_alphabetic) {
            return Err(Gap::error("a number is required"));
        }
        Self::new(text.parse().map_err(|_| out_of_range())?, true)
    }

    pub fn from_integer(value: BigInt) -> Result<Self, Gap> {
        Self::new(value.into(), true)
    }

    /// The result of a library function, whose last digits Go may compute differently unless it is a round one.
    pub fn from_f64(value: f64) -> Result<Self, Gap> {
        let decimal = value.to_string().parse().map_err(|_| out_of_range())?;
        Self::new(
            decimal,
            value.abs() < 2f64.powi(53) && (value * 1024.0).fract() == 0.0,
        )
    }

    pub fn to_f64(&self) -> f64 {
        self.value.to_f64().unwrap_or(f64::NAN)
    }

    pub fn decimal(&self) -> Result<&BigDecimal, Gap> {
        if self.exact {
            Ok(&self.value)
        } else {
            Err(Gap::unknown(
                "the last digits of this number are not certain",
            ))
        }
    }

    pub fn text(&self) -> Result<String, Gap> {
        Ok(self.decimal()?.to_plain_string())
    }

    pub fn integer(&self) -> Result<BigInt, Gap> {
        if !self.decimal()?.is_integer() {
            return Err(Gap::error("a whole number is required"));
        }
        Ok(self.value.with_scale(0).into_bigint_and_exponent().0)
    }

    pub fn to_i64(&self) -> Result<i64, Gap> {
        self.integer()?
            .to_i64()
            .ok_or_else(|| Gap::error("the number is too large"))
    }

    /// An order for sorting; [`Self::compare`] is the one that the language sees.
    pub fn total_cmp(&self, other: &Self) -> Ordering {
        self.value.cmp(&other.value)
    }

    pub fn compare(&self, other: &Self) -> Result<Ordering, Gap> {
        if !(self.exact && other.exact)
            && (&self.value - &other.value).abs() < BigDecimal::new(BigInt::one(), 9)
        {
            return Err(Gap::unknown(
                "these numbers are too close to compare with certainty",
            ));
        }
        Ok(self.total_cmp(other))
    }

    pub fn negated(&self) -> Self {
        Self {
            value: -&self.value,
            exact: self.exact,
        }
    }

    pub fn is_negative(&self) -> bool {
        self.value.is_negative()
    }

    pub fn rounded(&self, mode: RoundingMode) -> Result<Self, Gap> {
        self.compare(&Self::new(self.value.round(0), true)?)?;
        Self::new(self.value.with_scale_round(0, mode), true)
    }

    pub fn apply(&self, operation: Arithmetic, other: &Self) -> Result<Self, Gap> {
        let (left, right) = (&self.value, &other.value);
        let value = match operation {
            Arithmetic::Divide | Arithmetic::Remainder if right.is_zero() => {
                return Err(Gap::unknown("division by zero"));
            }
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => left * right,
            Arithmetic::Divide => left / right,
            Arithmetic::Remainder => left % right,
        };
        let whole = left.is_integer() && right.is_integer() && value.is_integer();
        let exact =
            self.exact && other.exact && (whole || binary_agrees(operation, left, right, &value));
        Self::new(value, exact)
    }
}

fn out_of_range() -> Gap {
    Gap::unknown("the number is too large or too precise")
}

type Fraction = (BigInt, BigInt);

/// Whether binary arithmetic lands on the float that is nearest to the decimal result.
fn binary_agrees(
    operation: Arithmetic,
    left: &BigDecimal,
    right: &BigDecimal,
    result: &BigDecimal,
) -> bool {
    let ((a, b), (c, d)) = (
        nearest_float(fraction(left)),
        nearest_float(fraction(right)),
    );
    let computed = nearest_float(match operation {
        Arithmetic::Add => (a * &d + c * &b, b * d),
        Arithmetic::Subtract => (a * &d - c * &b, b * d),
        Arithmetic::Multiply => (a * c, b * d),
        Arithmetic::Divide => (a * d * c.signum(), b * c.abs()),
        Arithmetic::Remainder => ((a * &d) % (c * &b), b * d),
    });
    let expected = nearest_float(fraction(result));
    computed.0 * expected.1 == expected.0 * computed.1
}

fn fraction(decimal: &BigDecimal) -> Fraction {
    let (digits, scale) = decimal.as_bigint_and_exponent();
    let power = BigInt::from(10).pow(scale.unsigned_abs() as u32);
    if scale < 0 {
        (digits * power, BigInt::one())
    } else {
        (digits, power)
    }
}

fn nearest_float((numerator, denominator): Fraction) -> Fraction {
    let scaled = |shift: i64| {
        (
            numerator.abs() << shift.max(0),
            &denominator << (-shift).max(0),
        )
    };
    let mut shift = MANTISSA_BITS - (numerator.bits() as i64 - denominator.bits() as i64);
    let (top, bottom) = scaled(shift);
    if (top / bottom).bits() as i64 > MANTISSA_BITS {
        shift -= 1;
    }
    let (top, bottom) = scaled(shift);
    let (mantissa, twice_rest): Fraction = (&top / &bottom, (top % &bottom) * 2);
    let round_up = twice_rest > bottom || (twice_rest == bottom && mantissa.bit(0));
    let mantissa = (mantissa + u8::from(round_up)) * numerator.signum();
    (mantissa << (-shift).max(0), BigInt::one() << shift.max(0))
}
