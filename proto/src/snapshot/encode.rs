//! From the world and a baseline to a snapshot.

use super::decoded::Checksum;
use super::priority_budget::PriorityBudget;
use super::snakes::{self, BaselineSnake};
use super::{Format, Header, Pellet, SnakeSource, pellets};
use crate::bits::BitWriter;
use crate::geometry::length_squared;
use crate::message::SKINS;
use crate::prefetch::prefetch_all;

/// What a client holds once it has decoded one snapshot. It needs no nodes, since the world still has them.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    pub(super) header: Header,
    /// In order of slot.
    pub(super) snakes: Vec<BaselineSnake>,
    pub(super) pellets: Vec<Pellet>,
    /// Baselines in a row, this one included, that left something out.
    pub(super) backlog: u8,
}

impl Baseline {
    pub fn tick(&self) -> u64 {
        self.header.tick
    }

    pub fn prefetch_lists(&self) {
        prefetch_all(&self.snakes[..]);
        prefetch_all(&self.pellets[..]);
    }

    /// Whether the client has everything in sight, and all of it current.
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
    /// The pellets in sight, in the order that [`super::PELLET_CELL_BITS`] describes.
    pub pellets: &'a [Pellet],
    /// At least 64 B, which any header fits.
    pub budget_bytes: usize,
    /// Known snakes whose heads are further than this from the centre wait, to save work under overload.
    pub skip_beyond_px: Option<i32>,
    pub checksum: bool,
}

/// Bits sent, by what they were spent on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub header: u64,
    pub own_snake: u64,
    pub other_snakes: u64,
    pub arrivals: u64,
    pub pellets: u64,
}

/// Encodes snapshots, keeping its buffers between them.
#[derive(Debug, Default)]
pub struct Encoder {
    out: BitWriter,
    /// Slots that are in sight and not in the baseline.
    arrivals: Vec<u32>,
    budget: PriorityBudget,
    tally: Tally,
}

/// The slots and pellets that go into one attempt at a snapshot.
#[derive(Clone, Copy)]
pub(super) struct Selection<'a> {
    /// Snakes in sight that must wait, in rising order.
    pub waiting: &'a [u32],
    pub pellets: &'a [Pellet],
}

impl Encoder {
    /// Gives a snapshot within the budget, and leaves what the client will then hold in `sent`.
    pub fn encode(
        &mut self,
        request: &Request,
        world: &impl SnakeSource,
        format: &Format,
        sent: &mut Baseline,
    ) -> &[u8] {
        let everything = Selection { waiting: &[], pellets: request.pellets };
        if !self.attempt(request, everything, world, format, sent) {
            self.encode_by_priority(request, world, format, sent);
        }
        self.out.finish()
    }

    /// The last snapshot again, and what its bits were spent on.
    pub fn last(&mut self) -> (&[u8], Tally) {
        (self.out.finish(), self.tally)
    }

    /// What the last snapshot's bits were spent on.
    pub fn tally(&self) -> Tally {
        self.tally
    }

    #[cold]
    fn encode_by_priority(
        &mut self,
        request: &Request,
        world: &impl SnakeSource,
        format: &Format,
        sent: &mut Baseline,
    ) {
        let mut budget = std::mem::take(&mut self.budget);
        budget.rank(request, world, format);
        // Removals cannot wait, so they come off the budget first.
        let removals_fit = self.attempt(request, budget.select(0, request, format), world, format, sent);
        if removals_fit {
            let mut spare_bits = request.budget_bytes * 8 - self.out.len_bits();
            // The ranking's costs are estimates. With no bits to spend, the attempt above is repeated, and fits.
            while !self.attempt(request, budget.select(spare_bits, request, format), world, format, sent) {
                spare_bits = spare_bits * 7 / 8;
            }
        }
        self.budget = budget;
        if !removals_fit && request.baseline.is_some() {
            self.encode_by_priority(&Request { baseline: None, ..*request }, world, format, sent);
        }
    }

    /// Writes a snapshot with `selection` in it, and tells whether that is within the budget and the limits.
    fn attempt(
        &mut self,
        request: &Request,
        selection: Selection,
        world: &impl SnakeSource,
        format: &Format,
        sent: &mut Baseline,
    ) -> bool {
        let nothing = Baseline::default();
        let (age, baseline) = request.baseline.unwrap_or((0, &nothing));
        let header = &request.header;
        self.out.clear();
        self.out.number(age, 1);
        header.write(&baseline.header, format, &mut self.out);
        self.tally = Tally { header: self.out.len_bits() as u64, ..Tally::default() };

        sent.header = *header;
        sent.snakes.clear();
        let all_current = self.write_known(request, baseline, selection, world, format, &mut sent.snakes);
        self.write_arrivals(request, selection, world, format, &mut sent.snakes);

        let start = self.out.len_bits();
        pellets::write(&baseline.pellets, selection.pellets, header.centre, &mut self.out);
        self.tally.pellets = (self.out.len_bits() - start) as u64;
        sent.pellets.clear();
        sent.pellets.extend_from_slice(selection.pellets);

        let whole =
            all_current && selection.waiting.is_empty() && selection.pellets.len() == request.pellets.len();
        sent.backlog = if whole { 0 } else { baseline.backlog.saturating_add(1) };
        self.out.flag(whole);
        self.out.flag(request.checksum);
        if request.checksum {
            self.out.field(checksum(sent, world).into(), 32);
        }

        self.out.len_bits().div_ceil(8) <= request.budget_bytes
            && sent.snakes.len() <= format.limits.snakes
            && sent.snakes.iter().map(|held| usize::from(held.nodes)).sum::<usize>() <= format.limits.nodes
            && sent.pellets.len() <= format.limits.pellets
    }

    /// Writes what became of each snake in the baseline, and lists the arrivals. Tells whether none waits.
    fn write_known(
        &mut self,
        request: &Request,
        baseline: &Baseline,
        selection: Selection,
        world: &impl SnakeSource,
        format: &Format,
        sent: &mut Vec<BaselineSnake>,
    ) -> bool {
        let Self { out, arrivals, tally, .. } = self;
        let header = &request.header;
        let likely_nodes = format.likely_nodes(header.tick - baseline.header.tick);
        let own = header.own.and(header.focus);
        let (start, mut all_current) = (out.len_bits(), true);
        let mut in_sight = request.snakes;
        arrivals.clear();
        for held in &baseline.snakes {
            while let Some(&slot) = in_sight.first().filter(|&&slot| slot < held.id.slot) {
                arrivals.push(slot);
                in_sight = &in_sight[1..];
            }
            let snake = (in_sight.first() == Some(&held.id.slot)).then(|| world.snake(held.id.slot));
            let Some(snake) = snake.filter(|snake| held.leads_to(snake)) else {
                out.field(0b00, 2);
                continue;
            };
            in_sight = &in_sight[1..];
            let far = |px: i32| length_squared(snake.head - header.centre) > i64::from(px).pow(2);
            if request.skip_beyond_px.is_some_and(far)
                || selection.waiting.binary_search(&held.id.slot).is_ok()
            {
                out.field(0b10, 2);
                let mut waiting = *held;
                waiting.waited = held.waited.saturating_add(1);
                sent.push(waiting);
                all_current = false;
                continue;
            }
            let before = out.len_bits();
            out.flag(true);
            snakes::write_update(held, &snake, likely_nodes, format, out);
            sent.push(BaselineSnake::of(&snake));
            if own == Some(snake.id) {
                tally.own_snake = (out.len_bits() - before) as u64;
            }
        }
        arrivals.extend_from_slice(in_sight);
        tally.other_snakes = (out.len_bits() - start) as u64 - tally.own_snake;
        all_current
    }

    fn write_arrivals(
        &mut self,
        request: &Request,
        selection: Selection,
        world: &impl SnakeSource,
        format: &Format,
        sent: &mut Vec<BaselineSnake>,
    ) {
        let (start, known) = (self.out.len_bits(), sent.len());
        for &slot in self.arrivals.iter().filter(|slot| selection.waiting.binary_search(slot).is_err()) {
            let snake = world.snake(slot);
            self.out.flag(true);
            snakes::write_arrival(&snake, world.owner(slot), request.header.centre, format, &mut self.out);
            sent.push(BaselineSnake::of(&snake));
        }
        self.out.flag(false);
        self.tally.arrivals = (self.out.len_bits() - start) as u64;
        if sent.len() > known {
            sent.sort_unstable_by_key(|held| held.id.slot);
        }
    }
}

/// From the world's own state and not from what was written, so that it catches a wrong encoder too.
fn checksum(sent: &Baseline, world: &impl SnakeSource) -> u32 {
    let mut sum = Checksum::new(&sent.header);
    for held in sent.snakes.iter().filter(|held| held.waited == 0) {
        let (snake, (player, skin)) = (world.snake(held.id.slot), world.owner(held.id.slot));
        let looks = [snake.radius, snake.boosting.into(), snake.ghost.into(), skin % SKINS];
        sum.add_snake(snake.id, player, looks, snake.head, snake.trail.nodes().iter().copied());
    }
    sum.finish(&sent.pellets)
}
