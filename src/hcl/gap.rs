//! The lack of a value, and what is known of the value all the same.

use super::holes::{ANY_SEGMENT, ANY_TEXT, may_hold_slash};
use super::problem::{Cause, Kind, Problem};
use super::source::Place;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The lack of a value. It may sit inside a collection, where it harms only those who need it.
///
/// Values hold gaps and gaps hold values, so the type of value is a parameter here. All other code
/// uses the alias [`Gap`](super::Gap). Cloning is cheap.
#[derive(Clone, Debug)]
pub struct GapOf<V>(Rc<Details<V>>);

#[derive(Clone, Debug)]
struct Details<V> {
    problem: Problem,
    shape: String,
    fields: BTreeMap<Rc<str>, V>,
}

/// Makes a gap of which nothing is known but its problem.
impl<V> From<Problem> for GapOf<V> {
    fn from(problem: Problem) -> Self {
        Self(Rc::new(Details {
            problem,
            shape: ANY_TEXT.into(),
            fields: BTreeMap::new(),
        }))
    }
}

impl<V: Clone> GapOf<V> {
    /// Says that Terragrunt may have a value here, but that we cannot tell which.
    pub fn unknown(reason: impl Into<String>) -> Self {
        Problem::new(Kind::Unknown, reason).into()
    }

    /// Says that Terragrunt fails here too. Use it only where that is certain, for `try` will go on
    /// to its fallback.
    pub fn error(reason: impl Into<String>) -> Self {
        Problem::new(Kind::Error, reason).into()
    }

    /// Says that the input is malformed in a way that `try` must not catch.
    pub fn broken(reason: impl Into<String>) -> Self {
        Problem::new(Kind::Broken, reason).into()
    }

    /// Returns why there is no value, in the form that is reported.
    pub fn problem(&self) -> &Problem {
        &self.0.problem
    }

    /// Returns what Terragrunt would do here.
    pub fn kind(&self) -> Kind {
        self.0.problem.kind
    }

    /// Returns the value as a string, with holes for what is not known.
    pub fn shape(&self) -> &str {
        &self.0.shape
    }

    /// Returns the attributes that the value certainly has, if it is an object.
    pub fn fields(&self) -> &BTreeMap<Rc<str>, V> {
        &self.0.fields
    }

    /// Names the cause, so that a remedy can be offered.
    pub fn because(mut self, cause: Cause) -> Self {
        self.details_mut().problem.cause = cause;
        self
    }

    /// Replaces what is known of the value's text.
    pub fn shaped(mut self, shape: impl Into<String>) -> Self {
        self.details_mut().shape = shape.into();
        self
    }

    /// Replaces what is known of the value's attributes.
    pub fn with_fields(mut self, fields: BTreeMap<Rc<str>, V>) -> Self {
        self.details_mut().fields = fields;
        self
    }

    /// Places the problem, unless it has a more exact place already.
    pub fn at(mut self, place: impl FnOnce() -> Place) -> Self {
        if self.problem().place.is_none() {
            self.details_mut().problem.place = Some(place());
        }
        self
    }

    /// Returns the gap of something that is computed from this one.
    ///
    /// The problem stays, and the known parts go. What is computed from text without a slash is
    /// taken to have none either.
    pub fn opaque(self) -> Self {
        let hole = if may_hold_slash(self.shape()) {
            ANY_TEXT
        } else {
            ANY_SEGMENT
        };
        self.shaped(hole).with_fields(BTreeMap::new())
    }

    /// Like [`Self::opaque`], for a result that could be any text, whatever this gap's shape is.
    pub(super) fn wholly_opaque(self) -> Self {
        self.shaped(ANY_TEXT).with_fields(BTreeMap::new())
    }

    /// Puts an error out of the reach of `try`. Other kinds stay as they are.
    pub fn escaped(mut self) -> Self {
        if self.kind() == Kind::Error {
            self.details_mut().problem.kind = Kind::Escaped;
        }
        self
    }

    /// Brings an error back within the reach of `try`, where the call that met it is inside one.
    pub fn catchable(mut self) -> Self {
        if self.kind() == Kind::Escaped {
            self.details_mut().problem.kind = Kind::Error;
        }
        self
    }

    /// Picks which of two gaps in one expression to report.
    ///
    /// An unknown is never hidden behind an error. Between gaps of equal severity, the one with the
    /// wider hole wins, and otherwise `self` does.
    pub fn or_worse(self, other: Self) -> Self {
        let rank = |gap: &Self| (Severity::of(gap.kind()), gap.shape().contains(ANY_TEXT));
        if rank(&other) > rank(&self) {
            other
        } else {
            self
        }
    }

    /// Returns the details for changing, and copies them first if another gap shares them.
    fn details_mut(&mut self) -> &mut Details<V> {
        Rc::make_mut(&mut self.0)
    }
}

/// How little a gap lets us conclude, from the mildest to the worst.
#[derive(PartialEq, PartialOrd)]
enum Severity {
    CatchableFailure,
    UncatchableFailure,
    Unknown,
}

impl Severity {
    fn of(kind: Kind) -> Self {
        match kind {
            Kind::Error => Self::CatchableFailure,
            Kind::Escaped | Kind::Broken => Self::UncatchableFailure,
            Kind::Unknown => Self::Unknown,
        }
    }
}
