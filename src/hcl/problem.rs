//! Why an expression has no value, and what is known of it all the same.

use super::{Fields, Place, Value};
use std::path::PathBuf;
use std::rc::Rc;

/// Stands for any text in a partly known string. Both holes are Unicode noncharacters.
pub const ANY_TEXT: char = '\u{fdd0}';
/// Stands for text without a slash: the value of a variable that could be set otherwise.
pub const ANY_SEGMENT: char = '\u{fdd1}';

pub fn has_holes(text: &str) -> bool {
    !text.is_ascii() && text.contains([ANY_TEXT, ANY_SEGMENT])
}

pub type Outcome = Result<Value, Gap>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The real program may well have a value; we cannot tell which.
    Unknown,
    /// The real program fails here too, so `try` catches it.
    Error,
    /// An error that the real program meets earlier, out of the reach of a `try` that only refers to it.
    Escaped,
    /// A syntax error or a cycle. Never caught, since our parser may be the one at fault.
    Broken,
}

/// The causes that have a remedy of their own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    Other,
    Syntax,
    Limit,
    UnsetVariable(String),
    MissingFile(PathBuf),
    /// It takes a command, a secret or a cloud call to know.
    Impure,
    /// The files come from somewhere else and have not been fetched.
    NotFetched,
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub kind: Kind,
    pub cause: Cause,
    pub reason: String,
    pub place: Option<Place>,
}

/// The lack of a value. It may sit inside a collection, where it harms only those who need it.
#[derive(Clone, Debug)]
pub struct Gap(Rc<Known>);

#[derive(Clone, Debug)]
struct Known {
    problem: Problem,
    shape: String,
    fields: Fields,
}

impl From<Problem> for Gap {
    fn from(problem: Problem) -> Self {
        Self(Rc::new(Known {
            problem,
            shape: ANY_TEXT.into(),
            fields: Fields::new(),
        }))
    }
}

impl Gap {
    fn new(kind: Kind, reason: impl Into<String>) -> Self {
        Problem {
            kind,
            cause: Cause::Other,
            reason: reason.into(),
            place: None,
        }
        .into()
    }

    pub fn unknown(reason: impl Into<String>) -> Self {
        Self::new(Kind::Unknown, reason)
    }

    pub fn error(reason: impl Into<String>) -> Self {
        Self::new(Kind::Error, reason)
    }

    pub fn broken(reason: impl Into<String>) -> Self {
        Self::new(Kind::Broken, reason)
    }

    pub fn problem(&self) -> &Problem {
        &self.0.problem
    }

    pub fn kind(&self) -> Kind {
        self.0.problem.kind
    }

    /// The value as a string, with holes for what is not known.
    pub fn shape(&self) -> &str {
        &self.0.shape
    }

    /// The attributes that it certainly has, if it is an object.
    pub fn fields(&self) -> &Fields {
        &self.0.fields
    }

    fn edit(mut self, change: impl FnOnce(&mut Known)) -> Self {
        change(Rc::make_mut(&mut self.0));
        self
    }

    pub fn because(self, cause: Cause) -> Self {
        self.edit(|known| known.problem.cause = cause)
    }

    pub fn shaped(self, shape: impl Into<String>) -> Self {
        self.edit(|known| known.shape = shape.into())
    }

    pub fn with_fields(self, fields: Fields) -> Self {
        self.edit(|known| known.fields = fields)
    }

    /// Places the problem, unless it has a more exact place already.
    pub fn at(self, place: impl FnOnce() -> Place) -> Self {
        if self.0.problem.place.is_some() {
            self
        } else {
            self.edit(|known| known.problem.place = Some(place()))
        }
    }

    /// The gap of something computed from this one: the cause stays, the known parts do not.
    pub fn opaque(self) -> Self {
        let hole = if self.shape().contains([ANY_TEXT, '/']) {
            ANY_TEXT
        } else {
            ANY_SEGMENT
        };
        self.shaped(hole).with_fields(Fields::new())
    }

    /// Puts an error out of the reach of `try`.
    pub fn escaped(self) -> Self {
        self.rekind(Kind::Error, Kind::Escaped)
    }

    /// Brings an error back within the reach of `try`, where the call that met it is inside one.
    pub fn catchable(self) -> Self {
        self.rekind(Kind::Escaped, Kind::Error)
    }

    fn rekind(self, from: Kind, to: Kind) -> Self {
        if self.kind() == from {
            self.edit(|known| known.problem.kind = to)
        } else {
            self
        }
    }

    /// Of two gaps in one expression, the one to report. An unknown is never hidden behind an error.
    pub fn or_worse(self, other: Self) -> Self {
        let rank = |gap: &Self| {
            (
                gap.kind() != Kind::Error,
                gap.kind() == Kind::Unknown,
                gap.shape().contains(ANY_TEXT),
            )
        };
        if rank(&other) > rank(&self) {
            other
        } else {
            self
        }
    }
}
