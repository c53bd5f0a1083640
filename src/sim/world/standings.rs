//! The whole world at a glance: who leads, and where the snakes are.

use std::cmp::Reverse;

use krait_proto::message::{LEADERS, Leader, MINIMAP_SIDE, Minimap};

use super::World;

/// Every living snake's score at one moment.
#[derive(Debug, Default)]
pub struct Ranking {
    /// Highest first.
    scores: Vec<u32>,
    leaders: [Option<Leader>; LEADERS],
}

impl Ranking {
    pub fn update(&mut self, world: &World) {
        let snakes = world.snakes();
        self.scores.clear();
        self.leaders = Default::default();
        for slot in snakes.living() {
            let score = snakes.score[slot as usize];
            self.scores.push(score);
            let beats = |leader: &Option<Leader>| leader.is_none_or(|leader| score > leader.score);
            if beats(&self.leaders[LEADERS - 1]) {
                let place = self.leaders.partition_point(|leader| !beats(leader));
                self.leaders[place..].rotate_right(1);
                self.leaders[place] = Some(Leader { who: snakes.who(slot), score });
            }
        }
        self.scores.sort_unstable_by_key(|&score| Reverse(score));
    }

    /// Best first; of equals, the lowest slot.
    pub fn leaders(&self) -> [Option<Leader>; LEADERS] {
        self.leaders
    }

    /// From 1. Equal scores share a rank.
    pub fn rank(&self, score: u32) -> u32 {
        self.scores.partition_point(|&other| other > score) as u32 + 1
    }
}

impl World {
    /// Counts the markers in each square of a `side` by `side` map, in rows from the top left.
    pub fn density(&self, side: usize, counts: &mut [u32]) {
        let scale = side as f32 / self.rules().world as f32;
        let line = |px: i32| ((px as f32 * scale) as usize).min(side - 1);
        counts.fill(0);
        self.bodies.markers().for_each(|marker| counts[line(marker.at.y) * side + line(marker.at.x)] += 1);
    }

    pub fn minimap(&self) -> Minimap {
        let mut counts = [0; MINIMAP_SIDE * MINIMAP_SIDE];
        self.density(MINIMAP_SIDE, &mut counts);
        let average = counts.iter().sum::<u32>() / counts.len() as u32;
        let mut minimap = Minimap::default();
        for (square, &count) in counts.iter().enumerate() {
            minimap.0[square / 8] |= u8::from(count > average) << (square % 8);
        }
        minimap
    }
}
