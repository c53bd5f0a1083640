//! What the program around a room can do to it, between ticks.

use krait_proto::PlayerId;
use krait_proto::message::{MAX_CUSTOM_BYTES, ToClient};
use krait_proto::transport::Reason;

use super::admit::subscriber;
use super::{Event, Room};

/// Bans in one run: about 3 MB.
const MAX_BANS: usize = 100_000;

/// Why a room did not do as asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ControlError {
    /// Nobody with that id holds a seat or, for a message, is connected.
    #[error("player {} is not in the room", .0.0)]
    NoSuchPlayer(PlayerId),
    /// The message is too long.
    #[error("a message has at most {MAX_CUSTOM_BYTES} bytes")]
    TooLong,
    /// Too much is already waiting to be sent to that player.
    #[error("the player's queue of messages is full")]
    QueueFull,
    /// The list of bans is full.
    #[error("the room holds its limit of {MAX_BANS} bans")]
    TooManyBans,
}

impl Room {
    /// What has happened since the last tick's events were handed out.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Hands the events out. Call it after each tick, or they pile up.
    #[doc(hidden)]
    pub fn retire_events(&mut self, count: usize) {
        self.events.drain(..count);
    }

    /// Sends a player's client a message of the game's own, of at most 480 B. It arrives once and in order.
    pub fn send(&mut self, player: PlayerId, bytes: &[u8]) -> Result<(), ControlError> {
        if bytes.len() > MAX_CUSTOM_BYTES {
            return Err(ControlError::TooLong);
        }
        let seat = self
            .seats
            .find(player)
            .and_then(|index| self.seats.get(index))
            .filter(|seat| seat.is_connected());
        let link = &mut seat.ok_or(ControlError::NoSuchPlayer(player))?.link;
        // Half of the link's queue, which leaves room for the messages that must arrive.
        if link.queued_bytes() > 8 << 10 {
            return Err(ControlError::QueueFull);
        }
        link.queue(ToClient::Custom(bytes.to_vec()).encode(&mut self.codec))
            .map_err(|_| ControlError::QueueFull)
    }

    /// Removes a player, who may join again.
    pub fn kick(&mut self, player: PlayerId) -> Result<(), ControlError> {
        self.dismiss(self.seats.find(player).ok_or(ControlError::NoSuchPlayer(player))?, Reason::Kicked);
        Ok(())
    }

    /// Removes a player and refuses them until the server stops: by their token's id, or else by address
    /// (for IPv6, its /64).
    pub fn ban(&mut self, player: PlayerId) -> Result<(), ControlError> {
        let missing = ControlError::NoSuchPlayer(player);
        let (index, who) = self.seats.find(player).zip(self.seats.player(player)).ok_or(missing)?;
        if self.gate.banned_accounts.len() + self.gate.banned_addresses.len() >= MAX_BANS {
            return Err(ControlError::TooManyBans);
        }
        match who.account {
            Some(account) => self.gate.banned_accounts.insert(account),
            None => self.gate.banned_addresses.insert(subscriber(who.address)),
        };
        self.dismiss(index, Reason::Banned);
        Ok(())
    }

    /// Refuses newcomers from now on. The server stops when its last player has left.
    pub fn drain(&mut self) {
        self.gate.draining = true;
    }

    /// Whether [`Self::drain`] has been called.
    pub fn is_draining(&self) -> bool {
        self.gate.draining
    }

    /// Says goodbye to everyone, and refuses newcomers.
    #[doc(hidden)]
    pub fn close(&mut self) {
        self.drain();
        (0..self.seats.all.len()).for_each(|index| self.dismiss(index, Reason::Shutdown));
    }
}
