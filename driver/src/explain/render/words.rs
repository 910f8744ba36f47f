//! Small helpers for the sentences of every format.

/// Replaces whatever could steer a terminal or reorder the text around it. Tabs become spaces.
pub fn printable(text: &str) -> String {
    let is_bidi = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace('\t', "    ").replace(|c: char| c.is_control() || is_bidi(c), "\u{fffd}")
}

/// The lines of `text`, each one [`printable`].
pub fn printable_lines(text: &str) -> Vec<String> {
    text.lines().map(printable).collect()
}

/// `1 check`, or `2 checks`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_replaced_and_accents_are_not() {
        assert_eq!(printable("é\x1b[2J\u{9b}\u{202e}\r\n\t漢"), "é�[2J����    漢");
    }
}
