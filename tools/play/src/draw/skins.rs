//! The colours of snakes and pellets.

use krait_proto::PelletId;
use macroquad::prelude::Color;

/// Base and accent. The first is the banded krait's.
const PALETTES: [(u32, u32); 16] = [
    (0xffc928, 0x2b2a3a),
    (0x2ee6a6, 0x0b6e63),
    (0xff5470, 0xffe9d6),
    (0x3fa9ff, 0xe4f6ff),
    (0xa66bff, 0x4ff0e0),
    (0xff8a30, 0x7a2412),
    (0x9be52e, 0x24702c),
    (0xff6ad5, 0x64239c),
    (0x22d8f0, 0x1747b8),
    (0xf2f0ea, 0xe8384f),
    (0x5a6bff, 0xffd23f),
    (0xe8382f, 0xffc53d),
    (0x1fbf62, 0xf4ffb0),
    (0xffb3c7, 0xd6336c),
    (0xc9d6ea, 0x36456e),
    (0xe0a860, 0x5c3a1e),
];
/// Bands, diamonds, chevrons and stripes, as `body.frag` numbers them.
const PATTERNS: usize = 4;
const PELLETS: [u32; 8] = [0xff4d6d, 0xff9f1c, 0xffe14d, 0x7cf03d, 0x2ee6c8, 0x3fa9ff, 0x9d6bff, 0xff5fd2];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Skin {
    pub base: Color,
    pub accent: Color,
    pub pattern: u8,
}

impl Skin {
    pub fn numbered(skin: u8) -> Self {
        let skin = usize::from(skin);
        let (base, accent) = PALETTES[skin % PALETTES.len()];
        let pattern = ((skin + skin / PALETTES.len()) % PATTERNS) as u8;
        Self { base: Color::from_hex(base), accent: Color::from_hex(accent), pattern }
    }
}

pub fn pellet_colour(id: PelletId) -> Color {
    Color::from_hex(PELLETS[usize::from(id.0) % PELLETS.len()])
}

#[cfg(test)]
mod tests {
    use krait_proto::client::SKINS;

    use super::*;

    #[test]
    fn no_two_skins_look_alike() {
        for skin in 0..SKINS {
            assert!((0..skin).all(|other| Skin::numbered(other) != Skin::numbered(skin)), "{skin}");
        }
    }
}
