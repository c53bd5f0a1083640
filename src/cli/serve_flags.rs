//! The flags of `krait serve`, and the settings that they make.

use std::net::SocketAddr;
use std::path::PathBuf;

use krait_proto::SteeringMode;
use krait_server::{HttpAddress, LogFormat, LogLevel, Mode, Preset, Settings, SettingsError};

/// Run a room
#[derive(Clone, clap::Args)]
#[command(
    after_help = "A flag beats a KRAIT_* variable, which beats the file. `krait config` prints all settings.

Examples:
  krait serve --preset lively --mode teams
  krait serve --preset lively --web 127.0.0.1:8080
  krait serve --bots 2000 --world 30000
  krait serve --steering pivot --bind 0.0.0.0:7777
  krait serve --config room.toml --seconds 60 --report report.json
  krait serve --config room.toml --state room.state

SIGHUP rereads the settings. With --state, SIGTERM saves the room for the next start."
)]
pub struct Flags {
    /// A TOML file of settings
    #[arg(long, env = "KRAIT_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// The defaults that the file, variables and flags start from [default: classic]
    #[arg(long, env = "KRAIT_PRESET", value_name = "classic|lively", value_parser = super::word::<Preset>)]
    preset: Option<Preset>,
    /// The game to run [default: free]
    #[arg(long, env = "KRAIT_MODE", value_name = "free|teams|royale", value_parser = super::word::<Mode>)]
    mode: Option<Mode>,
    /// Let players chat [default: false]
    #[arg(long, env = "KRAIT_CHAT", value_name = "true|false", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = clap::builder::BoolishValueParser::new())]
    chat: Option<bool>,
    /// The UDP address to listen on; port 0 picks one [default: 127.0.0.1:7777]
    #[arg(long, env = "KRAIT_BIND", value_name = "ADDR")]
    bind: Option<SocketAddr>,
    /// The address that players are told to use, behind NAT
    #[arg(long, env = "KRAIT_ADVERTISE", value_name = "HOST:PORT")]
    advertise: Option<String>,
    /// The TCP address of the dashboard and the metrics [default: 127.0.0.1:7780]
    #[arg(long, env = "KRAIT_HTTP", value_name = "ADDR|off")]
    http: Option<HttpAddress>,
    /// Serve the page and take browsers here, on TCP and UDP
    #[arg(long, env = "KRAIT_WEB", value_name = "ADDR")]
    web: Option<SocketAddr>,
    /// The folder with the page [default: tools/web/dist]
    #[arg(long, env = "KRAIT_WEB_ROOT", value_name = "DIR")]
    web_root: Option<PathBuf>,
    /// Serve the page over HTTPS, with this PEM certificate chain
    #[arg(long, env = "KRAIT_WEB_CERTIFICATE", value_name = "FILE")]
    web_certificate: Option<PathBuf>,
    /// That certificate's private key, as PEM
    #[arg(long, env = "KRAIT_WEB_KEY", value_name = "FILE")]
    web_key: Option<PathBuf>,
    /// Wanderer bots [default: 500]
    #[arg(long, env = "KRAIT_BOTS", value_name = "N")]
    bots: Option<u32>,
    /// Bots that hunt other snakes [default: 0]
    #[arg(long, env = "KRAIT_HUNTERS", value_name = "N")]
    hunters: Option<u32>,
    /// The levels of skill, from 1 to 5, that hunters take in turn [default: 4]
    #[arg(long, env = "KRAIT_HUNTER_LEVELS", value_name = "N,...", value_delimiter = ',')]
    hunter_levels: Option<Vec<u8>>,
    /// The most players at once [default: 1000]
    #[arg(long, env = "KRAIT_MAX_PLAYERS", value_name = "N")]
    max_players: Option<u32>,
    /// The side of the square world [default: 16000]
    #[arg(long, env = "KRAIT_WORLD", value_name = "PX")]
    world: Option<u32>,
    /// How snakes turn [default: free]
    #[arg(long, env = "KRAIT_STEERING", value_name = "free|pivot", value_parser = super::word::<SteeringMode>)]
    steering: Option<SteeringMode>,
    /// Threads that share a tick [default: one for each core]
    #[arg(long, env = "KRAIT_THREADS", value_name = "N")]
    threads: Option<u16>,
    /// Decides all that is random in the game [default: a new one each run]
    #[arg(long, env = "KRAIT_SEED", value_name = "N")]
    seed: Option<u64>,
    /// Stop after this long
    #[arg(long, env = "KRAIT_SECONDS", value_name = "N")]
    seconds: Option<f64>,
    /// Write a JSON report on exit
    #[arg(long, env = "KRAIT_REPORT", value_name = "FILE")]
    report: Option<PathBuf>,
    /// Record the game to a new file
    #[arg(long, env = "KRAIT_RECORD", value_name = "FILE")]
    record: Option<PathBuf>,
    /// Save the room here on SIGTERM, and take it up again at the next start
    #[arg(long, env = "KRAIT_STATE", value_name = "FILE")]
    state: Option<PathBuf>,
    /// Keep bans in this file [default: the state file's name, with .bans added]
    #[arg(long, env = "KRAIT_BANS", value_name = "FILE")]
    bans: Option<PathBuf>,
    /// Report to the Agones sidecar
    #[arg(long, env = "KRAIT_AGONES", value_name = "true|false", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = clap::builder::BoolishValueParser::new())]
    agones: Option<bool>,
    /// Under Agones, how long players may go on after SIGTERM [default: 20]
    #[arg(long, env = "KRAIT_DRAIN_SECONDS", value_name = "N")]
    drain_seconds: Option<u32>,
    /// The server's lasting key, from `krait keygen`
    #[arg(long, env = "KRAIT_KEY", value_name = "FILE")]
    key: Option<PathBuf>,
    /// Admit only holders of tokens signed for this public key
    #[arg(long, env = "KRAIT_TOKEN_KEY", value_name = "FILE")]
    token_key: Option<PathBuf>,
    /// Offer the admin routes, such as kick, ban and reload, to holders of the secret in this file
    #[arg(long, env = "KRAIT_ADMIN_SECRET_FILE", value_name = "FILE")]
    admin_secret_file: Option<PathBuf>,
    /// Append joins, kills, deaths and leaves as JSON Lines
    #[arg(long, env = "KRAIT_EVENTS", value_name = "FILE")]
    events: Option<PathBuf>,
    /// Write each second's tick times as an HdrHistogram interval log
    #[arg(long, env = "KRAIT_HISTOGRAM_LOG", value_name = "FILE")]
    histogram_log: Option<PathBuf>,
    /// Write a trace of each thread's work, for Perfetto
    #[arg(long, env = "KRAIT_TRACE", value_name = "FILE")]
    trace: Option<PathBuf>,
    /// How the log is written [default: text]
    #[arg(long, env = "KRAIT_LOG_FORMAT", value_name = "text|json", value_parser = super::word::<LogFormat>)]
    log_format: Option<LogFormat>,
    /// How much is logged [default: info]
    #[arg(long, env = "KRAIT_LOG_LEVEL", value_name = "error|warn|info|debug", value_parser = super::word::<LogLevel>)]
    log_level: Option<LogLevel>,
}

impl Flags {
    /// [`Self::into_settings`], later in a run.
    pub fn reread(&self) -> Result<Settings, SettingsError> {
        // A pipe would now be empty, and so read as all the defaults.
        if let Some(path) = self.config.clone().filter(|path| path.exists() && !path.is_file()) {
            return Err(SettingsError::File {
                path,
                problem: "it is not a file that can be read again".into(),
            });
        }
        self.clone().into_settings()
    }

    pub fn into_settings(self) -> Result<Settings, SettingsError> {
        let (mut settings, file) = super::starting_settings(self.config.as_deref(), self.preset)?;
        macro_rules! overlay {
            ($($name:ident),*) => { $(if let Some(value) = self.$name { settings.$name = value.into(); })* };
        }
        overlay!(
            mode,
            chat,
            bind,
            advertise,
            http,
            web,
            web_root,
            web_certificate,
            web_key,
            bots,
            hunters,
            hunter_levels,
            max_players,
            world,
            steering,
            threads,
            seed,
            seconds,
            report,
            record,
            state,
            bans,
            agones,
            drain_seconds,
            key,
            token_key,
            admin_secret_file,
            events,
            histogram_log,
            trace,
            log_format,
            log_level
        );
        file.map_or_else(|| settings.check(), |file| file.check(&settings))?;
        refuse_missing_features(&settings)?;
        Ok(settings)
    }
}

/// Refuses a setting that needs a cargo feature which this build lacks. The default `http` is taken as `off`.
fn refuse_missing_features(settings: &Settings) -> Result<(), SettingsError> {
    let asks_for_http = ![HttpAddress::Off, Settings::default().http].contains(&settings.http);
    for (key, is_set, feature, is_built) in [
        ("http", asks_for_http, "http", cfg!(feature = "http")),
        ("admin_secret_file", settings.admin_secret_file.is_some(), "http", cfg!(feature = "http")),
        ("web", settings.web.is_some(), "web", cfg!(feature = "web")),
        ("agones", settings.agones, "agones", cfg!(feature = "agones")),
    ] {
        if is_set && !is_built {
            let problem = format!("is set, but this krait was built without the cargo feature `{feature}`");
            return Err(SettingsError::Impossible { key: key.into(), problem });
        }
    }
    Ok(())
}
