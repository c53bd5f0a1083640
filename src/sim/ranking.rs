//! The top ten, and the rank of any score.

use std::cmp::Reverse;

use krait_proto::game::{LEADERS, Leader};

use super::Frame;

/// Every living snake's score at one moment.
#[derive(Debug, Default)]
pub struct Ranking {
    /// Highest first.
    scores: Vec<u32>,
    leaders: [Option<Leader>; LEADERS],
}

impl Ranking {
    pub fn update(&mut self, frame: Frame) {
        self.scores.clear();
        self.leaders = Default::default();
        for slot in frame.living() {
            let score = frame.snake(slot).score;
            self.scores.push(score);
            let beats = |leader: &Option<Leader>| leader.is_none_or(|leader| score > leader.score);
            if beats(&self.leaders[LEADERS - 1]) {
                let place = self.leaders.partition_point(|leader| !beats(leader));
                self.leaders[place..].rotate_right(1);
                self.leaders[place] = Some(Leader { who: frame.who(slot), score });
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
