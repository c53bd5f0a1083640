//! Chooses what goes first when the snakes in sight do not fit one datagram.
//!
//! First comes the snake in focus, then all that is near enough to be a threat, then the rest by distance. A body
//! counts as many short pieces, so its near part never waits for its far part. What waits draws nearer in rank.

use std::ops::Range;

use super::encode::{Baseline, Gap};
use super::records::Records;
use super::snakes::{self, Fate, Interval, SentSnake, Source};
use super::{Intent, Request};
use crate::bits::BitWriter;
use crate::geometry::IVec2;
use crate::snapshot::Format;

/// What is this near can matter before the next snapshots arrive. Nothing else ranks with it.
const THREAT_PX: f32 = 400.0;
/// Bodies are ranked in parts of this many nodes: about 20 B, which fits the smallest budget.
const PART_NODES: usize = 32;
/// A little more than a node usually costs, and about what a piece costs beyond its nodes.
pub(super) const NODE_BITS: usize = 5;
const PIECE_HEADER_BITS: usize = 64;
/// The rank of a piece that is out of sight, plus its distance.
const OUT_OF_SIGHT: u32 = 1 << 30;

/// How a snapshot differs from one that has everything.
#[derive(Debug, Default)]
pub(super) struct Plan {
    /// Slots in sight that must wait, in rising order.
    pub waiting: Vec<u32>,
    /// What the client will lack of the snakes that it holds.
    pub gaps: Vec<Gap>,
    /// What is sent apart from an update or an arrival: slots, and places from the tail.
    pub pieces: Vec<(u32, Range<usize>)>,
}

impl Plan {
    pub fn is_everything(&self) -> bool {
        self.waiting.is_empty() && self.gaps.is_empty()
    }

    #[inline]
    pub fn waits(&self, slot: u32) -> bool {
        !self.waiting.is_empty() && self.waiting.binary_search(&slot).is_ok()
    }
}

/// A snake in sight.
#[derive(Debug)]
struct Snake {
    now: SentSnake,
    is_new: bool,
    /// Of its update, or of its arrival with two nodes.
    bits: usize,
    /// Its part of the planner's `parts`.
    parts: Range<usize>,
    chosen: bool,
}

/// Nodes that the client lacks.
#[derive(Debug)]
struct Part {
    places: Range<usize>,
    chosen: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// Lower goes first.
    rank: u32,
    snake: usize,
    /// With `None`, the snake alone.
    part: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Planner {
    snakes: Vec<Snake>,
    /// By snake, and then from the tail.
    parts: Vec<Part>,
    candidates: Vec<Candidate>,
    /// What the view holds with every update and nothing new.
    held_snakes: usize,
    held_nodes: usize,
    scratch: BitWriter,
    plan: Plan,
}

impl Planner {
    /// Ranks all that the client lacks. Tells whether what it holds already is within the limits.
    pub fn rank(
        &mut self,
        request: &Request,
        records: &mut Records,
        world: &impl Source,
        format: &Format,
    ) -> bool {
        let nothing = Baseline::default();
        let (header, baseline) =
            (&request.header, request.baseline.map_or(&nothing, |(_, baseline)| baseline));
        let distance = |point: IVec2| (point - header.centre).as_vec2().length_squared().sqrt();
        let rank = |px: f32, waited: u8| match px < THREAT_PX {
            true => 1 + px as u32,
            false => (THREAT_PX + px / (1.0 + f32::from(waited))) as u32,
        };
        let interval = Interval::new(baseline.header.tick, header.tick, format);
        self.snakes.clear();
        self.parts.clear();
        self.candidates.clear();
        (self.held_snakes, self.held_nodes) = (0, 0);

        for (snake, &slot) in request.snakes.iter().enumerate() {
            let (record, first_part) = (records.get(slot, header.tick, world, format), self.parts.len());
            let held = baseline.snakes.binary_search_by_key(&slot, |held| held.id.slot).ok();
            let held = held
                .map(|index| &baseline.snakes[index])
                .filter(|held| held.leads_to(&record.now, request.budget_bytes));
            self.scratch.clear();
            let bits = if let Some(held) = held {
                Gap::of(&baseline.gaps, slot).iter().for_each(|gap| self.add_parts(gap.places(&record.now)));
                let lacking: usize = self.parts[first_part..].iter().map(|part| part.places.len()).sum();
                self.held_snakes += 1;
                self.held_nodes += usize::from(record.now.length) - lacking;
                snakes::write_update(held, record, &interval, world, format, &mut self.scratch);
                self.scratch.len_bits().saturating_sub(Fate::MAX_BITS)
            } else {
                let lacking = usize::from(record.now.length) - 2;
                self.add_parts(0..lacking);
                snakes::write_arrival(record, lacking, header, world, format, &mut self.scratch);
                self.scratch.len_bits() + 1
            };

            let bits = bits + Intent::BITS * usize::from(Intent::is_sent(record.now.id, record.head, header));
            let head_rank = rank(distance(record.head), held.map_or(baseline.backlog, |held| held.waited));
            let head_rank = if header.focus == Some(record.now.id) { 0 } else { head_rank };
            self.candidates.push(Candidate { rank: head_rank, snake, part: None });
            for (part, Part { places, .. }) in self.parts.iter().enumerate().skip(first_part) {
                let (nodes, samples) = (
                    world.snake(slot).trail.nodes(),
                    [places.start, places.start.midpoint(places.end), places.end - 1],
                );
                let px =
                    samples.map(|place| distance(nodes[place])).into_iter().fold(f32::INFINITY, f32::min);
                let in_sight = px < request.reach_px as f32 + THREAT_PX;
                let rank = if in_sight { rank(px, baseline.backlog) } else { OUT_OF_SIGHT + px as u32 };
                self.candidates.push(Candidate { rank, snake, part: Some(part) });
            }
            let parts = first_part..self.parts.len();
            self.snakes.push(Snake { now: record.now, is_new: held.is_none(), bits, parts, chosen: false });
        }
        self.candidates.sort_unstable();
        self.held_nodes <= format.limits.nodes
    }

    /// Cuts `places` into parts, of which only the one nearest the tail may be short.
    fn add_parts(&mut self, places: Range<usize>) {
        let ends = (0..places.len().div_ceil(PART_NODES)).rev().map(|back| places.end - back * PART_NODES);
        let parts = ends.map(|end| end.saturating_sub(PART_NODES).max(places.start)..end);
        self.parts.extend(parts.map(|places| Part { places, chosen: false }));
    }

    /// Spends `bits` in order of rank.
    pub fn plan(&mut self, bits: usize, request: &Request, format: &Format) -> &Plan {
        self.choose(bits, format);
        let Plan { waiting, gaps, pieces } = &mut self.plan;
        waiting.clear();
        gaps.clear();
        pieces.clear();
        for snake in &self.snakes {
            let slot = snake.now.id.slot;
            if !snake.chosen {
                waiting.push(slot);
                // The client keeps it as it was, and so its gaps.
                let held = request.baseline.filter(|_| !snake.is_new);
                gaps.extend(held.iter().flat_map(|(_, baseline)| Gap::of(&baseline.gaps, slot)));
                continue;
            }
            let alike =
                |one: &Part, next: &Part| one.chosen == next.chosen && one.places.end == next.places.start;
            for run in self.parts[snake.parts.clone()].chunk_by(alike) {
                let places = run[0].places.start..run[run.len() - 1].places.end;
                if !run[0].chosen {
                    let number = snake.now.first_number().wrapping_add(places.start as u32);
                    gaps.push(Gap { slot, number, count: places.len() as u16 });
                } else if !snake.arrives_with(&places) {
                    pieces.push((slot, places));
                }
            }
        }
        &self.plan
    }

    fn choose(&mut self, mut bits: usize, format: &Format) {
        self.snakes.iter_mut().for_each(|snake| snake.chosen = false);
        self.parts.iter_mut().for_each(|part| part.chosen = false);
        let (mut snakes, mut nodes) = (self.held_snakes, self.held_nodes);
        // Once something new does not fit, only updates are tried, so that nothing overtakes what is nearer.
        let mut is_full = bits == 0;
        for &Candidate { rank, snake, part } in &self.candidates {
            let (snake, part) = (&mut self.snakes[snake], part.map(|part| &mut self.parts[part]));
            let arrives = snake.is_new && !snake.chosen;
            let is_news = arrives || part.is_some();
            if is_full && is_news {
                continue;
            }
            let mut cost = if snake.chosen { 0 } else { snake.bits.max(1) };
            let mut added = 2 * usize::from(arrives);
            if let Some(Part { places, .. }) = part.as_deref() {
                cost +=
                    places.len() * NODE_BITS + if snake.arrives_with(places) { 0 } else { PIECE_HEADER_BITS };
                added += places.len();
            }
            // Half of the view's nodes are kept for what is in sight.
            let most_nodes = format.limits.nodes / if rank >= OUT_OF_SIGHT { 2 } else { 1 };
            let has_room =
                nodes + added <= most_nodes && snakes + usize::from(arrives) <= format.limits.snakes;
            if cost > bits || (is_news && !has_room) {
                is_full |= is_news;
                continue;
            }
            (bits, nodes, snakes) = (bits - cost, nodes + added, snakes + usize::from(arrives));
            snake.chosen = true;
            part.into_iter().for_each(|part| part.chosen = true);
        }
    }
}

impl Snake {
    /// Whether those nodes, if they are sent, are part of its arrival.
    fn arrives_with(&self, places: &Range<usize>) -> bool {
        self.is_new && places.end + 2 == usize::from(self.now.length)
    }
}
