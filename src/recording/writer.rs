//! From captures to bytes. It keeps its own copy of the room, so a keyframe asks nothing more of the tick.

use std::io::{self, Write};
use std::sync::Arc;

use ahash::AHashMap;
use krait_proto::bits::BitWriter;
use krait_proto::message::Who;
use krait_proto::{Cause, Name, PlayerId};

use super::capture::Capture;
use super::deaths::Entry;
use super::header::Header;
use super::records::{self, Kind};
use super::state::{MAX_NODES, MAX_NODES_PER_SNAKE, MAX_PELLETS, Named, Snake, State};
use super::{KEYFRAME_MS, RecordError, frame, pellets};

pub(super) struct Writer {
    /// As of the last frame.
    state: State,
    /// The state before that one.
    before: State,
    names: Names,
    ticks_per_keyframe: u64,
    keyframe_due_tick: u64,
    bits: BitWriter,
    /// Whole records that wait to be written.
    unwritten: Vec<u8>,
}

/// Of those who hold a seat.
#[derive(Default)]
struct Names(AHashMap<PlayerId, Arc<Name>>);

impl Names {
    fn name(&self, Who { snake, player }: Who) -> Named {
        Named { id: snake, player: player.map(|id| (id, self.0.get(&id).cloned().unwrap_or_default())) }
    }
}

impl Writer {
    pub fn new(header: &Header, tick: u64) -> Result<Self, RecordError> {
        let mut unwritten = records::preamble();
        records::append(Kind::Header, tick, &header.encode(), &mut unwritten)?;
        Ok(Self {
            state: State::default(),
            before: State::default(),
            names: Names::default(),
            ticks_per_keyframe: header.rules.ticks(KEYFRAME_MS).into(),
            keyframe_due_tick: tick,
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

        self.advance(capture)?;
        for departure in &capture.departures {
            self.names.0.remove(&departure.player);
        }
        let is_keyframe = capture.tick >= self.keyframe_due_tick;
        if is_keyframe {
            self.keyframe_due_tick = capture.tick + self.ticks_per_keyframe;
            self.before.clear();
        }
        frame::encode(&self.before, &self.state, &mut self.bits);
        self.close_record(if is_keyframe { Kind::Keyframe } else { Kind::Delta }, capture.tick)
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
    fn deaths(&self, capture: &Capture) -> Vec<Entry> {
        let ticks_ago = |tick: u64| (capture.tick - tick) as u32;
        let mut entries: Vec<Entry> = Vec::new();
        entries.extend(capture.deaths.iter().map(|&(tick, death)| Entry {
            ticks_ago: ticks_ago(tick),
            victim: self.names.name(death.victim),
            killer: death.killer.map(|killer| self.names.name(killer)),
            cause: death.cause,
            score: death.score,
            at: death.at,
        }));
        for departure in &capture.departures {
            let snake =
                self.state.snakes.iter().rfind(|snake| snake.named.who().player == Some(departure.player));
            if let Some(snake) =
                snake.filter(|snake| entries.iter().all(|entry| entry.victim.id != snake.named.id))
            {
                entries.push(Entry {
                    ticks_ago: ticks_ago(departure.tick),
                    victim: snake.named.clone(),
                    killer: None,
                    cause: Cause::Left,
                    score: snake.condition.score,
                    at: snake.head,
                });
            }
        }
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.ticks_ago));
        entries
    }

    /// Makes the state that of `capture`.
    fn advance(&mut self, capture: &Capture) -> Result<(), RecordError> {
        std::mem::swap(&mut self.before, &mut self.state);
        let (before, state) = (&self.before, &mut self.state);
        state.clear();
        let (mut elders, mut owners, mut nodes) =
            (before.snakes.iter(), capture.owners.iter(), &capture.nodes[..]);
        for sample in &capture.snakes {
            let start = state.nodes.len();
            let (named, skin, laid) = if sample.kept > 0 {
                let old = elders.find(|old| old.named.id == sample.id).expect("it was in the capture before");
                state
                    .nodes
                    .extend_from_slice(&before.nodes(old)[old.nodes.len() - usize::from(sample.kept)..]);
                (old.named.clone(), old.skin, Some(sample.laid.into()))
            } else {
                let &(player, skin) = owners.next().expect("each arrival has an owner");
                (self.names.name(Who { snake: sample.id, player }), skin, None)
            };
            state
                .nodes
                .extend_from_slice(nodes.split_off(..sample.laid.into()).expect("its nodes were copied"));
            let end = state.nodes.len();
            if end > MAX_NODES || end - start > MAX_NODES_PER_SNAKE {
                return Err(RecordError::TooLarge("nodes"));
            }
            let nodes = start as u32..end as u32;
            state.snakes.push(Snake {
                named,
                skin,
                condition: sample.condition,
                head: sample.head,
                nodes,
                laid,
            });
        }

        if capture.pellets.len() > MAX_PELLETS {
            return Err(RecordError::TooLarge("pellets"));
        }
        state.pellets.clone_from(&capture.pellets);
        state.pellets.sort_by_key(pellets::order);
        Ok(())
    }
}
