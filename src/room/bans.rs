//! Those who may not join.

use std::collections::BTreeMap;
use std::fmt;
use std::net::{IpAddr, Ipv6Addr};
use std::str::FromStr;
use std::sync::Arc;

use krait_proto::text::Phrase;
use krait_proto::transport::Reason;
use serde::{Deserialize, Serialize};

use super::Player;

/// The most bans, and as many mutes.
pub(crate) const MAX_BANS: usize = 100_000;

/// What someone is known by when they come back. As text, it is the number or the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Subject {
    /// The player id in their token.
    Account(u64),
    /// An IPv4 address, or the IPv6 /64 in which one subscriber can pick any.
    Address(IpAddr),
}

impl Subject {
    /// Their account, or without one their address.
    pub fn of(player: &Player) -> Self {
        player.account.map_or(Self::address(player.address.ip()), Self::Account)
    }

    /// Each that covers them.
    pub fn all_of(player: &Player) -> [Self; 2] {
        [Self::of(player), Self::address(player.address.ip())]
    }

    pub(super) fn address(ip: IpAddr) -> Self {
        Self::Address(match ip.to_canonical() {
            IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
            ip => ip,
        })
    }
}

impl FromStr for Subject {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let subject = text.parse().map(Self::Account).or_else(|_| text.parse().map(Self::address));
        subject.map_err(|_| "expected an account's number or an IP address")
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Account(account) => account.fmt(out),
            Self::Address(address) => address.fmt(out),
        }
    }
}

impl TryFrom<String> for Subject {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Subject> for String {
    fn from(subject: Subject) -> Self {
        subject.to_string()
    }
}

/// As the admin routes list it, and as the file of bans has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ban {
    /// The account or the address.
    pub who: Subject,
    /// What they played as when they were banned.
    pub name: Option<String>,
    /// What they are shown.
    pub reason: Option<String>,
    /// The first second in which it no longer holds.
    pub expires_unix_s: Option<u64>,
}

impl Ban {
    fn holds_at(&self, unix_s: u64) -> bool {
        self.expires_unix_s.is_none_or(|expiry| unix_s < expiry)
    }

    /// What its subject is told.
    pub(super) fn refusal(&self, unix_s: u64) -> Reason {
        let left = self.expires_unix_s.map(|expiry| match expiry.saturating_sub(unix_s) {
            seconds @ ..=7200 => format!("{} min left", seconds.div_ceil(60)),
            seconds @ ..=172_800 => format!("{} hours left", seconds.div_ceil(3600)),
            seconds => format!("{} days left", seconds.div_ceil(86_400)),
        });
        // The time goes first, since a long phrase is cut short.
        match Vec::from_iter(left.as_deref().into_iter().chain(self.reason.as_deref())).join("; ") {
            words if words.is_empty() => Reason::Banned,
            words => Reason::BannedFor(Phrase::new(&words)),
        }
    }
}

#[derive(Default)]
pub(super) struct Bans {
    by_subject: BTreeMap<Subject, Arc<Ban>>,
    /// Set by each change, for whoever keeps them in a file to clear.
    pub has_changed: bool,
}

impl Bans {
    pub fn against(&self, player: &Player, unix_s: u64) -> Option<&Ban> {
        let bans = Subject::all_of(player).into_iter().filter_map(|subject| self.by_subject.get(&subject));
        bans.map(|ban| &**ban).find(|ban| ban.holds_at(unix_s))
    }

    /// It replaces any on the same subject. Tells whether there was room.
    pub fn insert(&mut self, ban: Ban, unix_s: u64) -> bool {
        if self.by_subject.len() >= MAX_BANS {
            self.by_subject.retain(|_, ban| ban.holds_at(unix_s));
        }
        let has_room = self.by_subject.len() < MAX_BANS || self.by_subject.contains_key(&ban.who);
        if has_room {
            self.by_subject.insert(ban.who, Arc::new(ban));
            self.has_changed = true;
        }
        has_room
    }

    /// Tells whether one held.
    pub fn lift(&mut self, subject: Subject, unix_s: u64) -> bool {
        let lifted = self.by_subject.remove(&subject);
        self.has_changed |= lifted.is_some();
        lifted.is_some_and(|ban| ban.holds_at(unix_s))
    }

    pub fn list(&self, unix_s: u64) -> Vec<Arc<Ban>> {
        self.by_subject.values().filter(|ban| ban.holds_at(unix_s)).cloned().collect()
    }
}
