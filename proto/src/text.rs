//! Text that people write and others are shown: chat, banners and reasons.

use std::fmt;

use unicode_width::UnicodeWidthChar;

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

/// Whether a character leaves a gap: a space, or one that fonts draw as a space although Unicode counts it as a letter
/// or a symbol.
pub fn is_gap(c: char) -> bool {
    let is_hangul_filler = matches!(c, '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}');
    // The empty Braille pattern, the half fill space, two blank hieroglyphs and the null notehead.
    c.is_whitespace()
        || is_hangul_filler
        || matches!(c, '\u{2800}' | '\u{303f}' | '\u{13441}' | '\u{13442}' | '\u{1d159}')
}

/// Whether a character only marks up other text, although Unicode does not list it as ignorable: annotations, the
/// stand-in for an object, and the joiners of Tifinagh, Khitan and hieroglyphs.
pub(crate) fn is_markup(c: char) -> bool {
    matches!(c, '\u{fff9}'..='\u{fffc}' | '\u{2d7f}' | '\u{16fe4}' | '\u{13430}'..='\u{13440}')
}

/// Whether a character shows on its own. Joiners, selectors and accents do not: they have no width.
pub fn is_visible(c: char) -> bool {
    c.width().is_some_and(|width| width > 0) && !is_gap(c) && !is_markup(c)
}

/// Whether `text` draws nothing.
pub fn is_blank(text: &str) -> bool {
    !text.chars().any(is_visible)
}

/// Whether `text` is one line that is short enough and safe to show.
pub fn is_plain(text: &str, most_chars: usize) -> bool {
    text.chars().nth(most_chars).is_none() && !text.chars().any(is_control)
}

/// Makes it so, by cutting it short and putting spaces for control characters. What draws nothing becomes empty.
pub fn make_plain(text: &str, most_chars: usize) -> String {
    let plain: String = text.chars().take(most_chars).map(|c| if is_control(c) { ' ' } else { c }).collect();
    if is_blank(&plain) { String::new() } else { plain.trim().to_owned() }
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
