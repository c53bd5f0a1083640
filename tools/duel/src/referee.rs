//! `krait-duel match`: referees games between built-in profiles and bots on the network.

use crate::api::{Route, Scene};
use crate::builtin_players::{Profile, TABLE_ENTRIES};
use crate::game_log::{Frame, Header, Record, Writer};
use crate::remote_player::{Address, Remote, timed_out};
use crate::standings::Standings;
use crate::{BadUsage, printable};
use clap::builder::PossibleValuesParser;
use clap::{ValueEnum, value_parser};
use indicatif::{ProgressBar, ProgressStyle};
use krait_tactics::{Budget, Direction, Game, MAX_SIDE, Rules, Searcher};
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::SyncSender;
use std::thread;
use std::time::{Duration, Instant};

const BUILT_IN_MOVE_MS: u64 = 50;

/// Play games between built-in profiles and any bot's URL
#[derive(clap::Args)]
#[command(after_help = "Examples:
  krait-duel match --snake best --snake classic --games 20
  krait-duel match --snake best --snake http://127.0.0.1:8000 --rules royale --log games
  krait-duel match --snake best --snake classic --snake 2018:http://127.0.0.1:8001 --json")]
pub struct Args {
    /// A player, up to 64 times: `best`, `classic`, a URL, or `2018:URL` for the 2018 API
    #[arg(long = "snake", value_name = "SPEC", required = true, value_parser = parse_spec)]
    snakes: Vec<Spec>,
    /// How many games to play
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u64).range(1..))]
    games: u64,
    /// The side of the board, in cells
    #[arg(long, default_value_t = 11, value_parser = value_parser!(i32).range(3..=i64::from(MAX_SIDE)))]
    size: i32,
    /// The ruleset
    #[arg(long, default_value = "standard", value_parser = PossibleValuesParser::new(Rules::NAMES))]
    rules: String,
    /// Keep at least this much food on the board [default: 1, and none in constrictor]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(..=625))]
    food: Option<u16>,
    /// Time for a move [default: 50 for `best`, 500 for a URL; a 2018 bot never has less than 200]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=60_000))]
    move_ms: Option<u64>,
    /// Give `best` this many nodes a move in place of a clock, so that a seed repeats a match exactly
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    nodes: Option<u64>,
    /// Decides the starts, the food and royale's hazards [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Write each game to DIR/match-SEED-GAME.jsonl, for `krait-duel replay`
    #[arg(long, value_name = "DIR")]
    log: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone)]
struct Spec {
    text: String,
    player: Player<Address>,
}

#[derive(Clone)]
enum Player<Bot> {
    BuiltIn(Profile),
    Remote(Bot),
}

fn parse_spec(text: &str) -> Result<Spec, &'static str> {
    let player = match Profile::from_str(text, false) {
        Ok(profile) => Player::BuiltIn(profile),
        Err(_) => {
            Player::Remote(Address::parse(text).ok_or("expected best, classic, an http(s) URL or 2018:URL")?)
        }
    };
    Ok(Spec { text: text.to_owned(), player })
}

/// A bar on standard error, drawn only on a terminal.
pub fn progress_bar(games: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} games, {eta} left  {msg}");
    ProgressBar::new(games).with_style(style.expect("the template is valid"))
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let seed = args.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    let mut rules = Rules::named(&args.rules).expect("clap checked the name");
    rules.minimum_food = args.food.map_or(rules.minimum_food, usize::from);
    let mut seeds = fastrand::Rng::with_seed(seed);
    let mut new_game = || {
        Game::new(rules, args.size, args.size, args.snakes.len(), seeds.u64(..))
            .map_err(|error| BadUsage(error.to_string()))
    };
    let (writer, log) = args.log.as_deref().map(Writer::start).transpose()?.unzip();
    let mut arena = Referee::new(args, seed, log);
    for number in 1..=args.games {
        arena.play(new_game()?, number);
    }
    let standings = arena.finish();
    let report = if args.json { serde_json::to_string(&standings)? + "\n" } else { standings.to_string() };
    std::io::stdout().write_all(report.as_bytes())?;
    writer.map_or(Ok(()), Writer::finish)
}

struct Referee<'a> {
    args: &'a Args,
    seed: u64,
    players: Vec<Player<Remote>>,
    names: Vec<String>,
    searcher: Searcher,
    standings: Standings,
    progress: ProgressBar,
    log: Option<SyncSender<Record>>,
    /// Unlike the seed it is new for every game, as bots that keep state by game need.
    game_id: u64,
    /// Each snake's last move, and how long it took to arrive.
    moves: Vec<Direction>,
    latencies_ms: Vec<u64>,
}

impl<'a> Referee<'a> {
    fn new(args: &'a Args, seed: u64, log: Option<SyncSender<Record>>) -> Self {
        let seat = |spec: &Spec| match &spec.player {
            Player::BuiltIn(profile) => (Player::BuiltIn(*profile), spec.text.clone()),
            Player::Remote(at) => (Player::Remote(Remote::new(at.clone(), args.move_ms)), at.public_name()),
        };
        let (players, names) = args.snakes.iter().map(seat).unzip();
        Self {
            args,
            seed,
            players,
            names,
            searcher: Searcher::with_network(TABLE_ENTRIES),
            standings: Standings::new(args.snakes.iter().map(|spec| spec.text.clone()), seed),
            progress: progress_bar(args.games),
            log,
            game_id: fastrand::u64(..1 << 30),
            moves: Vec::new(),
            latencies_ms: Vec::new(),
        }
    }

    fn finish(self) -> Standings {
        self.progress.finish_and_clear();
        self.standings
    }

    fn play(&mut self, mut game: Game, number: u64) {
        self.game_id += 1;
        self.moves = vec![Direction::Up; self.players.len()];
        self.latencies_ms = vec![0; self.players.len()];
        self.notify(Route::Start, &game);
        while !game.is_over() {
            let frame = self.collect_moves(&game);
            self.standings.count_turn(&frame.players);
            self.record(&game, number, frame);
            game.play(&self.moves);
            self.progress.set_message(format!("{}, turn {}", self.standings.score(), game.board.turn));
        }
        self.notify(Route::End, &game);
        self.record(&game, number, Frame::new(game.board.clone(), &self.names));
        self.standings.count_game(&game.board);
        self.progress.inc(1);
        let (games, turns, score) = (self.args.games, game.board.turn, self.standings.score());
        self.progress.suspend(|| eprintln!("game {number} of {games}: {turns} turns, wins {score}"));
    }

    fn scene<'s>(&'s self, game: &'s Game) -> Scene<'s> {
        Scene {
            game_id: self.game_id,
            ruleset: &self.args.rules,
            rules: &game.rules,
            board: &game.board,
            names: &self.names,
            latencies_ms: &self.latencies_ms,
        }
    }

    /// Calls the remote bots that `wanted` picks, all at once, and waits for the last.
    fn call_remotes<T: Send>(
        &self,
        wanted: impl Fn(usize) -> bool,
        call: impl Fn(&Remote, usize) -> T + Sync,
    ) -> Vec<(usize, T)> {
        thread::scope(|scope| {
            let mut calls = Vec::new();
            for (index, player) in self.players.iter().enumerate().filter(|&(index, _)| wanted(index)) {
                if let Player::Remote(remote) = player {
                    let call = &call;
                    calls.push(scope.spawn(move || (index, call(remote, index))));
                }
            }
            calls.into_iter().map(|call| call.join().expect("a request does not panic")).collect()
        })
    }

    fn notify(&self, route: Route, game: &Game) {
        let scene = self.scene(game);
        // As in the official engine, a bot that misses these still plays.
        self.call_remotes(|_| true, |remote, you| remote.notify(route, &scene, you).ok());
    }

    /// Built-in players think one at a time, after the remote ones, so that none takes a core from a bot
    /// on the same machine.
    fn collect_moves(&mut self, game: &Game) -> Frame {
        let mut frame = Frame::new(game.board.clone(), &self.names);
        let scene = self.scene(game);
        let replies = self.call_remotes(
            |index| game.board.snakes[index].is_alive(),
            |remote, you| {
                let asked = Instant::now();
                (remote.ask(&scene, you), asked.elapsed())
            },
        );
        for (index, (reply, latency)) in replies {
            self.latencies_ms[index] = latency.as_millis() as u64;
            let slowest_ms = &mut self.standings.snakes[index].slowest_ms;
            *slowest_ms = Some(self.latencies_ms[index]).max(*slowest_ms);
            match reply {
                Ok(direction) => self.moves[index] = direction,
                Err(error) => frame.players[index].failure = Some(self.count_failure(index, &error)),
            }
        }
        for (index, _) in game.board.living() {
            if let Player::BuiltIn(profile) = self.players[index] {
                let time = Duration::from_millis(self.args.move_ms.unwrap_or(BUILT_IN_MOVE_MS));
                let budget = self.args.nodes.map_or(Budget::until(Instant::now() + time), Budget::nodes);
                let (direction, thought) =
                    profile.think(&mut self.searcher, &game.board, &game.rules, index, budget, &mut || ());
                self.moves[index] = direction;
                frame.players[index].thought = Some(thought);
            }
            frame.players[index].direction = Some(self.moves[index]);
        }
        frame
    }

    /// Counts a missed move and returns its cause. Only a bot's first is reported at once.
    fn count_failure(&mut self, index: usize, error: &anyhow::Error) -> String {
        let cause = printable(&format!("{error:#}"), 200);
        let standing = &mut self.standings.snakes[index];
        standing.timeouts += 1;
        standing.errors += u64::from(!timed_out(error));
        if standing.timeouts == 1 {
            let name = &self.names[index];
            self.progress.suspend(|| tracing::warn!("{name} missed a move, so it repeats its last: {cause}"));
        }
        cause
    }

    fn record(&self, game: &Game, number: u64, frame: Frame) {
        let Some(log) = &self.log else { return };
        let name = format!("match-{}-{number}", self.seed);
        let (file_name, restart) = (format!("{name}.jsonl"), frame.board.turn == 0);
        // No clock runs between turns, so a full queue may hold the match up rather than lose a frame.
        log.send(Record { file_name, header: Header::new(name, game.rules), frame, restart })
            .expect("the log's thread outlives its senders");
    }
}
