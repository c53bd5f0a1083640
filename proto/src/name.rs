//! Player names.

use std::fmt;
use std::str::FromStr;

use crate::text::{is_blank, is_control, is_gap, is_markup};

/// It is about a pixel wide.
const HAIR_SPACE: char = '\u{200a}';

/// A name that is safe to show: at most 24 characters in any script, which draw something, and none of which steers a
/// terminal or the direction of text. It may still look like markup, so escape it for a page.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name(String);

/// Why a text is not a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NameError {
    /// It has too many characters.
    #[error("a name has at most {} characters", Name::MAX_CHARS)]
    TooLong,
    /// It has a control or direction-override character.
    #[error("a name cannot hold the control character U+{:04X}", u32::from(*.0))]
    Control(char),
}

impl Name {
    /// The most characters in a name, which makes at most 96 bytes.
    pub const MAX_CHARS: usize = 24;

    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// A key that is equal for names that show the same. It is not for showing, or for storing: it follows Unicode's
    /// list of look-alikes (UTS 39), which grows.
    ///
    /// Joiners and tags do not count, so emoji that differ only in those have one key, as they have one look in a font
    /// that lacks the sequence.
    #[doc(hidden)]
    pub fn appearance(&self) -> String {
        let drawn = self.0.chars().filter(|&c| c != HAIR_SPACE && !is_markup(c));
        let spaced: String = drawn.map(|c| if is_gap(c) { ' ' } else { c }).collect();
        let skeleton: String = unicode_security::skeleton(&spaced).collect();
        skeleton.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// What the bot in a slot is called. Clients work it out, so it costs no bytes.
pub fn bot_name(slot: u32) -> Name {
    const KINDS: [&str; 16] = [
        "Adder",
        "Asp",
        "Boa",
        "Cobra",
        "Coral",
        "Garter",
        "Habu",
        "Keelback",
        "Mamba",
        "Python",
        "Racer",
        "Rattler",
        "Sidewinder",
        "Taipan",
        "Urutu",
        "Viper",
    ];
    Name(format!("{} bot {}", KINDS[slot as usize % KINDS.len()], slot as usize / KINDS.len() + 1))
}

impl Default for Name {
    fn default() -> Self {
        Self("Snake".to_owned())
    }
}

impl FromStr for Name {
    type Err = NameError;

    /// Drops spaces at both ends. A name that draws nothing becomes the default.
    fn from_str(text: &str) -> Result<Self, NameError> {
        if text.chars().nth(Self::MAX_CHARS).is_some() {
            return Err(NameError::TooLong);
        }
        if let Some(control) = text.chars().find(|&c| is_control(c)) {
            return Err(NameError::Control(control));
        }
        Ok(if is_blank(text) { Self::default() } else { Self(text.trim().to_owned()) })
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_script_is_a_name_up_to_24_characters() {
        for text in ["Ζωή", "змея", "<b>x</b>", &"🐍".repeat(24)] {
            assert_eq!(text.parse::<Name>().unwrap().as_str(), text);
        }
        assert_eq!("x".repeat(25).parse::<Name>(), Err(NameError::TooLong));
        assert_eq!("x".repeat(1 << 20).parse::<Name>(), Err(NameError::TooLong));
        assert_eq!("  ".parse(), Ok(Name::default()));
    }

    #[test]
    fn escapes_and_direction_overrides_are_refused() {
        for control in ['\u{1b}', '\n', '\0', '\u{9b}', '\u{202e}', '\u{2066}'] {
            assert_eq!(format!("a{control}b").parse::<Name>(), Err(NameError::Control(control)));
        }
    }
}
