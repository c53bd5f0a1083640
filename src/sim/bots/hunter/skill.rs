//! What sets one hunter's play apart from another's.

use crate::settings::HUNTER_LEVELS;

/// How well a hunter plays.
#[derive(Clone, Copy, Debug)]
pub struct Skill {
    /// How far it sees along each axis.
    pub sight_px: i32,
    /// How long it takes to notice that another snake has turned.
    pub reaction_ms: u32,
    /// The share of its time in which it overlooks all other snakes.
    pub lapse_share: f32,
    /// Whether it searches its rivals' replies before it moves.
    pub searches: bool,
}

impl Skill {
    const LEVELS: [Self; HUNTER_LEVELS as usize] = [
        Self { sight_px: 200, reaction_ms: 450, lapse_share: 0.35, searches: false },
        Self { sight_px: 280, reaction_ms: 300, lapse_share: 0.15, searches: false },
        Self { sight_px: 380, reaction_ms: 150, lapse_share: 0.05, searches: false },
        Self { sight_px: 480, reaction_ms: 0, lapse_share: 0.0, searches: false },
        Self { sight_px: 480, reaction_ms: 0, lapse_share: 0.0, searches: true },
    ];

    /// `level` is from 1 to 5.
    pub fn of_level(level: u8) -> Self {
        Self::LEVELS[usize::from(level) - 1]
    }
}
