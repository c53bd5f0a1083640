//! Making, driving and freeing a client.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::time::Duration;

use krait_proto::client::{Client, Options, SendError};
use krait_proto::{Heading, Role, Steering};

use crate::boundary::{Failure, KraitResult, Outcome, guard, null, read_struct, read_text};
use crate::scene::{KraitSnakeId, SceneCopy, snake_from_c};
use crate::{KRAIT_MAX_MESSAGE_BYTES, KRAIT_SKINS};

/// A connection to a room.
pub struct KraitClient {
    pub(crate) inner: Client,
    pub(crate) scene_copy: SceneCopy,
    /// Set during each call, so that it stays set after one that panicked.
    broken: bool,
}

/// How to join. Zero is the default of every field but `size`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KraitOptions {
    /// sizeof(KraitOptions)
    pub size: u32,
    /// How long joining may take, and how long the server may stay silent. 0 means 10,000.
    pub timeout_ms: u32,
    /// At most 24 characters, or null. A token's name takes its place.
    pub name: *const c_char,
    /// The join token, for a server that wants one; else null or empty.
    pub token: *const c_char,
    /// The key that the server must prove, as `krait keygen` prints it. With null, any server is trusted.
    pub server_key: *const c_char,
    /// A number below KRAIT_SKINS, which every client draws as it likes.
    pub skin: u8,
    /// Whether to watch instead of playing.
    pub spectator: u8,
    /// Whether to ask for a checksum in each snapshot. Mismatches count in KraitStats.
    pub verify: u8,
    /// Never read.
    pub reserved: [MaybeUninit<u8>; 5],
}

impl KraitOptions {
    /// Its three texts must each be null or end with a zero byte.
    unsafe fn parse(self) -> Outcome<Options> {
        let bad = |what: &str, error: &dyn std::fmt::Display| {
            KraitResult::BadArgument.because(format_args!("`{what}`: {error}"))
        };
        // SAFETY: the caller vouches for the texts, and they are copied before this returns.
        let (name, token, key) = unsafe {
            (
                read_text(self.name, "name")?,
                read_text(self.token, "token")?,
                read_text(self.server_key, "server_key")?,
            )
        };
        if self.skin >= KRAIT_SKINS {
            return Err(bad("skin", &format_args!("it must be below {KRAIT_SKINS}")));
        }
        let mut options = Options::named(name.unwrap_or_default().parse().map_err(|why| bad("name", &why))?);
        options.server_key = key.map(str::parse).transpose().map_err(|why| bad("server_key", &why))?;
        options.token = token.map(str::to_owned);
        options.skin = self.skin;
        options.role = if self.spectator == 0 { Role::Player } else { Role::Spectator };
        options.verify = self.verify != 0;
        if self.timeout_ms > 0 {
            options.timeout = Duration::from_millis(self.timeout_ms.into());
        }
        Ok(options)
    }
}

/// Runs the body of a call on a client.
pub(crate) fn with_client(
    client: Option<&mut KraitClient>,
    body: impl FnOnce(&mut KraitClient) -> Outcome,
) -> KraitResult {
    guard(|| {
        let client = client.ok_or_else(|| null("client"))?;
        if std::mem::replace(&mut client.broken, true) {
            return Err(KraitResult::Panic.because("an earlier call on this client met a bug; free it"));
        }
        let outcome = body(client);
        client.broken = false;
        outcome
    })
}

fn command(client: Option<&mut KraitClient>, body: impl FnOnce(&mut Client)) -> KraitResult {
    with_client(client, |client| {
        body(&mut client.inner);
        Ok(())
    })
}

/// Starts to join the server at `address`, such as "127.0.0.1:7777". A JOINED or DISCONNECTED event tells
/// how that went. No other call blocks, and this one only to look up a host name. A name's addresses are tried
/// in turn, within the timeout.
///
/// `*client` becomes the new client, for krait_free, or null after an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_connect(
    address: *const c_char,
    options: *const KraitOptions,
    client: Option<&mut MaybeUninit<*mut KraitClient>>,
) -> KraitResult {
    guard(|| {
        let client = client.ok_or_else(|| null("client"))?.write(std::ptr::null_mut());
        // SAFETY: the header's contract.
        let (address, options) =
            unsafe { (read_text(address, "address")?, read_struct(options, "options")?.parse()?) };
        let address = address.ok_or_else(|| null("address"))?;
        let inner = Client::connect(address, options)
            .map_err(|why| KraitResult::Network.because(format_args!("cannot reach {address:?}: {why}")))?;
        *client =
            Box::into_raw(Box::new(KraitClient { inner, scene_copy: SceneCopy::default(), broken: false }));
        Ok(())
    })
}

/// Tells the server goodbye and frees the client, which must not be used again. Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn krait_free(client: Option<Box<KraitClient>>) {
    guard(|| {
        drop(client);
        Ok(())
    });
}

/// Reads what has arrived and sends what is due. Call it every frame, and at least 20 times a second.
#[unsafe(no_mangle)]
pub extern "C" fn krait_update(client: Option<&mut KraitClient>) -> KraitResult {
    command(client, Client::update)
}

/// Sets the steering from the next tick on. Under pivot steering, the nearest of four directions counts.
#[unsafe(no_mangle)]
pub extern "C" fn krait_steer(client: Option<&mut KraitClient>, radians: f32, boost: u8) -> KraitResult {
    with_client(client, |client| {
        if !radians.is_finite() {
            return Err(KraitResult::BadArgument.because(format_args!("`radians` is {radians}")));
        }
        client.inner.steer(Steering::new(Heading::from_radians(radians), boost != 0));
        Ok(())
    })
}

/// Asks for a new snake after a death. If it is too early, the server waits until the rules allow it.
#[unsafe(no_mangle)]
pub extern "C" fn krait_respawn(client: Option<&mut KraitClient>) -> KraitResult {
    command(client, Client::respawn)
}

/// Makes the view of a spectator, or of a player who is held, follow a snake or, with 0, the leader.
#[unsafe(no_mangle)]
pub extern "C" fn krait_follow(client: Option<&mut KraitClient>, snake: KraitSnakeId) -> KraitResult {
    command(client, |client| client.follow(snake_from_c(snake)))
}

/// Queues a game's own message of up to KRAIT_MAX_MESSAGE_BYTES, to arrive once and in order unless the
/// connection is lost. `bytes` may be null if `length` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_send_message(
    client: Option<&mut KraitClient>,
    bytes: *const u8,
    length: usize,
) -> KraitResult {
    with_client(client, |client| {
        let message = match length {
            0 => &[],
            _ if bytes.is_null() => return Err(null("bytes")),
            // SAFETY: it is not null, and the header's contract covers the rest.
            1..=KRAIT_MAX_MESSAGE_BYTES => unsafe { std::slice::from_raw_parts(bytes, length) },
            _ => return Err(KraitResult::BadArgument.because(SendError::TooLarge)),
        };
        client.inner.send_custom(message).map_err(send_failure)
    })
}

pub(crate) fn send_failure(why: SendError) -> Failure {
    match why {
        SendError::Full => KraitResult::QueueFull.because(why),
        SendError::NotJoined => KraitResult::NotJoined.because(why),
        SendError::NoChat => KraitResult::NoChat.because(why),
        _ => KraitResult::BadArgument.because(why),
    }
}

/// Tells the server goodbye. The last scene can still be drawn, and the client must still be freed.
#[unsafe(no_mangle)]
pub extern "C" fn krait_leave(client: Option<&mut KraitClient>) -> KraitResult {
    command(client, Client::leave)
}
