//! Values, and the conversions that HCL makes without being asked.

use super::limits::{self, ELEMENT_BYTES, VALUE_DEPTH};
use super::number::Number;
use super::{Gap, Outcome};
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;
use unicode_normalization::UnicodeNormalization;

pub type Fields = BTreeMap<Rc<str>, Value>;

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    Number(Rc<Number>),
    String(Rc<str>),
    Sequence(SequenceKind, Rc<Measured<Vec<Value>>>),
    Mapping(MappingKind, Rc<Measured<Fields>>),
    Record(Record),
    /// Only ever an element of a collection.
    Gap(Gap),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SequenceKind {
    Tuple,
    List,
    Set,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MappingKind {
    Object,
    Map,
}

/// An object whose attributes the [`Host`](super::Host) computes when they are asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record(pub usize);

/// A collection with its totals, so that a value which shares its parts cannot grow unnoticed.
#[derive(Debug)]
pub struct Measured<T> {
    pub content: T,
    size: Size,
}

#[derive(Clone, Copy, Debug)]
struct Size {
    bytes: usize,
    depth: usize,
    /// It holds no gap and no record.
    plain: bool,
}

impl Size {
    fn of<'a>(elements: impl Iterator<Item = (usize, &'a Value)>) -> Result<Self, Gap> {
        let mut total = Self {
            bytes: ELEMENT_BYTES,
            depth: 1,
            plain: true,
        };
        for (key_bytes, element) in elements {
            let size = element.size();
            total.bytes = total.bytes.saturating_add(key_bytes + size.bytes);
            total.depth = total.depth.max(size.depth + 1);
            total.plain &= size.plain;
        }
        limits::check_size(total.bytes)?;
        if total.depth > VALUE_DEPTH {
            return Err(limits::exceeded(format_args!(
                "a value nests more than {VALUE_DEPTH} deep"
            )));
        }
        Ok(total)
    }
}

/// HCL keeps every string in normal form C.
pub fn normalized(text: &str) -> Rc<str> {
    if text.is_ascii() {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(normalized(text))
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(Rc::new(number))
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Number::from(count as i64).into()
    }
}

impl Value {
    /// A sequence of elements that already suit its kind. [`super::convert`] makes lists and sets of any others.
    pub fn sequence(kind: SequenceKind, content: Vec<Value>) -> Outcome {
        let size = Size::of(content.iter().map(|element| (0, element)))?;
        Ok(Self::Sequence(kind, Rc::new(Measured { content, size })))
    }

    pub fn mapping(kind: MappingKind, content: Fields) -> Outcome {
        let size = Size::of(content.iter().map(|(key, element)| (key.len(), element)))?;
        Ok(Self::Mapping(kind, Rc::new(Measured { content, size })))
    }

    pub fn tuple(content: Vec<Value>) -> Outcome {
        Self::sequence(SequenceKind::Tuple, content)
    }

    pub fn object(content: Fields) -> Outcome {
        Self::mapping(MappingKind::Object, content)
    }

    pub fn string_list<T: Into<Value>>(texts: impl IntoIterator<Item = T>) -> Outcome {
        let most = limits::VALUE_BYTES / ELEMENT_BYTES;
        Self::sequence(
            SequenceKind::List,
            texts.into_iter().take(most).map(Into::into).collect(),
        )
    }

    /// An outcome as an element of a collection.
    pub fn deferred(outcome: Outcome) -> Self {
        outcome.unwrap_or_else(|gap| Self::Gap(gap.escaped()))
    }

    /// An element of a collection as an outcome.
    pub fn known(&self) -> Outcome {
        match self {
            Self::Gap(gap) => Err(gap.clone()),
            other => Ok(other.clone()),
        }
    }

    fn size(&self) -> Size {
        let leaf = |bytes: usize, plain: bool| Size {
            bytes: ELEMENT_BYTES + bytes,
            depth: 0,
            plain,
        };
        match self {
            Self::Null | Self::Bool(_) | Self::Number(_) => leaf(0, true),
            Self::String(text) => leaf(text.len(), true),
            Self::Sequence(_, measured) => measured.size,
            Self::Mapping(_, measured) => measured.size,
            Self::Record(_) => leaf(0, false),
            Self::Gap(gap) => leaf(gap.shape().len(), false),
        }
    }

    pub fn bytes(&self) -> usize {
        self.size().bytes
    }

    /// Whether it is known throughout, with nothing left to compute.
    pub fn is_plain(&self) -> bool {
        self.size().plain
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The direct elements of a collection.
    pub fn elements(&self) -> Box<dyn Iterator<Item = &Value> + '_> {
        match self {
            Self::Sequence(_, measured) => Box::new(measured.content.iter()),
            Self::Mapping(_, measured) => Box::new(measured.content.values()),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// The same collection with other elements.
    pub fn map_elements(&self, mut change: impl FnMut(&Value) -> Outcome) -> Outcome {
        match self {
            Self::Sequence(kind, old) => Self::sequence(
                *kind,
                old.content.iter().map(change).collect::<Result<_, _>>()?,
            ),
            Self::Mapping(kind, old) => {
                let fields = old
                    .content
                    .iter()
                    .map(|(key, element)| Ok((key.clone(), change(element)?)));
                Self::mapping(*kind, fields.collect::<Result<_, Gap>>()?)
            }
            other => Ok(other.clone()),
        }
    }

    /// Every gap in it, at any depth.
    pub fn gaps(&self) -> Vec<Gap> {
        match self {
            Self::Gap(gap) => vec![gap.clone()],
            _ if self.is_plain() => Vec::new(),
            _ => self.elements().flat_map(Self::gaps).collect(),
        }
    }

    pub fn mismatch(&self, wanted: &str) -> Gap {
        let found = match self {
            Self::Gap(gap) => return gap.clone(),
            Self::Null => "null",
            Self::Bool(_) => "a bool",
            Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::Sequence(SequenceKind::Set, _) => "a set",
            Self::Sequence(..) => "a list",
            Self::Mapping(..) | Self::Record(_) => "an object",
        };
        Gap::error(format!("{wanted} is required, but this is {found}"))
    }

    pub fn to_text(&self) -> Result<Rc<str>, Gap> {
        match self {
            Self::String(text) => Ok(text.clone()),
            Self::Bool(value) => Ok(value.to_string().into()),
            Self::Number(number) => Ok(number.text()?.into()),
            other => Err(other.mismatch("a string")),
        }
    }

    pub fn to_number(&self) -> Result<Rc<Number>, Gap> {
        match self {
            Self::Number(number) => Ok(number.clone()),
            Self::String(text) => Number::parse(text).map(Rc::new),
            other => Err(other.mismatch("a number")),
        }
    }

    pub fn to_i64(&self) -> Result<i64, Gap> {
        self.to_number()?.to_i64()
    }

    pub fn to_bool(&self) -> Result<bool, Gap> {
        match self {
            Self::Bool(value) => Ok(*value),
            Self::String(text) if matches!(&**text, "true" | "1") => Ok(true),
            Self::String(text) if matches!(&**text, "false" | "0") => Ok(false),
            other => Err(other.mismatch("a bool")),
        }
    }

    pub fn items(&self) -> Result<&[Value], Gap> {
        match self {
            Self::Sequence(_, measured) => Ok(&measured.content),
            other => Err(other.mismatch("a list")),
        }
    }

    pub fn texts(&self) -> Result<Vec<Rc<str>>, Gap> {
        self.items()?.iter().map(Self::to_text).collect()
    }

    pub fn fields(&self) -> Result<&Fields, Gap> {
        match self {
            Self::Mapping(_, measured) => Ok(&measured.content),
            other => Err(other.mismatch("a map")),
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Bool(_) => 0,
            Self::Number(_) => 1,
            Self::String(_) => 2,
            Self::Sequence(..) => 3,
            Self::Mapping(..) => 4,
            Self::Record(_) | Self::Gap(_) => 5,
            Self::Null => 6,
        }
    }
}

/// For plain values. As in HCL, values of different kinds are never equal.
impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Number(a), Self::Number(b)) => a.total_cmp(b),
            (Self::String(a), Self::String(b)) => a.cmp(b),
            (Self::Sequence(kind, a), Self::Sequence(other, b)) => {
                (kind, &a.content).cmp(&(other, &b.content))
            }
            (Self::Mapping(kind, a), Self::Mapping(other, b)) => {
                (kind, &a.content).cmp(&(other, &b.content))
            }
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}
