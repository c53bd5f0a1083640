//! The kill feed's recent deaths.

use std::collections::VecDeque;
use std::time::Duration;

use krait_proto::client::Identity;

use crate::format;

const MAX_LINES: usize = 5;
const LIFETIME: Duration = Duration::from_secs(7);

#[derive(Clone, Debug)]
pub struct Line {
    pub victim: String,
    pub cause: String,
    pub killer: String,
    /// Whether the player, or the snake being watched, had a part in it.
    pub own: bool,
    pub at: Duration,
}

impl Line {
    pub fn new(victim: &Identity, cause: &str, killer: Option<&Identity>, own: bool, at: Duration) -> Self {
        let killer = killer.map_or("", format::name).to_owned();
        Self { victim: format::name(victim).to_owned(), cause: cause.to_owned(), killer, own, at }
    }
}

#[derive(Debug, Default)]
pub struct KillFeed(VecDeque<Line>);

impl KillFeed {
    /// A full feed drops its oldest line, sparing the player's own while it can.
    pub fn push(&mut self, line: Line) {
        self.0.retain(|old| line.at < old.at + LIFETIME);
        if self.0.len() == MAX_LINES {
            self.0.remove(self.0.iter().position(|old| !old.own).unwrap_or(0));
        }
        self.0.push_back(line);
    }

    /// Newest first, each with its opacity: a line fades in its last second.
    pub fn lines(&self, now: Duration) -> impl Iterator<Item = (&Line, f32)> {
        let opacity = move |line: &Line| (line.at + LIFETIME).saturating_sub(now).as_secs_f32().min(1.0);
        self.0.iter().rev().map(move |line| (line, opacity(line))).filter(|line| line.1 > 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(victim: u64, own: bool) -> Line {
        let at = Duration::from_millis(victim);
        Line { victim: victim.to_string(), cause: String::new(), killer: String::new(), own, at }
    }

    #[test]
    fn a_massacre_does_not_push_out_the_players_kill() {
        let mut feed = KillFeed::default();
        (0..100).for_each(|victim| feed.push(line(victim, victim == 3)));
        let shown: Vec<&str> = feed.lines(Duration::from_secs(1)).map(|(line, _)| &*line.victim).collect();
        assert_eq!(shown, ["99", "98", "97", "96", "3"]);
    }

    #[test]
    fn a_line_fades_and_goes() {
        let mut feed = KillFeed::default();
        feed.push(line(0, true));
        let opacity = |ms| feed.lines(Duration::from_millis(ms)).next().map(|line| line.1);
        assert_eq!([0, 6500, 7000].map(opacity), [Some(1.0), Some(0.5), None]);
    }
}
