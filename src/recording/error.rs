//! Why a recording cannot be read, or was stopped.

use std::io;

use super::VERSION;

/// Why a recording cannot be played.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is not a krait recording")]
    NotARecording,
    #[error("it is from a newer krait: its format is version {0}, and this build reads up to {VERSION}")]
    Newer(u32),
    /// The file's first `offset` bytes are sound.
    #[error("it is damaged in the record at byte {offset}: {problem}")]
    Damaged { offset: u64, problem: &'static str },
    #[error("it is cut off before its first frame")]
    Empty,
}

/// Why a recording ended before its game.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the disk is too slow, and has fallen seconds behind the game")]
    TooSlow,
    #[error("the room has more {0} than a recording holds")]
    TooLarge(&'static str),
}
