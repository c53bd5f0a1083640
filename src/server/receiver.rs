//! Reading the socket, and sleeping between ticks.
//!
//! Inputs count only at a tick, so the socket is normally read just then, and no datagram wakes the loop.
//! Only when a tick's datagrams could overflow the kernel's buffer does the loop listen in between.

use std::io::{self, ErrorKind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use mio::{Events, Poll, Token};
use rayon::prelude::*;

use super::socket::{ReceiveBatch, Socket};
use crate::net::Arrivals;
use crate::profile::{self, Phase};
use crate::room::Room;
use crate::settings::Settings;

/// Threads that read the one socket at once. They share the lock on its queue, so the number is kept small.
const MAX_READERS: usize = 8;
/// Datagrams that a thread takes from the kernel before it sorts them: few enough to stay in the cache.
const BATCH_DATAGRAMS: usize = 64;
/// What a small datagram takes of the kernel's buffer, with its bookkeeping.
const KERNEL_BYTES_PER_DATAGRAM: usize = 1024;

pub(super) struct Receiver {
    poll: Poll,
    events: Events,
    /// These two have an entry for each thread that may read.
    batches: Vec<ReceiveBatch>,
    arrivals: Vec<Arrivals>,
    /// Datagrams in one tick above which the loop listens between ticks: a third of the kernel's buffer.
    listen_above: usize,
    listening: bool,
    /// Datagrams read since the last tick.
    taken: usize,
    /// The time that reading them between ticks took.
    early_work: Duration,
}

impl Receiver {
    pub fn new(socket: &Socket, room: &mut Room, settings: &Settings) -> io::Result<Self> {
        let readers = settings.thread_count().min(MAX_READERS);
        Ok(Self {
            poll: Poll::new()?,
            events: Events::with_capacity(1),
            batches: (0..readers).map(|_| ReceiveBatch::new(BATCH_DATAGRAMS)).collect(),
            arrivals: (0..readers).map(|_| room.network().new_arrivals()).collect(),
            listen_above: socket.receive_buffer_bytes()? / KERNEL_BYTES_PER_DATAGRAM / 3,
            listening: false,
            taken: 0,
            early_work: Duration::ZERO,
        })
    }

    /// Where to put datagrams from elsewhere, for the room to get with the socket's next ones.
    pub fn arrivals(&mut self) -> &mut Arrivals {
        &mut self.arrivals[0]
    }

    /// Sleeps until `deadline` after `origin`, or until a signal or, while listening, a datagram comes.
    pub fn wait(
        &mut self,
        socket: &Socket,
        room: &mut Room,
        origin: Instant,
        deadline: Duration,
    ) -> io::Result<()> {
        match self.poll.poll(&mut self.events, Some(deadline.saturating_sub(origin.elapsed()))) {
            Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
            Ok(()) if !self.events.is_empty() => {
                let now = origin.elapsed();
                self.read(socket, room, now);
                self.early_work += origin.elapsed() - now;
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads what is left for a tick, and gives the time already spent on its datagrams.
    /// Readiness is an edge, so this reads whether or not mio has reported any.
    pub fn finish_tick(
        &mut self,
        socket: &mut Socket,
        room: &mut Room,
        now: Duration,
    ) -> io::Result<Duration> {
        self.read(socket, room, now);
        let threshold = if self.listening { self.listen_above / 2 } else { self.listen_above };
        let listen = std::mem::take(&mut self.taken) > threshold;
        match (std::mem::replace(&mut self.listening, listen), listen) {
            (false, true) => socket.register(self.poll.registry(), Token(0))?,
            (true, false) => socket.deregister(self.poll.registry())?,
            _ => {}
        }
        Ok(std::mem::take(&mut self.early_work))
    }

    /// What is beyond the tick's budget stays with the kernel.
    fn read(&mut self, socket: &Socket, room: &mut Room, now: Duration) {
        let spare = room.settings().network.spare_datagrams_per_tick as usize;
        let budget = spare + room.player_count() + room.spectator_count();
        let readers = room.network().tasks().min(self.batches.len());
        let taken = AtomicUsize::new(self.taken);
        // The kernel gives each datagram to one of the threads, and does most of its work on it outside any lock.
        (&mut self.batches[..readers], &mut self.arrivals[..readers]).into_par_iter().for_each(
            |(batch, arrivals)| {
                let _task = profile::task(Phase::Receive);
                let mut more = true;
                while more && taken.load(Relaxed) < budget {
                    more = socket.receive(batch);
                    // A batch of nothing but errors is work too.
                    taken.fetch_add(if more { BATCH_DATAGRAMS } else { batch.len() }, Relaxed);
                    batch.iter_mut().for_each(|(from, datagram)| arrivals.push(from, datagram));
                }
            },
        );
        self.taken = taken.into_inner();
        room.receive(now, &mut self.arrivals[..readers]);
    }
}

#[cfg(test)]
mod tests {
    use std::net::UdpSocket;

    use krait_proto::transport::ServerKey;

    use super::super::socket::Backend;
    use super::*;
    use crate::room::Credentials;

    #[test]
    fn a_tick_reads_only_its_budget_and_later_ticks_read_the_rest() {
        let credentials = Credentials { key: ServerKey::generate(), token_key: None };
        let mut settings = Settings { bots: 0, ..Settings::default() };
        settings.network.spare_datagrams_per_tick = 64;
        let room = &mut Room::new(&settings, credentials, 1, 0, None);
        let socket = &mut Socket::bind(([127, 0, 0, 1], 0).into(), Backend::default()).unwrap();
        let mut receiver = Receiver::new(socket, room, &settings).unwrap();
        let sender = UdpSocket::bind("127.0.0.1:0").unwrap();
        (0..150).for_each(|_| _ = sender.send_to(b"junk", socket.local_addr()).unwrap());

        // The kernel may deliver late. The limit only keeps a failing test from hanging.
        let start = Instant::now();
        while room.counters().datagrams_received < 150 {
            let before = room.counters().datagrams_received;
            receiver.finish_tick(socket, room, Duration::ZERO).unwrap();
            assert!(room.counters().datagrams_received - before <= 64 && start.elapsed().as_secs() < 30);
        }
    }
}
