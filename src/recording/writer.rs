//! From captures to bytes. It keeps its own copy of the room, so a keyframe asks nothing more of the tick.

use std::io::{self, Write};
use std::sync::Arc;

use ahash::AHashMap;
use krait_proto::bits::BitWriter;
use krait_proto::message::Who;
use krait_proto::rules::RulesExt;
use krait_proto::snapshot::Pellet;
use krait_proto::{Cause, Name, PlayerId};

use super::RecordError;
use super::capture::Capture;
use super::deaths::StoredDeath;
use super::game_coding::GameMirror;
use super::header::Header;
use super::pellet_mirror::PelletMirror;
use super::records::{self, Kind};
use super::snake_mirror::SnakeMirror;
use super::state::{MAX_DELTAS_IN_A_ROW, NamedSnake};

/// Keyframes are at least this far apart.
const KEYFRAME_MS: u32 = 10_000;
/// The next one also waits until the deltas since the last are this many times its size, so that a room in which
/// little changes is not written whole again and again.
const DELTA_BYTES_PER_KEYFRAME_BYTE: usize = 2;

pub(super) struct Writer {
    /// As of the last frame.
    snakes: SnakeMirror,
    pellets: PelletMirror,
    /// `None` without a game.
    game: Option<GameMirror>,
    names: Names,
    ticks_per_keyframe: u64,
    next_keyframe: KeyframeWait,
    bits: BitWriter,
    /// Whole records that wait to be written.
    unwritten: Vec<u8>,
}

/// What must pass before the next keyframe: both the tick and the bytes of deltas, or else the count of deltas.
#[derive(Default)]
struct KeyframeWait {
    tick: u64,
    bytes: usize,
    deltas: u32,
}

/// The names of the players who hold a seat.
#[derive(Default)]
struct Names(AHashMap<PlayerId, Arc<Name>>);

impl Names {
    fn name(&self, Who { snake, player }: Who) -> NamedSnake {
        NamedSnake { id: snake, player: player.map(|id| (id, self.0.get(&id).cloned().unwrap_or_default())) }
    }
}

impl Writer {
    /// `pellets` are those at `tick`, at their resting places.
    pub fn new(
        header: &Header,
        tick: u64,
        has_game: bool,
        pellets: impl Iterator<Item = Pellet>,
    ) -> Result<Self, RecordError> {
        let mut unwritten = records::preamble(has_game);
        records::append(Kind::Header, tick, &header.encode(), &mut unwritten)?;
        Ok(Self {
            snakes: SnakeMirror::default(),
            pellets: PelletMirror::new(header.rules.world, pellets),
            game: has_game.then(GameMirror::default),
            names: Names::default(),
            ticks_per_keyframe: header.rules.ticks(KEYFRAME_MS).into(),
            next_keyframe: KeyframeWait::default(),
            bits: BitWriter::default(),
            unwritten,
        })
    }

    pub fn encode(&mut self, capture: &Capture) -> Result<(), RecordError> {
        self.names.0.extend(capture.joins.iter().map(|player| (player.id, Arc::new(player.name.clone()))));
        let deaths = self.deaths(capture);
        if !deaths.is_empty() {
            self.bits.number(deaths.len() as u32, 0);
            deaths.iter().for_each(|death| death.write(&mut self.bits));
            self.close_record(Kind::Deaths, capture.tick)?;
        }
        if capture.is_last {
            return self.close_record(Kind::End, capture.tick);
        }

        self.snakes.advance(capture, |who| self.names.name(who), &mut self.bits)?;
        self.pellets.advance(&capture.pellet_changes, &capture.drifting, &mut self.bits)?;
        self.game.iter_mut().for_each(|game| game.advance(capture, &mut self.bits));
        for departure in &capture.departures {
            self.names.0.remove(&departure.player);
        }
        let wait = &mut self.next_keyframe;
        if wait.deltas > 0 && (capture.tick < wait.tick || wait.bytes > 0) {
            (wait.deltas, wait.bytes) =
                (wait.deltas - 1, wait.bytes.saturating_sub(self.bits.len_bits() / 8));
            return self.close_record(Kind::Delta, capture.tick);
        }

        self.bits.clear();
        self.snakes.write_keyframe(&mut self.bits);
        self.pellets.write_keyframe(&mut self.bits);
        self.game.iter().for_each(|game| game.write_keyframe(capture.tick, &mut self.bits));
        self.next_keyframe = KeyframeWait {
            tick: capture.tick + self.ticks_per_keyframe,
            bytes: DELTA_BYTES_PER_KEYFRAME_BYTE * self.bits.len_bits() / 8,
            deltas: MAX_DELTAS_IN_A_ROW,
        };
        self.close_record(Kind::Keyframe, capture.tick)
    }

    pub fn flush(&mut self, sink: &mut impl Write) -> io::Result<()> {
        sink.write_all(&self.unwritten)?;
        self.unwritten.clear();
        sink.flush()
    }

    fn close_record(&mut self, kind: Kind, tick: u64) -> Result<(), RecordError> {
        records::append(kind, tick, self.bits.finish(), &mut self.unwritten)?;
        self.bits.clear();
        Ok(())
    }

    /// In order of tick. The world does not list the snakes of players who left, so the last frame supplies them.
    fn deaths(&self, capture: &Capture) -> Vec<StoredDeath> {
        let ticks_ago = |tick: u64| (capture.tick - tick) as u32;
        let mut entries: Vec<StoredDeath> = Vec::new();
        entries.extend(capture.deaths.iter().map(|&(tick, death)| StoredDeath {
            ticks_ago: ticks_ago(tick),
            victim: self.names.name(death.victim),
            killer: death.killer.map(|killer| self.names.name(killer)),
            cause: death.cause,
            score: death.score,
            at: death.at,
            cause_text: death.cause_text.to_owned(),
        }));
        for departure in &capture.departures {
            let snake = self.snakes.of_player(departure.player);
            if let Some(snake) =
                snake.filter(|snake| entries.iter().all(|entry| entry.victim.id != snake.named.id))
            {
                entries.push(StoredDeath {
                    ticks_ago: ticks_ago(departure.tick),
                    victim: snake.named.clone(),
                    killer: None,
                    cause: Cause::Left,
                    score: snake.condition.score,
                    at: snake.head,
                    cause_text: String::new(),
                });
            }
        }
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.ticks_ago));
        entries
    }
}
