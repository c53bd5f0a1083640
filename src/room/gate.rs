//! Who may enter: tokens, names, bans and draining.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use ahash::AHashSet;
use krait_proto::message::Join;
use krait_proto::token::{BootId, Ledger, VerifyingKey};
use krait_proto::transport::{Reason, ServerKey, ServerPublicKey};
use krait_proto::{Name, PlayerId};

use super::Player;
use super::seats::Seats;

/// Bans in one run: about 3 MB.
pub(super) const MAX_BANS: usize = 100_000;

/// The keys of one run of a room.
#[derive(Debug)]
pub struct Credentials {
    /// The server's own key, which clients can pin.
    pub key: ServerKey,
    /// With it, joining needs a token.
    pub token_key: Option<VerifyingKey>,
}

pub(super) struct Gate {
    pub boot_id: BootId,
    pub public_key: ServerPublicKey,
    ledger: Option<Ledger>,
    /// The wall clock, which only tokens need.
    pub unix_s: u64,
    pub draining: bool,
    banned_accounts: AHashSet<u64>,
    banned_addresses: AHashSet<IpAddr>,
    next_player: u32,
}

impl Gate {
    pub fn new(credentials: &Credentials) -> Self {
        let boot_id = BootId::generate();
        Self {
            boot_id,
            public_key: credentials.key.public(),
            ledger: credentials.token_key.map(|key| Ledger::new(key, boot_id, Ledger::DEFAULT_CAPACITY)),
            unix_s: 0,
            draining: false,
            banned_accounts: AHashSet::new(),
            banned_addresses: AHashSet::new(),
            next_player: 0,
        }
    }

    /// Gives a newcomer's seat and who they are. A token is spent last, so that one refused for any other reason can
    /// be used again.
    pub fn check(
        &mut self,
        join: &Join,
        address: SocketAddr,
        is_busy: bool,
        seats: &Seats,
    ) -> Result<(usize, Player), Reason> {
        let token = self.ledger.as_ref().map(|ledger| ledger.check(&join.token, self.unix_s));
        let token = token.transpose().map_err(|error| error.reason())?;
        let account = token.as_ref().map(|token| token.player_id);
        let name: Name =
            token.as_ref().map_or(&join.name, |token| &token.name).parse().map_err(|_| Reason::BadName)?;
        let banned = self.banned_addresses.contains(&subscriber(address))
            || account.is_some_and(|account| self.banned_accounts.contains(&account));
        let refusals = [
            (token.as_ref().is_some_and(|token| token.role != join.role), Reason::RoleNotAllowed),
            (banned, Reason::Banned),
            (self.draining, Reason::Draining),
            (is_busy, Reason::Busy),
        ];
        if let Some((_, reason)) = refusals.into_iter().find(|(applies, _)| *applies) {
            return Err(reason);
        }
        let seat = seats.vacancy(join.role).ok_or(Reason::Full)?;
        if let (Some(ledger), Some(token)) = (&mut self.ledger, &token) {
            ledger.spend(token, self.unix_s).map_err(|error| error.reason())?;
        }
        // After a wrap, skip the ids of those who have stayed that long.
        while seats.find(PlayerId(self.next_player)).is_some() {
            self.next_player = self.next_player.wrapping_add(1);
        }
        let id = PlayerId(self.next_player);
        self.next_player = self.next_player.wrapping_add(1);
        Ok((seat, Player { id, account, name, role: join.role, address }))
    }

    /// Refuses a player from now on. Tells whether the list of bans had room.
    pub fn ban(&mut self, player: &Player) -> bool {
        let has_room = self.banned_accounts.len() + self.banned_addresses.len() < MAX_BANS;
        match player.account {
            _ if !has_room => {}
            Some(account) => _ = self.banned_accounts.insert(account),
            None => _ = self.banned_addresses.insert(subscriber(player.address)),
        }
        has_room
    }
}

/// What a ban applies to: an IPv4 address, or the IPv6 /64 in which one subscriber can pick any.
fn subscriber(address: SocketAddr) -> IpAddr {
    match address.ip().to_canonical() {
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    }
}
