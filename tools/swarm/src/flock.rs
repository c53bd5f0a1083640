//! One thread's clients, and the loop that serves them.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use krait_proto::client::{Session, SessionExt};
use krait_proto::link_emulator::Pipe;
use krait_proto::prefetch::prefetch_all;

use crate::member::Member;
use crate::plan::Plan;
use crate::sockets::{BATCH, Sockets, Tray};
use crate::tally::{Measures, Tally};

/// The rest between passes that found little to do.
const NAP: Duration = Duration::from_millis(1);
/// A pass that served this many sockets may have left more, so no nap follows it.
const BUSY_PASS: usize = 256;
/// How often timers are looked at. Most datagrams go out in answer to a snapshot, and need none.
const TIMER_PERIOD: Duration = Duration::from_millis(4);
/// Timers served in one pass, so that a storm of handshakes does not keep snapshots waiting.
const TIMERS_PER_PASS: usize = 256;
/// Datagrams wait for up to a pass. Beyond half a snapshot's interval, that shows in the figures.
const SLOW_PASS: Duration = Duration::from_millis(25);

/// What the threads and their conductor tell each other.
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

pub struct Flock<'a> {
    plan: &'a Plan,
    sockets: Sockets,
    members: Vec<Member>,
    /// When each member next needs tending. They lie apart from the members, so that a scan stays in the cache.
    timers: Vec<Duration>,
    next_timer: usize,
    impairment: Option<Impairment>,
    tally: Tally,
}

impl<'a> Flock<'a> {
    /// Takes every `plan.threads`th client from number `first`, so that all threads ramp up together.
    pub fn new(plan: &'a Plan, first: u32, seed: u64) -> io::Result<Self> {
        let indices = (first..plan.clients).step_by(plan.threads as usize);
        let members: Vec<_> = indices.map(|index| Member::new(index, seed, plan)).collect();
        let pipe = |stream: u32, conditions| Pipe::new(seed ^ u64::from(2 * first + stream), conditions);
        Ok(Self {
            plan,
            sockets: Sockets::open(members.len(), plan.server)?,
            timers: vec![Duration::ZERO; members.len()],
            next_timer: 0,
            members,
            impairment: plan.impairment().map(|link| Impairment { up: pipe(0, link), down: pipe(1, link) }),
            tally: Tally::default(),
        })
    }

    /// Serves the clients until told to stop.
    pub fn fly(mut self, origin: Instant, signals: &Signals) -> io::Result<Tally> {
        let (mut ready, mut inbox) = (Vec::new(), Tray::default());
        let (mut last_pass_at, mut timers_at, mut measuring) = (origin.elapsed(), Duration::ZERO, false);
        while !signals.stop.load(Relaxed) {
            if !measuring && signals.measure.load(Relaxed) {
                (measuring, self.tally.measures) = (true, Measures::default());
            }
            let (settled, seated) = (self.tally.settled, self.tally.seated);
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
            signals.settled.fetch_add(self.tally.settled - settled, Relaxed);
            signals.seated.fetch_add(self.tally.seated.wrapping_sub(seated), Relaxed);
            if ready.len() < BUSY_PASS && self.next_timer == 0 {
                thread::sleep(NAP);
            }

            let pass = origin.elapsed() - last_pass_at;
            last_pass_at += pass;
            let measures = &mut self.tally.measures;
            measures.pass(pass, self.tally.seated, self.plan.slice());
            measures.behind += if pass > SLOW_PASS { pass } else { Duration::ZERO };
        }
        let tally = self.tally.clone();
        self.disperse(origin);
        Ok(tally)
    }

    /// A member's memory has left the cache since its last snapshot, so it is asked for ahead, a pointer at a time.
    fn serve_batch(&mut self, batch: &[usize], inbox: &mut Tray, origin: Instant) {
        batch.iter().for_each(|&index| prefetch_all(&self.members[index]));
        self.sockets.receive(batch, inbox);
        batch.iter().filter_map(|&index| self.members[index].session()).for_each(Session::prefetch_state);
        let (now, mut later) = (origin.elapsed(), batch.iter().skip(1));
        inbox.drain(|index, datagram| {
            if let Some(next) = later.next().and_then(|&next| self.members[next].session()) {
                next.prefetch_views();
            }
            self.arrive(now, index, datagram);
        });
        // One answer covers all that waited, so a flock that falls behind gets cheaper, and catches up.
        batch.iter().for_each(|&index| self.tend(now, index));
    }

    fn arrive(&mut self, now: Duration, index: usize, datagram: &mut [u8]) {
        self.tally.measures.slice.down_bytes += datagram.len() as u64;
        match &mut self.impairment {
            Some(impairment) => impairment.down.send(now, index, datagram),
            None => self.members[index].receive(now, datagram, &mut self.tally),
        }
    }

    fn tend(&mut self, now: Duration, index: usize) {
        self.timers[index] = self.members[index].tend(now, self.plan, &mut self.tally, |datagram| {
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
            self.members[index].receive(now, &mut datagram, &mut self.tally);
            self.tend(now, index);
        }
        let due_by = origin.elapsed();
        while let Some((index, datagram)) = self.impairment.as_mut().and_then(|link| link.up.receive(due_by))
        {
            self.sockets.send(index, &datagram);
        }
    }

    /// Goes on through the timers, and tells whether it reached the last.
    fn serve_timers(&mut self, origin: Instant) -> bool {
        let due_by = origin.elapsed();
        for _ in 0..TIMERS_PER_PASS {
            let Some(skipped) = self.timers[self.next_timer..].iter().position(|&at| at <= due_by) else {
                self.next_timer = 0;
                return true;
            };
            self.tend(origin.elapsed(), self.next_timer + skipped);
            self.next_timer += skipped + 1;
        }
        false
    }

    /// Says goodbye over a clean link, and slowly enough for the server's socket to hold it all.
    fn disperse(&mut self, origin: Instant) {
        self.impairment = None;
        for index in 0..self.members.len() {
            self.members[index].leave();
            self.tend(origin.elapsed(), index);
            self.sockets.flush();
            if index % 16 == 15 {
                thread::sleep(NAP);
            }
        }
    }
}
