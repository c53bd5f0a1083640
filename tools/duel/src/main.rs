//! The `krait-duel` command: a Battlesnake bot and a practice arena, on krait's search engine.

mod api;
mod builtin_players;
mod core_queue;
mod draw_board;
mod game_log;
mod json_lines;
mod referee;
mod remote_player;
mod replay;
mod serve;
mod standings;
mod step;
mod train;
mod tune;

use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// A Battlesnake bot and practice arena.
#[derive(Parser)]
#[command(name = "krait-duel", version, propagate_version = true)]
#[command(after_help = "Examples:
  krait-duel serve --bind 0.0.0.0:8000
  krait-duel match --snake best --snake classic --games 10 --log games
  krait-duel replay games/match-1-1.jsonl")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Args),
    Match(referee::Args),
    Step(step::Args),
    Replay(replay::Args),
    Train(train::Args),
    Tune(tune::Args),
}

/// Settings that parse but cannot work together. Like any bad usage, it exits 2.
#[derive(Debug)]
struct BadUsage(String);

impl std::fmt::Display for BadUsage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BadUsage {}

/// Text from outside, made safe and short enough for a terminal.
fn printable(text: &str, max_chars: usize) -> String {
    let escape = |c: char| if "\"'\\".contains(c) { c.to_string() } else { c.escape_debug().to_string() };
    text.chars().take(max_chars).map(escape).collect()
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();
    let result = match cli.command {
        Command::Serve(args) => serve::run(args),
        Command::Match(args) => referee::run(&args),
        Command::Step(args) => step::run(&args),
        Command::Replay(args) => replay::run(&args),
        Command::Train(args) => train::run(&args),
        Command::Tune(args) => tune::run(&args),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    // Whoever reads our output, such as `head`, has had enough.
    if error.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == std::io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {}", printable(&format!("{error:#}"), 1000));
    ExitCode::from(if error.is::<BadUsage>() { 2 } else { 1 })
}
