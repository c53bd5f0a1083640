//! From the world and a baseline to the snakes' part of a payload.

use std::ops::Range;

use super::plan::{NODE_BITS, Plan, Planner};
use super::records::Records;
use super::snakes::{self, Fate, Interval, SentSnake, Source};
use super::{Intent, PelletSum, body_pieces, checksum};
use crate::bits::BitWriter;
use crate::geometry::length_squared;
use crate::message::SKINS;
use crate::prefetch::prefetch_all;
use crate::snapshot::decoded::Checksum;
use crate::snapshot::{Format, Header, Tally};

/// What a client holds once it has decoded one snapshot. It needs no nodes, since the world still has them.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    pub(super) header: Header,
    /// In order of slot.
    pub(super) snakes: Vec<SentSnake>,
    /// In order of slot, and then from the tail.
    pub(super) gaps: Vec<Gap>,
    /// Baselines in a row, this one included, that left something out.
    pub(super) backlog: u8,
}

/// Nodes of a held snake that the client lacks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gap {
    pub slot: u32,
    /// The number of the oldest.
    pub number: u32,
    pub count: u16,
}

impl Gap {
    /// Where those that `snake` still has are, counted from its tail.
    pub fn places(&self, snake: &SentSnake) -> Range<usize> {
        let start = self.number.wrapping_sub(snake.first_number()) as i32;
        start.max(0) as usize..(start + i32::from(self.count)).max(0) as usize
    }

    /// One snake's, from a list in order of slot.
    pub fn of(gaps: &[Self], slot: u32) -> &[Self] {
        &gaps[gaps.partition_point(|gap| gap.slot < slot)..gaps.partition_point(|gap| gap.slot <= slot)]
    }
}

impl Baseline {
    pub fn tick(&self) -> u64 {
        self.header.tick
    }

    pub fn prefetch_lists(&self) {
        prefetch_all(&self.snakes[..]);
    }

    /// Whether the client has every snake in sight, and all of them current.
    pub fn is_whole(&self) -> bool {
        self.backlog == 0
    }
}

/// What one snapshot should show.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// Its tick is later than the baseline's.
    pub header: Header,
    /// The acknowledged snapshot to build on, and how many datagrams ago it was sent.
    pub baseline: Option<(u32, &'a Baseline)>,
    /// The slots of the snakes in sight, in rising order.
    pub snakes: &'a [u32],
    /// From the centre to the corner of what is in sight.
    pub reach_px: i32,
    /// At least 64 B, which any header fits. It includes the trailer.
    pub budget_bytes: usize,
    /// Known snakes whose heads are further than this from the centre wait, to save work under overload.
    pub skip_beyond_px: Option<i32>,
    pub checksum: bool,
}

/// Encodes the snapshots of one world, keeping its buffers between them.
#[derive(Debug, Default)]
pub struct Encoder {
    out: BitWriter,
    records: Records,
    /// Slots that are in sight and not in the baseline.
    arrivals: Vec<u32>,
    planner: Planner,
    tally: Tally,
}

impl Encoder {
    /// Whether a snake's part of this tick's snapshots is encoded already, so that the world need not be read.
    #[inline]
    pub fn has_encoded(&self, slot: u32, tick: u64) -> bool {
        self.records.has(slot, tick)
    }

    /// Lets it keep the parts of so many slots at once.
    pub fn reserve(&mut self, slots: u32) {
        self.records.reserve(slots as usize);
    }

    /// Encodes a snake's part of this tick's snapshots before any needs it.
    #[inline]
    pub fn encode_ahead(&mut self, slot: u32, tick: u64, world: &impl Source, format: &Format) {
        self.records.make(slot, tick, world, format);
    }

    /// Loads that part.
    #[inline]
    pub fn preload(&self, slot: u32) {
        self.records.preload(slot);
    }

    /// Encodes all but the trailer, and leaves what the client will then hold in `sent`. Gives the bytes that it
    /// takes with the trailer, which are within the budget.
    pub fn encode(
        &mut self,
        request: &Request,
        world: &impl Source,
        format: &Format,
        sent: &mut Baseline,
    ) -> usize {
        let has_gaps = request.baseline.is_some_and(|(_, baseline)| !baseline.gaps.is_empty());
        if has_gaps || !self.attempt(request, &Plan::default(), world, format, sent) {
            self.encode_by_priority(request, world, format, sent);
        }
        (self.out.len_bits() + trailer_bits(request)).div_ceil(8)
    }

    /// Appends what was last encoded to `out`, with the trailer. `pellets` are those that the client will hold once
    /// it has every fragment so far, if a checksum was asked for. `all_pellets` tells whether none in sight is left out.
    pub fn finish(
        &self,
        sent: &Baseline,
        (all_pellets, pellets): (bool, Option<PelletSum>),
        world: &impl Source,
        out: &mut BitWriter,
    ) {
        out.append(&self.out);
        out.flag(sent.is_whole() && all_pellets);
        out.flag(pellets.is_some());
        if let Some(pellets) = pellets {
            out.field((checksum(sent, world) | pellets.finish() << 16).into(), 32);
        }
    }

    /// What the last snapshot's bits were spent on, pellets apart.
    pub fn tally(&self) -> Tally {
        self.tally
    }

    #[cold]
    fn encode_by_priority(
        &mut self,
        request: &Request,
        world: &impl Source,
        format: &Format,
        sent: &mut Baseline,
    ) {
        let mut planner = std::mem::take(&mut self.planner);
        // Removals cannot wait, so they come off the budget first.
        let removals_fit = planner.rank(request, &mut self.records, world, format)
            && self.attempt(request, planner.plan(0, request, format), world, format, sent);
        if removals_fit {
            let mut spare_bits = request.budget_bytes * 8 - trailer_bits(request) - self.out.len_bits();
            // The planner's costs are estimates. With no bits to spend, the attempt above is repeated, and fits.
            while !self.attempt(request, planner.plan(spare_bits, request, format), world, format, sent) {
                spare_bits = spare_bits * 7 / 8;
            }
        }
        self.planner = planner;
        if !removals_fit && request.baseline.is_some() {
            self.encode_by_priority(&Request { baseline: None, ..*request }, world, format, sent);
        }
    }

    /// Writes a snapshot by `plan`, and tells whether that is within the budget and the limits.
    fn attempt(
        &mut self,
        request: &Request,
        plan: &Plan,
        world: &impl Source,
        format: &Format,
        sent: &mut Baseline,
    ) -> bool {
        let nothing = Baseline::default();
        let (age, baseline) = request.baseline.unwrap_or((0, &nothing));
        let (header, budget_bits) = (&request.header, request.budget_bytes * 8 - trailer_bits(request));
        self.out.clear();
        self.out.number(age, 1);
        header.write(&baseline.header, format, &mut self.out);
        self.tally = Tally { header: self.out.len_bits() as u64, ..Tally::default() };

        sent.header = *header;
        sent.snakes.clear();
        sent.gaps.clone_from(&plan.gaps);
        let all_current = self.write_known(request, baseline, plan, world, format, &mut sent.snakes);

        let (start, known) = (self.out.len_bits(), sent.snakes.len());
        if plan.is_everything() {
            // Arrivals that are far too long, as after joining, are not worth encoding to find that out.
            let lengths = self
                .arrivals
                .iter()
                .map(|&slot| self.records.get(slot, header.tick, world, format).now.length);
            if lengths.map(usize::from).sum::<usize>() * NODE_BITS > 2 * budget_bits {
                return false;
            }
        }
        for &slot in self.arrivals.iter().filter(|&&slot| !plan.waits(slot)) {
            if self.out.len_bits() > budget_bits {
                return false;
            }
            let record = self.records.get(slot, header.tick, world, format);
            let missing = Gap::of(&plan.gaps, slot).last().map_or(0, |gap| gap.places(&record.now).end);
            self.out.flag(true);
            snakes::write_arrival(record, missing, header, world, format, &mut self.out);
            sent.snakes.push(record.now);
        }
        self.out.flag(false);
        for (slot, places) in &plan.pieces {
            self.out.flag(true);
            body_pieces::write(*slot, places.clone(), header.centre, world, &mut self.out);
        }
        self.out.flag(false);
        self.tally.arrivals = (self.out.len_bits() - start) as u64;
        if sent.snakes.len() > known {
            sent.snakes.sort_unstable_by_key(|held| held.id.slot);
        }

        let start = self.out.len_bits();
        for held in sent.snakes.iter().filter(|held| held.waited == 0) {
            let record = self.records.get(held.id.slot, header.tick, world, format);
            if Intent::is_sent(held.id, record.head, header) {
                record.intent.write(&mut self.out);
            }
        }
        self.tally.other_snakes += (self.out.len_bits() - start) as u64;

        let whole = all_current && plan.is_everything();
        sent.backlog = if whole { 0 } else { baseline.backlog.saturating_add(1) };
        let nodes = sent.snakes.iter().map(|held| usize::from(held.length)).sum::<usize>();
        self.out.len_bits() <= budget_bits
            && sent.snakes.len().max(sent.gaps.len()) <= format.limits.snakes
            && nodes - sent.gaps.iter().map(|gap| usize::from(gap.count)).sum::<usize>()
                <= format.limits.nodes
    }

    /// Writes what became of each snake in the baseline, and lists the arrivals. Tells whether none waits.
    fn write_known(
        &mut self,
        request: &Request,
        baseline: &Baseline,
        plan: &Plan,
        world: &impl Source,
        format: &Format,
        sent: &mut Vec<SentSnake>,
    ) -> bool {
        let Self { out, records, arrivals, tally, .. } = self;
        let header = &request.header;
        let interval = Interval::new(baseline.header.tick, header.tick, format);
        let own = header.own.and(header.focus);
        let (start, mut all_current) = (out.len_bits(), true);
        let mut in_sight = request.snakes;
        arrivals.clear();
        for held in &baseline.snakes {
            let slot = held.id.slot;
            while let Some(&new) = in_sight.first().filter(|&&new| new < slot) {
                arrivals.push(new);
                in_sight = &in_sight[1..];
            }
            let record =
                (in_sight.first() == Some(&slot)).then(|| records.get(slot, header.tick, world, format));
            let Some(record) = record.filter(|record| held.leads_to(&record.now, request.budget_bytes))
            else {
                Fate::Gone.write(out);
                continue;
            };
            in_sight = &in_sight[1..];
            let far = |px: i32| length_squared(record.head - header.centre) > i64::from(px).pow(2);
            if (request.skip_beyond_px.is_some_and(far) && baseline.gaps.is_empty()) || plan.waits(slot) {
                Fate::Waits.write(out);
                sent.push(SentSnake { waited: held.waited.saturating_add(1), ..*held });
                all_current = false;
                continue;
            }
            let before = out.len_bits();
            snakes::write_update(held, record, &interval, world, format, out);
            sent.push(record.now);
            if own == Some(held.id) {
                tally.own_snake = (out.len_bits() - before) as u64;
            }
        }
        arrivals.extend_from_slice(in_sight);
        tally.other_snakes = (out.len_bits() - start) as u64 - tally.own_snake;
        all_current
    }
}

fn trailer_bits(request: &Request) -> usize {
    2 + 32 * usize::from(request.checksum)
}

/// From the world's own state and not from what was written, so that it catches a wrong encoder too.
fn checksum(sent: &Baseline, world: &impl Source) -> u32 {
    let mut sum = Checksum::new(&sent.header);
    for held in sent.snakes.iter().filter(|held| held.waited == 0) {
        let (snake, (player, skin)) = (world.snake(held.id.slot), world.owner(held.id.slot));
        let (nodes, mut start) = (snake.trail.nodes(), 0);
        let gaps = Gap::of(&sent.gaps, held.id.slot).iter().map(|gap| gap.places(held));
        let between = gaps.chain(std::iter::once(nodes.len()..nodes.len()));
        let between = between.map(|gap| std::mem::replace(&mut start, gap.end)..gap.start);
        let runs = between.filter(|run| !run.is_empty());
        let runs = runs.flat_map(|run| checksum::run(run.start, nodes.range(run).copied()));
        let looks = [snake.radius, snake.boosting.into(), snake.ghost.into(), skin % SKINS];
        sum.add_snake(snake.id, player, looks, snake.head, runs);
        world.attributes(held.id.slot).0.digest(sent.header.tick, &mut sum.0);
    }
    checksum::finish(sum.0)
}
