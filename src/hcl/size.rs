//! Measures values, so that none grows without bound.
//!
//! Values share their parts, so a few lines of HCL can describe one that would take gigabytes to
//! print or compare. A size therefore counts a shared part as often as it appears.

use super::problem::Problem;

/// The most bytes that one value may hold, counting [`ELEMENT_BYTES`] for each element.
pub const VALUE_BYTES: usize = 16 << 20;
/// What each value counts for, apart from its text and its elements.
pub const ELEMENT_BYTES: usize = 32;
/// How deeply collections may nest.
pub const VALUE_DEPTH: usize = 128;

/// The totals of a value and of everything in it.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub bytes: usize,
    /// How many levels of collections there are.
    depth: usize,
    /// Whether the value holds no gap and no record.
    pub is_plain: bool,
}

impl Size {
    /// The size of a collection before any element is [added](Self::add_element).
    pub const EMPTY_COLLECTION: Self = Self {
        bytes: ELEMENT_BYTES,
        depth: 1,
        is_plain: true,
    };

    /// Measures a null, bool, number or string, of which only a string has text.
    pub fn of_primitive(text_bytes: usize) -> Self {
        Self {
            bytes: ELEMENT_BYTES + text_bytes,
            depth: 0,
            is_plain: true,
        }
    }

    /// Measures a gap or a record, of which only a gap has a shape.
    pub fn of_placeholder(shape_bytes: usize) -> Self {
        Self {
            is_plain: false,
            ..Self::of_primitive(shape_bytes)
        }
    }

    /// Counts one more element of this collection. The key of a sequence's element is empty.
    pub fn add_element(&mut self, key: &str, element: Self) {
        self.bytes = self.bytes.saturating_add(key.len() + element.bytes);
        self.depth = self.depth.max(element.depth + 1);
        self.is_plain &= element.is_plain;
    }

    /// Fails if the value is too large or nests too deeply.
    pub fn check(&self) -> Result<(), Problem> {
        check_bytes(self.bytes)?;
        if self.depth > VALUE_DEPTH {
            return Err(Problem::limit_exceeded(format_args!(
                "a value nests more than {VALUE_DEPTH} deep"
            )));
        }
        Ok(())
    }
}

/// Fails if a value of this many bytes would be too large.
pub fn check_bytes(bytes: usize) -> Result<(), Problem> {
    if bytes > VALUE_BYTES {
        return Err(Problem::limit_exceeded(format_args!(
            "a value is larger than {} MiB",
            VALUE_BYTES >> 20
        )));
    }
    Ok(())
}
