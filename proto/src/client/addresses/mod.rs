//! Which of a host name's addresses a session talks to. Like the session, it owns no socket and reads no clock.
//!
//! The addresses join a race one after another, each with a handshake of its own. Only the winner is asked for a seat,
//! so a server at two addresses gives one seat and sees a token once.

use std::collections::HashSet;
use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use super::{DialError, MAX_DATAGRAM_BYTES, Session};
use crate::transport::Dialer;

const MAX_ADDRESSES: usize = 64;
/// An address's head start on the next, as RFC 8305 advises.
const HEAD_START: Duration = Duration::from_millis(250);
/// After a refusal, how long the last address has to do better. Else a wrong key would be told only at the timeout.
const WAIT_AFTER_REFUSAL: Duration = Duration::from_secs(2);

/// IPv4 first and then the families in turn, each in the resolver's order, with no address twice.
pub fn in_dialling_order(addresses: impl IntoIterator<Item = SocketAddr>) -> Vec<SocketAddr> {
    let (mut seen, mut counts) = (HashSet::new(), [0_usize; 2]);
    let mut ranked = Vec::new();
    for address in addresses.into_iter().filter(|&address| seen.insert(address)) {
        let count = &mut counts[usize::from(address.is_ipv6())];
        *count += 1;
        ranked.push((*count, address));
    }
    ranked.sort_by_key(|&(rank, address)| (rank, address.is_ipv6()));
    ranked.into_iter().map(|(_, address)| address).take(MAX_ADDRESSES).collect()
}

/// The head start that lets the last of `count` addresses begin within half of the timeout.
pub fn head_start(count: usize, timeout: Duration) -> Duration {
    HEAD_START.min(timeout / 2 / count.max(1) as u32)
}

struct Attempt {
    address: SocketAddr,
    starts_at: Duration,
    dialer: Dialer,
    failure: Option<DialError>,
}

pub(super) struct Addresses {
    all: Vec<SocketAddr>,
    /// Where the session's own datagrams go. Until an address has answered, it sends none.
    chosen: Option<SocketAddr>,
    /// While the session is dialling, one for each address but the chosen.
    attempts: Vec<Attempt>,
    first_refusal_at: Option<Duration>,
}

impl Addresses {
    /// `all` must not be empty.
    pub fn new(all: Vec<SocketAddr>) -> Self {
        Self { chosen: (all.len() == 1).then(|| all[0]), all, attempts: Vec::new(), first_refusal_at: None }
    }

    pub fn receive(&mut self, session: &mut Session, now: Duration, from: SocketAddr, datagram: &mut [u8]) {
        if self.chosen == Some(from) {
            return session.receive(now, datagram);
        }
        let attempt = self.attempts.iter_mut().find(|attempt| attempt.address == from);
        let Some(Attempt { dialer, .. }) = attempt.filter(|_| session.is_dialling()) else { return };
        // The next poll gives a failure again.
        if let Ok(Some(link)) = dialer.receive(now, datagram) {
            session.join_over(now, link, dialer.server_key());
            self.chosen = Some(from);
            self.attempts.clear();
        }
    }

    pub fn transmit(
        &mut self,
        session: &mut Session,
        now: Duration,
        mut send: impl FnMut(SocketAddr, &[u8]),
    ) {
        let mut datagram = [0; MAX_DATAGRAM_BYTES];
        if let Some(chosen) = self.chosen {
            while let Some(length) = session.transmit(now, &mut datagram) {
                send(chosen, &datagram[..length]);
            }
        }
        if !session.is_dialling() {
            return self.attempts.clear();
        }
        if self.attempts.is_empty() {
            self.start_race(session, now);
        }
        for attempt in self.attempts.iter_mut().filter(|attempt| now >= attempt.starts_at) {
            match attempt.dialer.poll(now, &mut datagram) {
                Ok(Some(length)) => send(attempt.address, &datagram[..length]),
                Ok(None) => {}
                Err(error) => attempt.failure = Some(error),
            }
        }
        if self.chosen.is_none()
            && let Some(error) = self.failure(now)
        {
            session.give_up(error);
        }
    }

    /// In a later race the session dials the chosen address itself, and decides when to give up. The others must prove
    /// the key that it knows, so that a moment's silence does not move the player to another room of the same name.
    fn start_race(&mut self, session: &Session, now: Duration) {
        let (timeout, is_later) = (session.timeout(), self.chosen.is_some());
        let head_start = head_start(self.all.len(), timeout);
        let others = self.all.iter().filter(|&&address| Some(address) != self.chosen);
        self.attempts.extend(others.zip(u32::from(is_later)..).map(|(&address, turn)| {
            let dialer = Dialer::new(now, session.server_key(), timeout);
            let dialer = if is_later { dialer.trying_until(Duration::MAX) } else { dialer };
            Attempt { address, starts_at: now + head_start * turn, dialer, failure: None }
        }));
    }

    /// What ends the first race, once it is lost: the failure that says the most.
    fn failure(&mut self, now: Duration) -> Option<DialError> {
        let failures = || self.attempts.iter().filter_map(|attempt| attempt.failure);
        let telling = failures().min_by_key(|error| match error {
            DialError::NoAnswer => 2,
            DialError::Unfinished => 1,
            _ => 0,
        })?;
        let waiting_since = self.attempts.last()?.starts_at.max(*self.first_refusal_at.get_or_insert(now));
        let is_hopeful = |attempt: &Attempt| {
            attempt.failure.is_none()
                && (now < waiting_since + WAIT_AFTER_REFUSAL || attempt.dialer.has_been_answered())
        };
        (!self.attempts.iter().any(is_hopeful)).then_some(telling)
    }
}

impl fmt::Debug for Addresses {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Addresses");
        fields.field("all", &self.all).field("chosen", &self.chosen).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests;
