//! Text that people write and others are shown: chat, banners and reasons.

use std::fmt;

/// The most characters in a line of chat.
pub const MAX_CHAT_CHARS: usize = 80;
/// The most characters in the name of a game's phase, and in a banner or a cause of death.
pub const MAX_PHASE_CHARS: usize = 24;
pub const MAX_BANNER_CHARS: usize = 48;

/// Whether a character steers a terminal, breaks a line or sets the direction of text.
pub fn is_control(c: char) -> bool {
    // Line and paragraph separators, and Unicode's Bidi_Control characters.
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether `text` is one line that is short enough and safe to show.
pub fn is_plain(text: &str, most_chars: usize) -> bool {
    text.chars().nth(most_chars).is_none() && !text.chars().any(is_control)
}

/// Makes it so, by cutting it short and putting spaces for control characters.
pub fn make_plain(text: &str, most_chars: usize) -> String {
    let plain: String = text.chars().take(most_chars).map(|c| if is_control(c) { ' ' } else { c }).collect();
    plain.trim().to_owned()
}

/// A short line for people, of up to 95 bytes. It has no control characters, but may look like markup.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Phrase {
    length: u8,
    bytes: [u8; Self::MAX_BYTES],
}

impl Phrase {
    const MAX_BYTES: usize = 95;

    /// Cuts `text` short if it must, and puts spaces for control characters.
    pub fn new(text: &str) -> Self {
        let plain = make_plain(text, Self::MAX_BYTES);
        let (length, mut bytes) = (plain.floor_char_boundary(Self::MAX_BYTES), [0; _]);
        bytes[..length].copy_from_slice(&plain.as_bytes()[..length]);
        Self { length: length as u8, bytes }
    }

    /// The phrase as text.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.length.into()]).expect("it was cut between characters")
    }
}

impl fmt::Debug for Phrase {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_cut_between_characters_and_loses_its_escapes() {
        assert_eq!(Phrase::new(&"🐍".repeat(100)).as_str(), "🐍".repeat(23));
        assert_eq!(Phrase::new("a\u{1b}[2J\n<b>\u{202e}").as_str(), "a [2J <b>");
    }
}
