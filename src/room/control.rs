//! What the program around a room can ask of it and do to it, between ticks.

use std::sync::Arc;

use krait_proto::PlayerId;
use krait_proto::message::{MAX_CUSTOM_BYTES, ToClient};
use krait_proto::token::BootId;
use krait_proto::transport::{Reason, ServerPublicKey};

use super::client::Clients;
use super::gate::MAX_BANS;
use super::players::Players;
use super::{Event, Player, Room, Strain};

/// A game may fill half of a link's queue, which leaves room for the messages that must arrive.
pub(super) const MAX_QUEUED_BYTES: usize = 8 << 10;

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
    /// The list of bans is full, or that of mutes.
    #[error("the room holds its limit of {MAX_BANS} bans or mutes")]
    TooManyBans,
}

impl Room {
    /// What has happened since the last tick's events were handed out.
    pub fn events(&self) -> &[Event] {
        &self.players.events
    }

    /// Sends a player's client a message of the game's own, of at most 480 B. It arrives once and in order.
    pub fn send(&mut self, player: PlayerId, bytes: &[u8]) -> Result<(), ControlError> {
        send(player, bytes, &mut self.players, &mut self.network)
    }

    /// Removes a player, who may join again.
    pub fn kick(&mut self, player: PlayerId) -> Result<(), ControlError> {
        self.players.dismiss(self.seat_of(player)?, Reason::Kicked, &mut self.network, &mut self.simulation);
        Ok(())
    }

    /// Removes a player and refuses them until the server stops: by their token's id, or else by address
    /// (for IPv6, its /64).
    pub fn ban(&mut self, player: PlayerId) -> Result<(), ControlError> {
        let who = self.share_player(player).ok_or(ControlError::NoSuchPlayer(player))?;
        if !self.players.gate.banned.insert(&who) {
            return Err(ControlError::TooManyBans);
        }
        self.players.dismiss(self.seat_of(player)?, Reason::Banned, &mut self.network, &mut self.simulation);
        Ok(())
    }

    /// Keeps a player from chatting until they are unmuted or the server stops. As with a ban, that goes by their token's id
    /// or else by address, so it holds for their other clients and if they come back.
    pub fn mute(&mut self, player: PlayerId) -> Result<(), ControlError> {
        let who = self.share_player(player).ok_or(ControlError::NoSuchPlayer(player))?;
        if !self.players.gate.muted.insert(&who) {
            return Err(ControlError::TooManyBans);
        }
        self.players.apply_mutes(&mut self.network);
        Ok(())
    }

    /// Lets a player chat again, if the room has chat.
    pub fn unmute(&mut self, player: PlayerId) -> Result<(), ControlError> {
        let who = self.share_player(player).ok_or(ControlError::NoSuchPlayer(player))?;
        self.players.gate.muted.remove(&who);
        self.players.apply_mutes(&mut self.network);
        Ok(())
    }

    fn seat_of(&self, player: PlayerId) -> Result<usize, ControlError> {
        self.players.seats.find(player).ok_or(ControlError::NoSuchPlayer(player))
    }

    /// Refuses newcomers from now on. The server stops when its last player has left.
    pub fn drain(&mut self) {
        self.players.gate.draining = true;
    }

    /// Whether [`Self::drain`] has been called.
    pub fn is_draining(&self) -> bool {
        self.players.gate.draining
    }

    /// How much load the room is shedding.
    pub fn strain(&self) -> Strain {
        self.shedder.strain()
    }

    /// The id of this run, which join tokens must name.
    pub fn boot_id(&self) -> BootId {
        self.players.gate.boot_id
    }

    /// The key that clients can pin.
    pub fn public_key(&self) -> ServerPublicKey {
        self.players.gate.public_key
    }

    /// How many seats players hold, counting those kept for a return.
    pub fn player_count(&self) -> usize {
        self.players.seats.players()
    }

    /// How many seats spectators hold.
    pub fn spectator_count(&self) -> usize {
        self.players.seats.spectators()
    }

    /// Everyone who holds a seat.
    pub fn players(&self) -> impl Iterator<Item = &Player> {
        self.players.seats.iter().map(|(_, seat)| &*seat.player)
    }

    /// The player or spectator with this id, while they hold a seat.
    pub fn player(&self, id: PlayerId) -> Option<&Player> {
        self.players.seats.player(id).map(|player| &**player)
    }

    /// A handle that another thread can keep, without a copy of the name.
    pub(crate) fn share_player(&self, id: PlayerId) -> Option<Arc<Player>> {
        self.players.seats.player(id).cloned()
    }

    pub(crate) fn share_players(&self) -> Vec<Arc<Player>> {
        self.players.seats.iter().map(|(_, seat)| seat.player.clone()).collect()
    }
}

/// See [`Room::send`].
pub(super) fn send(
    player: PlayerId,
    bytes: &[u8],
    players: &mut Players,
    clients: &mut Clients,
) -> Result<(), ControlError> {
    if bytes.len() > MAX_CUSTOM_BYTES {
        return Err(ControlError::TooLong);
    }
    let id = players.seats.find(player).and_then(|number| players.seats.get(number)?.connection());
    let connection = id.and_then(|id| clients.get_mut(id)).filter(|connection| !connection.is_swamped());
    let connection = connection.ok_or(ControlError::NoSuchPlayer(player))?;
    if connection.queued_bytes() > MAX_QUEUED_BYTES {
        return Err(ControlError::QueueFull);
    }
    let message = ToClient::Custom(bytes.to_vec());
    connection.queue(message.encode(&mut players.codec)).map_err(|_| ControlError::QueueFull)
}
