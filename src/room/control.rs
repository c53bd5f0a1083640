//! What the program around a room can ask of it and do to it, between ticks.

use std::sync::Arc;
use std::time::Duration;

use krait_proto::PlayerId;
use krait_proto::message::{MAX_CUSTOM_BYTES, ToClient};
use krait_proto::text::{MAX_CHAT_CHARS, Phrase, is_plain};
use krait_proto::token::BootId;
use krait_proto::transport::{Reason, ServerPublicKey};

use super::bans::{Ban, MAX_BANS, Subject};
use super::chat;
use super::client::Clients;
use super::players::Players;
use super::{Event, Player, Room, Strain};
use crate::net::LinkReport;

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
    /// A notice is empty, too long, or has a control character.
    #[error("a notice has 1 to {MAX_CHAT_CHARS} characters, and no control characters")]
    BadNotice,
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
        self.dismiss(player, Reason::Kicked)
    }

    /// The same, and they are shown the first 95 bytes of `why`.
    pub fn kick_for(&mut self, player: PlayerId, why: &str) -> Result<(), ControlError> {
        self.dismiss(player, Reason::KickedFor(Phrase::new(why)))
    }

    /// Removes a player and refuses them from now on: by their token's id, or else by address (for IPv6, its /64).
    /// The ban outlasts the server if the settings name a file for `bans` or `state`.
    pub fn ban(&mut self, player: PlayerId) -> Result<(), ControlError> {
        self.ban_for(player, None, "")
    }

    /// The same for a limited `time`, if there is one. They are shown how long is left, and `why`.
    pub fn ban_for(
        &mut self,
        player: PlayerId,
        time: Option<Duration>,
        why: &str,
    ) -> Result<(), ControlError> {
        let who = self.share_player(player).ok_or(ControlError::NoSuchPlayer(player))?;
        let refusal = self.add_ban(Subject::of(&who), Some(&who), time, why)?;
        self.dismiss(player, refusal)
    }

    /// Bans an account or an address, and removes everyone that it covers.
    #[doc(hidden)]
    pub fn ban_subject(
        &mut self,
        who: Subject,
        time: Option<Duration>,
        why: &str,
    ) -> Result<(), ControlError> {
        let refusal = self.add_ban(who, None, time, why)?;
        let covered = self.players().filter(|player| Subject::all_of(player).contains(&who));
        Vec::from_iter(covered.map(|player| player.id))
            .into_iter()
            .try_for_each(|player| self.dismiss(player, refusal))
    }

    /// Gives what its subject is told.
    fn add_ban(
        &mut self,
        who: Subject,
        player: Option<&Player>,
        time: Option<Duration>,
        why: &str,
    ) -> Result<Reason, ControlError> {
        let (gate, reason) = (&mut self.players.gate, Phrase::new(why).as_str().to_owned());
        let ban = Ban {
            who,
            name: player.map(|player| player.name.to_string()),
            reason: Some(reason).filter(|reason| !reason.is_empty()),
            expires_unix_s: time.map(|time| gate.unix_s.saturating_add(time.as_secs())),
        };
        let refusal = ban.refusal(gate.unix_s);
        gate.bans.insert(ban, gate.unix_s).then_some(refusal).ok_or(ControlError::TooManyBans)
    }

    /// Tells whether there was such a ban.
    #[doc(hidden)]
    pub fn lift_ban(&mut self, who: Subject) -> bool {
        self.players.gate.bans.lift(who, self.players.gate.unix_s)
    }

    /// Those that hold now.
    #[doc(hidden)]
    pub fn bans(&self) -> Vec<Arc<Ban>> {
        self.players.gate.bans.list(self.players.gate.unix_s)
    }

    /// Gives them if they have changed since the last call.
    pub(crate) fn take_changed_bans(&mut self) -> Option<Vec<Arc<Ban>>> {
        std::mem::take(&mut self.players.gate.bans.has_changed).then(|| self.bans())
    }

    /// For at most [`MAX_BANS`] from a file.
    pub(crate) fn restore_bans(&mut self, bans: Vec<Ban>) {
        let gate = &mut self.players.gate;
        bans.into_iter().for_each(|ban| _ = gate.bans.insert(ban, gate.unix_s));
        gate.bans.has_changed = false;
    }

    /// Shows everyone a line of up to 80 characters from the room itself, whether or not it has chat. Clients of the
    /// first release cannot show it.
    pub fn announce(&mut self, text: &str) -> Result<(), ControlError> {
        if text.trim().is_empty() || !is_plain(text, MAX_CHAT_CHARS) {
            return Err(ControlError::BadNotice);
        }
        self.players.chat_lines = self.hud.chat.post(chat::room_line(text), None, &mut self.players.codec);
        Ok(())
    }

    /// Keeps a player from chatting until they are unmuted or the room ends. As with a ban, that goes by their token's id
    /// or else by address, so it holds for their other clients and if they come back.
    pub fn mute(&mut self, player: PlayerId) -> Result<(), ControlError> {
        let who = self.share_player(player).ok_or(ControlError::NoSuchPlayer(player))?;
        if self.players.gate.muted.len() >= MAX_BANS {
            return Err(ControlError::TooManyBans);
        }
        self.players.gate.muted.insert(Subject::of(&who));
        self.players.apply_mutes(&mut self.network);
        Ok(())
    }

    /// Lets a player chat again, if the room has chat.
    pub fn unmute(&mut self, player: PlayerId) -> Result<(), ControlError> {
        let who = self.share_player(player).ok_or(ControlError::NoSuchPlayer(player))?;
        self.players.gate.muted.remove(&Subject::of(&who));
        self.players.apply_mutes(&mut self.network);
        Ok(())
    }

    fn dismiss(&mut self, player: PlayerId, reason: Reason) -> Result<(), ControlError> {
        let seat = self.players.seats.find(player).ok_or(ControlError::NoSuchPlayer(player))?;
        self.players.dismiss(seat, reason, &mut self.network, &mut self.simulation);
        Ok(())
    }

    /// Refuses newcomers from now on. The server stops when its last player has left.
    pub fn drain(&mut self) {
        self.players.gate.draining = true;
    }

    /// The same, but the server stops after `time` whoever is left, and tells them so now. An earlier deadline stays.
    pub fn drain_within(&mut self, time: Duration) {
        self.drain();
        let deadline = self.network.now().saturating_add(time);
        if self.drain_deadline.is_none_or(|earlier| deadline < earlier) {
            self.drain_deadline = Some(deadline);
            let left = if time.as_secs() < 120 {
                format!("{} s", time.as_secs())
            } else {
                format!("{} min", time.as_secs() / 60)
            };
            self.announce(&format!("This room closes in {left}.")).expect("it is a short, plain line");
        }
    }

    /// Stops the server after this tick. With the setting `state`, it first saves the room there and tells the clients
    /// to hold on, so that the next start can take both up again. Without it, it says goodbye.
    pub fn suspend(&mut self) {
        self.is_suspended = true;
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

    /// The slot that goes with a player's seat, and their link's figures while they are connected.
    pub(crate) fn whereabouts(&self, id: PlayerId) -> (Option<u32>, Option<LinkReport>) {
        let (seats, number) = (&self.players.seats, self.players.seats.find(id));
        let link = number.and_then(|number| self.network.report(seats.get(number)?.connection()?));
        (number.and_then(|number| seats.slot_of(number)), link)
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
