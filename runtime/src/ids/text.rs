const MAX_CHARS: usize = 512;

/// Makes text from a peer, a file or a service safe for a terminal or a log: short, and with no
/// control codes or direction overrides.
pub(crate) fn printable(text: &str) -> String {
    text.chars()
        .take(MAX_CHARS)
        .map(|c| match c {
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
            c if c.is_control() => char::REPLACEMENT_CHARACTER,
            c => c,
        })
        .collect()
}
