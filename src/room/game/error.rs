//! Why a command was refused.

use std::fmt::Display;
use std::ops::RangeInclusive;

use krait_proto::SnakeId;
use krait_proto::text::is_plain;

use super::Owner;
use crate::room::ControlError;

/// Why a game's command was refused. It has then changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum CommandError {
    /// That life is over, or never was.
    #[error("{0:?} is not alive")]
    NoSuchSnake(SnakeId),
    /// The player has left or only watches, or the bot has been removed.
    #[error("{0:?} is not playing in the room")]
    NoSuchOwner(Owner),
    /// They have a snake, or are about to.
    #[error("{0:?} has a snake already")]
    HasSnake(Owner),
    /// Only a bot that was added with [`Brain::Steered`](super::Brain::Steered) can be steered.
    #[error("{0:?} steers by itself")]
    NotSteered(Owner),
    /// A place, number or text is not allowed. The message says which, and what would be.
    #[error("{0}")]
    BadArgument(String),
    /// The room holds as many of something as it may. The message says of what.
    #[error("{0}")]
    TooMany(String),
    /// A message could not be sent.
    #[error(transparent)]
    Control(#[from] ControlError),
}

/// A NaN is in no range.
pub(super) fn within<T: PartialOrd + Display>(
    what: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<T, CommandError> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(CommandError::BadArgument(format!(
        "{what} is {value}, but must be from {} to {}",
        range.start(),
        range.end()
    )))
}

pub(super) fn plain_text(what: &str, text: &str, most_chars: usize) -> Result<(), CommandError> {
    let problem = || format!("{what} has at most {most_chars} characters, and no control characters");
    is_plain(text, most_chars).then_some(()).ok_or_else(|| CommandError::BadArgument(problem()))
}
