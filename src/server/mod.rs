//! A room on a real socket and a real clock.

mod intake;
pub mod metronome;
pub mod socket;
pub mod threads;

use std::io;
use std::net::SocketAddr;
use std::ops::ControlFlow;
use std::time::{Duration, Instant, SystemTime};

use krait_proto::transport::{ServerKey, random_bytes};
use rayon::prelude::*;

use crate::http::Http;
use crate::profile::{self, Phase};
use crate::room::{Credentials, Room};
use crate::settings::{HttpAddress, Settings, SettingsError, text_file};
use crate::telemetry::{Report, Stopwatch, Telemetry};
use intake::Intake;
use metronome::Metronome;
use socket::{Backend, BindError, Socket};

/// Nothing acknowledges a goodbye, so the last ones are sent this many times.
const GOODBYES: usize = 3;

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

impl From<BindError> for ServerError {
    fn from(error: BindError) -> Self {
        io::Error::other(error).into()
    }
}

/// A room that listens on its port, ready to run.
pub struct Server {
    settings: Settings,
    socket: Socket,
    intake: Intake,
    room: Room,
    telemetry: Telemetry,
    http: Option<Http>,
    pool: Option<rayon::ThreadPool>,
}

impl Server {
    /// Checks the settings, opens the UDP port and the files of measurements, and builds the world.
    pub fn bind(settings: Settings) -> Result<Self, ServerError> {
        Self::bind_with(settings, Backend::default())
    }

    #[doc(hidden)]
    pub fn bind_with(settings: Settings, backend: Backend) -> Result<Self, ServerError> {
        settings.check()?;
        let credentials = Credentials {
            key: settings
                .key
                .as_deref()
                .map(text_file::parse)
                .transpose()?
                .unwrap_or_else(ServerKey::generate),
            token_key: settings.token_key.as_deref().map(text_file::parse).transpose()?,
        };
        let socket = Socket::bind(settings.bind, backend)?;
        let pool = threads::pool(settings.thread_count()).map_err(io::Error::other)?;
        let seed = settings.seed.unwrap_or_else(|| u64::from_le_bytes(random_bytes()));
        let room = pool.install(|| Room::new(&settings, credentials, seed, 0));
        Ok(Self {
            intake: Intake::new(&socket, settings.network.spare_datagrams_per_tick)?,
            telemetry: Telemetry::start(&settings, &room)?,
            room,
            http: None,
            pool: Some(pool),
            socket,
            settings,
        })
    }

    /// Serves the dashboard and the metrics where the setting `http` says. Returns that, with the real port.
    pub fn open_http(&mut self) -> Result<HttpAddress, ServerError> {
        let HttpAddress::At(address) = self.settings.http else { return Ok(HttpAddress::Off) };
        let secret = self.settings.admin_secret_file.as_deref().map(text_file::parse).transpose()?;
        let http = Http::open(address, self.telemetry.chronicle(), secret)?;
        Ok(HttpAddress::At(self.http.insert(http).address))
    }

    /// The UDP address, with the real port.
    pub fn local_addr(&self) -> SocketAddr {
        self.socket.local_addr()
    }

    /// The room, for its keys.
    pub fn room(&self) -> &Room {
        &self.room
    }

    /// Plays until `after_tick` breaks, the time set is up, or a draining room is empty. Then it tells the
    /// clients goodbye. `after_tick` sees each [`Room::events`] once, and its time counts toward the tick.
    pub fn run(
        mut self,
        mut after_tick: impl FnMut(&mut Room) -> ControlFlow<()> + Send,
    ) -> Result<Report, ServerError> {
        let pool = self.pool.take().expect("a server runs once");
        let outcome = pool.install(|| self.play(&mut after_tick));

        self.room.close();
        let _ = self.hand_out_events(&mut after_tick);
        let goodbyes: Vec<_> =
            self.room.outgoing().0.iter().map(|(to, datagram)| (to, datagram.to_vec())).collect();
        for _ in 0..GOODBYES {
            let replies = self.room.outgoing().0;
            replies.clear();
            goodbyes.iter().for_each(|(to, datagram)| replies.push(*to, datagram));
            self.socket.flush(replies);
        }
        outcome?;
        Ok(self.telemetry.finish(&self.room))
    }

    fn play(&mut self, after_tick: &mut impl FnMut(&mut Room) -> ControlFlow<()>) -> io::Result<()> {
        let mut metronome =
            Metronome::new(self.settings.rules.tick_rate, self.settings.network.catch_up_ticks);
        let end = self.settings.seconds.map_or(Duration::MAX, Duration::from_secs_f64);
        let origin = Instant::now();
        while metronome.next_beat() < end {
            self.intake.wait(&self.socket, &mut self.room, origin, metronome.next_beat())?;
            let due = metronome.take_due(origin.elapsed());
            self.telemetry.drop_ticks(due.dropped);
            for _ in 0..due.ticks {
                let stop = self.tick(origin.elapsed(), after_tick)?.is_break();
                if stop || (self.room.is_draining() && self.room.player_count() == 0) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn tick(
        &mut self,
        now: Duration,
        after_tick: &mut impl FnMut(&mut Room) -> ControlFlow<()>,
    ) -> io::Result<ControlFlow<()>> {
        let mut stopwatch = Stopwatch::start();
        self.room.set_unix_time(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
        stopwatch.add(Phase::Receive, self.intake.finish_tick(&mut self.socket, &mut self.room, now)?);
        self.room.tick(now, &mut |phase| stopwatch.lap(phase));
        self.send();
        stopwatch.lap(Phase::Send);
        if let Some(http) = &mut self.http {
            http.run_errands(&mut self.room);
        }
        let flow = self.hand_out_events(after_tick);
        stopwatch.lap(Phase::Announce);
        stopwatch.trace_as(self.room.world().tick());

        self.room.report_work(stopwatch.total());
        self.telemetry.record(now, &stopwatch, &self.room, self.socket.faults());
        Ok(flow)
    }

    /// Each desk's batch goes to the kernel from whichever thread is free.
    fn send(&mut self) {
        let (replies, snapshots) = self.room.outgoing();
        self.socket.flush(replies);
        let used = snapshots.iter().rposition(|batch| !batch.is_empty()).map_or(0, |last| last + 1);
        snapshots[..used].par_iter_mut().for_each(|batch| {
            let _task = profile::task(Phase::Send);
            self.socket.flush(batch);
        });
    }

    /// Events that `after_tick` itself causes are handed out the next time.
    fn hand_out_events(
        &mut self,
        after_tick: &mut impl FnMut(&mut Room) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let count = self.room.events().len();
        self.telemetry.note_events(&self.room);
        let flow = after_tick(&mut self.room);
        self.room.retire_events(count);
        flow
    }
}
