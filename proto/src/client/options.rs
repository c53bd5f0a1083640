//! What a client decides before it connects.

use std::time::Duration;

use crate::message::{Join, ResumeKey};
use crate::transport::{DEFAULT_TIMEOUT, ServerPublicKey};
use crate::{Name, Role};

/// How to join. Start from [`Options::default`] or [`Options::named`], then set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The name to play under, unless a token fixes one.
    pub name: Name,
    /// A number below [`SKINS`](super::SKINS), which every client draws as it likes.
    pub skin: u8,
    /// Whether to play or to watch.
    pub role: Role,
    /// The key that the server must prove. Without one, any server at the address is trusted.
    pub server_key: Option<ServerPublicKey>,
    /// The join token, for a server that wants one.
    pub token: Option<String>,
    /// Whether to ask for a checksum in each snapshot, at 4 B each. Mismatches count in
    /// [`Stats::desyncs`](super::Stats::desyncs).
    pub verify: bool,
    /// How long joining may take, and how long the server may stay silent. 10 s by default.
    pub timeout: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self::named(Name::default())
    }
}

impl Options {
    /// A player of that name, with all else at its default.
    pub fn named(name: Name) -> Self {
        Self {
            name,
            skin: 0,
            role: Role::Player,
            server_key: None,
            token: None,
            verify: false,
            timeout: DEFAULT_TIMEOUT,
        }
    }

    pub(super) fn join(&self, resume: Option<ResumeKey>) -> Join {
        Join {
            name: self.name.to_string(),
            skin: self.skin,
            role: self.role,
            verify: self.verify,
            token: self.token.as_deref().unwrap_or_default().trim().into(),
            resume,
        }
    }
}
