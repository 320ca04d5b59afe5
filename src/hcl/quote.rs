//! Writes text as an HCL string literal.

/// Returns a string literal that evaluates to exactly `text`.
pub fn quote(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        // Written as numbers, these can never begin an interpolation or a directive.
        let may_begin_marker = matches!(character, '$' | '%');
        if may_begin_marker || character.is_control() {
            literal += &format!("\\u{:04x}", u32::from(character));
        } else if matches!(character, '"' | '\\') {
            literal.push('\\');
            literal.push(character);
        } else {
            literal.push(character);
        }
    }
    literal.push('"');
    literal
}
