//! The top ten, and the rank of any score.

use std::cmp::Reverse;

use krait_proto::game::{LEADERS, Leader, Who};

use super::Frame;

/// The best scores of those offered, each with something that says whose it is. Of equals, the first offered wins.
#[derive(Debug)]
pub(crate) struct TopTen<T>([Option<(u32, T)>; LEADERS]);

impl<T> Default for TopTen<T> {
    fn default() -> Self {
        Self([const { None }; LEADERS])
    }
}

impl<T> TopTen<T> {
    /// `whose` is called only if the score gets a place.
    #[inline]
    pub fn offer(&mut self, score: u32, whose: impl FnOnce() -> T) {
        let beats = |entry: &Option<(u32, T)>| entry.as_ref().is_none_or(|(other, _)| score > *other);
        if beats(&self.0[LEADERS - 1]) {
            let place = self.0.partition_point(|entry| !beats(entry));
            self.0[place..].rotate_right(1);
            self.0[place] = Some((score, whose()));
        }
    }

    /// Best first.
    pub fn iter(&self) -> impl Iterator<Item = &(u32, T)> {
        self.0.iter().flatten()
    }

    /// Each place, best first, as `make` turns it.
    pub fn map<U>(&self, make: impl Fn(u32, &T) -> U) -> [Option<U>; LEADERS] {
        self.0.each_ref().map(|entry| entry.as_ref().map(|(score, whose)| make(*score, whose)))
    }
}

/// Every living snake's score at one moment.
#[derive(Debug, Default)]
pub struct Ranking {
    /// Highest first.
    scores: Vec<u32>,
    leaders: TopTen<Who>,
}

impl Ranking {
    pub fn update(&mut self, frame: Frame) {
        self.scores.clear();
        self.leaders = Default::default();
        for slot in frame.living() {
            let score = frame.snake(slot).score;
            self.scores.push(score);
            self.leaders.offer(score, || frame.who(slot));
        }
        self.scores.sort_unstable_by_key(|&score| Reverse(score));
    }

    /// Best first; of equals, the lowest slot.
    pub fn leaders(&self) -> [Option<Leader>; LEADERS] {
        self.leaders.map(|score, &who| Leader { who, score })
    }

    /// From 1. Equal scores share a rank.
    pub fn rank(&self, score: u32) -> u32 {
        self.scores.partition_point(|&other| other > score) as u32 + 1
    }
}
