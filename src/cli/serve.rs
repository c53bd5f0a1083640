//! `krait serve`.

use std::io::Write;
use std::net::SocketAddr;

use anyhow::Context;
use krait_server::internals::{OutputFile, SettingsSource};
use krait_server::{HttpAddress, Mode, Server, Settings, SettingsError};

use super::after_tick::AfterTick;
use super::log::{self, LogControl};
use super::serve_flags::Flags;
use super::signals::Hangups;
use crate::modes::{Royale, Teams};

pub fn run(flags: Flags) -> anyhow::Result<()> {
    let hangups = Hangups::catch()?;
    let settings = flags.clone().into_settings()?;
    let (_log_guard, log) = log::start(&settings);
    let mut server = match settings.mode {
        Mode::Teams => Server::with_game(settings.clone(), Teams::new(&settings.game)),
        Mode::Royale => Server::with_game(settings.clone(), Royale::new(&settings.game)),
        _ => Server::bind(settings.clone()),
    }?;
    let reloader = server.reload_from(FlagsAndFile { flags, log });
    #[cfg(feature = "http")]
    let http = server.open_http()?;
    #[cfg(not(feature = "http"))]
    let http = HttpAddress::Off;
    #[cfg(feature = "web")]
    let web = server.open_web()?;
    #[cfg(not(feature = "web"))]
    let web = None;
    // Opened now, so that a wrong path does not cost a whole run.
    let report_file = settings.report.as_deref().map(OutputFile::replacing).transpose()?;
    let mut after_tick = AfterTick::prepare(&settings)?;

    // All that can refuse the start is above, and all that changes a file is below.
    let report_file = report_file.map(OutputFile::begin).transpose()?;
    after_tick.begin(&server)?;
    server.begin()?;
    hangups.answer_with(reloader)?;
    announce(&server, http, web, &settings)?;

    let report = server.run(|room| after_tick.run(room));
    after_tick.finish();
    let report = report?;
    tracing::info!("stopped after {} ticks, {} dropped", report.ticks, report.dropped_ticks);
    report_file
        .map(|file| super::write_json(file, &report))
        .transpose()
        .context("cannot write the report")?;
    Ok(())
}

struct FlagsAndFile {
    flags: Flags,
    log: LogControl,
}

impl SettingsSource for FlagsAndFile {
    fn read(&mut self) -> Result<Settings, SettingsError> {
        self.flags.reread()
    }

    fn apply(&mut self, settings: &Settings) {
        self.log.set_level(settings.log_level);
    }
}

fn announce(
    server: &Server,
    http: HttpAddress,
    web: Option<SocketAddr>,
    settings: &Settings,
) -> std::io::Result<()> {
    let (address, room) = (server.local_addr(), server.room());
    let web_word = web.map(|web| format!(" web={web}")).unwrap_or_default();
    writeln!(std::io::stdout(), "listening udp={address} http={http}{web_word}")?;
    let target = settings.advertise.clone().unwrap_or_else(|| reachable(address));
    tracing::info!(
        "{} bots in a {} px world, with seats for {} players",
        settings.bots + settings.hunters,
        settings.world,
        settings.max_players
    );
    if server.is_restored() {
        tracing::info!("took the saved room up, and keeps seats for {} players", room.player_count());
    }
    tracing::info!("server key {}, boot id {}", room.public_key(), room.boot_id());
    if let HttpAddress::At(address) = http {
        tracing::info!("dashboard: http://{}/", reachable(address));
    }
    if let Some(address) = web {
        let scheme = if settings.web_certificate.is_some() { "https" } else { "http" };
        tracing::info!("play in a browser: {scheme}://{}/", reachable(address));
    }
    tracing::info!("play: krait-play {target}   load it: krait-swarm {target} --clients 100");
    Ok(())
}

fn reachable(address: SocketAddr) -> String {
    if address.ip().is_unspecified() { format!("localhost:{}", address.port()) } else { address.to_string() }
}
