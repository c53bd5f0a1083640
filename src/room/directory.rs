//! Those who hold seats, by name, by address and by who they seem to be.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::net::SocketAddr;
use std::sync::LazyLock;

use ahash::AHashMap;
use krait_proto::Name;
use krait_proto::message::bot_name;

use super::Player;
use super::bans::Subject;

/// How a room knows someone again who comes without the key to a seat.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Identity {
    pub subject: Subject,
    /// How the name that they asked for looks. It is empty with an account, which is enough by itself.
    name: String,
}

impl Identity {
    pub fn of(player: &Player) -> Self {
        let name = if player.account.is_some() { String::new() } else { player.name.appearance() };
        Self { subject: Subject::of(player), name }
    }
}

/// How many there are of each key, and no key with none.
struct Tally<K>(AHashMap<K, usize>);

impl<K> Default for Tally<K> {
    fn default() -> Self {
        Self(AHashMap::new())
    }
}

impl<K: Hash + Eq> Tally<K> {
    fn add(&mut self, key: K) {
        *self.0.entry(key).or_default() += 1;
    }

    fn remove(&mut self, key: K) {
        if let Some(count @ 2..) = self.0.remove(&key) {
            self.0.insert(key, count - 1);
        }
    }

    fn count(&self, key: &K) -> usize {
        self.0.get(key).copied().unwrap_or(0)
    }
}

#[derive(Default)]
pub(super) struct Directory {
    /// By how they look. Only tokens can give one twice.
    names: Tally<String>,
    /// A seat counts against the address that it was taken from, wherever its client moves.
    addresses: Tally<Subject>,
    seats: BTreeSet<(Identity, usize)>,
}

impl Directory {
    pub fn add(&mut self, number: usize, player: &Player, identity: &Identity) {
        self.names.add(player.name.appearance());
        self.addresses.add(Subject::address(player.address.ip()));
        self.seats.insert((identity.clone(), number));
    }

    pub fn remove(&mut self, number: usize, player: &Player, identity: &Identity) {
        self.names.remove(player.name.appearance());
        self.addresses.remove(Subject::address(player.address.ip()));
        self.seats.remove(&(identity.clone(), number));
    }

    pub fn seats_of(&self, identity: &Identity) -> impl Iterator<Item = usize> + use<'_> {
        self.seats.range((identity.clone(), 0)..=(identity.clone(), usize::MAX)).map(|&(_, number)| number)
    }

    /// How many seats have been taken from an address, without that of one who is `leaving`.
    pub fn count_from(&self, address: SocketAddr, leaving: Option<&Player>) -> usize {
        let subject = Subject::address(address.ip());
        let is_theirs = leaving.is_some_and(|player| Subject::address(player.address.ip()) == subject);
        self.addresses.count(&subject) - usize::from(is_theirs)
    }

    /// The name that `player` asks for, or else that with a number: one that no bot has, and nobody but one who is `leaving`.
    pub fn free_name(&self, player: &Player, leaving: Option<&Player>) -> Name {
        let freed = leaving.map(|player| player.name.appearance());
        let is_free = |name: &Name| {
            let looks = name.appearance();
            self.names.count(&looks) == usize::from(freed.as_ref() == Some(&looks)) && !is_a_bots(&looks)
        };
        // A player's id is free nearly always, so thousands who ask for one name need no long search.
        let numbers = (2..10).chain(u64::from(player.id.0)..);
        let numbered = numbers.filter(|&number| number >= 2).map(|number| with_number(&player.name, number));
        std::iter::once(player.name.clone())
            .chain(numbered)
            .find(is_free)
            .expect("there are more numbers than seats")
    }
}

fn with_number(name: &Name, number: u64) -> Name {
    let suffix = format!(" ({number})");
    let stem = String::from_iter(name.as_str().chars().take(Name::MAX_CHARS - suffix.len()));
    (stem.trim_end().to_owned() + &suffix).parse().expect("a part of a name, and digits")
}

/// Whether a name that looks like this could be that of a bot in any slot. Bots come and go, so all are reserved.
fn is_a_bots(looks: &str) -> bool {
    static PARTS: LazyLock<(Vec<String>, String)> = LazyLock::new(|| {
        let looks_of = |text: &str| text.parse::<Name>().expect("it is short and plain").appearance();
        let first_of_each_kind =
            (0..).map(bot_name).map_while(|name| name.as_str().strip_suffix(" 1").map(looks_of));
        (first_of_each_kind.collect(), looks_of("0 123456789"))
    });
    let (stems, digits) = &*PARTS;
    let mut numbers = stems.iter().filter_map(|stem| looks.strip_prefix(stem.as_str()));
    numbers.any(|number| !number.is_empty() && number.chars().all(|digit| digits.contains(digit)))
}
