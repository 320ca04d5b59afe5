//! Matches a name against a text with holes in it.

use crate::hcl::{ANY_SEGMENT, ANY_TEXT, has_holes};

/// Whether some values for the pattern's holes would give this text.
///
/// It follows every way through the pattern at once, so that no name can make it slow.
pub fn fits(pattern: &str, text: &str) -> bool {
    if !has_holes(pattern) {
        return pattern == text;
    }
    let pattern: Vec<char> = pattern.chars().collect();
    // `reached[n]` says that the first n characters of the pattern can give the text read so far.
    let mut reached = vec![false; pattern.len() + 1];
    reached[0] = true;
    pass_empty_holes(&pattern, &mut reached, None);

    let mut next = reached.clone();
    for character in text.chars() {
        next.fill(false);
        for (position, &wanted) in pattern.iter().enumerate() {
            if !reached[position] {
                continue;
            }
            match wanted {
                ANY_TEXT => next[position] = true,
                ANY_SEGMENT => next[position] |= character != '/',
                _ => next[position + 1] |= character == wanted,
            }
        }
        if !next.contains(&true) {
            return false;
        }
        pass_empty_holes(&pattern, &mut next, Some(character));
        std::mem::swap(&mut reached, &mut next);
    }
    reached[pattern.len()]
}

/// Moves on past holes that take no text. A segment that is all such holes would leave a doubled
/// slash, which the backend removes, so its slash is passed too.
fn pass_empty_holes(pattern: &[char], reached: &mut [bool], last_read: Option<char>) {
    let text_starts_segment = matches!(last_read, None | Some('/'));
    let mut segment_is_empty = false;
    for (position, &wanted) in pattern.iter().enumerate() {
        let is_hole = matches!(wanted, ANY_TEXT | ANY_SEGMENT);
        let passes_hole = is_hole && reached[position];
        let passes_slash = wanted == '/' && segment_is_empty;
        reached[position + 1] |= passes_hole || passes_slash;

        let pattern_starts_segment = position == 0 || pattern[position - 1] == '/';
        segment_is_empty = if pattern_starts_segment {
            passes_hole && text_starts_segment
        } else {
            is_hole && segment_is_empty
        };
    }
}
