//! Reading the socket, and sleeping between ticks.
//!
//! Inputs count only at a tick, so the socket is normally read just then, and no datagram wakes the loop.
//! Only when a tick's datagrams could overflow the kernel's buffer does the loop listen in between.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use mio::{Events, Poll, Token};

use super::socket::Socket;
use crate::net::ReceiveBatch;
use crate::room::Room;

/// Few enough to stay in the cache from the kernel's copy to their decryption.
const BATCH_DATAGRAMS: usize = 64;
/// What a small datagram takes of the kernel's buffer, with its bookkeeping.
const KERNEL_BYTES_PER_DATAGRAM: usize = 1024;

pub(super) struct Intake {
    poll: Poll,
    events: Events,
    batch: ReceiveBatch,
    /// Datagrams in one tick above which the loop listens between ticks: a third of the kernel's buffer.
    listen_above: usize,
    listening: bool,
    spare_per_tick: usize,
    /// Datagrams read since the last tick.
    taken: usize,
    /// The time that reading them between ticks took.
    early_work: Duration,
}

impl Intake {
    pub fn new(socket: &Socket, spare_per_tick: u32) -> io::Result<Self> {
        Ok(Self {
            poll: Poll::new()?,
            events: Events::with_capacity(1),
            batch: ReceiveBatch::new(BATCH_DATAGRAMS),
            listen_above: socket.receive_buffer_bytes()? / KERNEL_BYTES_PER_DATAGRAM / 3,
            listening: false,
            spare_per_tick: spare_per_tick as usize,
            taken: 0,
            early_work: Duration::ZERO,
        })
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
        let budget = self.spare_per_tick + room.player_count() + room.spectator_count();
        let mut more = true;
        while more && self.taken < budget {
            more = socket.receive(&mut self.batch);
            // A batch of nothing but errors is work too.
            self.taken += if more { BATCH_DATAGRAMS } else { self.batch.len() };
            room.receive_batch(now, &mut self.batch);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::UdpSocket;

    use krait_proto::transport::ServerKey;

    use super::super::socket::Backend;
    use super::*;
    use crate::room::Credentials;
    use crate::settings::Settings;

    #[test]
    fn a_tick_reads_only_its_budget_and_later_ticks_read_the_rest() {
        let credentials = Credentials { key: ServerKey::generate(), token_key: None };
        let room = &mut Room::new(&Settings { bots: 0, ..Settings::default() }, credentials, 1, 0);
        let socket = &mut Socket::bind(([127, 0, 0, 1], 0).into(), Backend::default()).unwrap();
        let mut intake = Intake::new(socket, 64).unwrap();
        let sender = UdpSocket::bind("127.0.0.1:0").unwrap();
        (0..150).for_each(|_| _ = sender.send_to(b"junk", socket.local_addr()).unwrap());

        // The kernel may deliver late. The limit only keeps a failing test from hanging.
        let start = Instant::now();
        while room.counters().datagrams_received < 150 {
            let before = room.counters().datagrams_received;
            intake.finish_tick(socket, room, Duration::ZERO).unwrap();
            assert!(room.counters().datagrams_received - before <= 64 && start.elapsed().as_secs() < 30);
        }
    }
}
