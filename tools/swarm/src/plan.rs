//! What a run should do, as the command line gives it.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use clap::{Args, ValueEnum, value_parser};
use krait_proto::client::addresses::in_dialling_order;
use krait_proto::client::{Options, SKINS, ServerPublicKey};
use krait_proto::link_emulator::Conditions;
use krait_proto::token::{BootId, SigningKey, Token};
use krait_proto::{Name, Role};

/// Long enough to join, and short enough that churn does not fill the server's ledger of spent tokens.
const TOKEN_LIFE: Duration = Duration::from_secs(120);
/// A thread's simulated link holds 65,536 datagrams, and a client has 20 a second on their way.
const MAX_CLIENT_DELAY_MS_PER_THREAD: u64 = 3_000_000;
/// The most points on a plot over time.
const MAX_SLICES: u32 = 600;
/// Many times the size of a key file.
const MAX_KEY_FILE_BYTES: u64 = 4096;

/// How the clients behave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Pattern {
    /// Spread over the world and feed
    Roam,
    /// Converge on the centre, which fills every view
    Crowd,
    /// Roam, but leave after 2 to 10 s and join again
    Churn,
}

/// What carries the clients' datagrams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Transport {
    Udp,
    Webtransport,
    Websocket,
}

/// It displays as it was given, since a certificate is for a name.
#[derive(Clone, Debug)]
pub struct Server {
    /// The one in use.
    pub address: SocketAddr,
    /// All that the name has, in the order in which they are tried.
    pub addresses: Vec<SocketAddr>,
    given: String,
}

impl fmt::Display for Server {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.given)
    }
}

#[derive(Args, Clone, Debug)]
pub struct Plan {
    /// The server: its UDP address, or its `web` address for the other transports
    #[arg(value_name = "ADDR", default_value = "127.0.0.1:7777", value_parser = resolve)]
    pub server: Server,
    /// What carries the datagrams
    #[arg(long, value_enum, default_value_t = Transport::Udp)]
    pub transport: Transport,
    /// The `web` address has a certificate, which the system's roots must vouch for
    #[arg(long)]
    pub https: bool,
    /// Clients, each with a socket of its own
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u32).range(1..=60_000))]
    pub clients: u32,
    /// How long to measure, from the moment that the last client has joined
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    pub seconds: u32,
    /// Ask for a checksum in every snapshot, and check it
    #[arg(long)]
    pub verify: bool,
    /// Clients are named PREFIX 1, PREFIX 2 and so on
    #[arg(long, value_name = "PREFIX", default_value = "Swarm")]
    pub name: String,
    /// How the clients behave
    #[arg(long, value_enum, default_value_t = Pattern::Roam)]
    pub pattern: Pattern,
    /// Lose this share of datagrams, in each direction
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = percent)]
    pub loss: f32,
    /// Delay datagrams, in each direction
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = value_parser!(u32).range(..=5000))]
    pub delay: u32,
    /// Make each delay up to this much longer or shorter, which also reorders datagrams
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = value_parser!(u32).range(..=5000))]
    pub jitter: u32,
    /// Refuse a server that does not prove this public key
    #[arg(long, value_name = "KEY")]
    pub server_key: Option<ServerPublicKey>,
    /// Sign a join token for each client with the secret key in this file
    #[arg(long, value_name = "FILE", requires = "boot_id", value_parser = read_signing_key)]
    pub token_signing_key: Option<SigningKey>,
    /// The server's boot id, which its tokens must name
    #[arg(long, value_name = "ID", requires = "token_signing_key")]
    pub boot_id: Option<BootId>,
    /// Threads to spread the clients over
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=256))]
    pub threads: u32,
    /// Joins a second, or `all` for all at once
    #[arg(long, value_name = "RATE", default_value = "500", value_parser = joins_per_second)]
    pub ramp: f64,
}

impl Plan {
    /// Refuses flags that are each sound but do not go together.
    pub fn check(&self) -> Result<(), String> {
        self.name(self.clients - 1)?;
        if self.https && self.transport == Transport::Udp {
            return Err("--https needs --transport webtransport or websocket".into());
        }
        let per_thread = self.clients.div_ceil(self.threads);
        if u64::from(per_thread) * u64::from(self.delay + self.jitter) > MAX_CLIENT_DELAY_MS_PER_THREAD {
            return Err(format!(
                "one thread cannot delay the datagrams of {per_thread} clients for that long: \
                 raise --threads, or lower --delay and --jitter"
            ));
        }
        Ok(())
    }

    fn name(&self, index: u32) -> Result<Name, String> {
        let name = format!("{} {}", self.name, index + 1);
        name.parse().map_err(|error| format!("--name, with a client's number after it: {error}"))
    }

    /// How the client numbered `index` joins. Each call signs a new token. The plan must have passed `check`.
    pub fn options(&self, index: u32) -> Options {
        let mut options = Options::named(self.name(index).expect("the longest name was checked"));
        options.skin = (index % u32::from(SKINS)) as u8;
        options.verify = self.verify;
        options.server_key = self.server_key;
        if let (Some(key), Some(boot)) = (&self.token_signing_key, self.boot_id) {
            let expires = (SystemTime::now() + TOKEN_LIFE).duration_since(UNIX_EPOCH).unwrap_or_default();
            // The process id keeps the players of two swarms apart.
            let player = u64::from(std::process::id()) << 32 | u64::from(index);
            let token = Token::new(player, options.name.as_str(), Role::Player, boot, expires.as_secs());
            options.token = Some(key.sign(&token).expect("any name fits a token"));
        }
        options
    }

    /// When the client numbered `index` starts to join.
    pub fn start_of(&self, index: u32) -> Duration {
        Duration::from_secs_f64(f64::from(index) / self.ramp)
    }

    /// The time that one point of a plot covers.
    pub fn slice(&self) -> Duration {
        Duration::from_secs(self.seconds.div_ceil(MAX_SLICES).into())
    }

    /// What to do to datagrams in each direction, if anything.
    pub fn impairment(&self) -> Option<Conditions> {
        let conditions = Conditions {
            loss: self.loss / 100.0,
            delay: Duration::from_millis(self.delay.into()),
            jitter: Duration::from_millis(self.jitter.into()),
            ..Conditions::default()
        };
        (conditions != Conditions::default()).then_some(conditions)
    }
}

fn resolve(text: &str) -> Result<Server, String> {
    let addresses = text.to_socket_addrs().map_err(|error| format!("{error}; expected HOST:PORT"))?;
    let addresses = in_dialling_order(addresses);
    let address = *addresses.first().ok_or("the name has no address")?;
    Ok(Server { address, addresses, given: text.into() })
}

fn percent(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|share| (0.0..=100.0).contains(share)).ok_or("expected a number from 0 to 100")
}

fn joins_per_second(text: &str) -> Result<f64, &'static str> {
    let rate = if text == "all" { Some(f64::INFINITY) } else { text.parse().ok() };
    rate.filter(|&rate| rate >= 0.1).ok_or("expected `all`, or a number from 0.1 up")
}

fn read_signing_key(path: &str) -> anyhow::Result<SigningKey> {
    let mut text = String::new();
    File::open(path)?.take(MAX_KEY_FILE_BYTES).read_to_string(&mut text)?;
    Ok(text.parse()?)
}

#[cfg(test)]
pub mod tests {
    use clap::Parser;

    use super::*;
    use crate::Command;

    pub fn plan(flags: &str) -> Result<Plan, String> {
        let words = std::iter::once("krait-swarm").chain(flags.split_whitespace());
        let plan = Command::try_parse_from(words).map_err(|error| error.to_string())?.plan;
        plan.check().map(|()| plan)
    }

    #[test]
    fn a_refusal_names_the_flag() {
        for (flags, named) in [
            ("--clients 0", "--clients"),
            ("--loss 101", "--loss"),
            ("--loss NaN", "--loss"),
            ("--https", "--transport"),
            ("--ramp 0", "--ramp"),
            ("--name abcdefghijklmnopqrstuv", "--name"),
            ("--clients 4000 --delay 1000", "--threads"),
            ("--step 10 --loss 5", "--step"),
            ("--server-key 00", "--server-key"),
            ("127.0.0.1", "HOST:PORT"),
        ] {
            let refusal = plan(flags).expect_err(flags);
            assert!(refusal.contains(named), "{flags}: {refusal}");
        }
    }

    #[test]
    fn the_ramp_spaces_joins_evenly() {
        assert_eq!(plan("--ramp 200").unwrap().start_of(50), Duration::from_millis(250));
        assert_eq!(plan("--ramp all").unwrap().start_of(50), Duration::ZERO);
    }

    #[test]
    fn the_link_is_impaired_only_on_request() {
        assert_eq!(plan("").unwrap().impairment(), None);
        let link = plan("--loss 25 --delay 50").unwrap().impairment().unwrap();
        assert_eq!((link.loss, link.delay), (0.25, Duration::from_millis(50)));
    }
}
