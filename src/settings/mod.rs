//! Everything about a room that can be set. `template.toml` explains each setting to operators.

mod arena;
mod browsers;
mod file;
mod game;
mod live;
mod monitoring;
mod playable;
mod preset;
pub mod text_file;
mod wanderers;

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use krait_proto::rules::RuleErrorExt;
use krait_proto::transport::ListenerConfig;
use krait_proto::{RuleError, Rules, SteeringMode};
use serde::{Deserialize, Serialize};

pub use arena::ArenaRules;
pub(crate) use arena::{RUN_UP_PX, WALL_GAP_PX, body_px, smallest_world_px};
pub use browsers::BrowserSettings;
#[cfg(feature = "web")]
pub(crate) use browsers::is_host_and_port;
pub use file::{SettingsError, SettingsFile};
pub use game::{GameSettings, Mode};
pub use monitoring::{HttpAddress, LogFormat, LogLevel};
pub use preset::Preset;
pub use wanderers::BotRules;

/// The most snakes in a world. The grid of bodies has 20 bits for a slot.
pub(crate) const MAX_SLOTS: u32 = 1 << 20;
pub(crate) const MAX_PLAYERS: u32 = 50_000;
pub(crate) const MAX_SPECTATORS: u32 = 10_000;
/// Hunters' levels of skill go from 1 to this.
pub(crate) const HUNTER_LEVELS: u8 = 5;

/// A room's settings. Start from `default()`, or from a [`SettingsFile`], and change fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The UDP address to listen on. Port 0 picks a free one.
    pub bind: SocketAddr,
    /// The address that players are told to use, where it is not the bound one.
    pub advertise: Option<String>,
    /// Where the dashboard, the metrics and the admin routes are served.
    pub http: HttpAddress,
    /// Wanderer bots.
    pub bots: u32,
    /// Bots that hunt other snakes.
    pub hunters: u32,
    /// The most players at once.
    pub max_players: u32,
    /// The most spectators at once.
    pub max_spectators: u32,
    /// The side of the square world, in pixels.
    pub world: u32,
    /// How snakes turn.
    pub steering: SteeringMode,
    /// Threads that share a tick. Without it, one for each core.
    pub threads: Option<u16>,
    /// Decides all that is random in the game. Without it, each run differs.
    pub seed: Option<u64>,
    /// Stops the server after this many seconds.
    pub seconds: Option<f64>,
    /// Where to write a JSON report on exit.
    pub report: Option<PathBuf>,
    /// Where to record the game. The file must not exist.
    pub record: Option<PathBuf>,
    /// Whether to report to an Agones sidecar.
    pub agones: bool,
    /// Under Agones, how long players may go on after SIGTERM, or in a room that the Fleet has replaced.
    pub drain_seconds: u32,
    /// The file with the server's lasting key. Without it, each run makes its own.
    pub key: Option<PathBuf>,
    /// The file with the public key that join tokens are signed for. With it, joining needs a token.
    pub token_key: Option<PathBuf>,
    /// The file with the secret that the admin routes need. Without it, they do not exist.
    pub admin_secret_file: Option<PathBuf>,
    /// Where to append joins, kills, deaths and leaves, as JSON Lines.
    pub events: Option<PathBuf>,
    /// Where to write each second's tick times, as an HdrHistogram interval log.
    pub histogram_log: Option<PathBuf>,
    /// Where to write a trace of each thread's work, for Perfetto.
    pub trace: Option<PathBuf>,
    /// How the log is written.
    pub log_format: LogFormat,
    /// How much is logged.
    pub log_level: LogLevel,
    /// Addresses that no per-address limit applies to.
    pub trusted_addresses: Vec<IpAddr>,
    /// The rules that clients are told. Its `world` and `steering` give way to the fields above.
    pub rules: Rules,
    /// Food, drops and spawns.
    pub arena: ArenaRules,
    /// How wanderer bots behave.
    pub wanderers: BotRules,
    /// Limits and intervals on the wire.
    pub network: NetworkSettings,
    /// The preset that these started from. Setting it changes nothing else: see [`Preset::settings`].
    pub preset: Preset,
    /// The game that the `krait` program runs.
    pub mode: Mode,
    /// Whether players can chat.
    pub chat: bool,
    /// Rounds, teams, and a game's own bots.
    pub game: GameSettings,
    /// Where the page is served, and browsers connect. Without it, they cannot.
    pub web: Option<SocketAddr>,
    /// The folder with the page.
    pub web_root: PathBuf,
    /// The PEM file with the certificate chain. With it, `web` speaks HTTPS.
    pub web_certificate: Option<PathBuf>,
    /// The PEM file with that certificate's private key.
    pub web_key: Option<PathBuf>,
    /// Origins, proxies and WebTransport.
    pub browsers: BrowserSettings,
    /// Where the room is saved when it is [suspended](crate::Room::suspend), and taken up from at the next start.
    pub state: Option<PathBuf>,
    /// Where bans are kept. Without it they are beside `state`, or else last until the server stops.
    pub bans: Option<PathBuf>,
    /// The levels of skill, from 1 to 5, that hunters take in turn.
    pub hunter_levels: Vec<u8>,
}

/// The `[network]` settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct NetworkSettings {
    /// How long a client may stay silent.
    pub timeout_ms: u32,
    /// How long a seat is kept after that.
    pub resume_ms: u32,
    /// Connections from one IPv4 address or IPv6 /64.
    pub connections_per_address: u16,
    /// Handshakes completed in one tick.
    pub key_exchanges_per_tick: u16,
    /// Datagrams read in one tick, beyond one for each client.
    pub spare_datagrams_per_tick: u32,
    /// How often clients get the leaderboard.
    pub leaderboard_ms: u32,
    /// How often clients get the minimap.
    pub minimap_ms: u32,
    /// Ticks that run back to back after a stall. Any more that fell due are dropped.
    pub catch_up_ticks: u16,
    /// Lines of chat that one client may send in a minute, after the first three.
    pub chat_lines_per_minute: u16,
    /// How long a player may be dead or idle before a newcomer to a full room gets their seat. With 0, none does.
    pub idle_ms: u32,
}

impl Default for Settings {
    fn default() -> Self {
        let rules = Rules::default();
        Self {
            bind: SocketAddr::from(([127, 0, 0, 1], 7777)),
            advertise: None,
            http: HttpAddress::At(SocketAddr::from(([127, 0, 0, 1], 7780))),
            bots: 500,
            hunters: 0,
            max_players: 1000,
            max_spectators: 16,
            world: rules.world,
            steering: rules.steering,
            threads: None,
            seed: None,
            seconds: None,
            report: None,
            record: None,
            agones: false,
            drain_seconds: 20,
            key: None,
            token_key: None,
            admin_secret_file: None,
            events: None,
            histogram_log: None,
            trace: None,
            log_format: LogFormat::Text,
            log_level: LogLevel::Info,
            trusted_addresses: ListenerConfig::default().trusted_addresses,
            rules,
            arena: ArenaRules::default(),
            wanderers: BotRules::default(),
            network: NetworkSettings::default(),
            preset: Preset::Classic,
            mode: Mode::Free,
            chat: false,
            game: GameSettings::default(),
            web: None,
            web_root: "tools/web/dist".into(),
            web_certificate: None,
            web_key: None,
            browsers: BrowserSettings::default(),
            state: None,
            bans: None,
            hunter_levels: vec![4],
        }
    }
}

impl Default for NetworkSettings {
    fn default() -> Self {
        let listener = ListenerConfig::default();
        Self {
            timeout_ms: listener.timeout.as_millis() as u32,
            resume_ms: 10_000,
            connections_per_address: listener.max_links_per_address as u16,
            key_exchanges_per_tick: listener.key_exchanges_per_tick as u16,
            spare_datagrams_per_tick: 3000,
            leaderboard_ms: 1000,
            minimap_ms: 2000,
            catch_up_ticks: 3,
            chat_lines_per_minute: 20,
            idle_ms: 60_000,
        }
    }
}

impl Settings {
    /// Every setting with its default and an explanation, as a valid file.
    pub const TEMPLATE: &str = include_str!("template.toml");

    /// The rules in force.
    pub fn game_rules(&self) -> Rules {
        let mut rules = self.rules.clone();
        (rules.world, rules.steering) = (self.world, self.steering);
        rules
    }

    /// The threads that share a tick: as many as set, or else one for each core.
    pub(crate) fn thread_count(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.threads.map_or_else(cores, usize::from)
    }

    pub(crate) fn ban_file(&self) -> Option<PathBuf> {
        self.bans.clone().or_else(|| Some(self.state.as_ref()?.with_added_extension("bans")))
    }

    /// Refuses the first impossible value, by name.
    pub fn check(&self) -> Result<(), SettingsError> {
        let table = |table| move |error| SettingsError::impossible(table, error);
        self.check_own().map_err(table(None))?;
        let (has_secret, has_certificate, has_key) =
            (self.admin_secret_file.is_some(), self.web_certificate.is_some(), self.web_key.is_some());
        for (is_wrong, key, problem) in [
            (
                has_secret && self.http == HttpAddress::Off,
                "admin_secret_file",
                "is of no use while `http` is off",
            ),
            (has_certificate && !has_key, "web_certificate", "needs `web_key` too"),
            (has_key && !has_certificate, "web_key", "needs `web_certificate` too"),
            (
                self.state.is_some() && self.agones,
                "state",
                "is of no use with `agones`, under which SIGTERM drains",
            ),
            (self.state.is_some() && self.state == self.bans, "bans", "must not be the same file as `state`"),
            (!(1..=100).contains(&self.hunter_levels.len()), "hunter_levels", "must list 1 to 100 levels"),
        ] {
            if is_wrong {
                return Err(SettingsError::Impossible { key: key.into(), problem: problem.into() });
            }
        }
        self.browsers.check()?;
        let rules = self.game_rules();
        rules.check().map_err(table(Some("rules")))?;
        playable::check_snapshot_interval(&rules).map_err(table(Some("rules")))?;
        self.arena.check(&rules).map_err(table(Some("arena")))?;
        playable::check_turning(&rules, self.arena.spawn_score)?;
        self.wanderers.check(self.world).map_err(table(Some("wanderers")))?;
        self.game.check().map_err(table(Some("game")))?;
        self.network.check().map_err(table(Some("network")))
    }

    fn check_own(&self) -> Result<(), RuleError> {
        RuleError::within("world", self.world, 1000..=1_000_000)?;
        RuleError::within("max_players", self.max_players, 0..=MAX_PLAYERS)?;
        RuleError::within("max_spectators", self.max_spectators, 0..=MAX_SPECTATORS)?;
        // In a fuller world, new snakes would never find a clear place to turn solid in.
        let room = (u64::from(self.world).pow(2) / 10_000).min((MAX_SLOTS - self.max_players).into()) as u32;
        RuleError::within("bots", self.bots, 0..=room)
            .map_err(|error| error.because("more need a larger `world`"))?;
        RuleError::within("hunters", self.hunters, 0..=(room - self.bots).min(10_000))
            .map_err(|error| error.because("they share the `world` with `bots`, and 10,000 is the most"))?;
        for &level in &self.hunter_levels {
            RuleError::within("hunter_levels", level, 1..=HUNTER_LEVELS)?;
        }
        RuleError::within("threads", self.threads.unwrap_or(1), 1..=1024)?;
        RuleError::within("seconds", self.seconds.unwrap_or(0.0), 0.0..=1e9)
    }
}

impl NetworkSettings {
    fn check(&self) -> Result<(), RuleError> {
        RuleError::within("timeout_ms", self.timeout_ms, 500..=120_000)?;
        RuleError::within("resume_ms", self.resume_ms, 0..=600_000)?;
        RuleError::within("connections_per_address", self.connections_per_address, 1..=u16::MAX)?;
        RuleError::within("key_exchanges_per_tick", self.key_exchanges_per_tick, 1..=1000)?;
        RuleError::within("spare_datagrams_per_tick", self.spare_datagrams_per_tick, 64..=1_000_000)?;
        RuleError::within("leaderboard_ms", self.leaderboard_ms, 100..=600_000)?;
        RuleError::within("minimap_ms", self.minimap_ms, 100..=600_000)?;
        RuleError::within("chat_lines_per_minute", self.chat_lines_per_minute, 1..=600)?;
        RuleError::within("idle_ms", self.idle_ms, 0..=86_400_000)?;
        RuleError::within("catch_up_ticks", self.catch_up_ticks, 1..=60)
    }
}
