//! The whole server: the tick loop, wired to its measurements, its HTTP routes and its browsers.

mod reload;
mod saving;
pub mod test_room;

use std::io;
use std::net::SocketAddr;
use std::ops::ControlFlow;

pub use reload::{Reloader, SettingsSource};

#[cfg(feature = "http")]
use crate::http::{AdminSecrets, HttpThread};
use crate::room::Room;
use crate::room::game::Game;
use crate::server::{TickLoop, TickObserver, TickRecord};
#[cfg(feature = "http")]
use crate::settings::HttpAddress;
use crate::settings::{Settings, SettingsError};
use crate::storage::BanFile;
use crate::telemetry::{Report, Telemetry};
#[cfg(feature = "web")]
use crate::web::{Certificates, WebThread};
use saving::Saving;

/// Why a server could not start, or had to stop.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServerError {
    /// A setting, or a file that one names, is wrong.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The system refused something, such as the port.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A room that listens on its port, ready to run.
pub struct Server {
    tick_loop: TickLoop,
    telemetry: Telemetry,
    saving: Saving,
    bans: Option<BanFile>,
    reloader: Reloader,
    has_begun: bool,
    #[cfg(feature = "http")]
    http: Option<HttpThread>,
    #[cfg(feature = "web")]
    web: Option<WebThread>,
}

impl Server {
    /// Checks the settings, opens the UDP port and the files of measurements, and builds the world or takes it up from
    /// its `state` file. No file changes until the server runs.
    pub fn bind(settings: Settings) -> Result<Self, ServerError> {
        Self::build(settings, None)
    }

    /// The same for a room that runs a [`Game`].
    pub fn with_game(settings: Settings, game: impl Game) -> Result<Self, ServerError> {
        Self::build(settings, Some(Box::new(game)))
    }

    fn build(settings: Settings, game: Option<Box<dyn Game>>) -> Result<Self, ServerError> {
        settings.check()?;
        let mut saving = Saving::default();
        let bans = settings.ban_file().as_deref().map(BanFile::read).transpose()?.unwrap_or_default();
        let mut tick_loop = TickLoop::bind(&settings, || saving.open_room(&settings, game))?;
        tick_loop.with_room(|room| room.restore_bans(bans));
        Ok(Self {
            bans: settings.ban_file().map(BanFile::open).transpose()?,
            telemetry: Telemetry::start(&settings, tick_loop.room())?,
            reloader: Reloader::new(settings),
            has_begun: false,
            tick_loop,
            saving,
            #[cfg(feature = "http")]
            http: None,
            #[cfg(feature = "web")]
            web: None,
        })
    }

    /// Serves the dashboard and the metrics where the setting `http` says. Returns that, with the real port.
    ///
    /// It needs the cargo feature `http`.
    #[cfg(feature = "http")]
    pub fn open_http(&mut self) -> Result<HttpAddress, ServerError> {
        let (settings, reloader) = (self.tick_loop.room().settings(), self.reloader.clone());
        let HttpAddress::At(address) = settings.http else { return Ok(HttpAddress::Off) };
        let secrets = AdminSecrets::default();
        secrets
            .set(settings.admin_secret_file.as_deref().map(crate::settings::text_file::parse).transpose()?);
        self.reloader.parts().admin_secrets = Some(secrets.clone());
        let reload = move || {
            reloader.reload().map(|reloaded| serde_json::json!(reloaded)).map_err(|error| error.to_string())
        };
        let http = HttpThread::open(
            address,
            self.telemetry.stats(),
            settings.world,
            secrets,
            std::sync::Arc::new(reload),
        )?;
        Ok(HttpAddress::At(self.http.insert(http).address))
    }

    /// Serves the page and takes browsers, if the setting `web` says where. Returns that, with the real port.
    ///
    /// It raises the process's limit on open files to what the seats need. It needs the cargo feature `web`.
    #[cfg(feature = "web")]
    pub fn open_web(&mut self) -> Result<Option<SocketAddr>, ServerError> {
        let settings = self.tick_loop.room().settings();
        let Some(address) = settings.web else { return Ok(None) };
        let (web, control) = WebThread::open(address, settings, Certificates::load(settings)?)?;
        self.reloader.parts().web = Some(control);
        let web = self.web.insert(web);
        self.tick_loop.attach(web.relay.clone());
        Ok(Some(web.address))
    }

    /// The UDP address, with the real port.
    pub fn local_addr(&self) -> SocketAddr {
        self.tick_loop.local_addr()
    }

    /// The room, for its keys.
    pub fn room(&self) -> &Room {
        self.tick_loop.room()
    }

    /// Whether the room has been taken up from its `state` file.
    pub fn is_restored(&self) -> bool {
        self.saving.previous_run.is_some()
    }

    /// Makes a reload read its settings from `source`. Without one, it rereads only the files that they name.
    #[doc(hidden)]
    pub fn reload_from(&mut self, source: impl SettingsSource) -> Reloader {
        self.reloader.parts().source = Some(Box::new(source));
        self.reloader.clone()
    }

    /// Starts on the files of measurements, and uses up the `state` file. [`Self::run`] does that if nothing has.
    #[doc(hidden)]
    pub fn begin(&mut self) -> Result<(), ServerError> {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.reloader.parts().logs =
                self.telemetry.begin(self.tick_loop.room(), self.saving.previous_run)?;
            self.saving.begin()?;
        }
        Ok(())
    }

    /// Plays until `after_tick` breaks, the time set is up, or the room has drained or been [suspended](Room::suspend).
    /// Then it tells the clients goodbye. `after_tick` sees each [`Room::events`] once, and its time counts toward the tick.
    pub fn run(
        mut self,
        after_tick: impl FnMut(&mut Room) -> ControlFlow<()> + Send,
    ) -> Result<Report, ServerError> {
        self.begin()?;
        let mut observer = Observer {
            reloader: &self.reloader,
            bans: self.bans.as_mut(),
            telemetry: &mut self.telemetry,
            #[cfg(feature = "http")]
            http: &mut self.http,
            after_tick,
        };
        let played = self.tick_loop.run(&mut observer);
        let is_saved = played.and_then(|()| self.tick_loop.with_room(|room| self.saving.save(room)));
        self.tick_loop.close(matches!(is_saved, Ok(true)), &mut observer);
        is_saved?;
        Ok(self.telemetry.finish(self.tick_loop.room()))
    }
}

/// Passes each tick on to the HTTP thread, the telemetry, the file of bans and the caller's closure.
struct Observer<'a, F> {
    reloader: &'a Reloader,
    bans: Option<&'a mut BanFile>,
    telemetry: &'a mut Telemetry,
    #[cfg(feature = "http")]
    http: &'a mut Option<HttpThread>,
    after_tick: F,
}

impl<F: FnMut(&mut Room) -> ControlFlow<()> + Send> TickObserver for Observer<'_, F> {
    fn serve_requests(&mut self, room: &mut Room) {
        self.reloader.update_room(room);
        #[cfg(feature = "http")]
        if let Some(http) = self.http {
            http.serve_requests(room);
        }
    }

    fn handle_events(&mut self, room: &mut Room) -> ControlFlow<()> {
        self.telemetry.record_events(room);
        let flow = (self.after_tick)(room);
        if let Some(file) = &self.bans
            && let Some(bans) = room.take_changed_bans()
        {
            file.update(bans);
        }
        flow
    }

    fn record(&mut self, room: &Room, tick: &TickRecord) {
        self.telemetry.record(room, tick);
    }
}
