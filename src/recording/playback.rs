//! Playing a recording: seek to any instant, follow any snake, and get the scene that a client would draw.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::time::Duration;

use krait_proto::bits::{BitReader, Malformed};
use krait_proto::client::scene_builder::{NameCache, SceneBuilder, fill_game_state};
use krait_proto::client::{Leader, Scene};
use krait_proto::geometry::{Area, IVec2};
use krait_proto::rules::RulesExt;
use krait_proto::snapshot::{Header, View};
use krait_proto::{Rules, SnakeId};

use super::index::Index;
use super::records::{Kind, Records};
use super::state::{Snake, State};
use super::{Death, ReadError, game_coding, pellet_coding, snake_coding, spectator};

/// An open recording. It reads no clock: to play it, seek a little further for each frame drawn.
///
/// It holds two states, the deaths and the places of the keyframes; the rest stays in the file.
pub struct Playback<R = File> {
    records: Records<R>,
    index: Index,
    position: Duration,
    /// The last frame that is not after the position.
    past: State,
    /// The frame after `past`, if `has_next`.
    next: State,
    has_next: bool,
    /// Whether an error left the states half read.
    needs_keyframe: bool,
    followed: Option<SnakeId>,
    /// The part of each state that is in sight. Their ticks count from the start of the recording.
    views: [View; 2],
    views_are_stale: bool,
    scene_builder: SceneBuilder,
    names: NameCache,
    scene: Scene,
}

impl Playback {
    /// Checks the whole file's checksums, and stands at its start. One that was cut short plays up to the cut.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::from_reader(File::open(path)?)
    }
}

impl<R: Read + Seek> Playback<R> {
    /// As [`Playback::open`], from any source.
    pub fn from_reader(source: R) -> Result<Self, ReadError> {
        let mut records = Records::open(source)?;
        let index = Index::build(&mut records)?;
        let rules = &index.header.rules;
        let mut views = <[View; 2]>::default();
        views[0].header.centre = IVec2::splat(rules.world as i32 / 2);
        views[0].header.view_segments = rules.min_segments;
        let mut playback = Self {
            scene_builder: SceneBuilder::new(rules, records.has_game),
            records,
            index,
            position: Duration::ZERO,
            past: State::default(),
            next: State::default(),
            has_next: false,
            needs_keyframe: true,
            followed: None,
            views,
            views_are_stale: true,
            names: NameCache::default(),
            scene: Scene::default(),
        };
        playback.seek(Duration::ZERO)?;
        Ok(playback)
    }

    pub fn rules(&self) -> &Rules {
        &self.index.header.rules
    }

    /// When it began, in seconds since 1970 by the server's clock.
    pub fn started_unix_s(&self) -> u64 {
        self.index.header.started_unix_s
    }

    /// How many ticks it covers.
    pub fn ticks(&self) -> u64 {
        self.index.last_tick - self.index.first_tick
    }

    pub fn duration(&self) -> Duration {
        self.index.time(self.index.last_tick)
    }

    /// Whether it lacks its end: the server was killed, the recording was stopped, or it is still being written.
    pub fn is_truncated(&self) -> bool {
        !self.index.ended
    }

    /// The first million or so deaths, in order of time.
    pub fn deaths(&self) -> &[Death] {
        &self.index.deaths
    }

    /// How many more there are than [`Self::deaths`] lists.
    pub fn unlisted_deaths(&self) -> u64 {
        self.index.unlisted_deaths
    }

    pub fn position(&self) -> Duration {
        self.position
    }

    /// Goes to `time` from the start, or to the end if that is sooner. A short step forward reads only the frames
    /// between; any other starts from a keyframe. After an error, seeking somewhere sound works again.
    pub fn seek(&mut self, time: Duration) -> Result<(), ReadError> {
        self.position = time.min(self.duration());
        let outcome = self.read_up_to(self.tick());
        self.needs_keyframe = outcome.is_err();
        if self.needs_keyframe {
            self.past.clear();
            (self.past.tick, self.has_next, self.views_are_stale) = (self.index.first_tick, false, true);
        }
        outcome
    }

    /// Puts the camera on whichever snake has this one's slot, through deaths and respawns. While there is none,
    /// it stays where the last one died. `None`, as at first, follows the leader.
    pub fn follow(&mut self, snake: Option<SnakeId>) {
        if std::mem::replace(&mut self.followed, snake) != snake {
            // Start afresh: pellets and smoothing are otherwise renewed only as time passes, which a pause stops.
            (self.scene_builder, self.views_are_stale) =
                (SceneBuilder::new(self.rules(), self.records.has_game), true);
        }
    }

    /// All the snakes alive at the position, with names and scores, best first.
    pub fn snakes(&self) -> Vec<Leader> {
        let entry = |snake: &Snake| {
            let mut entry = Leader::default();
            (entry.who, entry.score) = (snake.named.identity(), snake.condition.score);
            entry
        };
        spectator::ranking(&self.past).into_iter().map(entry).collect()
    }

    /// What a spectator of the followed snake sees at the position. Its score and rank are that snake's, and its
    /// count of players is of those alive.
    pub fn scene(&mut self) -> &Scene {
        if std::mem::take(&mut self.views_are_stale) {
            self.update_views();
        }
        let (views, (ticks, share)) = (&self.views[..1 + usize::from(self.has_next)], self.ticks_played());
        self.scene_builder.build(views, ticks as f64 + share, &mut self.names, &mut self.scene);
        let tick = (self.index.first_tick + ticks) as f64 + share;
        fill_game_state(&self.past.game, tick, &self.index.header.rules, &mut self.scene.game);
        // A snake goes in the tick of its death, without waiting for the next frame.
        let dead = deaths_up_to(&self.index, self.tick()).take_while(|death| death.tick > self.past.tick);
        let mut dead: Vec<SnakeId> = dead.map(|death| death.victim.id).collect();
        dead.sort_unstable();
        self.scene.snakes.retain(|snake| dead.binary_search(&snake.who.id).is_err());
        &self.scene
    }

    /// The whole ticks up to the position, and the share of the next. A float alone could fall just short of a frame.
    fn ticks_played(&self) -> (u64, f64) {
        let billionths = self.position.as_nanos() * u128::from(self.rules().tick_rate);
        ((billionths / 1_000_000_000) as u64, (billionths % 1_000_000_000) as f64 / 1e9)
    }

    /// The last tick that is not after the position.
    fn tick(&self) -> u64 {
        self.index.first_tick + self.ticks_played().0
    }

    fn read_up_to(&mut self, tick: u64) -> Result<(), ReadError> {
        let keyframes = &self.index.keyframes;
        let keyframe = keyframes[keyframes.partition_point(|keyframe| keyframe.tick <= tick) - 1];
        if self.needs_keyframe || tick < self.past.tick || (self.has_next && keyframe.tick > self.next.tick) {
            self.records.seek(keyframe.offset)?;
            self.past.clear();
            self.past.tick = self.index.first_tick;
            self.read_next()?;
        }
        while self.has_next && self.next.tick <= tick {
            std::mem::swap(&mut self.past, &mut self.next);
            self.views_are_stale = true;
            self.has_next = false;
            if Some(self.past.tick) < self.index.last_frame_tick {
                self.read_next()?;
            }
        }
        Ok(())
    }

    fn read_next(&mut self) -> Result<(), ReadError> {
        let (nothing, has_game) = (State::default(), self.records.has_game);
        while let Some(record) = self.records.next()? {
            let before = match record.kind {
                Some(Kind::Keyframe) => &nothing,
                Some(Kind::Delta) => &self.past,
                _ => continue,
            };
            if !(self.past.tick..=self.index.last_tick).contains(&record.tick) {
                break;
            }
            let game_tick = has_game.then_some(record.tick - self.index.first_tick);
            read_frame(before, record.body, game_tick, &mut self.next)
                .map_err(|problem| record.damaged(problem))?;
            (self.next.tick, self.has_next) = (record.tick, true);
            return Ok(());
        }
        Err(std::io::Error::other("the file has changed since it was opened").into())
    }

    /// The snake to follow in the past frame. A leader is left only for one with a higher score.
    fn focus(&self) -> Option<&Snake> {
        if let Some(followed) = self.followed {
            return self.past.in_slot(followed.slot);
        }
        let standing = |snake: &&Snake| (snake.condition.score, Some(snake.named.id) == self.scene.focus);
        self.past.snakes.iter().rev().max_by_key(standing)
    }

    /// Where the followed snake last died, if it has.
    fn place_of_death(&self) -> Option<IVec2> {
        let slot = self.followed?.slot;
        let death = deaths_up_to(&self.index, self.past.tick).find(|death| death.victim.id.slot == slot)?;
        Some(IVec2::new(death.at.x as i32, death.at.y as i32))
    }

    fn update_views(&mut self) {
        let (rules, last, focus) = (&self.index.header.rules, self.views[0].header, self.focus().cloned());
        let header = match &focus {
            Some(snake) => Header {
                centre: snake.head,
                view_segments: rules.segments(snake.condition.score),
                focus: Some(snake.named.id),
                ..last
            },
            None => Header { centre: self.place_of_death().unwrap_or(last.centre), focus: None, ..last },
        };
        let area = Area::around(header.centre, rules.view_reach(header.view_segments));
        let states = [(&self.past, self.has_next.then_some(&self.next)), (&self.next, Some(&self.past))];
        for ((state, other), view) in
            states.into_iter().take(1 + usize::from(self.has_next)).zip(&mut self.views)
        {
            view.header = Header { tick: state.tick - self.index.first_tick, ..header };
            spectator::fill_view(state, other, area, view);
            let seen = view.snakes.iter().filter_map(|snake| state.in_slot(snake.id.slot));
            seen.for_each(|snake| spectator::introduce(snake, &mut self.names));
        }
        spectator::post_leaderboard(&self.past, focus.as_ref(), &mut self.names, &mut self.scene);
        self.scene.minimap = spectator::minimap(&self.past, rules.world);
    }
}

/// Fills all of `now` but its tick. A frame that has a game's part needs `game_tick`, which counts from the start.
fn read_frame(before: &State, body: &[u8], game_tick: Option<u64>, now: &mut State) -> Result<(), Malformed> {
    let bits = &mut BitReader::new(body);
    now.clear();
    snake_coding::read(before, bits, now)?;
    pellet_coding::read(&before.pellets, bits, &mut now.pellets)?;
    game_tick.map_or(Ok(()), |tick| game_coding::read(before, tick, bits, now))
}

/// Latest first.
fn deaths_up_to(index: &Index, tick: u64) -> impl Iterator<Item = &Death> {
    index.deaths[..index.deaths.partition_point(|death| death.tick <= tick)].iter().rev()
}
