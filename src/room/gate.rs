//! Who may enter: tokens, names, bans and draining.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use ahash::AHashSet;
use krait_proto::message::Join;
use krait_proto::snapshot::Version;
use krait_proto::token::{BootId, Ledger, Token, VerifyingKey};
use krait_proto::transport::{Reason, ServerKey, ServerPublicKey};
use krait_proto::{Name, PlayerId};

use super::Player;
use super::seats::Seats;

/// Bans in one run, and as many mutes: about 3 MB each.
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
    /// The oldest payload version that the game can be played in.
    pub oldest_version: Version,
    pub banned: PlayerList,
    pub muted: PlayerList,
    next_player: u32,
}

/// People who are known again when they come back: by their token's id, or else by address.
#[derive(Default)]
pub(super) struct PlayerList {
    accounts: AHashSet<u64>,
    addresses: AHashSet<IpAddr>,
}

impl PlayerList {
    pub fn contains(&self, account: Option<u64>, address: SocketAddr) -> bool {
        self.addresses.contains(&subscriber(address))
            || account.is_some_and(|account| self.accounts.contains(&account))
    }

    /// Tells whether the list had room.
    pub fn insert(&mut self, player: &Player) -> bool {
        let has_room = self.accounts.len() + self.addresses.len() < MAX_BANS;
        match player.account {
            _ if !has_room => {}
            Some(account) => _ = self.accounts.insert(account),
            None => _ = self.addresses.insert(subscriber(player.address)),
        }
        has_room
    }

    pub fn remove(&mut self, player: &Player) {
        match player.account {
            Some(account) => self.accounts.remove(&account),
            None => self.addresses.remove(&subscriber(player.address)),
        };
    }
}

/// A newcomer whom the room itself would admit.
pub(super) struct Candidate {
    pub seat: usize,
    pub player: Player,
    token: Option<Token>,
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
            oldest_version: Version::One,
            banned: PlayerList::default(),
            muted: PlayerList::default(),
            next_player: 0,
        }
    }

    /// Gives a newcomer's seat and who they are. [`Self::let_in`] must follow, unless they are refused after all.
    pub fn check(
        &mut self,
        join: &Join,
        address: SocketAddr,
        is_busy: bool,
        seats: &Seats,
    ) -> Result<Candidate, Reason> {
        let token = self.ledger.as_ref().map(|ledger| ledger.check(&join.token, self.unix_s));
        let token = token.transpose().map_err(|error| error.reason())?;
        let account = token.as_ref().map(|token| token.player_id);
        let name: Name =
            token.as_ref().map_or(&join.name, |token| &token.name).parse().map_err(|_| Reason::BadName)?;
        let refusals = [
            (token.as_ref().is_some_and(|token| token.role != join.role), Reason::RoleNotAllowed),
            (self.banned.contains(account, address), Reason::Banned),
            (self.draining, Reason::Draining),
            (is_busy, Reason::Busy),
        ];
        if let Some((_, reason)) = refusals.into_iter().find(|(applies, _)| *applies) {
            return Err(reason);
        }
        let seat = seats.vacancy(join.role).ok_or(Reason::Full)?;
        // After a wrap, skip the ids of those who have stayed that long.
        while seats.find(PlayerId(self.next_player)).is_some() {
            self.next_player = self.next_player.wrapping_add(1);
        }
        let player = Player { id: PlayerId(self.next_player), account, name, role: join.role, address };
        Ok(Candidate { seat, player, token })
    }

    /// A token is spent last, so that one refused for any other reason can be used again.
    pub fn let_in(&mut self, candidate: &Candidate) -> Result<(), Reason> {
        if let (Some(ledger), Some(token)) = (&mut self.ledger, &candidate.token) {
            ledger.spend(token, self.unix_s).map_err(|error| error.reason())?;
        }
        self.next_player = self.next_player.wrapping_add(1);
        Ok(())
    }
}

/// What a ban applies to: an IPv4 address, or the IPv6 /64 in which one subscriber can pick any.
fn subscriber(address: SocketAddr) -> IpAddr {
    match address.ip().to_canonical() {
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    }
}
