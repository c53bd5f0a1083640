//! The four handshake datagrams, and the Noise exchange inside them. Widths are in bytes.
//!
//! ```text
//! all       kind:1 "krait":5 version:2
//! Hello     client's ephemeral key:32  cookie:20 (zeros at first)  zeros to 128
//! Retry     echo:8  cookie:20
//! Welcome   echo:8  Noise message 2:100, whose payload is the connection id
//! Refusal   echo:8  reason:1  detail:4
//! ```
//!
//! The echo is the start of the client's ephemeral key, which nobody off the path can guess. The first
//! 16 bytes of a Hello and the whole Refusal are the same in every version of the protocol.

use snow::resolvers::{DefaultResolver, FallbackResolver, RingResolver};
use snow::{Builder, HandshakeState};

use super::cookie::{COOKIE_BYTES, Cookie};
use super::{ConnectionId, PROTOCOL_VERSION, Reason, Rejected, ServerKey, ServerPublicKey};

const PATTERN: &str = "Noise_NX_25519_AESGCM_SHA256";
const MAGIC: &[u8; 5] = b"krait";
/// The Noise prologue. It holds the version, so the exchange fails if anyone on the path changes that.
const PROLOGUE: [u8; 8] = header(HELLO);

const HELLO: u8 = 0x80;
const RETRY: u8 = 0x81;
const WELCOME: u8 = 0x82;
const REFUSAL: u8 = 0x83;

/// A Hello is padded to be longer than any reply, so that a forged source address cannot amplify traffic.
pub const HELLO_BYTES: usize = 128;
pub const WELCOME_BYTES: usize = 16 + NOISE_REPLY_BYTES;
const RETRY_BYTES: usize = 16 + COOKIE_BYTES;
const REFUSAL_BYTES: usize = 21;
const NOISE_REPLY_BYTES: usize = 100;

/// The client's ephemeral public key, which is all of Noise message 1.
pub type Ephemeral = [u8; 32];
pub type Echo = [u8; 8];

pub struct SessionKeys {
    /// Client to server.
    pub up: [u8; 32],
    pub down: [u8; 32],
}

const fn header(kind: u8) -> [u8; 8] {
    let ([a, b, c, d, e], [high, low]) = (*MAGIC, PROTOCOL_VERSION.to_be_bytes());
    [kind, a, b, c, d, e, high, low]
}

/// A datagram of `kind`: its header, then `parts`, then zeros.
fn assemble<const N: usize>(kind: u8, parts: &[&[u8]]) -> [u8; N] {
    let mut datagram = [0; N];
    let header = header(kind);
    let bytes = header.iter().chain(parts.iter().copied().flatten());
    datagram.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
    datagram
}

/// The kind, the version, and what follows them.
fn split(datagram: &[u8]) -> Option<(u8, u16, &[u8])> {
    let (&[kind, ref magic @ .., high, low], body) = datagram.split_first_chunk::<8>()?;
    (magic == MAGIC).then_some((kind, u16::from_be_bytes([high, low]), body))
}

pub fn echo(ephemeral: &Ephemeral) -> Echo {
    std::array::from_fn(|index| ephemeral[index])
}

pub fn hello(ephemeral: &Ephemeral, cookie: Option<&Cookie>) -> [u8; HELLO_BYTES] {
    assemble(HELLO, &[ephemeral, cookie.unwrap_or(&[0; COOKIE_BYTES])])
}

pub fn retry(echo: Echo, cookie: &Cookie) -> [u8; RETRY_BYTES] {
    assemble(RETRY, &[&echo, cookie])
}

pub fn refusal(echo: Echo, reason: Reason) -> [u8; REFUSAL_BYTES] {
    assemble(REFUSAL, &[&echo, &[reason.code()], &reason.detail()])
}

/// A handshake datagram from a client.
pub enum Hello {
    Current { ephemeral: Ephemeral, cookie: Option<Cookie> },
    OtherVersion { version: u16, echo: Echo },
}

impl Hello {
    pub fn parse(datagram: &[u8]) -> Result<Self, Rejected> {
        let parse = || match split(datagram)? {
            (HELLO, PROTOCOL_VERSION, body) if datagram.len() == HELLO_BYTES => {
                let (&ephemeral, rest) = body.split_first_chunk()?;
                let cookie = Some(*rest.first_chunk()?).filter(|cookie| *cookie != [0; COOKIE_BYTES]);
                Some(Self::Current { ephemeral, cookie })
            }
            (HELLO, version, body) if version != PROTOCOL_VERSION && datagram.len() >= REFUSAL_BYTES => {
                Some(Self::OtherVersion { version, echo: *body.first_chunk()? })
            }
            _ => None,
        };
        parse().ok_or(Rejected::Malformed)
    }
}

/// A handshake datagram from the server.
pub enum Reply<'a> {
    Retry(Cookie),
    Welcome(&'a [u8]),
    Refusal(Reason),
}

impl<'a> Reply<'a> {
    /// `None` unless it is well formed and answers the Hello with this ephemeral key.
    pub fn parse(datagram: &'a [u8], ephemeral: &Ephemeral) -> Option<Self> {
        let (kind, version, body) = split(datagram)?;
        let body = body.strip_prefix(&echo(ephemeral))?;
        match (kind, version, datagram.len()) {
            (RETRY, PROTOCOL_VERSION, RETRY_BYTES) => Some(Self::Retry(*body.first_chunk()?)),
            (WELCOME, PROTOCOL_VERSION, WELCOME_BYTES) => Some(Self::Welcome(body)),
            (REFUSAL, _, REFUSAL_BYTES) => match Reason::decode(body[0], &body[1..]) {
                // A server of our own version says this only if our Hello was damaged on its way, so it is ignored.
                Reason::WrongVersion { client, server } if client != PROTOCOL_VERSION || server == client => {
                    None
                }
                reason => Some(Self::Refusal(reason)),
            },
            _ => None,
        }
    }
}

/// Where an end's ephemeral key comes from.
#[derive(Clone, Copy)]
pub enum KeySource {
    Random,
    /// The same secret every time, for golden bytes. It voids all secrecy.
    #[cfg(test)]
    Fixed([u8; 32]),
}

fn builder(key_source: &KeySource) -> Result<Builder<'_>, snow::Error> {
    let resolver = FallbackResolver::new(Box::new(RingResolver), Box::new(DefaultResolver));
    let builder = Builder::with_resolver(PATTERN.parse()?, Box::new(resolver)).prologue(&PROLOGUE)?;
    Ok(match key_source {
        KeySource::Random => builder,
        #[cfg(test)]
        KeySource::Fixed(secret) => builder.fixed_ephemeral_key_for_testing_only(secret),
    })
}

fn session_keys(noise: &mut HandshakeState) -> SessionKeys {
    let (up, down) = noise.dangerously_get_raw_split();
    SessionKeys { up, down }
}

/// The client's half of the exchange.
pub struct Initiator {
    noise: Box<HandshakeState>,
    pub ephemeral: Ephemeral,
}

impl Initiator {
    pub fn new(key_source: &KeySource) -> Result<Self, snow::Error> {
        let mut noise = Box::new(builder(key_source)?.build_initiator()?);
        // snow asks for room for a tag even where it writes none.
        let mut message = [0; 48];
        noise.write_message(&[], &mut message)?;
        Ok(Self { noise, ephemeral: std::array::from_fn(|index| message[index]) })
    }

    /// `None` for a forged or damaged message, after which a genuine one still works.
    pub fn finish(&mut self, message: &[u8]) -> Option<(ConnectionId, ServerPublicKey, SessionKeys)> {
        let mut id = [0; 4];
        self.noise.read_message(message, &mut id).ok()?;
        let server_key = ServerPublicKey::from_bytes(self.noise.get_remote_static()?.try_into().ok()?);
        Some((ConnectionId(u32::from_be_bytes(id)), server_key, session_keys(&mut self.noise)))
    }
}

/// The server's half: the costly step, of four multiplications on the curve.
pub fn respond(
    key: &ServerKey,
    key_source: &KeySource,
    ephemeral: &Ephemeral,
    id: ConnectionId,
) -> Result<([u8; WELCOME_BYTES], SessionKeys), snow::Error> {
    let mut noise = builder(key_source)?.local_private_key(key.as_bytes())?.build_responder()?;
    noise.read_message(ephemeral, &mut [])?;
    let mut message = [0; NOISE_REPLY_BYTES];
    noise.write_message(&id.0.to_be_bytes(), &mut message)?;
    Ok((assemble(WELCOME, &[&echo(ephemeral), &message]), session_keys(&mut noise)))
}
