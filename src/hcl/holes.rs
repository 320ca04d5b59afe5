//! Holes, which stand for the parts of a string that are not known.
//!
//! A string with holes is called a shape. The shape of `"envs/${run_cmd("x")}/app"` is `envs/`,
//! [`ANY_TEXT`] and `/app`, which is enough to tell which states it cannot mean. Both holes are
//! Unicode noncharacters, so ordinary text does not hold them.

/// Stands for any text at all.
pub const ANY_TEXT: char = '\u{fdd0}';
/// Stands for text without a slash, such as the value of a variable that could be set otherwise.
pub const ANY_SEGMENT: char = '\u{fdd1}';

/// Tells whether some part of `text` is not known.
pub fn has_holes(text: &str) -> bool {
    // Nearly all text is ASCII, which is much quicker to check for.
    !text.is_ascii() && text.contains([ANY_TEXT, ANY_SEGMENT])
}

/// Tells whether a string of this shape could contain a slash.
pub fn may_hold_slash(shape: &str) -> bool {
    shape.contains([ANY_TEXT, '/'])
}
