//! `krait-duel tune`: improves the basic evaluation's weights by seeded self-play.
//!
//! The method is SPSA. For each game, every weight is nudged up or down at random, the nudged weights
//! play their mirror image, and the weights move a little toward the winner. One game says almost nothing,
//! but over thousands the noise cancels and the slope remains.

use crate::BadUsage;
use crate::referee::progress_bar;
use crate::standings::win_rate_interval;
use clap::value_parser;
use fastrand::Rng;
use krait_tactics::{Budget, Game, MAX_SIDE, Position, Rules, Searcher, TERMS, Terms, WEIGHTS};
use std::array::from_fn;
use std::io::Write;

/// How far each weight is nudged: enough to change play. Duels say nothing of hazards or eliminations.
const NUDGES: Terms = [4, 4, 5, 0, 4, 3000, 240, 80, 30, 600, 700, 500, 0];
/// The share of a nudge that the first game's winner keeps. It falls to nothing by the last.
const FIRST_RATE: f64 = 0.03;

/// Tune the basic evaluation by seeded self-play
#[derive(clap::Args)]
#[command(after_help = "Examples:
  krait-duel tune --games 4000 --seed 1
  krait-duel tune --games 0 --check-games 1000 --weights=9,9,-3,-7,9,-8000,240,-80,-160,900,900,0,12000

It prints the weights, and how they did against the built-in ones in further games.")]
pub struct Args {
    /// Duels to learn from
    #[arg(long, default_value_t = 4000)]
    games: u32,
    /// Duels of the result against the built-in weights
    #[arg(long, default_value_t = 400, value_parser = value_parser!(u32).range(1..))]
    check_games: u32,
    /// Nodes a move
    #[arg(long, default_value_t = 200)]
    nodes: u64,
    /// The side of the board, in cells
    #[arg(long, default_value_t = 11, value_parser = value_parser!(i32).range(7..=i64::from(MAX_SIDE)))]
    size: i32,
    /// Decides every game, and so the result
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Start from these weights, in the order printed [default: the built-in ones]
    #[arg(long, value_delimiter = ',', value_parser = value_parser!(i32).range(-20_000..=20_000))]
    weights: Option<Vec<i32>>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let start: Terms = (args.weights.as_deref().unwrap_or(&WEIGHTS).try_into())
        .map_err(|_| BadUsage(format!("--weights takes {} numbers", TERMS.len())))?;
    let progress = progress_bar(u64::from(args.games) + u64::from(args.check_games));
    let mut seeds = Rng::with_seed(args.seed);
    let mut nudges = seeds.fork();
    let mut searchers = [Searcher::new(4096), Searcher::new(4096)];
    let mut play = |weights: [Terms; 2]| {
        [searchers[0].weights, searchers[1].weights] = weights;
        let game = Game::new(Rules::default(), args.size, args.size, 2, seeds.u64(..));
        progress.inc(1);
        duel(game.expect("clap checked the size"), &mut searchers, Budget::nodes(args.nodes))
    };

    let tuned = climb(start, args.games, &mut nudges, &mut play);
    let points: f64 = (0..args.check_games).map(|_| play([tuned, WEIGHTS])).sum();
    progress.finish_and_clear();

    let mut out = std::io::stdout();
    for (weight, term) in tuned.iter().zip(TERMS) {
        writeln!(out, "{weight:6}  {term}")?;
    }
    let games = args.check_games;
    let [low, high] = win_rate_interval(points, games.into()).map(|rate| 100.0 * rate);
    Ok(writeln!(out, "\n{points} of {games} points against the built-in weights ({low:.0}% to {high:.0}%)")?)
}

/// `play` gives the first weights' points against the second: 1, ½ or 0.
fn climb(start: Terms, games: u32, rng: &mut Rng, mut play: impl FnMut([Terms; 2]) -> f64) -> Terms {
    let mut weights = start.map(f64::from);
    for game in 0..games {
        let nudge = NUDGES.map(|size| f64::from(if rng.bool() { size } else { -size }));
        let points = play([1.0, -1.0].map(|sign| from_fn(|i| (weights[i] + sign * nudge[i]).round() as i32)));
        let step = (2.0 * points - 1.0) * FIRST_RATE * f64::from(games - game) / f64::from(games);
        weights = from_fn(|i| weights[i] + step * nudge[i]);
    }
    weights.map(|weight| weight.round() as i32)
}

fn duel(mut game: Game, searchers: &mut [Searcher; 2], budget: Budget) -> f64 {
    while !game.is_over() {
        let view = |you| Position::from_board(&game.board, &game.rules, you);
        let moves = [0, 1].map(|you| searchers[you].search(&view(you), budget).direction);
        game.play(&moves);
    }
    game.board.living().next().map_or(0.5, |(winner, _)| f64::from(winner == 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn climbing_finds_the_weight_that_wins() {
        let seed = 1;
        println!("seed {seed}");
        let nearer_to_40_wins = |[a, b]: [Terms; 2]| f64::from(a[0].abs_diff(40) < b[0].abs_diff(40));
        let tuned = climb([0; TERMS.len()], 2000, &mut Rng::with_seed(seed), nearer_to_40_wins);
        assert!(tuned[0].abs_diff(40) <= 1, "{tuned:?}");
    }
}
