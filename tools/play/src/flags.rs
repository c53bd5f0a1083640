//! The command line.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use krait_proto::client::{Options, SKINS, ServerPublicKey};
use krait_proto::{Name, Role};

use crate::window::Screenshot;

const DEFAULT_PORT: u16 = 7777;

/// Play on a krait server, watch its room, or watch a recording.
#[derive(Debug, Parser)]
#[command(name = "krait-play", version)]
#[command(after_help = "Examples:
  krait-play --name Ada                      play on this machine's server
  krait-play 192.168.1.20:7777 --spectate    watch another's
  krait-play --replay room.krait             watch a recording
  krait-play --screenshot a.png --after 5    save a picture and exit

Steer with the mouse, the arrow keys or WASD, and hold Space or a mouse button to boost.
F1 lists the other keys.")]
pub struct Flags {
    /// The server, as HOST or HOST:PORT
    #[arg(value_name = "ADDR", default_value = "127.0.0.1:7777", value_parser = address)]
    pub address: String,
    /// The name to play under, of at most 24 characters
    #[arg(long, default_value_t)]
    name: Name,
    /// The snake's colours and pattern, from 0 to 63 [default: any]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..i64::from(SKINS)))]
    skin: Option<u8>,
    /// Watch without playing
    #[arg(long)]
    spectate: bool,
    /// Join only the server that proves this public key
    #[arg(long, value_name = "KEY")]
    server_key: Option<ServerPublicKey>,
    /// The join token, for a server that wants one
    #[arg(long, env = "KRAIT_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Watch a file from `krait serve --record` instead of a server
    #[arg(long, value_name = "FILE", conflicts_with_all = ["address", "name", "skin", "spectate", "server_key"])]
    pub replay: Option<PathBuf>,
    /// Save the window as a PNG file, print what it shows, and exit
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
    /// How long to run before the screenshot
    #[arg(long, value_name = "SECONDS", default_value = "3", requires = "screenshot", value_parser = seconds)]
    after: Duration,
}

impl Flags {
    pub fn options(&self) -> Options {
        let mut options = Options::named(self.name.clone());
        options.skin = self.skin.unwrap_or_else(|| fastrand::u8(..SKINS));
        options.role = if self.spectate { Role::Spectator } else { Role::Player };
        options.server_key = self.server_key;
        options.token.clone_from(&self.token);
        options
    }

    pub fn screenshot(&self) -> Option<Screenshot> {
        self.screenshot.clone().map(|file| Screenshot { file, after: self.after })
    }
}

/// Gives `HOST:PORT`. Names are looked up later, on each attempt to join.
fn address(text: &str) -> Result<String, String> {
    if let Ok(address) = text.parse::<SocketAddr>() {
        return Ok(address.to_string());
    }
    if let Ok(ip) = text.parse::<IpAddr>() {
        return Ok(SocketAddr::new(ip, DEFAULT_PORT).to_string());
    }
    let (host, port) =
        text.split_once(':').map_or((text, Ok(DEFAULT_PORT)), |(host, port)| (host, port.parse()));
    let is_name = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    match port {
        Ok(port) if is_name => Ok(format!("{host}:{port}")),
        _ => Err("expected HOST or HOST:PORT, with a port up to 65535".into()),
    }
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Flags, clap::Error> {
        Flags::try_parse_from(["krait-play"].into_iter().chain(line.split(' ')))
    }

    #[test]
    fn an_address_without_a_port_gets_the_default() {
        let given = ["localhost", "localhost:9", "127.0.0.1", "::1", "[::1]:9"];
        let wanted = ["localhost:7777", "localhost:9", "127.0.0.1:7777", "[::1]:7777", "[::1]:9"];
        assert_eq!(given.map(|text| address(text).unwrap()), wanted);
    }

    #[test]
    fn bad_usage_names_its_cause() {
        for (line, cause) in [
            ("localhost:70000", "65535"),
            ("udp://localhost", "HOST:PORT"),
            ("--name aaaaaaaaaaaaaaaaaaaaaaaaa", "24 characters"),
            ("--skin 64", "--skin"),
            ("--server-key x", "--server-key"),
            ("--after 1", "--screenshot"),
            ("--screenshot a.png --after NaN", "--after"),
            ("--replay a --spectate", "--spectate"),
        ] {
            let error = parse(line).unwrap_err();
            assert_eq!(error.exit_code(), 2);
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
