//! One thread's clients, and the loop that serves them.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use krait_proto::client::{Session, SessionExt};
use krait_proto::link_emulator::Pipe;
use krait_proto::prefetch::preload_all;

use crate::client::SwarmClient;
use crate::counters::{Counters, Measurements};
use crate::plan::Plan;
use crate::sockets::{self, BATCH, Datagrams, Sockets};

/// A pass is one round of the loop over sockets and timers. This sleep follows one that found little to do.
const IDLE_SLEEP: Duration = Duration::from_millis(1);
/// A pass that served this many sockets may have left more, so no sleep follows it.
const BUSY_PASS: usize = 256;
/// How often timers are looked at. Most datagrams go out in answer to a snapshot, and need none.
const TIMER_PERIOD: Duration = Duration::from_millis(4);
/// Timers served in one pass, so that a storm of handshakes does not keep snapshots waiting.
const TIMERS_PER_PASS: usize = 256;
/// A datagram can wait a whole pass to be read. A pass over half the snapshot interval distorts the figures.
const SLOW_PASS: Duration = Duration::from_millis(25);

/// What the workers and the main thread tell each other.
#[derive(Debug, Default)]
pub struct Signals {
    /// Clients whose first join is over, either way, and clients in the room.
    pub settled: AtomicU32,
    pub seated: AtomicU32,
    pub measure: AtomicBool,
    pub stop: AtomicBool,
}

/// The bad network that `--loss`, `--delay` and `--jitter` ask for. Datagrams are labelled with their client.
struct Impairment {
    up: Pipe<usize>,
    down: Pipe<usize>,
}

pub struct Worker<'a> {
    plan: &'a Plan,
    sockets: Box<dyn Sockets>,
    clients: Vec<SwarmClient>,
    /// When each client is next due to be polled. Kept apart from the clients, so that a scan stays in the cache.
    timers: Vec<Duration>,
    next_timer: usize,
    impairment: Option<Impairment>,
    counters: Counters,
}

impl<'a> Worker<'a> {
    /// Takes every `plan.threads`th client from number `first`, so that all threads ramp up together.
    pub fn new(plan: &'a Plan, first: u32, seed: u64) -> anyhow::Result<Self> {
        let indices = (first..plan.clients).step_by(plan.threads as usize);
        let clients: Vec<_> = indices.map(|index| SwarmClient::new(index, seed, plan)).collect();
        let pipe = |stream: u32, conditions| Pipe::new(seed ^ u64::from(2 * first + stream), conditions);
        Ok(Self {
            plan,
            sockets: sockets::open(clients.len(), plan)?,
            timers: vec![Duration::ZERO; clients.len()],
            next_timer: 0,
            clients,
            impairment: plan.impairment().map(|link| Impairment { up: pipe(0, link), down: pipe(1, link) }),
            counters: Counters::default(),
        })
    }

    /// Serves the clients until told to stop.
    pub fn run(mut self, origin: Instant, signals: &Signals) -> io::Result<Counters> {
        let (mut ready, mut inbox) = (Vec::new(), Datagrams::default());
        let (mut last_pass_at, mut timers_at, mut measuring) = (origin.elapsed(), Duration::ZERO, false);
        while !signals.stop.load(Relaxed) {
            if !measuring && signals.measure.load(Relaxed) {
                (measuring, self.counters.measures) = (true, Measurements::default());
            }
            let (settled, seated) = (self.counters.settled, self.counters.seated);
            self.sockets.ready(&mut ready)?;
            for batch in ready.chunks(BATCH) {
                self.serve_batch(batch, &mut inbox, origin);
                self.sockets.flush();
            }
            self.release_delayed(origin);
            if last_pass_at >= timers_at && self.serve_timers(origin) {
                timers_at = last_pass_at + TIMER_PERIOD;
            }
            self.sockets.flush();
            signals.settled.fetch_add(self.counters.settled - settled, Relaxed);
            signals.seated.fetch_add(self.counters.seated.wrapping_sub(seated), Relaxed);
            if ready.len() < BUSY_PASS && self.next_timer == 0 {
                thread::sleep(IDLE_SLEEP);
            }

            let pass = origin.elapsed() - last_pass_at;
            last_pass_at += pass;
            let measures = &mut self.counters.measures;
            measures.add_time(pass, self.counters.seated, self.plan.slice());
            measures.behind += if pass > SLOW_PASS { pass } else { Duration::ZERO };
        }
        let counters = self.counters.clone();
        self.leave_all(origin);
        Ok(counters)
    }

    /// A client's state has left the cache since its last snapshot, so the whole batch's is loaded at once.
    fn serve_batch(&mut self, batch: &[usize], inbox: &mut Datagrams, origin: Instant) {
        self.sockets.receive(batch, inbox);
        batch.iter().for_each(|&index| preload_all(&self.clients[index]));
        batch.iter().filter_map(|&index| self.clients[index].session()).for_each(Session::preload_state);
        let now = origin.elapsed();
        inbox.drain(|index, datagram| self.receive(now, index, datagram));
        // A client answers once however many snapshots waited, so a worker that falls behind sends less and catches up.
        batch.iter().for_each(|&index| self.poll_client(now, index));
    }

    fn receive(&mut self, now: Duration, index: usize, datagram: &mut [u8]) {
        self.counters.measures.slice.down_bytes += datagram.len() as u64;
        match &mut self.impairment {
            Some(impairment) => impairment.down.send(now, index, datagram),
            None => self.clients[index].receive(now, datagram, &mut self.counters),
        }
    }

    fn poll_client(&mut self, now: Duration, index: usize) {
        self.timers[index] = self.clients[index].poll(now, self.plan, &mut self.counters, |datagram| {
            match &mut self.impairment {
                Some(impairment) => impairment.up.send(now, index, datagram),
                None => self.sockets.send(index, datagram),
            }
        });
    }

    fn release_delayed(&mut self, origin: Instant) {
        let due_by = origin.elapsed();
        while let Some((index, mut datagram)) =
            self.impairment.as_mut().and_then(|link| link.down.receive(due_by))
        {
            let now = origin.elapsed();
            self.clients[index].receive(now, &mut datagram, &mut self.counters);
            self.poll_client(now, index);
        }
        let due_by = origin.elapsed();
        while let Some((index, datagram)) = self.impairment.as_mut().and_then(|link| link.up.receive(due_by))
        {
            self.sockets.send(index, &datagram);
        }
    }

    /// Polls the next clients whose timers are due, and tells whether the scan reached the last client.
    fn serve_timers(&mut self, origin: Instant) -> bool {
        let due_by = origin.elapsed();
        for _ in 0..TIMERS_PER_PASS {
            let Some(skipped) = self.timers[self.next_timer..].iter().position(|&at| at <= due_by) else {
                self.next_timer = 0;
                return true;
            };
            self.poll_client(origin.elapsed(), self.next_timer + skipped);
            self.next_timer += skipped + 1;
        }
        false
    }

    /// Says goodbye over a clean link, and slowly enough for the server's socket to hold it all.
    fn leave_all(&mut self, origin: Instant) {
        self.impairment = None;
        for index in 0..self.clients.len() {
            self.clients[index].leave();
            self.poll_client(origin.elapsed(), index);
            self.sockets.flush();
            if index % 16 == 15 {
                thread::sleep(IDLE_SLEEP);
            }
        }
    }
}
