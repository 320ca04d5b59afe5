//! Decodes the YAML and JSON files that many units share.

use super::functions::library;
use super::value::Value;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// Once a thread has decoded this much text, it forgets it all, so that memory stays bounded.
const MOST_REMEMBERED_BYTES: usize = 2 << 20;

/// A function that turns a file's text into a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Decoder {
    Yaml,
    Json,
}

/// What one thread has decoded. Values cannot cross threads.
#[derive(Default)]
struct Remembered {
    by_decoder: [FxHashMap<Box<[u8]>, Option<Value>>; Decoder::ALL.len()],
    bytes: usize,
}

thread_local! {
    static REMEMBERED: RefCell<Remembered> = RefCell::default();
}

impl Decoder {
    /// Every decoder, at the position of its discriminant.
    pub const ALL: [Self; 2] = [Self::Yaml, Self::Json];

    /// Returns the decoder that a function's name stands for.
    pub(super) fn named(function: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|each| each.function() == function)
    }

    fn function(self) -> &'static str {
        match self {
            Self::Yaml => "yamldecode",
            Self::Json => "jsondecode",
        }
    }

    /// Returns what the function makes of a file's bytes, if that is an object with no gap in it.
    pub fn object_in(self, bytes: &[u8]) -> Option<Value> {
        REMEMBERED.with_borrow_mut(|remembered| {
            if let Some(known) = remembered.by_decoder[self as usize].get(bytes) {
                return known.clone();
            }
            if remembered.bytes > MOST_REMEMBERED_BYTES {
                *remembered = Remembered::default();
            }
            let object = self.decode(bytes);
            remembered.bytes += bytes.len();
            remembered.by_decoder[self as usize].insert(bytes.into(), object.clone());
            object
        })
    }

    fn decode(self, bytes: &[u8]) -> Option<Value> {
        let text = Value::from(str::from_utf8(bytes).ok()?);
        let value = (library::find(self.function())?.run)(&[text]).ok()?;
        (value.fields().is_ok() && value.is_plain()).then_some(value)
    }
}
