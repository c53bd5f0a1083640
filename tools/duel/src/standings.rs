//! The results of a match.

use crate::game_log::Play;
use krait_tactics::{Board, Outlook};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;

#[derive(Serialize)]
pub struct Standings {
    pub games: u64,
    /// Games that nobody survived.
    draws: u64,
    seed: u64,
    turns: u64,
    pub snakes: Vec<Standing>,
}

#[derive(Default, Serialize)]
pub struct Standing {
    spec: String,
    pub wins: u64,
    win_rate_95: [f64; 2],
    /// Moves that fell back on the last one, for whatever reason.
    pub timeouts: u64,
    /// Those of `timeouts` that failed by a bad reply or connection, and not by the clock.
    pub errors: u64,
    /// The longest that a bot on the network took over a move.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slowest_ms: Option<u64>,
    deaths: BTreeMap<&'static str, u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    search: Option<Effort>,
}

/// How hard a built-in player searched.
#[derive(Default, Serialize)]
struct Effort {
    /// Over the moves on which the outcome was open and there was a choice.
    mean_depth: f64,
    nodes_per_s: u64,
    #[serde(skip)]
    open_moves: u64,
    #[serde(skip)]
    nodes: u64,
    #[serde(skip)]
    time_us: u64,
}

/// The Wilson 95% interval, which stays honest at 0 or all wins.
pub fn win_rate_interval(wins: f64, games: f64) -> [f64; 2] {
    const Z: f64 = 1.96;
    let centre = wins + Z * Z / 2.0;
    let spread = Z * (wins * (games - wins) / games + Z * Z / 4.0).sqrt();
    [centre - spread, centre + spread].map(|bound| (bound / (games + Z * Z)).clamp(0.0, 1.0))
}

impl Standings {
    pub fn new(specs: impl Iterator<Item = String>, seed: u64) -> Self {
        let snakes = specs.map(|spec| Standing { spec, ..Standing::default() }).collect();
        Self { games: 0, draws: 0, seed, turns: 0, snakes }
    }

    pub fn count_turn(&mut self, plays: &[Play]) {
        self.turns += 1;
        for (standing, play) in self.snakes.iter_mut().zip(plays) {
            let Some(thought) = &play.thought else { continue };
            let effort = standing.search.get_or_insert_default();
            effort.nodes += thought.nodes;
            effort.time_us += thought.time_us;
            effort.nodes_per_s = (effort.nodes as f64 * 1e6 / effort.time_us.max(1) as f64) as u64;
            if matches!(thought.score, Outlook::Estimate(_)) && thought.depth > 1 {
                effort.open_moves += 1;
                effort.mean_depth +=
                    (f64::from(thought.depth) - effort.mean_depth) / effort.open_moves as f64;
            }
        }
    }

    pub fn count_game(&mut self, last: &Board) {
        self.games += 1;
        self.draws += u64::from(last.living().count() == 0);
        for (standing, snake) in self.snakes.iter_mut().zip(&last.snakes) {
            match snake.death {
                Some(death) => *standing.deaths.entry(death.cause.name()).or_default() += 1,
                None => standing.wins += 1,
            }
            standing.win_rate_95 = win_rate_interval(standing.wins as f64, self.games as f64);
        }
    }

    /// Such as `7–2`.
    pub fn score(&self) -> String {
        self.snakes.iter().map(|standing| standing.wins.to_string()).collect::<Vec<_>>().join("–")
    }
}

impl fmt::Display for Standings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { games, draws, seed, turns, snakes } = self;
        let width = snakes.iter().map(|standing| standing.spec.len()).max().unwrap_or(0).max(5);
        writeln!(f, "games {games}, draws {draws}, turns a game {}, seed {seed}\n", turns / games)?;
        writeln!(f, "{:width$}  wins  rate  95% interval  timeouts  depth  nodes/s  deaths", "snake")?;
        for Standing { spec, wins, win_rate_95: [low, high], timeouts, deaths, search, .. } in snakes {
            let rate = 100.0 * *wins as f64 / *games as f64;
            let interval = format!("{:.0}% to {:.0}%", 100.0 * low, 100.0 * high);
            let (depth, speed) = search.as_ref().map_or(("-".into(), "-".into()), |effort| {
                (format!("{:.1}", effort.mean_depth), format!("{:.2}M", effort.nodes_per_s as f64 / 1e6))
            });
            let deaths: Vec<String> =
                deaths.iter().map(|(cause, count)| format!("{count} {cause}")).collect();
            let row =
                format!("{spec:width$}  {wins:4}  {rate:3.0}%  {interval:>12}  {timeouts:8}  {depth:>5}");
            writeln!(
                f,
                "{row}  {speed:>7}  {}",
                if deaths.is_empty() { "-".into() } else { deaths.join(", ") }
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_wilsons() {
        let permille = |wins, games| win_rate_interval(wins, games).map(|bound| (bound * 1000.0).round());
        assert_eq!(permille(50.0, 100.0), [404.0, 596.0]);
        assert_eq!(permille(0.0, 10.0), [0.0, 278.0]);
        assert_eq!(permille(10.0, 10.0), [722.0, 1000.0]);
    }
}
