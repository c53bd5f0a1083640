//! A room on a real socket and a real clock.

mod cpu_wait;
mod key_exchanges;
mod receiver;
pub mod relay;
pub mod socket;
pub mod threads;
pub mod tick_clock;

use std::io;
use std::net::SocketAddr;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crate::net::DatagramList;
use crate::profile::{Phase, Stopwatch};
use crate::room::Room;
use crate::settings::Settings;
use cpu_wait::CpuWait;
use key_exchanges::KeyExchangeThread;
use receiver::Receiver;
use relay::{Relay, WebCounts};
use socket::{Backend, Socket, SocketFaults};
use tick_clock::TickClock;

/// Nothing acknowledges a goodbye, so the last ones are sent this many times.
const GOODBYES: usize = 3;

/// What the loop calls after each tick, in this order.
pub trait TickObserver: Send {
    /// Does what other threads have asked of the room. The events that this causes are handled next.
    fn serve_requests(&mut self, room: &mut Room);

    /// Sees each of [`Room::events`] once, and may stop the loop. It is called once more as the room closes.
    fn handle_events(&mut self, room: &mut Room) -> ControlFlow<()>;

    /// Takes the tick's measurements. Unlike the other two, its time does not count toward the tick.
    fn record(&mut self, room: &Room, tick: &TickRecord);
}

/// What the loop has measured by the end of a tick.
#[derive(Clone, Copy, Debug)]
pub struct TickRecord {
    /// When the tick began, from the start of the run.
    pub at: Duration,
    pub stopwatch: Stopwatch,
    /// How long the loop's thread waited for a CPU since the tick before, and in this one. Only Linux tells.
    pub cpu_wait: Option<[Duration; 2]>,
    /// In the whole run, as are the faults.
    pub dropped_ticks: u64,
    pub faults: SocketFaults,
    pub web: WebCounts,
}

/// Drives a room: waits for each tick, feeds it the socket's datagrams and sends what it gives back.
pub struct TickLoop {
    socket: Socket,
    relay: Option<Arc<Relay>>,
    receiver: Receiver,
    key_exchanges: KeyExchangeThread,
    room: Room,
    clock: TickClock,
    /// When the run ends, from its start.
    end: Duration,
    dropped_ticks: u64,
    pool: Arc<rayon::ThreadPool>,
}

impl TickLoop {
    /// Opens the UDP port, and then has `build` make the room. `settings` must have passed their check.
    pub fn bind<E: From<io::Error> + Send>(
        settings: &Settings,
        build: impl FnOnce() -> Result<Room, E> + Send,
    ) -> Result<Self, E> {
        let socket = Socket::bind(settings.bind, Backend::default()).map_err(io::Error::other)?;
        let pool = threads::pool_for(settings).map_err(io::Error::other)?;
        let mut room = pool.install(build)?;
        Ok(Self {
            receiver: Receiver::new(&socket, &mut room, settings)?,
            key_exchanges: KeyExchangeThread::start()?,
            room,
            clock: TickClock::new(settings.rules.tick_rate, settings.network.catch_up_ticks),
            end: settings.seconds.map_or(Duration::MAX, Duration::from_secs_f64),
            dropped_ticks: 0,
            pool: Arc::new(pool),
            socket,
            relay: None,
        })
    }

    pub fn local_addr(&self) -> SocketAddr {
        self.socket.local_addr()
    }

    pub fn room(&self) -> &Room {
        &self.room
    }

    /// Runs `work` among the room's own threads.
    pub fn with_room<T: Send>(&mut self, work: impl FnOnce(&mut Room) -> T + Send) -> T {
        self.pool.install(|| work(&mut self.room))
    }

    /// Takes browsers too, through `relay`.
    pub fn attach(&mut self, relay: Arc<Relay>) {
        self.relay = Some(relay);
    }

    /// Plays until the observer breaks, the time set is up, or the room is over. Call it once, and then [`Self::close`].
    pub fn run(&mut self, observer: &mut impl TickObserver) -> io::Result<()> {
        self.socket.warn_of_small_buffers();
        self.pool.clone().install(|| self.play(observer))
    }

    /// Tells the clients goodbye or, if the room `is_saved`, to dial again.
    pub fn close(&mut self, is_saved: bool, observer: &mut impl TickObserver) {
        if is_saved {
            self.room.close_for_restart()
        } else {
            self.room.close()
        }
        let _ = self.hand_out_events(observer);
        let goodbyes: Vec<_> =
            self.room.network().replies().iter().map(|(to, datagram)| (to, datagram.to_vec())).collect();
        for _ in 0..GOODBYES {
            let replies = self.room.network().replies();
            replies.clear();
            goodbyes.iter().for_each(|(to, datagram)| replies.push(*to, datagram));
            send(replies, &self.socket, self.relay.as_deref());
        }
        self.relay.iter().for_each(|relay| relay.flush());
    }

    fn play(&mut self, observer: &mut impl TickObserver) -> io::Result<()> {
        let (origin, mut cpu_wait) = (Instant::now(), CpuWait::open());
        while self.clock.next_due() < self.end {
            self.receiver.wait(&self.socket, &mut self.room, origin, self.clock.next_due())?;
            self.clock.set_catch_up_ticks(self.room.settings().network.catch_up_ticks);
            let due = self.clock.take_due(origin.elapsed());
            self.dropped_ticks += due.dropped;
            for _ in 0..due.ticks {
                if self.tick(origin.elapsed(), &mut cpu_wait, observer)?.is_break() || self.room.is_over() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn tick(
        &mut self,
        now: Duration,
        cpu_wait: &mut CpuWait,
        observer: &mut impl TickObserver,
    ) -> io::Result<ControlFlow<()>> {
        let waited_before = cpu_wait.lap();
        let mut stopwatch = Stopwatch::start();
        self.room.set_unix_time(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
        let arrivals = self.receiver.arrivals();
        self.relay
            .iter()
            .for_each(|relay| relay.take_inbound(|from, datagram| arrivals.push(from, datagram)));
        stopwatch.add(Phase::Receive, self.receiver.finish_tick(&mut self.socket, &mut self.room, now)?);
        self.key_exchanges.collect(&mut self.room, now);
        self.room.tick(now, &mut |phase| stopwatch.lap(phase));
        self.room.network().send(|datagrams| send(datagrams, &self.socket, self.relay.as_deref()));
        self.relay.iter().for_each(|relay| relay.flush());
        self.key_exchanges.dispatch(&mut self.room)?;
        stopwatch.lap(Phase::Send);
        observer.serve_requests(&mut self.room);
        let flow = self.hand_out_events(observer);
        stopwatch.lap(Phase::Announce);
        stopwatch.trace_as(self.room.frame().tick());

        self.room.report_work(stopwatch.total());
        let (dropped_ticks, faults) = (self.dropped_ticks, self.socket.faults());
        let web = self.relay.as_ref().map(|relay| *relay.counts()).unwrap_or_default();
        let cpu_wait = waited_before.zip(cpu_wait.lap()).map(Into::into);
        observer.record(&self.room, &TickRecord { at: now, stopwatch, cpu_wait, dropped_ticks, faults, web });
        Ok(flow)
    }

    /// Events that the observer itself causes are handed out the next time.
    fn hand_out_events(&mut self, observer: &mut impl TickObserver) -> ControlFlow<()> {
        let count = self.room.events().len();
        let flow = observer.handle_events(&mut self.room);
        self.room.retire_events(count);
        flow
    }
}

/// Empties `datagrams`, each by its own transport.
fn send(datagrams: &mut DatagramList, socket: &Socket, relay: Option<&Relay>) {
    relay.iter().for_each(|relay| relay.divert(datagrams));
    socket.flush(datagrams);
}
