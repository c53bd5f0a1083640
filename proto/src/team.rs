//! Teams, with the names and colours that every client gives them.

/// Name, colour, and the skin of that colour.
const LOOKS: [(&str, u32, u8); Team::COUNT as usize] = [
    ("Red", 0xe8382f, 11),
    ("Blue", 0x3fa9ff, 3),
    ("Green", 0x1fbf62, 12),
    ("Yellow", 0xffc928, 0),
    ("Purple", 0xa66bff, 4),
    ("Orange", 0xff8a30, 5),
    ("Cyan", 0x22d8f0, 8),
    ("Pink", 0xff6ad5, 7),
];
/// Skins that differ by this have one colour and different patterns.
const PALETTES: u8 = 16;

/// A team's number, from 0.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    bitcode::Encode,
    bitcode::Decode,
    serde::Serialize,
    serde::Deserialize,
)]
pub struct Team(pub u8);

impl Team {
    /// The most teams in a room.
    pub const COUNT: u8 = 8;

    /// The name of its colour, in English.
    pub fn name(self) -> &'static str {
        LOOKS[usize::from(self.0 % Self::COUNT)].0
    }

    /// Its colour, as `0xRRGGBB`.
    pub fn colour(self) -> u32 {
        LOOKS[usize::from(self.0 % Self::COUNT)].1
    }

    /// What `skin` becomes in this team: the same kind of pattern, in the team's colour.
    pub fn dye(self, skin: u8) -> u8 {
        skin - skin % PALETTES + LOOKS[usize::from(self.0 % Self::COUNT)].2
    }
}
