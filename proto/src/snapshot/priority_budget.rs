//! Chooses what goes first when a view does not fit one datagram: the snake in focus, then near threats, then
//! the rest by distance. What waits draws nearer in rank, so everything gets its turn.

use super::encode::{Baseline, Selection};
use super::pellets::{self, Edit};
use super::{Format, Pellet, Request, SnakeSource, snakes};
use crate::bits::BitWriter;
use crate::geometry::IVec2;

/// A snake this near can matter before the next snapshots arrive. Nothing else ranks with it.
const THREAT_PX: f32 = 400.0;

#[derive(Clone, Copy, Debug)]
enum Item {
    Snake { slot: u32, new: bool, added_nodes: usize },
    Pellet { index: usize },
}

/// Something that the client lacks.
#[derive(Clone, Copy, Debug)]
struct Candidate {
    /// Lower goes first.
    rank: u32,
    bits: usize,
    item: Item,
}

#[derive(Debug, Default)]
pub(super) struct PriorityBudget {
    candidates: Vec<Candidate>,
    /// What the view holds even if every candidate waits.
    held_snakes: usize,
    held_nodes: usize,
    held_pellets: usize,
    scratch: BitWriter,
    waiting: Vec<u32>,
    pellet_waits: Vec<bool>,
    pellets: Vec<Pellet>,
}

impl PriorityBudget {
    /// Prices and ranks all that the client lacks.
    pub fn rank(&mut self, request: &Request, world: &impl SnakeSource, format: &Format) {
        let nothing = Baseline::default();
        let baseline = request.baseline.map_or(&nothing, |(_, baseline)| baseline);
        let centre = request.header.centre;
        let distance = |point: IVec2| (point - centre).as_vec2().length();
        let after_waiting = |px: f32, waited: u8| (THREAT_PX + px / (1.0 + f32::from(waited))) as u32;
        let likely_nodes = format.likely_nodes(request.header.tick - baseline.header.tick);
        self.candidates.clear();
        (self.held_snakes, self.held_nodes) = (0, 0);

        for &slot in request.snakes {
            let snake = world.snake(slot);
            let held = baseline.snakes.binary_search_by_key(&slot, |held| held.id.slot).ok();
            let held = held.map(|index| &baseline.snakes[index]).filter(|held| held.leads_to(&snake));
            let nodes = snake.trail.nodes();
            self.scratch.clear();
            let (px, waited) = if let Some(held) = held {
                snakes::write_update(held, &snake, likely_nodes, format, &mut self.scratch);
                self.held_snakes += 1;
                self.held_nodes += usize::from(held.nodes);
                (distance(snake.head), held.waited)
            } else {
                self.scratch.field(0, 2);
                snakes::write_arrival(&snake, world.owner(slot), centre, format, &mut self.scratch);
                let nearest =
                    nodes.iter().step_by(4).map(|&node| distance(node)).fold(distance(snake.head), f32::min);
                (nearest, baseline.backlog)
            };
            let rank = match request.header.focus == Some(snake.id) {
                true => 0,
                false if px < THREAT_PX => 1 + px as u32,
                false => after_waiting(px, waited),
            };
            let added_nodes = nodes.len().saturating_sub(held.map_or(0, |held| held.nodes.into()));
            let item = Item::Snake { slot, new: held.is_none(), added_nodes };
            self.candidates.push(Candidate { rank, bits: self.scratch.len_bits() - 1, item });
        }

        self.held_pellets = request.pellets.len();
        pellets::compare(&baseline.pellets, request.pellets, |edit, _, index| {
            if !matches!(edit, Edit::Remove(_)) {
                let pellet = &request.pellets[index];
                // A moved pellet that waits would blink out, so it goes before new ones.
                let px = if matches!(edit, Edit::Move { .. }) { 0.0 } else { 2.0 * distance(pellet.at) };
                let (rank, bits) = (after_waiting(px, baseline.backlog), pellets::cost(edit, pellet, centre));
                self.candidates.push(Candidate { rank, bits, item: Item::Pellet { index } });
                self.held_pellets -= 1;
            }
        });
        self.candidates.sort_unstable_by_key(|candidate| candidate.rank);
    }

    /// Spends `bits` in order of rank. What is too large is passed over for smaller things.
    pub fn select(&mut self, mut bits: usize, request: &Request, format: &Format) -> Selection<'_> {
        let mut snakes_left = format.limits.snakes.saturating_sub(self.held_snakes);
        let mut nodes_left = format.limits.nodes.saturating_sub(self.held_nodes);
        let mut pellets_left = format.limits.pellets.saturating_sub(self.held_pellets);
        self.waiting.clear();
        self.pellet_waits.clear();
        self.pellet_waits.resize(request.pellets.len(), false);
        for candidate in &self.candidates {
            let affordable = candidate.bits <= bits;
            match candidate.item {
                Item::Snake { new, added_nodes, .. }
                    if affordable && usize::from(new) <= snakes_left && added_nodes <= nodes_left =>
                {
                    bits -= candidate.bits;
                    snakes_left -= usize::from(new);
                    nodes_left -= added_nodes;
                }
                Item::Pellet { .. } if affordable && pellets_left > 0 => {
                    bits -= candidate.bits;
                    pellets_left -= 1;
                }
                Item::Snake { slot, .. } => self.waiting.push(slot),
                Item::Pellet { index } => self.pellet_waits[index] = true,
            }
        }
        self.waiting.sort_unstable();
        self.pellets.clear();
        let sent = request.pellets.iter().zip(&self.pellet_waits).filter(|(_, waits)| !**waits);
        self.pellets.extend(sent.map(|(pellet, _)| *pellet));
        Selection { waiting: &self.waiting, pellets: &self.pellets }
    }
}
