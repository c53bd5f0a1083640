//! A client's stay in a room, from one welcome on: snapshots and steering in, inputs and scenes out.

use std::time::Duration;

use super::clock::Clock;
use super::event::Events;
use super::inputs::Inputs;
use super::pellet_drift::Drift;
use super::predictor::Predictor;
use super::replica::Replica;
use super::scene_builder::{self, NameCache, SceneBuilder};
use super::send_timer::Urgency;
use super::{Death, Event, Identity, Impact, Minimap, Scene, Stats};
use crate::bits::Malformed;
use crate::input::Input;
use crate::message::{GameState, Obituary, ResumeKey, SeatState, Standings, Welcome, Who};
use crate::snapshot::{Version, View};
use crate::transport::LinkStats;
use crate::{PlayerId, Role, Rules, SnakeId, Steering, SteeringMode};

/// What only a client that draws needs. It is made when the first scene is asked for.
struct DrawState {
    predictor: Predictor,
    scene_builder: SceneBuilder,
    /// `None` where the server sends every move of a pellet.
    drift: Option<Drift>,
    /// Whether the predictor has yet to see the newest snapshot.
    stale: bool,
}

#[repr(C)] // What each snapshot touches comes first, to share cache lines.
pub(super) struct JoinedRoom {
    clock: Clock,
    pub inputs: Inputs,
    /// When the newest snapshot arrived, until the clock has been told.
    arrived_at: Option<Duration>,
    last_sequence: Option<u64>,
    snake: Option<SnakeId>,
    /// Since when the player has been seen without a snake.
    dead_since: Option<Duration>,
    display: Option<Box<DrawState>>,
    pivots: bool,
    pub player: PlayerId,
    pub role: Role,
    pub names: NameCache,
    pub replica: Replica,
    pub rules: Rules,
    pub resume: ResumeKey,
    pub standings: Standings,
    pub minimap: Minimap,
    /// These two are of the death whose obituary comes next.
    pub impact: Option<Impact>,
    pub cause_text: String,
    pub seat: SeatState,
    pub game: Option<Box<GameState>>,
}

impl JoinedRoom {
    /// The welcome's rules must have passed [`Rules::check`]. `snake` is the one that a resumed player had.
    pub fn new(welcome: Welcome, version: Version, snake: Option<SnakeId>) -> Self {
        let Welcome { player, name, role, rules, resume } = welcome;
        let mut names = NameCache::default();
        names.learn(player, &name);
        Self {
            clock: Clock::new(&rules),
            inputs: Inputs::default(),
            arrived_at: None,
            last_sequence: None,
            snake,
            dead_since: None,
            display: None,
            pivots: rules.steering == SteeringMode::Pivot,
            player,
            role,
            names,
            replica: Replica::new(&rules, version),
            rules,
            resume,
            standings: Standings::default(),
            minimap: Minimap::default(),
            impact: None,
            cause_text: String::new(),
            seat: SeatState::default(),
            game: None,
        }
    }

    #[inline]
    pub fn view(&self) -> Option<&View> {
        self.replica.newest()
    }

    pub fn snake(&self) -> Option<SnakeId> {
        self.snake
    }

    /// A player dodges what the screen shows, and so sees the present. A spectator sees the past, which is exact.
    fn sees_present(&self) -> bool {
        self.role == Role::Player
    }

    pub fn drawn_tick(&self) -> f64 {
        if self.sees_present() { self.clock.present() } else { self.clock.playout() }
    }

    /// When a change of steering will be ready to send, if there is one.
    #[inline]
    pub fn news(&self) -> Option<(Duration, Urgency)> {
        let fixed = self.inputs.news().map(|urgency| (Duration::ZERO, urgency));
        fixed.or_else(|| {
            self.inputs.coming_news().map(|urgency| (self.clock.begins_at(self.inputs.next_tick()), urgency))
        })
    }

    /// Whether the datagram that is about to go should be followed by another, in case it is lost.
    pub fn should_repeat(&self) -> bool {
        self.inputs.news().is_some() && self.clock.is_lossy()
    }

    #[cfg(feature = "test-hooks")]
    pub fn predictor(&self) -> Option<&Predictor> {
        self.display.as_ref().map(|display| &display.predictor)
    }

    #[inline]
    pub fn steer(&mut self, steering: Steering) {
        if self.snake.is_some() {
            self.inputs.steer(steering, self.pivots);
        }
    }

    /// Takes the payload of the newest datagram. If it is a snapshot with a checksum, tells whether that matched.
    pub fn take_snapshot(
        &mut self,
        now: Duration,
        (sequence, snapshot): (u64, &[u8]),
        events: &mut Events,
    ) -> Result<Option<bool>, Malformed> {
        self.clock.count(self.last_sequence.replace(sequence).map_or(0, |last| sequence - last - 1));
        let drawn_tick = if self.display.is_some() { self.drawn_tick() as u64 } else { u64::MAX };
        let view = self.replica.add(sequence, snapshot, drawn_tick)?;
        self.inputs.acknowledge(&view.header);
        self.arrived_at = Some(now);
        if let Some(display) = &mut self.display {
            display.drift.iter_mut().for_each(|drift| drift.apply(view, &self.rules));
            display.stale = true;
        }

        let snake = view.header.own.and(view.header.focus);
        if snake != self.snake {
            self.snake = snake;
            self.inputs.forget_steering();
            snake.into_iter().for_each(|snake| events.push(Event::Spawned(snake)));
        }
        self.dead_since = if snake.is_some() { None } else { self.dead_since.or(Some(now)) };
        Ok(view.verified)
    }

    pub fn announce(&mut self, obituary: Obituary) -> Event {
        let (Obituary { tick, victim, killer, cause, score }, impact) = (obituary, self.impact.take());
        let is_own = |who: Who| who.player == Some(self.player);
        let event = match (is_own(victim), killer.is_some_and(is_own)) {
            (true, _) => Event::Died,
            (false, true) => Event::Killed,
            (false, false) => Event::Witnessed,
        };
        let mut identify = |who| {
            let mut identity = Identity::default();
            self.names.identify(who, &mut identity);
            identity
        };
        let (victim, killer) = (identify(victim), killer.map(identify));
        event(Death {
            victim,
            killer,
            cause,
            score,
            tick,
            impact,
            cause_text: std::mem::take(&mut self.cause_text),
        })
    }

    /// Moves the clocks on, and fixes the input of each tick that has begun.
    pub fn advance(&mut self, now: Duration, link: &LinkStats) {
        let Some(view) = self.replica.newest() else { return };
        // Of snapshots that piled up while the game was busy, only the last tells the time.
        if let Some(at) = self.arrived_at.take() {
            self.clock.observe(at, view.header.tick, link);
        }
        self.clock.advance(now);
        if let Some(display) = self.display.as_mut().filter(|display| display.stale) {
            display.predictor.reconcile(view, &self.inputs);
            display.stale = false;
        }
        let Some(own) = view.header.own else { return };
        for _ in self.inputs.next_tick()..=self.clock.input().0 {
            let steering = self.inputs.upcoming().unwrap_or(Steering::new(own.motion.heading, false));
            self.inputs.push(match &mut self.display {
                Some(display) => display.predictor.play(steering),
                None => Input { steering, claim: None },
            });
        }
    }

    pub fn build(&mut self, now: Duration, link: &LinkStats, scene: &mut Scene) {
        self.display.get_or_insert_with(|| {
            let predictor = Predictor::new(&self.rules, self.player);
            let drift = self.replica.omits_drift().then(Drift::default);
            Box::new(DrawState {
                predictor,
                drift,
                scene_builder: SceneBuilder::new(&self.rules, self.replica.has_pellet_kinds()),
                stale: true,
            })
        });
        self.advance(now, link);
        let (tick, sees_present) = (self.drawn_tick(), self.sees_present());
        let Some(DrawState { predictor, scene_builder, .. }) = self.display.as_deref_mut() else { return };
        let (input_tick, progress) = self.clock.input();
        predictor.progress = if predictor.tick == input_tick { progress } else { 1.0 };
        predictor.upcoming = self.inputs.upcoming();
        let no_game = GameState::default();
        scene_builder::fill_game_state(
            self.game.as_deref().unwrap_or(&no_game),
            tick,
            &self.rules,
            &mut scene.game,
        );
        (scene.team, scene.held, scene.may_chat) = (self.seat.team, self.seat.held, self.seat.may_chat);
        match self.replica.newest().filter(|_| sees_present) {
            Some(view) => scene_builder.build_present(predictor, view, tick, &mut self.names, scene),
            None => scene_builder.build(self.replica.views(), tick, &mut self.names, scene),
        }

        scene_builder::fill_standings(&self.standings, Some(self.player), &mut self.names, scene);
        scene.minimap = self.minimap;
        scene.score = predictor.score;
        let delay = Duration::from_millis(self.rules.respawn_delay_ms.into());
        let dead_since = self.dead_since.filter(|_| self.role == Role::Player);
        scene.respawn_in = dead_since.map(|since| (since + delay).saturating_sub(now));
    }

    pub fn report(&self, stats: &mut Stats) {
        self.clock.report(stats);
        if self.sees_present() {
            stats.interpolation_delay = Duration::ZERO;
        }
        stats.correction_px =
            self.display.as_ref().map_or(0.0, |display| display.predictor.last_correction_px);
    }
}
