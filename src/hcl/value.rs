//! Values, and the conversions that HCL makes without being asked.

use super::gap::GapOf;
use super::number::Number;
use super::size::{ELEMENT_BYTES, Size, VALUE_BYTES};
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;
use unicode_normalization::UnicodeNormalization;

/// The lack of a value: why there is none, and what is known of it all the same.
pub type Gap = GapOf<Value>;

/// What evaluating an expression gives. Even an `Ok` collection may have gaps among its elements.
pub type Outcome = Result<Value, Gap>;

/// The content of an object or a map, in the order in which HCL iterates over it.
pub type Fields = BTreeMap<Rc<str>, Value>;

/// An HCL value. Cloning is cheap, because its parts are shared.
///
/// Unlike HCL, we do not track the type of a null, or the element type of an empty collection.
#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    Number(Rc<Number>),
    /// Text that is [`normalized`].
    String(Rc<str>),
    Sequence(SequenceKind, Rc<Measured<Vec<Value>>>),
    Mapping(MappingKind, Rc<Measured<Fields>>),
    Record(Record),
    /// An element of a collection, or an argument of a call, that has no value. Anywhere else, a
    /// gap is the `Err` of an [`Outcome`].
    Gap(Gap),
}

/// HCL's kinds of sequence. Sequences of different kinds are never equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SequenceKind {
    /// What `[...]` makes. Its elements may differ in type.
    Tuple,
    /// Its elements have one type.
    List,
    /// Its elements have one type, and are sorted and distinct.
    Set,
}

/// HCL's kinds of mapping. Mappings of different kinds are never equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MappingKind {
    /// What `{...}` makes. Its elements may differ in type.
    Object,
    /// Its elements have one type.
    Map,
}

/// An object whose attributes the [`Host`](super::Host) computes when they are asked for, such as
/// `local`. The number means something only to the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record(pub usize);

/// The content of a collection, with its size, which was checked when it was built.
#[derive(Debug)]
pub struct Measured<T> {
    pub content: T,
    size: Size,
}

/// Returns `text` in Unicode's normal form C, in which HCL keeps every string.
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

/// Building values. Each function fails if the collection would be too large or nest too deeply.
impl Value {
    /// Makes a sequence of elements that already suit its kind. For any others, see
    /// [`convert`](super::convert).
    pub fn sequence(kind: SequenceKind, content: Vec<Value>) -> Outcome {
        let mut size = Size::EMPTY_COLLECTION;
        for element in &content {
            size.add_element("", element.size());
        }
        size.check()?;
        Ok(Self::Sequence(kind, Rc::new(Measured { content, size })))
    }

    /// Makes a mapping of elements that already suit its kind.
    pub fn mapping(kind: MappingKind, content: Fields) -> Outcome {
        let mut size = Size::EMPTY_COLLECTION;
        for (key, element) in &content {
            size.add_element(key, element.size());
        }
        size.check()?;
        Ok(Self::Mapping(kind, Rc::new(Measured { content, size })))
    }

    /// Makes what `[...]` would make of these elements.
    pub fn tuple(content: Vec<Value>) -> Outcome {
        Self::sequence(SequenceKind::Tuple, content)
    }

    /// Makes what `{...}` would make of these attributes.
    pub fn object(content: Fields) -> Outcome {
        Self::mapping(MappingKind::Object, content)
    }

    /// Makes a list of strings.
    pub fn string_list<T: Into<Value>>(texts: impl IntoIterator<Item = T>) -> Outcome {
        // A list of this length fails the size check, so there is no need to build a longer one.
        const TOO_MANY: usize = VALUE_BYTES / ELEMENT_BYTES;
        let items = texts.into_iter().take(TOO_MANY).map(Into::into).collect();
        Self::sequence(SequenceKind::List, items)
    }

    /// Makes the same kind of collection with each element changed, and stops at the first change
    /// that fails. Any other value is returned as it is.
    pub fn map_elements(&self, mut change: impl FnMut(&Value) -> Outcome) -> Outcome {
        match self {
            Self::Sequence(kind, old) => {
                let items = old.content.iter().map(change).collect::<Result<_, _>>()?;
                Self::sequence(*kind, items)
            }
            Self::Mapping(kind, old) => {
                let fields = old
                    .content
                    .iter()
                    .map(|(key, element)| Ok((key.clone(), change(element)?)))
                    .collect::<Result<_, Gap>>()?;
                Self::mapping(*kind, fields)
            }
            other => Ok(other.clone()),
        }
    }
}

/// Looking at values, and at the gaps in them.
impl Value {
    /// Turns an outcome into an element of a collection, where a gap waits until it is needed.
    ///
    /// Terragrunt would have failed on building the collection, so a `try` around a later use of
    /// the element does not catch its error.
    pub fn deferred(outcome: Outcome) -> Self {
        outcome.unwrap_or_else(|gap| Self::Gap(gap.escaped()))
    }

    /// Turns an element of a collection into an outcome. It fails if the element itself is a gap.
    pub fn known(&self) -> Outcome {
        match self {
            Self::Gap(gap) => Err(gap.clone()),
            other => Ok(other.clone()),
        }
    }

    /// Returns what the value counts for against the limits. This takes constant time.
    pub fn bytes(&self) -> usize {
        self.size().bytes
    }

    /// Tells whether the value is known throughout, with no gap and no record at any depth.
    pub fn is_plain(&self) -> bool {
        self.size().is_plain
    }

    /// Tells whether the value is certainly null. A gap is not.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Returns the kind of a sequence, or `None` for any other value.
    pub(super) fn sequence_kind(&self) -> Option<SequenceKind> {
        match self {
            Self::Sequence(kind, _) => Some(*kind),
            _ => None,
        }
    }

    /// Tells whether the value is a map, which an object is not.
    pub(super) fn is_map(&self) -> bool {
        matches!(self, Self::Mapping(MappingKind::Map, _))
    }

    /// Iterates over the direct elements of a collection. Any other value has none.
    pub fn elements(&self) -> Box<dyn Iterator<Item = &Value> + '_> {
        match self {
            Self::Sequence(_, items) => Box::new(items.content.iter()),
            Self::Mapping(_, fields) => Box::new(fields.content.values()),
            _ => Box::new(std::iter::empty()),
        }
    }

    /// Returns every gap in the value, at any depth. Records are not looked into.
    pub fn gaps(&self) -> Vec<Gap> {
        match self {
            Self::Gap(gap) => vec![gap.clone()],
            _ if self.is_plain() => Vec::new(),
            _ => self.elements().flat_map(Self::gaps).collect(),
        }
    }

    fn size(&self) -> Size {
        match self {
            Self::Null | Self::Bool(_) | Self::Number(_) => Size::of_primitive(0),
            Self::String(text) => Size::of_primitive(text.len()),
            Self::Sequence(_, items) => items.size,
            Self::Mapping(_, fields) => fields.size,
            Self::Record(_) => Size::of_placeholder(0),
            Self::Gap(gap) => Size::of_placeholder(gap.shape().len()),
        }
    }
}

/// Taking a value as a certain type. Where HCL would refuse, each function fails with a
/// [mismatch](Self::mismatch).
impl Value {
    /// Makes the error for a value that is not what is `wanted`, such as "a string". A gap might be
    /// of any type, so it is returned as it is.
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

    /// Takes a string, a bool or a number as text. A number's digits must be certain.
    pub fn to_text(&self) -> Result<Rc<str>, Gap> {
        match self {
            Self::String(text) => Ok(text.clone()),
            Self::Bool(value) => Ok(value.to_string().into()),
            Self::Number(number) => Ok(number.text()?.into()),
            other => Err(other.mismatch("a string")),
        }
    }

    /// Takes a number, or a string that spells one.
    pub fn to_number(&self) -> Result<Rc<Number>, Gap> {
        match self {
            Self::Number(number) => Ok(number.clone()),
            Self::String(text) => Ok(Rc::new(Number::parse(text)?)),
            other => Err(other.mismatch("a number")),
        }
    }

    /// Takes a whole number that fits in 64 bits, or a string that spells one.
    pub fn to_i64(&self) -> Result<i64, Gap> {
        Ok(self.to_number()?.to_i64()?)
    }

    /// Takes a bool, or one of the four strings that HCL accepts for one.
    pub fn to_bool(&self) -> Result<bool, Gap> {
        match self {
            Self::Bool(value) => Ok(*value),
            Self::String(text) if matches!(&**text, "true" | "1") => Ok(true),
            Self::String(text) if matches!(&**text, "false" | "0") => Ok(false),
            other => Err(other.mismatch("a bool")),
        }
    }

    /// Returns the elements of a tuple, a list or a set. Some of them may be gaps.
    pub fn items(&self) -> Result<&[Value], Gap> {
        match self {
            Self::Sequence(_, items) => Ok(&items.content),
            other => Err(other.mismatch("a list")),
        }
    }

    /// Takes each element of a sequence [as text](Self::to_text).
    pub fn texts(&self) -> Result<Vec<Rc<str>>, Gap> {
        self.items()?.iter().map(Self::to_text).collect()
    }

    /// Returns the content of an object or a map. A record must be
    /// [opened](super::Evaluator::open) first.
    pub fn fields(&self) -> Result<&Fields, Gap> {
        match self {
            Self::Mapping(_, fields) => Ok(&fields.content),
            other => Err(other.mismatch("a map")),
        }
    }
}

/// The order among values of different types. Null comes last, as it does in HCL's sets.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum TypeRank {
    Bool,
    Number,
    String,
    Sequence,
    Mapping,
    Placeholder,
    Null,
}

impl TypeRank {
    fn of(value: &Value) -> Self {
        match value {
            Value::Bool(_) => Self::Bool,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Sequence(..) => Self::Sequence,
            Value::Mapping(..) => Self::Mapping,
            Value::Record(_) | Value::Gap(_) => Self::Placeholder,
            Value::Null => Self::Null,
        }
    }
}

/// The order means something only for [plain](Value::is_plain) values, since all gaps and records
/// count as equal. As in HCL, values of different types are never equal.
impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Bool(left), Self::Bool(right)) => left.cmp(right),
            (Self::Number(left), Self::Number(right)) => left.total_cmp(right),
            (Self::String(left), Self::String(right)) => left.cmp(right),
            (Self::Sequence(left_kind, left), Self::Sequence(right_kind, right)) => left_kind
                .cmp(right_kind)
                .then_with(|| left.content.cmp(&right.content)),
            (Self::Mapping(left_kind, left), Self::Mapping(right_kind, right)) => left_kind
                .cmp(right_kind)
                .then_with(|| left.content.cmp(&right.content)),
            _ => TypeRank::of(self).cmp(&TypeRank::of(other)),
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
