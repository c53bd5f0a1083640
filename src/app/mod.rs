//! The whole server: the tick loop, wired to its measurements, its HTTP routes and its browsers.

pub mod test_room;

use std::io;
use std::net::SocketAddr;
use std::ops::ControlFlow;

use krait_proto::transport::ServerKey;

#[cfg(feature = "http")]
use crate::http::HttpThread;
use crate::room::game::Game;
use crate::room::{Credentials, Room};
use crate::server::{TickLoop, TickObserver, TickRecord};
#[cfg(feature = "http")]
use crate::settings::HttpAddress;
use crate::settings::{Settings, SettingsError, text_file};
use crate::telemetry::{Report, Telemetry};
#[cfg(feature = "web")]
use crate::web::{Certificates, WebThread};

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
    #[cfg(any(feature = "http", feature = "web"))]
    settings: Settings,
    tick_loop: TickLoop,
    telemetry: Telemetry,
    #[cfg(feature = "http")]
    http: Option<HttpThread>,
    #[cfg(feature = "web")]
    web: Option<WebThread>,
}

impl Server {
    /// Checks the settings, opens the UDP port and the files of measurements, and builds the world.
    pub fn bind(settings: Settings) -> Result<Self, ServerError> {
        Self::build(settings, None)
    }

    /// The same for a room that runs a [`Game`].
    pub fn with_game(settings: Settings, game: impl Game) -> Result<Self, ServerError> {
        Self::build(settings, Some(Box::new(game)))
    }

    fn build(settings: Settings, game: Option<Box<dyn Game>>) -> Result<Self, ServerError> {
        settings.check()?;
        let key = settings.key.as_deref().map(text_file::parse).transpose()?;
        let token_key = settings.token_key.as_deref().map(text_file::parse).transpose()?;
        let credentials = Credentials { key: key.unwrap_or_else(ServerKey::generate), token_key };
        let tick_loop = TickLoop::bind(&settings, credentials, game)?;
        let telemetry = Telemetry::start(&settings, tick_loop.room())?;
        Ok(Self {
            #[cfg(any(feature = "http", feature = "web"))]
            settings,
            tick_loop,
            telemetry,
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
        let HttpAddress::At(address) = self.settings.http else { return Ok(HttpAddress::Off) };
        let secret = self.settings.admin_secret_file.as_deref().map(text_file::parse).transpose()?;
        let http = HttpThread::open(address, self.telemetry.stats(), self.settings.world, secret)?;
        Ok(HttpAddress::At(self.http.insert(http).address))
    }

    /// Serves the page and takes browsers, if the setting `web` says where. Returns that, with the real port.
    ///
    /// It raises the process's limit on open files to what the seats need. It needs the cargo feature `web`.
    #[cfg(feature = "web")]
    pub fn open_web(&mut self) -> Result<Option<SocketAddr>, ServerError> {
        let Some(address) = self.settings.web else { return Ok(None) };
        let certificates = Certificates::load(&self.settings)?;
        let web = self.web.insert(WebThread::open(address, &self.settings, certificates)?);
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

    /// Plays until `after_tick` breaks, the time set is up, or a draining room is empty. Then it tells the
    /// clients goodbye. `after_tick` sees each [`Room::events`] once, and its time counts toward the tick.
    pub fn run(
        mut self,
        after_tick: impl FnMut(&mut Room) -> ControlFlow<()> + Send,
    ) -> Result<Report, ServerError> {
        let mut observer = Observer {
            telemetry: &mut self.telemetry,
            #[cfg(feature = "http")]
            http: &mut self.http,
            after_tick,
        };
        self.tick_loop.run(&mut observer)?;
        Ok(self.telemetry.finish(self.tick_loop.room()))
    }
}

/// Passes each tick on to the HTTP thread, the telemetry and the caller's closure.
struct Observer<'a, F> {
    telemetry: &'a mut Telemetry,
    #[cfg(feature = "http")]
    http: &'a mut Option<HttpThread>,
    after_tick: F,
}

impl<F: FnMut(&mut Room) -> ControlFlow<()> + Send> TickObserver for Observer<'_, F> {
    #[cfg(feature = "http")]
    fn serve_requests(&mut self, room: &mut Room) {
        if let Some(http) = self.http {
            http.serve_requests(room);
        }
    }

    #[cfg(not(feature = "http"))]
    fn serve_requests(&mut self, _: &mut Room) {}

    fn handle_events(&mut self, room: &mut Room) -> ControlFlow<()> {
        self.telemetry.record_events(room);
        (self.after_tick)(room)
    }

    fn record(&mut self, room: &Room, tick: &TickRecord) {
        self.telemetry.record(room, tick);
    }
}
