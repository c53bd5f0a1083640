//! Who gets a seat, and how a seat is given up.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use ahash::AHashSet;
use krait_proto::message::{Join, ResumeKey, SKINS, ToClient, ToServer, Welcome};
use krait_proto::token::{BootId, Ledger, VerifyingKey};
use krait_proto::transport::{Accepted, Congestion, Link, Reason, ServerKey, ServerPublicKey};
use krait_proto::{Name, PlayerId, Role};
use subtle::ConstantTimeEq;

use super::inputs::InputQueue;
use super::seats::{Presence, Seat};
use super::{Event, Player, Room, Strain};
use crate::replication::Viewer;
use crate::settings::Settings;

/// The keys of one run of a room.
#[derive(Debug)]
pub struct Credentials {
    /// The server's own key, which clients can pin.
    pub key: ServerKey,
    /// With it, joining needs a token.
    pub token_key: Option<VerifyingKey>,
}

/// All that decides whether a newcomer may enter, apart from seats and load.
pub(super) struct Gate {
    pub boot_id: BootId,
    pub public_key: ServerPublicKey,
    ledger: Option<Ledger>,
    /// The wall clock, which only tokens need.
    pub unix_s: u64,
    pub draining: bool,
    pub banned_accounts: AHashSet<u64>,
    pub banned_addresses: AHashSet<IpAddr>,
    resume_window: Duration,
    next_player: u32,
}

impl Gate {
    pub fn new(settings: &Settings, credentials: &Credentials) -> Self {
        let boot_id = BootId::generate();
        Self {
            boot_id,
            public_key: credentials.key.public(),
            ledger: credentials.token_key.map(|key| Ledger::new(key, boot_id, Ledger::DEFAULT_CAPACITY)),
            unix_s: 0,
            draining: false,
            banned_accounts: AHashSet::new(),
            banned_addresses: AHashSet::new(),
            resume_window: Duration::from_millis(settings.network.resume_ms.into()),
            next_player: 0,
        }
    }
}

/// What a ban applies to: an IPv4 address, or the IPv6 /64 in which one subscriber can pick any.
pub(super) fn subscriber(address: SocketAddr) -> IpAddr {
    match address.ip().to_canonical() {
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    }
}

impl Room {
    /// Seats a new link or refuses it. Its first message must ask to join.
    pub(super) fn admit(&mut self, Accepted { mut link, replaces, .. }: Accepted) {
        let Some(Ok(Some(ToServer::Join(join)))) =
            link.next_message().map(|bytes| ToServer::decode(bytes, &mut self.codec))
        else {
            return self.refuse(&mut link, Reason::ProtocolError);
        };
        let resumed = join.resume.and_then(|key| self.seat_to_resume(key));
        if let Some(stale) = replaces.filter(|&stale| Some(stale) != resumed) {
            self.dismiss(stale, Reason::Replaced);
        }
        match resumed {
            Some(index) => self.resume(index, *link, &join),
            None => match self.vet(&join, &link) {
                Ok((index, player)) => self.seat(index, player, *link, &join),
                Err(reason) => self.refuse(&mut link, reason),
            },
        }
    }

    /// A token is spent last, so that one refused for any other reason can be used again.
    fn vet(&mut self, join: &Join, link: &Link) -> Result<(usize, Player), Reason> {
        let (gate, address) = (&mut self.gate, link.route().peer);
        let token = gate.ledger.as_ref().map(|ledger| ledger.check(&join.token, gate.unix_s));
        let token = token.transpose().map_err(|error| error.reason())?;
        let account = token.as_ref().map(|token| token.player_id);
        let name: Name =
            token.as_ref().map_or(&join.name, |token| &token.name).parse().map_err(|_| Reason::BadName)?;
        let banned = gate.banned_addresses.contains(&subscriber(address))
            || account.is_some_and(|account| gate.banned_accounts.contains(&account));
        let refusals = [
            (token.as_ref().is_some_and(|token| token.role != join.role), Reason::RoleNotAllowed),
            (banned, Reason::Banned),
            (gate.draining, Reason::Draining),
            (self.governor.strain() == Strain::Busy, Reason::Busy),
        ];
        if let Some((_, reason)) = refusals.into_iter().find(|(applies, _)| *applies) {
            return Err(reason);
        }
        let index = self.seats.vacancy(join.role).ok_or(Reason::Full)?;
        if let (Some(ledger), Some(token)) = (&mut gate.ledger, &token) {
            ledger.spend(token, gate.unix_s).map_err(|error| error.reason())?;
        }
        // After a wrap, skip the ids of those who have stayed that long.
        while self.seats.find(PlayerId(gate.next_player)).is_some() {
            gate.next_player = gate.next_player.wrapping_add(1);
        }
        let id = PlayerId(gate.next_player);
        gate.next_player = gate.next_player.wrapping_add(1);
        Ok((index, Player { id, account, name, role: join.role, address }))
    }

    fn refuse(&mut self, link: &mut Link, reason: Reason) {
        self.counters.refusals += 1;
        self.listener.close(self.now, link, reason, |to, datagram| self.replies.push(to, datagram));
    }

    fn seat(&mut self, index: usize, player: Player, link: Link, join: &Join) {
        // The seat's number, then 96 secret bits.
        let mut resume_key: ResumeKey = krait_proto::transport::random_bytes();
        resume_key[..4].copy_from_slice(&(index as u32).to_le_bytes());
        let player = Arc::new(player);
        self.seats.take(Seat {
            presence: Presence::Arriving,
            turns: 0,
            viewer: Viewer::default(),
            congestion: Congestion::default(),
            link,
            player: player.clone(),
            skin: join.skin % SKINS,
            kills: 0,
            respawn_tick: 0,
            wants_respawn: false,
            obituary: None,
            resume_key,
        });
        self.welcome(index, join);
        if player.role == Role::Player {
            self.request_respawn(index);
        }
        self.counters.joins += 1;
        self.counters.peak_players = self.counters.peak_players.max(self.seats.players() as u64);
        self.events.push(Event::Joined { player });
    }

    fn seat_to_resume(&mut self, key: ResumeKey) -> Option<usize> {
        let index = u32::from_le_bytes([key[0], key[1], key[2], key[3]]) as usize;
        bool::from(self.seats.get(index)?.resume_key.ct_eq(&key)).then_some(index)
    }

    /// The old link may still be open here, if the client gave up on it first.
    fn resume(&mut self, index: usize, link: Link, join: &Join) {
        self.hang_up(index, Reason::Replaced);
        self.seats.inputs[index] = InputQueue::default();
        let Some(seat) = self.seats.get(index) else { return };
        (seat.link, seat.congestion, seat.presence, seat.turns) =
            (link, Congestion::default(), Presence::Arriving, 0);
        seat.viewer.forget_baselines();
        self.events.push(Event::Resumed { player: seat.player.clone() });
        self.welcome(index, join);
        self.recall_death(index);
    }

    fn welcome(&mut self, index: usize, join: &Join) {
        let Some(seat) = self.seats.get(index) else { return };
        self.listener.set_seat(seat.link.id(), index);
        seat.viewer.verify = join.verify;
        let Player { id: player, name, role, .. } = &*seat.player;
        let rules = self.arena.world.rules().clone();
        let welcome =
            Welcome { player: *player, name: name.to_string(), role: *role, rules, resume: seat.resume_key };
        seat.tell(&ToClient::Welcome(welcome), &mut self.codec);
    }

    /// Closes a seat's link, if that is still open.
    fn hang_up(&mut self, index: usize, reason: Reason) {
        if let Some(seat) =
            self.seats.get(index).filter(|seat| !matches!(seat.presence, Presence::Away { .. }))
        {
            self.listener
                .close(self.now, &mut seat.link, reason, |to, datagram| self.replies.push(to, datagram));
        }
    }

    /// Frees a seat, and ends its snake.
    pub(super) fn dismiss(&mut self, index: usize, reason: Reason) {
        self.hang_up(index, reason);
        let Some(seat) = self.seats.release(index) else { return };
        self.lives.forget(index);
        let slot = self.seats.slots.of_seat(index).filter(|&slot| self.arena.world.snakes().is_alive(slot));
        let score = slot.map_or(0, |slot| self.arena.world.retire(slot).score);
        self.events.push(Event::Left { player: seat.player, reason, score });
    }

    /// Deals with the seats whose links the broadcast found to be over.
    pub(super) fn release_seats(&mut self) {
        for desk in 0..self.desks.len() {
            while let Some((index, reason)) = self.desks[desk].leavers.pop() {
                let was_connected = self.seats.get(index).is_some_and(|seat| seat.is_connected());
                if reason != Reason::TimedOut || !was_connected {
                    self.dismiss(index, reason);
                    continue;
                }
                self.hang_up(index, reason);
                if let Some(seat) = self.seats.get(index) {
                    seat.presence = Presence::Away { until: self.now + self.gate.resume_window };
                    seat.viewer.forget_baselines();
                }
            }
        }
    }
}
