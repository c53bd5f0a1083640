//! Someone's bot, reached over HTTP.

use crate::api::{self, Route, Scene, Version, v1, v2018};
use anyhow::{Context, ensure};
use krait_tactics::Direction;
use serde::Deserialize;
use std::net::IpAddr;
use std::time::Duration;
use ureq::Agent;
use ureq::http::Uri;

/// A move and a shout come to well under 2 kB.
const MAX_REPLY_BYTES: u64 = 64 * 1024;
/// A bot may set itself up on `/start`, which no move waits on.
const START_AND_END_TIMEOUT: Duration = Duration::from_secs(2);

/// Where a bot lives and what it speaks.
#[derive(Clone, Debug)]
pub struct Address {
    version: Version,
    url: Uri,
}

impl Address {
    /// Reads `URL` or `2018:URL`.
    pub fn parse(spec: &str) -> Option<Self> {
        let (version, url) =
            spec.strip_prefix("2018:").map_or((Version::V1, spec), |url| (Version::V2018, url));
        let url: Uri = url.parse().ok()?;
        let usable = matches!(url.scheme_str()?, "http" | "https") && !url.host()?.is_empty();
        usable.then_some(Self { version, url })
    }

    /// The name that other bots and the log see. A path, query or password may be a secret, so it has none.
    pub fn public_name(&self) -> String {
        let host = self.url.host().unwrap_or_default();
        self.url.port_u16().map_or(host.to_owned(), |port| format!("{host}:{port}"))
    }

    /// Whether the bot is on this machine, where a proxy could not reach it.
    fn is_local(&self) -> bool {
        let host = self.url.host().unwrap_or_default().to_ascii_lowercase();
        match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            // A server that listens on 0.0.0.0 prints that address, and connecting to it reaches this machine.
            Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
            Err(_) => host.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        }
    }

    fn url_of(&self, route: Route) -> String {
        let url = self.url.to_string();
        let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        let name = match route {
            Route::Start => "start",
            Route::Move => "move",
            Route::End => "end",
        };
        format!("{}/{name}{query}", base.trim_end_matches('/'))
    }
}

pub struct Remote {
    address: Address,
    agent: Agent,
    timeout_ms: u64,
}

impl Remote {
    /// A 2018 bot cannot be told of a shorter timeout, so it always has its 200 ms.
    pub fn new(address: Address, move_ms: Option<u64>) -> Self {
        let timeout_ms = match address.version {
            Version::V1 => move_ms.unwrap_or(v1::USUAL_TIMEOUT_MS),
            Version::V2018 => move_ms.unwrap_or(0).max(v2018::TIMEOUT_MS),
        };
        // Installing fails only if it has been done.
        #[allow(
            deprecated,
            reason = "the transport already builds `ring`; a board needs no post-quantum TLS"
        )]
        rustls::crypto::ring::default_provider().install_default().ok();
        // A redirect is a status other than 200, and so a missed move.
        let config = Agent::config_builder().http_status_as_error(false).max_redirects(0);
        let config = if address.is_local() { config.proxy(None) } else { config };
        Self { address, agent: config.build().into(), timeout_ms }
    }

    /// Sends `/start` or `/end`, whose replies mean nothing.
    pub fn notify(&self, route: Route, scene: &Scene<'_>, you: usize) -> anyhow::Result<()> {
        self.post(route, scene, you, START_AND_END_TIMEOUT).map(drop)
    }

    pub fn ask(&self, scene: &Scene<'_>, you: usize) -> anyhow::Result<Direction> {
        #[derive(Deserialize)]
        struct Reply {
            r#move: Direction,
        }
        let reply = self.post(Route::Move, scene, you, Duration::from_millis(self.timeout_ms))?;
        Ok(api::parse::<Reply>(&reply)?.r#move)
    }

    fn post(
        &self,
        route: Route,
        scene: &Scene<'_>,
        you: usize,
        timeout: Duration,
    ) -> anyhow::Result<Vec<u8>> {
        let body = self.address.version.write(route, scene, you, self.timeout_ms).to_string();
        let request =
            self.agent.post(self.address.url_of(route)).config().timeout_global(Some(timeout)).build();
        let mut response = request.content_type("application/json").send(body)?;
        ensure!(response.status() == 200, "status {}", response.status());
        response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec().context("reading the reply")
    }
}

/// Whether a request failed for lack of time, and not for a bad reply or connection.
pub fn timed_out(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(ureq::Error::Timeout(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machines_addresses_are_local() {
        let is_local = |host| Address::parse(&format!("http://{host}:8000/")).unwrap().is_local();
        for host in ["127.0.0.1", "127.8.9.1", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0", "[::]"] {
            assert!(is_local(host), "{host}");
        }
        for host in ["localhost", "LocalHost.", "bot.localhost", "me:secret@localhost"] {
            assert!(is_local(host), "{host}");
        }
        for host in ["192.0.2.1", "[2001:db8::1]", "localhost.example", "127.0.0.1.example", "notlocalhost"] {
            assert!(!is_local(host), "{host}");
        }
    }

    #[test]
    fn routes_extend_the_base_url_and_secrets_stay_out_of_the_name() {
        let address = Address::parse("2018:http://me:secret@127.0.0.1:9/bots/a/?key=b").unwrap();
        assert_eq!(address.version, Version::V2018);
        assert_eq!(address.url_of(Route::Move), "http://me:secret@127.0.0.1:9/bots/a/move?key=b");
        assert_eq!(address.public_name(), "127.0.0.1:9");
        assert!(
            ["bets", "2018:", "ftp://127.0.0.1", "127.0.0.1:9"].iter().all(|s| Address::parse(s).is_none())
        );
    }
}
