//! Who may enter: tokens, names, bans and draining.

use std::collections::BTreeSet;
use std::net::SocketAddr;

use krait_proto::message::Join;
use krait_proto::snapshot::Version;
use krait_proto::token::{BootId, Ledger, Token, VerifyingKey};
use krait_proto::transport::{Reason, ServerKey, ServerPublicKey};
use krait_proto::{Name, PlayerId};

use super::Player;
use super::bans::{Bans, Subject};
use super::seats::Seats;

/// The keys of one run of a room.
#[derive(Clone, Debug)]
pub struct Credentials {
    /// The server's own key, which clients can pin.
    pub key: ServerKey,
    /// With it, joining needs a token.
    pub token_key: Option<VerifyingKey>,
}

pub(super) struct Gate {
    pub boot_id: BootId,
    pub public_key: ServerPublicKey,
    /// It stays when tokens are no longer wanted, in case they are again.
    ledger: Option<Ledger>,
    wants_tokens: bool,
    /// The wall clock, by which tokens and bans expire.
    pub unix_s: u64,
    pub draining: bool,
    /// The oldest payload version that the game can be played in.
    pub oldest_version: Version,
    pub bans: Bans,
    pub muted: BTreeSet<Subject>,
    pub next_player: u32,
}

/// A newcomer whom the room itself would admit, if it has a seat.
pub(super) struct Candidate {
    pub player: Player,
    token: Option<Token>,
}

impl Gate {
    pub fn new(credentials: &Credentials) -> Self {
        let mut gate = Self {
            boot_id: BootId::generate(),
            public_key: credentials.key.public(),
            ledger: None,
            wants_tokens: false,
            unix_s: 0,
            draining: false,
            oldest_version: Version::One,
            bans: Bans::default(),
            muted: BTreeSet::new(),
            next_player: 0,
        };
        gate.set_token_key(credentials.token_key);
        gate
    }

    pub fn set_token_key(&mut self, key: Option<VerifyingKey>) {
        self.wants_tokens = key.is_some();
        if let Some(key) = key {
            self.ledger
                .get_or_insert_with(|| Ledger::new(key, self.boot_id, Ledger::DEFAULT_CAPACITY))
                .set_key(key);
        }
    }

    /// Gives who a newcomer is. [`Self::let_in`] must follow, unless they are refused after all.
    pub fn check(
        &mut self,
        join: &Join,
        address: SocketAddr,
        is_busy: bool,
        seats: &Seats,
    ) -> Result<Candidate, Reason> {
        let token = self
            .ledger
            .as_ref()
            .filter(|_| self.wants_tokens)
            .map(|ledger| ledger.check(&join.token, self.unix_s));
        let token = token.transpose().map_err(|error| error.reason())?;
        let account = token.as_ref().map(|token| token.player_id);
        let name: Name =
            token.as_ref().map_or(&join.name, |token| &token.name).parse().map_err(|_| Reason::BadName)?;
        // After a wrap, skip the ids of those who have stayed that long.
        while seats.find(PlayerId(self.next_player)).is_some() {
            self.next_player = self.next_player.wrapping_add(1);
        }
        let player = Player { id: PlayerId(self.next_player), account, name, role: join.role, address };
        let refusals = [
            token.as_ref().is_some_and(|token| token.role != join.role).then_some(Reason::RoleNotAllowed),
            self.bans.against(&player, self.unix_s).map(|ban| ban.refusal(self.unix_s)),
            self.draining.then_some(Reason::Draining),
            is_busy.then_some(Reason::Busy),
        ];
        refusals.into_iter().flatten().next().map_or(Ok(Candidate { player, token }), Err)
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
