//! Battlesnake's two HTTP APIs, in both directions: read for `serve`, written for `match`.

pub mod v1;
pub mod v2018;

use anyhow::{Context, bail, ensure};
use krait_tactics::{Board, BoardError, Rules};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

pub const COLOR: &str = "#f2c230";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    V1,
    V2018,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Start,
    Move,
    End,
}

/// What a request says, whichever API it came in.
pub struct Request {
    pub game_id: String,
    pub you_id: String,
    pub timeout_ms: u64,
    pub rules: Rules,
    /// In the squad ruleset, teammates pass through each other.
    pub bodies_cross: bool,
    pub board: Board,
    pub ids: Vec<String>,
    pub names: Vec<String>,
}

impl Request {
    pub fn validate_board(&self) -> Result<(), BoardError> {
        match self.board.validate(self.rules.wrapped) {
            Err(BoardError::Overlap(..)) if self.bodies_cross => Ok(()),
            result => result,
        }
    }

    /// Checks that the board is possible, and finds the snake that is asked to move.
    pub fn validate(&self) -> anyhow::Result<usize> {
        self.validate_board()?;
        ensure!(self.timeout_ms > 0, "the timeout is 0; it must be at least 1 ms");
        let mut ours = self.ids.iter().enumerate().filter(|(_, id)| **id == self.you_id);
        match (ours.next(), ours.next()) {
            (Some((index, _)), None) => Ok(index),
            (None, _) => bail!("`you` is not among the board's snakes"),
            _ => bail!("several snakes have the id of `you`"),
        }
    }
}

/// A game that we referee, as it is described to a bot.
pub struct Scene<'a> {
    pub game_id: u64,
    pub ruleset: &'a str,
    pub rules: &'a Rules,
    pub board: &'a Board,
    pub names: &'a [String],
    /// How long each snake's last reply took.
    pub latencies_ms: &'a [u64],
}

fn snake_id(index: usize) -> String {
    format!("snake-{}", index + 1)
}

/// Parses JSON, with or without a byte-order mark.
pub fn parse<T: DeserializeOwned>(json: &[u8]) -> anyhow::Result<T> {
    serde_json::from_slice(without_byte_order_mark(json)).context("malformed JSON")
}

pub fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

impl Version {
    /// Tells the APIs apart by fields that only one of them has at the top.
    pub fn of(body: &[u8]) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        #[serde(expecting = "a Battlesnake request")]
        struct Fields {
            board: Option<IgnoredAny>,
            game_id: Option<IgnoredAny>,
            snakes: Option<IgnoredAny>,
        }
        let Fields { board, game_id, snakes } = parse(body)?;
        Ok(if board.is_none() && (game_id.is_some() || snakes.is_some()) { Self::V2018 } else { Self::V1 })
    }

    /// Reads a request that carries a board.
    pub fn read(self, body: &[u8]) -> anyhow::Result<Request> {
        match self {
            Self::V1 => v1::read(body),
            Self::V2018 => v2018::read(body),
        }
    }

    pub fn write(self, route: Route, scene: &Scene<'_>, you: usize, timeout_ms: u64) -> Value {
        match self {
            Self::V1 => v1::write(scene, you, timeout_ms),
            Self::V2018 => v2018::write(route, scene, you),
        }
    }
}
