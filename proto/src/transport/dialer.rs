//! The client's side of the handshake.

use std::time::Duration;

use super::cookie::Cookie;
use super::handshake::{self, HELLO_BYTES, Initiator, KeySource, Reply};
use super::{Link, MAX_DATAGRAM_BYTES, Reason, ServerPublicKey};

const RETRY_INTERVAL: Duration = Duration::from_millis(200);
/// Every so many Hellos ask for a new cookie, in case ours is damaged or the server has restarted.
const FRESH_COOKIE_EVERY: u32 = 4;

/// Why no link came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DialError {
    /// Nothing came back.
    #[error("no answer from the server: check its address, and that UDP can reach it")]
    NoAnswer,
    /// The server answered, but the handshake did not finish in time.
    #[error("the server answered but did not finish the handshake: it is overloaded, or the link is poor")]
    Unfinished,
    /// The server turned the client away before the key exchange, so the refusal is not authenticated.
    #[error("the server refused the connection: {0}")]
    Refused(Reason),
    /// The server proved a key other than the pinned one.
    #[error("the server's key is {found}, not the pinned {pinned}")]
    WrongKey {
        /// The key that the client expected.
        pinned: ServerPublicKey,
        /// The key that the server has.
        found: ServerPublicKey,
    },
}

/// One attempt to connect. Send what [`poll`](Self::poll) writes and pass what arrives to
/// [`receive`](Self::receive), until that yields a [`Link`] or either fails.
pub struct Dialer {
    initiator: Initiator,
    pinned: Option<ServerPublicKey>,
    server_key: Option<ServerPublicKey>,
    cookie: Option<Cookie>,
    timeout: Duration,
    give_up_at: Duration,
    next_hello_at: Duration,
    hellos_since_cookie: u32,
    failure: Option<DialError>,
}

impl Dialer {
    /// Starts to dial. `timeout` limits the handshake, and then the link's silence.
    pub fn new(now: Duration, pinned: Option<ServerPublicKey>, timeout: Duration) -> Self {
        Self {
            initiator: Initiator::new(&KeySource::Random)
                .expect("the operating system provides random bytes"),
            pinned,
            server_key: None,
            cookie: None,
            timeout,
            give_up_at: now.saturating_add(timeout),
            next_hello_at: now,
            hellos_since_cookie: 0,
            failure: None,
        }
    }

    /// Lets the handshake go on until `time`, if the timeout would end it sooner.
    pub fn trying_until(self, time: Duration) -> Self {
        Self { give_up_at: self.give_up_at.max(time), ..self }
    }

    /// Replaces the random ephemeral key, for golden bytes in tests. It voids all secrecy.
    #[cfg(test)]
    pub(super) fn with_fixed_secret(self, secret: [u8; 32]) -> Self {
        Self { initiator: Initiator::new(&KeySource::Fixed(secret)).expect("any 32 bytes are a key"), ..self }
    }

    /// The key that the server proved, once there is a link. Pin it to recognise the server next time.
    pub fn server_key(&self) -> Option<ServerPublicKey> {
        self.server_key
    }

    /// Whether the server has answered the first step.
    pub(crate) fn has_been_answered(&self) -> bool {
        self.cookie.is_some()
    }

    /// When [`poll`](Self::poll) next has something to do. A datagram that arrives can bring it forward.
    pub fn next_poll_at(&self) -> Duration {
        self.next_hello_at.min(self.give_up_at)
    }

    /// Writes a datagram for the server and returns its length, if one is due.
    pub fn poll(
        &mut self,
        now: Duration,
        out: &mut [u8; MAX_DATAGRAM_BYTES],
    ) -> Result<Option<usize>, DialError> {
        if self.server_key.is_some() {
            return Ok(None);
        }
        if now >= self.give_up_at {
            self.failure.get_or_insert(self.cookie.map_or(DialError::NoAnswer, |_| DialError::Unfinished));
        }
        self.failure.map_or(Ok(()), Err)?;
        if now < self.next_hello_at {
            return Ok(None);
        }
        self.next_hello_at = now + RETRY_INTERVAL;
        self.hellos_since_cookie += 1;
        let cookie =
            self.cookie.as_ref().filter(|_| !self.hellos_since_cookie.is_multiple_of(FRESH_COOKIE_EVERY));
        out[..HELLO_BYTES].copy_from_slice(&handshake::hello(&self.initiator.ephemeral, cookie));
        Ok(Some(HELLO_BYTES))
    }

    /// Takes a datagram from the server, and ignores any that is not a sound answer to this dialer.
    ///
    /// Queue the request to join on the link before its first [`seal`](Link::seal).
    pub fn receive(&mut self, now: Duration, datagram: &[u8]) -> Result<Option<Link>, DialError> {
        if self.failure.is_none() && self.server_key.is_none() {
            match Reply::parse(datagram, &self.initiator.ephemeral) {
                Some(Reply::Retry(cookie)) => {
                    if self.cookie.replace(cookie).is_none() {
                        self.next_hello_at = now;
                    }
                    self.hellos_since_cookie = 0;
                }
                Some(Reply::Welcome(message)) => return self.finish(now, message),
                Some(Reply::Refusal(reason)) => self.failure = Some(DialError::Refused(reason)),
                None => {}
            }
        }
        self.failure.map_or(Ok(None), Err)
    }

    fn finish(&mut self, now: Duration, message: &[u8]) -> Result<Option<Link>, DialError> {
        let Some((id, found, keys)) = self.initiator.finish(message) else { return Ok(None) };
        if let Some(pinned) = self.pinned.filter(|&pinned| pinned != found) {
            return Err(*self.failure.insert(DialError::WrongKey { pinned, found }));
        }
        self.server_key = Some(found);
        Ok(Some(Link::new(now, id, &keys, None, self.timeout)))
    }
}
