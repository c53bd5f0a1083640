//! Which of the heads in and beside one band pulls or eats each of its pellets.
//!
//! First every head marks the pellets in its reach. Most have one head in reach and only drift a little, which is
//! done at once. For each of the others, each head makes an [`Offer`], and the best wins.

use std::cell::RefCell;

use bytemuck::cast;
use krait_proto::geometry::{Area, FINE, IVec2, to_pixel};
use krait_proto::{PelletId, Rules};
use wide::{i16x8, i32x4};

use super::Pellet;
use super::band::{Address, Arrival, PelletBand};
use super::block::PelletBlock;
use super::eater::Eater;
use super::magnet::{Magnet, Pull};
use crate::sim::world::grid::{PackedPos, ones};

/// Blocks between asking for one and needing it.
const BLOCKS_AHEAD: usize = 12;
/// Added to the rank of an offer that does not eat.
const ONLY_PULLS: u64 = 1 << 63;

/// A pellet, and the slot of the snake that ate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meal {
    pub slot: u32,
    pub pellet: Pellet,
}

/// A block that a head may reach into.
#[derive(Clone, Copy, Debug)]
struct Lookup {
    block: u32,
    eater: u32,
    pixel: PackedPos,
    reach_squared: i32,
}

/// The pellets of one block that are in one head's reach.
#[derive(Clone, Copy, Debug, Default)]
struct BlockHits {
    block: u32,
    eater: u32,
    places: u32,
}

/// What one head would do to one pellet. Of those on a pellet, the lowest rank wins, then the lowest slot.
#[derive(Clone, Copy, Debug)]
struct Offer {
    address: Address,
    /// The squared fine distance, plus [`ONLY_PULLS`] if the head does not eat it.
    rank: u64,
    slot: u32,
    /// Where the pellet drifts to if it is only pulled, in fine units.
    to: IVec2,
}

/// What one band is asked in the feed phase, and what comes of it.
#[derive(Debug, Default)]
pub(super) struct Pickups {
    pub claims: Vec<(Eater, PelletId)>,
    pub meals: Vec<Meal>,
    /// Pellets that drifted out of their cells.
    pub leavers: Vec<Arrival>,
}

thread_local! {
    /// A thread uses one for band after band, so that its lists stay in the cache.
    static RESOLVER: RefCell<PickupResolver> = RefCell::default();
}

/// Lets the heads that `list_eaters` gives pull and eat a band's pellets.
pub(super) fn resolve(
    band: &mut PelletBand,
    pickups: &mut Pickups,
    rules: &Rules,
    list_eaters: impl FnOnce(&mut Vec<Eater>),
) {
    RESOLVER.with_borrow_mut(|resolver| {
        resolver.eaters.clear();
        list_eaters(&mut resolver.eaters);
        resolver.run(band, pickups, rules);
    });
}

/// Working memory. No result depends on what an earlier band left in it.
#[derive(Default)]
struct PickupResolver {
    eaters: Vec<Eater>,
    /// The loops that fill these two write an entry whether or not they keep it, since that is hard to predict.
    /// So they never shrink, and only their first entries count.
    lookups: Vec<Lookup>,
    hits: Vec<BlockHits>,
    /// Pellets that need an offer, each with the index of a head.
    exceptions: Vec<(Address, u32)>,
    offers: Vec<Offer>,
    /// Pellets that are due a new resting place.
    resting: Vec<Address>,
}

/// A pellet that has been pulled for this long gets a new resting place. That also keeps the two near enough for a
/// packed position.
fn most_pulled_ticks(rules: &Rules) -> u8 {
    rules.tick_rate.min(120) as u8
}

impl PickupResolver {
    fn run(&mut self, band: &mut PelletBand, pickups: &mut Pickups, rules: &Rules) {
        let magnet = Magnet::new(rules, band.grid);
        let lookups = self.list_lookups(band);
        let hits = self.find_hits(&band.blocks, lookups);
        for hits in &self.hits[..hits] {
            let block = &mut band.blocks[hits.block as usize];
            block.contested |= block.reached & hits.places as u16;
            block.reached |= hits.places as u16;
        }
        self.offer_claims(band, &mut pickups.claims, &magnet, rules);
        self.pull_uncontested(&mut band.blocks, hits, magnet);
        self.settle_offers(band, pickups, &magnet, rules);
        self.note_drift(band, hits, most_pulled_ticks(rules));
    }

    /// Lists the cells in each head's reach, and gives their count.
    #[inline(never)]
    fn list_lookups(&mut self, band: &PelletBand) -> usize {
        let (side, bits, mut count) = (band.grid.side() as u32, band.grid.cell_bits(), 0);
        let top = band.rows.start as i32;
        let [first_lines, last_lines] = [[0, top], [side as i32 - 1, band.rows.end as i32 - 1]]
            .map(|[x, y]| PackedPos::at(IVec2::new(x, y)).splat());
        for (index, eater) in (0..).zip(&self.eaters) {
            let (Area { min, max }, pixel) = (eater.reach(), eater.pixel);
            // The first column and row and the last, within the band.
            let lines = i32x4::from_array([min.x, min.y, max.x, max.y]) >> bits;
            let lines =
                i16x8::from_i32x8_saturate(cast([lines; 2])).max(first_lines).min(last_lines) - first_lines;
            let [left, top, right, bottom] = cast::<_, [[u16; 4]; 2]>(lines)[0].map(u32::from);
            let (first, more) = (top * side + left, [right - left, bottom - top]);
            let reach_squared = i32::from(eater.reach_px).pow(2);
            let lookup = |block| Lookup { block, eater: index, pixel, reach_squared };

            let most = count + ((more[0] + 2) * (more[1] + 2)) as usize;
            if self.lookups.len() < most {
                self.lookups.resize(most, lookup(0));
            }
            let room = &mut self.lookups[count..];
            if more[0] | more[1] <= 1 {
                let (room, wide, high) = (&mut room[..4], more[0] as usize & 1, more[1] as usize & 1);
                (room[0], room[1]) = (lookup(first), lookup(first + 1));
                (room[1 + wide], room[2 + wide]) = (lookup(first + side), lookup(first + side + 1));
                count += (1 + wide) << high;
            } else {
                for (row, room) in (0..=more[1]).zip(room.chunks_mut(more[0] as usize + 1)) {
                    (first + row * side..).zip(room).for_each(|(cell, room)| *room = lookup(cell));
                }
                count += ((more[0] + 1) * (more[1] + 1)) as usize;
            }
        }
        count
    }

    /// Makes `count` lookups, and those that crowded cells add. Gives the count of hits.
    #[inline(never)]
    fn find_hits(&mut self, blocks: &[PelletBlock], mut count: usize) -> usize {
        let mut found = 0;
        // Each round replaces the lookups with those for the next blocks of their cells.
        while count > 0 {
            if self.hits.len() < found + count {
                self.hits.resize(found + count, BlockHits::default());
            }
            let (lookups, hits, mut further) = (&mut self.lookups[..count], &mut self.hits[..], 0);
            let prefetch =
                |lookup: &Lookup| PelletBlock::prefetch(blocks.as_ptr().wrapping_add(lookup.block as usize));
            lookups.iter().take(BLOCKS_AHEAD).for_each(prefetch);
            for index in 0..count {
                lookups.get(index + BLOCKS_AHEAD).map(prefetch);
                let lookup = lookups[index];
                let block = &blocks[lookup.block as usize];
                let places = block.pixels.within_squared(lookup.pixel, lookup.reach_squared);
                hits[found] = BlockHits { block: lookup.block, eater: lookup.eater, places };
                found += usize::from(places != 0);
                lookups[further] = Lookup { block: block.next, ..lookup };
                further += usize::from(block.next != 0);
            }
            count = further;
        }
        found
    }

    fn offer_claims(
        &mut self,
        band: &mut PelletBand,
        claims: &mut Vec<(Eater, PelletId)>,
        magnet: &Magnet,
        rules: &Rules,
    ) {
        for (eater, id) in claims.drain(..) {
            let (first_offer, reach) = (self.offers.len(), eater.reach());
            band.grid.rows(reach, |row, columns| {
                let cells = columns.filter(|_| band.rows.contains(&row)).map(|column| band.cell(column, row));
                for block in cells.flat_map(|cell| band.blocks_of(cell)) {
                    let near = band.pellets_at(block, band.blocks[block].pixels.inside(reach));
                    let offers =
                        near.filter(|(_, pellet)| pellet.id == id).filter_map(|(address, pellet)| {
                            Offer::new(&eater, address, &pellet, rules.claim_slack, magnet, rules)
                        });
                    self.offers.extend(offers.filter(|offer| offer.rank < ONLY_PULLS));
                }
            });
            for Offer { address, .. } in &self.offers[first_offer..] {
                // Only a block with hits has its marks cleared, and only there does anyone read them.
                let block = &mut band.blocks[address.block()];
                block.contested |= block.reached & 1 << address.place();
            }
        }
    }

    /// Moves each pellet that has one head in reach, is too far from it to be eaten, and stays in its cell.
    #[inline(never)]
    fn pull_uncontested(&mut self, blocks: &mut [PelletBlock], hits: usize, magnet: Magnet) {
        let (all_hits, eaters, mut next) = (&mut self.hits[..hits], &self.eaters[..], 0);
        // One loop visits the quarters of all hits, so that no loop's end is mispredicted for each.
        while let Some(hits) = all_hits.get_mut(next) {
            let first = hits.places.trailing_zeros() & 0b1100;
            let places = hits.places >> first & 0xf;
            hits.places ^= places << first;
            next += usize::from(hits.places == 0);

            let block = &mut blocks[hits.block as usize];
            let contested = u32::from(block.contested) >> first & places;
            let pull = magnet.pull_quarter(
                &eaters[hits.eater as usize],
                block,
                first as usize / 4,
                places ^ contested,
            );
            block.pulled |= (pull.pulled << first) as u16;
            for place in ones((pull.left | contested) << first) {
                self.exceptions.push((Address::new(hits.block as usize, place), hits.eater));
            }
        }
    }

    #[inline(never)]
    fn settle_offers(
        &mut self,
        band: &mut PelletBand,
        pickups: &mut Pickups,
        magnet: &Magnet,
        rules: &Rules,
    ) {
        self.exceptions.iter().for_each(|&(address, _)| band.preload_details(address));
        self.offers.extend(self.exceptions.drain(..).filter_map(|(address, eater)| {
            Offer::new(&self.eaters[eater as usize], address, &band.pellet(address), 0, magnet, rules)
        }));
        self.offers.sort_unstable_by_key(|offer| offer.address);
        for rivals in self.offers.chunk_by(|one, other| one.address == other.address) {
            let best = rivals.iter().min_by_key(|offer| (offer.rank, offer.slot));
            let Some(&Offer { address, rank, slot, to }) = best else { continue };
            if rank < ONLY_PULLS {
                pickups.meals.push(Meal { slot, pellet: band.remove(address) });
                continue;
            }
            let (block, place) = (&mut band.blocks[address.block()], address.place());
            let from = block.pixels.0[place].pixel(to_pixel(to));
            block.set_position(place, to);
            block.pulled |= 1 << place;
            if !band.grid.in_one_cell(from, to_pixel(to)) {
                let pulled_ticks = (block.pulled_ticks[place] + 1) % most_pulled_ticks(rules);
                if pulled_ticks == 0 {
                    band.rest(address);
                }
                pickups
                    .leavers
                    .push(Arrival { pellet: band.pellet(address), pulled_ticks: Some(pulled_ticks) });
                band.vacate(address, from);
            }
        }
        self.offers.clear();
    }

    /// Gives a new resting place to each pellet that has stopped or has been pulled for long, and clears the marks.
    #[inline(never)]
    fn note_drift(&mut self, band: &mut PelletBand, hits: usize, most_ticks: u8) {
        let mut note = |block: u32, places: u16| {
            for place in ones(places) {
                self.resting.push(Address::new(block as usize, place));
            }
        };
        for index in band.drifting_blocks.drain(..) {
            let block = &mut band.blocks[index as usize];
            note(index, std::mem::take(&mut block.drifting) & !block.pulled);
        }
        for hits in &self.hits[..hits] {
            note(hits.block, band.blocks[hits.block as usize].end_pulling(most_ticks));
        }
        band.drifting_blocks.extend(self.hits[..hits].iter().map(|hits| hits.block));
        self.resting.iter().for_each(|&address| band.preload_details(address));
        self.resting.drain(..).for_each(|address| band.rest(address));
    }
}

impl Offer {
    /// `None` if the head neither eats nor pulls the pellet. It eats from `slack_px` beyond touching.
    #[inline]
    fn new(
        eater: &Eater,
        address: Address,
        pellet: &Pellet,
        slack_px: u16,
        magnet: &Magnet,
        rules: &Rules,
    ) -> Option<Self> {
        let Pull { distance_squared, to } = magnet.pull(eater, pellet.position);
        let touch_px = i32::from(eater.radius) + i32::from(rules.pellet_radius(pellet.worth));
        let eats = distance_squared < i64::from((touch_px + i32::from(slack_px)) * FINE).pow(2);
        let rank = distance_squared as u64 | if eats { 0 } else { ONLY_PULLS };
        (eats | to.is_some()).then_some(Self { address, rank, slot: eater.slot, to: to.unwrap_or_default() })
    }
}
