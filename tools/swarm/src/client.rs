//! One client of the swarm: a real session, an autopilot, and what is measured about it.

use std::time::Duration;

use krait_proto::SnakeId;
use krait_proto::client::{Disconnect, Event, MAX_DATAGRAM_BYTES, Reason, Session, SessionExt, Status};
use krait_proto::random::Random;

use crate::autopilot::{Autopilot, Forager};
use crate::counters::Counters;
use crate::plan::{Pattern, Plan};

/// Under churn, how long a client stays, and then how long it is away, in milliseconds.
const STAY_MS: (i32, i32) = (2000, 10_000);
const AWAY_MS: (i32, i32) = (200, 700);

/// What a client had when the server said that it was restarting.
struct Held {
    snake: Option<SnakeId>,
    /// The last tick that the server can have played by then.
    tick: u64,
}

impl Held {
    /// `None` if it is reconnecting for another reason.
    fn over_restart(session: &Session) -> Option<Self> {
        let (header, rules) = (session.view().map(|view| view.header), session.rules()?);
        (session.reconnect_reason() == Some(Reason::Restarting)).then(|| Self {
            snake: header.and_then(|header| header.own.and(header.focus)),
            tick: header.map_or(0, |header| header.tick + u64::from(rules.ticks_per_snapshot)),
        })
    }
}

#[repr(C)] // What each snapshot touches comes first, next to the start of the session.
pub struct SwarmClient {
    index: u32,
    rtt_samples: u32,
    /// The tick of the newest snapshot, and when it came.
    last_snapshot: Option<(u64, Duration)>,
    /// The input whose latency is being measured: its tick, and when it was given.
    timed_input: Option<(u64, Duration)>,
    /// When the client next joins or, if it is in the room, leaves.
    change_at: Duration,
    started_at: Duration,
    is_seated: bool,
    has_settled: bool,
    /// Its last snake that died.
    dead: Option<SnakeId>,
    /// Until the first snapshot after the restart.
    held: Option<Box<Held>>,
    random: Random,
    autopilot: Autopilot,
    session: Option<Session>,
}

impl SwarmClient {
    pub fn new(index: u32, seed: u64, plan: &Plan) -> Self {
        Self {
            index,
            rtt_samples: 0,
            last_snapshot: None,
            timed_input: None,
            change_at: plan.start_of(index),
            started_at: Duration::ZERO,
            is_seated: false,
            has_settled: false,
            dead: None,
            held: None,
            random: Random::new(seed, index.into()),
            autopilot: Autopilot::new(plan.pattern == Pattern::Crowd),
            session: None,
        }
    }

    pub fn session(&self) -> Option<&Session> {
        self.session.as_ref()
    }

    pub fn receive(&mut self, now: Duration, datagram: &mut [u8], counters: &mut Counters) {
        let Some(session) = &mut self.session else { return };
        session.receive(now, datagram);
        let (Some(view), Some(rules), Some(input_tick)) =
            (session.view(), session.rules(), session.next_input_tick())
        else {
            return;
        };
        let (tick, measures) = (view.header.tick, &mut counters.measures);
        match self.last_snapshot {
            Some((last_tick, _)) if last_tick == tick => return,
            Some((_, at)) => {
                if let Some(held) = self.held.take() {
                    let is_lost =
                        held.snake.is_some() && held.snake != view.header.own.and(view.header.focus);
                    counters.snakes_lost += u64::from(is_lost);
                    counters.restart_pause.record(now - at);
                }
                measures.snapshot_gap.record(now - at);
                measures.slice.longest_gap = measures.slice.longest_gap.max(now - at);
            }
            None => counters.snapshot_rate = f64::from(rules.tick_rate) / f64::from(rules.ticks_per_snapshot),
        }
        self.last_snapshot = Some((tick, now));
        measures.slice.snapshots += 1;
        measures.verified_snapshots += u64::from(view.verified == Some(true));
        counters.desyncs += u64::from(view.verified == Some(false));
        let link = session.link_stats();
        if std::mem::replace(&mut self.rtt_samples, link.rtt_samples) != link.rtt_samples {
            measures.rtt.record(link.latest_rtt);
        }

        if view.header.own.is_none() {
            self.timed_input = None;
        } else if let Some((_, given_at)) = self.timed_input.take_if(|(input_tick, _)| *input_tick <= tick) {
            measures.input_to_snapshot.record(now - given_at);
        }
        self.autopilot.heed(session.boundary(), tick, rules);
        let pellets_in =
            |area, forager: &mut Forager| session.pellets_in(area, |pellet| forager.see(pellet.at));
        if let Some(steering) = self.autopilot.decide(view, pellets_in, input_tick, rules, &mut self.random) {
            session.steer(steering);
        }
    }

    /// Joins or leaves if it is time, hands `send` the datagrams that are due, and tells when to call it again.
    pub fn poll(
        &mut self,
        now: Duration,
        plan: &Plan,
        counters: &mut Counters,
        mut send: impl FnMut(&[u8]),
    ) -> Duration {
        if now >= self.change_at {
            self.change_at = Duration::MAX;
            match &mut self.session {
                Some(session) if session.status() != Status::Closed => session.leave(),
                _ => self.join(now, plan),
            }
        }
        let Some(session) = &mut self.session else { return self.change_at };
        let (mut datagram, first_unsampled) = ([0; MAX_DATAGRAM_BYTES], session.next_input_tick());
        while let Some(length) = session.transmit(now, &mut datagram) {
            counters.measures.slice.up_bytes += length as u64;
            send(&datagram[..length]);
        }
        // Only the newest input is timed: the earlier ones fill in ticks that passed since the last datagram.
        if let Some(next) = session.next_input_tick().filter(|&next| Some(next) > first_unsampled) {
            self.timed_input.get_or_insert((next - 1, now));
        }
        let transmit_at = session.next_transmit_at();
        while let Some(event) = self.session.as_mut().and_then(Session::next_event) {
            self.handle_event(now, event, plan, counters);
        }
        self.change_at.min(transmit_at.unwrap_or(Duration::MAX))
    }

    /// Makes the next [`Self::poll`] say goodbye, if the client is there.
    pub fn leave(&mut self) {
        self.change_at = Duration::MAX;
        self.session.iter_mut().for_each(Session::leave);
    }

    fn join(&mut self, now: Duration, plan: &Plan) {
        self.session = Some(Session::new(plan.options(self.index), now));
        (self.started_at, self.last_snapshot, self.timed_input) = (now, None, None);
        (self.dead, self.held) = (None, None);
    }

    fn handle_event(&mut self, now: Duration, event: Event, plan: &Plan, counters: &mut Counters) {
        match event {
            Event::Joined | Event::Resumed => {
                self.session.iter_mut().for_each(Session::skip_pellet_lists);
                if event == Event::Joined && self.held.is_some() {
                    self.lose_seat("the restarted room had no seat for it", counters);
                }
                counters.seated += u32::from(!std::mem::replace(&mut self.is_seated, true));
                if !std::mem::replace(&mut self.has_settled, true) {
                    (counters.connected, counters.settled) = (counters.connected + 1, counters.settled + 1);
                    counters.join.record(now - self.started_at);
                } else if event == Event::Joined {
                    counters.measures.rejoins += 1;
                }
                if plan.pattern == Pattern::Churn {
                    self.change_at = now + self.random_duration(STAY_MS);
                }
            }
            Event::Spawned(_) => counters.measures.respawns += u64::from(self.dead.is_some()),
            Event::Died(death) => {
                self.held
                    .iter_mut()
                    .filter(|held| death.tick <= held.tick)
                    .for_each(|held| held.snake = None);
                self.dead = Some(death.victim.id);
                counters.measures.deaths += 1;
                self.session.iter_mut().for_each(Session::respawn);
            }
            Event::Reconnecting => match self.session.as_ref().and_then(Held::over_restart) {
                Some(held) => {
                    self.held = Some(Box::new(Held {
                        snake: held.snake.filter(|&snake| Some(snake) != self.dead),
                        ..held
                    }))
                }
                None => self.lose_seat(Reason::TimedOut, counters),
            },
            Event::Disconnected(Disconnect::Ended(Reason::Left)) => {
                counters.seated -= u32::from(std::mem::take(&mut self.is_seated));
                self.change_at = now + self.random_duration(AWAY_MS);
            }
            Event::Disconnected(why) => {
                counters.desyncs += u64::from(matches!(why, Disconnect::BadServer(_)));
                // Under churn a refused client tries again, or one busy moment would lighten the whole soak.
                self.change_at = if plan.pattern == Pattern::Churn {
                    now + self.random_duration(AWAY_MS)
                } else {
                    Duration::MAX
                };
                self.lose_seat(why, counters);
            }
            _ => {}
        }
    }

    fn lose_seat(&mut self, why: impl ToString, counters: &mut Counters) {
        counters.snakes_lost += u64::from(self.held.take().is_some_and(|held| held.snake.is_some()));
        let was_seated = std::mem::take(&mut self.is_seated);
        counters.seated -= u32::from(was_seated);
        counters.settled += u32::from(!std::mem::replace(&mut self.has_settled, true));
        let causes = if was_seated { &mut counters.disconnects } else { &mut counters.failed_joins };
        *causes.entry(why.to_string()).or_default() += 1;
    }

    fn random_duration(&mut self, (least_ms, most_ms): (i32, i32)) -> Duration {
        Duration::from_millis(self.random.between(least_ms, most_ms) as u64)
    }
}
