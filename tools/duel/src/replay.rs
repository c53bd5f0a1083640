//! `krait-duel replay`: steps through a game log in the terminal.

use crate::game_log::{FORMAT, Frame, Header, MAX_FILE_BYTES, VERSION};
use crate::{BadUsage, api, draw_board, json_lines};
use anyhow::{Context, ensure};
use console::{Key, Term};
use krait_tactics::{BoardError, Outlook};
use serde::Deserialize;
use std::fs::File;
use std::io::{BufReader, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

const KEYS: &str = "←/→ turn   ↑/↓ 10 turns   Home/End   d next foreseen death   q quit";

/// Step through a game log, with each move's score, depth and expected line
#[derive(clap::Args)]
#[command(after_help = "Examples:
  krait-duel replay games/match-1-1.jsonl
  krait-duel replay games/match-1-1.jsonl --turn 120
  krait-duel replay games/match-1-1.jsonl | less

Outside a terminal it prints every turn, or only the one given.")]
pub struct Args {
    /// A log written by `serve --log` or `match --log`
    file: PathBuf,
    /// Open at this turn
    #[arg(long, value_name = "N")]
    turn: Option<u32>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let (header, frames) =
        load(&args.file).with_context(|| format!("cannot replay {}", args.file.display()))?;
    let find = |turn: u32| {
        let (first, last) = (frames[0].board.turn, frames[frames.len() - 1].board.turn);
        let missing = BadUsage(format!("the log has no turn {turn}; it runs from {first} to {last}"));
        frames.iter().position(|frame| frame.board.turn == turn).ok_or(missing)
    };
    let chosen = args.turn.map(find).transpose()?;
    if std::io::stdout().is_terminal() && std::io::stdin().is_terminal() {
        return browse(&header, &frames, chosen.unwrap_or(0));
    }
    for frame in chosen.map_or(&frames[..], |index| &frames[index..=index]) {
        writeln!(std::io::stdout(), "{}", draw_board::draw(&header, frame))?;
    }
    Ok(())
}

fn load(path: &Path) -> anyhow::Result<(Header, Vec<Frame>)> {
    #[derive(Deserialize)]
    struct Stamp {
        format: String,
        version: u32,
    }
    let file = File::open(path)?;
    ensure!(file.metadata()?.len() <= MAX_FILE_BYTES, "it is larger than {} MiB", MAX_FILE_BYTES >> 20);
    let mut lines = json_lines::read(BufReader::new(file.take(MAX_FILE_BYTES)));
    let (_, first) = lines.next().context("it is empty")??;
    let stamp = api::parse::<Stamp>(&first).ok().filter(|stamp| stamp.format == FORMAT);
    let version = stamp.context("it is not a krait-duel log")?.version;
    ensure!(version == VERSION, "it is a log of version {version}, and this release reads version {VERSION}");
    let header: Header = api::parse(&first).context("its header")?;

    let mut frames = Vec::new();
    for line in lines {
        let (number, line) = line?;
        match read_frame(&line, &header) {
            Ok(frame) => frames.push(frame),
            // The writer was stopped, or is still at work.
            Err(_) if !line.ends_with(b"\n") => tracing::warn!("the log is cut short at line {number}"),
            Err(error) => return Err(error.context(format!("line {number}"))),
        }
    }
    ensure!(!frames.is_empty(), "it has no turns");
    Ok((header, frames))
}

fn read_frame(line: &[u8], header: &Header) -> anyhow::Result<Frame> {
    let frame: Frame = api::parse(line)?;
    match frame.board.validate(header.rules.wrapped) {
        // Bodies cross in a squad game.
        Ok(()) | Err(BoardError::Overlap(..)) => {}
        Err(error) => return Err(error.into()),
    }
    ensure!(frame.players.len() == frame.board.snakes.len(), "its players do not match its snakes");
    Ok(frame)
}

fn browse(header: &Header, frames: &[Frame], mut at: usize) -> anyhow::Result<()> {
    let terminal = Term::stdout();
    let last = frames.len() - 1;
    loop {
        terminal.clear_screen()?;
        terminal.write_line(&format!("{}\n{KEYS}", draw_board::draw(header, &frames[at])))?;
        at = match terminal.read_key_raw()? {
            Key::ArrowRight | Key::Enter | Key::Char(' ' | 'l') => at + 1,
            Key::ArrowLeft | Key::Backspace | Key::Char('h') => at.saturating_sub(1),
            Key::ArrowDown | Key::PageDown | Key::Char('j') => at + 10,
            Key::ArrowUp | Key::PageUp | Key::Char('k') => at.saturating_sub(10),
            Key::Home | Key::Char('g') => 0,
            Key::End | Key::Char('G') => last,
            Key::Char('d') => next_doom(frames, at).unwrap_or(at),
            Key::Escape | Key::CtrlC | Key::Char('q') => return Ok(()),
            _ => at,
        }
        .min(last);
    }
}

/// The next frame, going round, in which a snake first sees that it can be killed. The mistake came before.
fn next_doom(frames: &[Frame], after: usize) -> Option<usize> {
    let doomed = |index: usize| {
        let thoughts = frames[index].players.iter().filter_map(|play| play.thought.as_ref());
        thoughts.filter(|thought| matches!(thought.score, Outlook::LossIn(_) | Outlook::Draw)).count()
    };
    (after + 1..frames.len()).chain(1..=after).find(|&index| doomed(index) > doomed(index - 1))
}
