//! Plays today's `best` against an earlier release's, at equal CPU time. `strength.sh` builds and runs it.

use cpu_clock::Instant;
use release::tactics as old;
use std::time::Duration;
use today::{Board, Budget, Direction, Game, Position, Rules, Searcher};

/// As in `krait-duel`.
const TABLE_ENTRIES: usize = 1 << 16;
const USAGE: &str = "usage: strength.sh RULES SNAKES GAMES SEED MOVE_US [SIZE]";

struct Settings {
    rules: Rules,
    snakes: usize,
    games: u32,
    seed: u64,
    time: Duration,
    size: i32,
}

/// The CPU time that one engine has used.
#[derive(Default)]
struct Usage {
    time: Duration,
    moves: u32,
}

impl Usage {
    fn think(&mut self, time: Duration, search: impl FnOnce(Instant) -> Direction) -> Direction {
        let started = Instant::now().0;
        let direction = search(Instant(started + time));
        self.time += Instant::now().0 - started;
        self.moves += 1;
        direction
    }
}

fn settings() -> Result<Settings, Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [rules, snakes, games, seed, move_us, rest @ ..] = &args[..] else { Err("too few arguments")? };
    let settings = Settings {
        rules: Rules::named(rules).filter(|rules| !rules.solo).ok_or("not a ruleset with a winner")?,
        snakes: snakes.parse()?,
        games: games.parse::<std::num::NonZeroU32>()?.get(),
        seed: seed.parse()?,
        time: Duration::from_micros(move_us.parse::<u32>()?.into()),
        size: rest.first().map_or(Ok(11), |size| size.parse())?,
    };
    if !(2..=old::MAX_SNAKES).contains(&settings.snakes) {
        Err(format!("SNAKES must be from 2 to {}", old::MAX_SNAKES))?;
    }
    Game::new(settings.rules, settings.size, settings.size, settings.snakes, 0)?;
    Ok(settings)
}

fn todays_move(searcher: &mut Searcher, game: &Game, deadline: Instant) -> Direction {
    let position = Position::from_board(&game.board, &game.rules, 0);
    searcher.search(&position, Budget::until(deadline)).direction
}

/// The living snakes' board, in the release's types.
fn old_board(board: &Board) -> old::Board {
    let points = |list: &[today::Point]| list.iter().map(|at| old::Point::new(at.x, at.y)).collect();
    old::Board {
        width: board.width,
        height: board.height,
        turn: board.turn,
        snakes: board.living().map(|(_, snake)| old::Snake::new(points(&snake.body), snake.health)).collect(),
        food: points(&board.food),
        hazards: points(&board.hazards),
    }
}

/// The Wilson 95% interval, in percent.
fn rate(wins: u32, games: u32) -> String {
    let (wins, games, z) = (f64::from(wins), f64::from(games), 1.96);
    let spread = z * (wins * (games - wins) / games + z * z / 4.0).sqrt();
    let [low, high] = [-spread, spread].map(|spread| 100.0 * (wins + z * z / 2.0 + spread) / (games + z * z));
    format!("{:.1}% ({low:.1}% to {high:.1}%)", 100.0 * wins / games)
}

fn main() {
    let Settings { rules, snakes, games, seed, time, size } = settings().unwrap_or_else(|error| {
        eprintln!("error: {error}\n{USAGE}");
        std::process::exit(2)
    });
    let Rules { wrapped, constrictor, shrink_every_turns, hazard_damage, .. } = rules;
    let old_rules =
        old::Rules { wrapped, constrictor, shrink_every_turns, hazard_damage, ..Default::default() };
    let (mut searcher, mut old_searcher) =
        (Searcher::with_network(TABLE_ENTRIES), old::Searcher::new(TABLE_ENTRIES));
    let (mut usage, mut old_usage) = (Usage::default(), Usage::default());
    let mut seeds = fastrand::Rng::with_seed(seed);
    let (mut wins, mut draws) = (0, 0);
    for _ in 0..games {
        let mut game =
            Game::new(rules, size, size, snakes, seeds.u64(..)).expect("the settings were checked");
        // Today's snake is the first. Once it is dead, the rest of the game cannot change its result.
        while !game.is_over() && game.board.snakes[0].is_alive() {
            let mut moves = vec![Direction::Up; snakes];
            moves[0] = usage.think(time, |deadline| todays_move(&mut searcher, &game, deadline));
            let board = old_board(&game.board);
            for (you, (index, _)) in game.board.living().enumerate().skip(1) {
                moves[index] = old_usage.think(time, |deadline| {
                    let position = old::Position::from_board(&board, &old_rules, you);
                    Direction::ALL
                        [old_searcher.search(&position, old::Budget::until(deadline)).direction as usize]
                });
            }
            game.play(&moves);
        }
        wins += u32::from(game.board.snakes[0].is_alive());
        draws += u32::from(game.board.living().count() == 0);
    }
    println!("won {wins}, lost {}, drew {draws}", games - wins - draws);
    println!("of all games: {}; of decided games: {}", rate(wins, games), rate(wins, games - draws));
    let [now, then] = [usage, old_usage].map(|usage| (usage.time / usage.moves).as_micros());
    println!("mean CPU time a move: {now} µs today, {then} µs the release");
}
