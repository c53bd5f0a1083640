//! How a room takes browsers.

use std::net::IpAddr;

use krait_proto::RuleError;
use krait_proto::rules::RuleErrorExt;
use serde::{Deserialize, Serialize};

use super::SettingsError;

/// The `[browsers]` settings. They count only where `web` is set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BrowserSettings {
    /// The pages that may connect, like `https://example.com`, or `*` for all. Without any, those from the room's own
    /// host name may.
    pub allowed_origins: Vec<String>,
    /// Proxies whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<IpAddr>,
    /// Whether WebTransport is offered, on the UDP port with the number of `web`'s.
    pub webtransport: bool,
    /// The `HOST:PORT` at which browsers reach that UDP port, where it is not the page's own.
    pub webtransport_address: Option<String>,
    /// How long a connection may stay silent, or take over its handshake.
    pub idle_ms: u32,
}

impl Default for BrowserSettings {
    fn default() -> Self {
        Self {
            allowed_origins: Vec::new(),
            trusted_proxies: Vec::new(),
            webtransport: true,
            webtransport_address: None,
            idle_ms: 10_000,
        }
    }
}

impl BrowserSettings {
    pub(super) fn check(&self) -> Result<(), SettingsError> {
        let refuse = |key: &str, value: &str, expected: &str| {
            let problem = format!("has {value:?}, which is not like {expected}");
            Err(SettingsError::Impossible { key: format!("browsers.{key}"), problem })
        };
        let is_origin = |text: &str| text.split_once("://").is_some_and(|(_, host)| is_host_and_port(host));
        if let Some(origin) = self.allowed_origins.iter().find(|origin| *origin != "*" && !is_origin(origin))
        {
            return refuse("allowed_origins", origin, "\"https://example.com\", with no path, or \"*\"");
        }
        if let Some(address) = self.webtransport_address.as_ref().filter(|address| !is_host_and_port(address))
        {
            return refuse("webtransport_address", address, "\"arena.example.com:443\"");
        }
        RuleError::within("idle_ms", self.idle_ms, 500..=120_000)
            .map_err(|error| SettingsError::impossible(Some("browsers"), error))
    }
}

/// Whether `text` has only what a host and a port are written with, and so is safe in a URL or a header.
pub(crate) fn is_host_and_port(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte))
}
