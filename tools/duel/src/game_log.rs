//! Game logs: JSON lines, a [`Header`] and then one [`Frame`] a turn, written by a thread of their own.

use crate::builtin_players::SearchReport;
use anyhow::{Context, ensure};
use krait_tactics::{Board, Direction, Rules};
use serde::{Deserialize, Serialize};
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

pub const FORMAT: &str = "krait-duel-log";
/// Rises only when a reader of the last version would misread a log. New fields do not raise it.
pub const VERSION: u32 = 1;
/// Tens of thousands of turns.
pub const MAX_FILE_BYTES: u64 = 256 << 20;
/// Several seconds of the busiest server's frames.
const QUEUE_FRAMES: usize = 1024;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub format: String,
    pub version: u32,
    pub game: String,
    pub rules: Rules,
}

impl Header {
    pub fn new(game: String, rules: Rules) -> Self {
        Self { format: FORMAT.to_owned(), version: VERSION, game, rules }
    }
}

/// A board, and what each of its snakes did about it.
#[derive(Serialize, Deserialize)]
pub struct Frame {
    pub board: Board,
    /// In the order of the board's snakes.
    pub players: Vec<Play>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Play {
    pub name: String,
    /// Absent for the dead, on the last board, and for the others in a game that we only served.
    #[serde(rename = "move", skip_serializing_if = "Option::is_none")]
    pub direction: Option<Direction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thought: Option<SearchReport>,
    /// Why the move is only a repeat of the last one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl Frame {
    /// A frame in which nobody has moved yet.
    pub fn new(board: Board, names: &[String]) -> Self {
        Self {
            board,
            players: names.iter().map(|name| Play { name: name.clone(), ..Play::default() }).collect(),
        }
    }
}

/// A frame on its way to a file.
pub struct Record {
    pub file_name: String,
    /// Written first if the file is new.
    pub header: Header,
    pub frame: Frame,
    /// Whether to replace a file of the same name.
    pub restart: bool,
}

/// The writing thread. It keeps nothing between frames, so a game that never ends holds no memory or file.
pub struct Writer {
    thread: JoinHandle<u64>,
}

impl Writer {
    pub fn start(directory: &Path) -> anyhow::Result<(Self, SyncSender<Record>)> {
        fs::create_dir_all(directory)
            .with_context(|| format!("cannot create the log directory {}", directory.display()))?;
        let directory = directory.to_owned();
        let (sender, receiver) = sync_channel::<Record>(QUEUE_FRAMES);
        let thread = thread::spawn(move || {
            let mut lost: u64 = 0;
            for record in receiver {
                let path: PathBuf = directory.join(&record.file_name);
                if let Err(error) = append(&path, &record) {
                    lost += 1;
                    // A full disk fails every frame; say so ever more rarely.
                    if lost.is_power_of_two() {
                        tracing::warn!(lost, "cannot write {}: {error}", path.display());
                    }
                }
            }
            lost
        });
        Ok((Self { thread }, sender))
    }

    /// Waits for the queue to drain, which needs every sender to have been dropped.
    pub fn finish(self) -> anyhow::Result<()> {
        let lost = self.thread.join().expect("the log's thread does not panic");
        ensure!(lost == 0, "{lost} turns could not be written to the log");
        Ok(())
    }
}

fn append(path: &Path, record: &Record) -> anyhow::Result<()> {
    if record.restart {
        fs::write(path, "")?;
    }
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    let size = file.metadata()?.len();
    let header = if size == 0 { serde_json::to_string(&record.header)? + "\n" } else { String::new() };
    let lines = header + &serde_json::to_string(&record.frame)? + "\n";
    ensure!(size + lines.len() as u64 <= MAX_FILE_BYTES, "it has reached {} MiB", MAX_FILE_BYTES >> 20);
    Ok(file.write_all(lines.as_bytes())?)
}
