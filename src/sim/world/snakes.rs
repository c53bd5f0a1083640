//! Every snake's state, in arrays that are kept in the order of the map.
//!
//! A snake has a *slot*, which names it for life, and an *index* into the arrays, which changes whenever they are
//! sorted. Only a phase's inner loops use indexes.

use krait_proto::game::Who;
use krait_proto::geometry::{IVec2, to_pixel};
use krait_proto::motion::{Motion, Trail};
use krait_proto::prefetch::prefetch;
use krait_proto::random::Digest;
use krait_proto::{PlayerId, Rules, SnakeId, Steering};

use super::Parallelism;
use super::bodies::BodyProxy;
use super::grid::ones;
use crate::settings::MAX_SLOTS;
use crate::sim::SnakeState;

/// A task takes this many neighbouring indexes: a *chunk*.
pub const CHUNK: usize = 1024;
/// Snakes are sorted by tiles of the map this many bits wide and high, then by group, then from left to right.
const TILE_BITS: [u32; 2] = [15, 11];
/// The clearance of a vacant slot.
pub(super) const NEVER_TESTED: i16 = i16::MAX;
/// The newest nodes that a snapshot usually reads: a cache line of them.
const NECK_NODES: usize = 8;
const SLOT_BITS: u32 = MAX_SLOTS.ilog2();

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Life {
    #[default]
    Vacant,
    /// Newly spawned: it neither kills, dies by contact, eats nor boosts.
    Ghost,
    Solid,
}

/// What nearly every phase reads of a snake, in half a cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub struct Head {
    pub motion: Motion,
    pub slot: u32,
    pub generation: u16,
    pub segments: u16,
    pub radius: u8,
    pub life: Life,
    /// What boosting has yet to leave behind, in hundredths of a point.
    pub boost_leftover: u8,
    /// Above 0, the pixels from its reach to the nearest pellet. Below 0, minus the ticks for which it will be fed
    /// without measuring that. At 0 it must measure. See `food::proximity`.
    pub food_clearance: i8,
}

impl Head {
    #[inline]
    pub fn id(&self) -> SnakeId {
        SnakeId { slot: self.slot, generation: self.generation }
    }

    #[inline]
    pub fn pixel(&self) -> IVec2 {
        to_pixel(self.motion.position)
    }

    #[inline]
    pub(super) fn resize(&mut self, score: u32, rules: &Rules) {
        self.segments = rules.segments(score);
        self.radius = rules.radius(self.segments);
    }
}

/// Whose a snake is, and how it looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Owner {
    /// `None` for a bot.
    pub player: Option<PlayerId>,
    pub skin: u8,
}

/// A vacant slot has an index too, where only its head's slot, generation and life mean anything.
#[derive(Debug, Default)]
pub struct Snakes {
    /// These are by index.
    pub(in crate::sim) heads: Vec<Head>,
    pub(super) scores: Vec<u32>,
    pub(super) steering: Vec<Steering>,
    pub(super) trails: Vec<Trail>,
    /// How far things may close in on each head before it must be tested for collisions. See `collision`.
    pub(super) clearances: Vec<i16>,
    /// These are by slot; the last has a bit for each.
    indexes: Vec<u32>,
    owners: Vec<Owner>,
    living: Vec<u64>,
    pub(super) alive_by_chunk: Vec<u32>,
    alive: usize,
    /// A snake's group is its slot modulo this, which is at most 64.
    pub(super) groups: u32,
    sort_keys: Vec<u64>,
    /// The last sort, as the index that each index in turn was swapped with.
    swaps: Vec<u32>,
}

impl Snakes {
    pub(super) fn new() -> Self {
        Self { groups: 1, ..Self::default() }
    }

    /// Adds vacant slots until there are `slots`.
    pub(super) fn grow(&mut self, slots: u32) {
        let (added, count) = (self.slots()..slots, slots as usize);
        self.heads.extend(added.clone().map(|slot| Head { slot, ..Head::default() }));
        self.scores.resize(count, 0);
        self.steering.resize(count, Steering::default());
        // Snakes that spawn together would otherwise all lay their proxies in the same ticks.
        self.trails.extend(added.clone().map(Trail::numbered_from));
        self.clearances.resize(count, NEVER_TESTED);
        self.indexes.extend(added);
        self.owners.resize(count, Owner::default());
        self.living.resize(count.div_ceil(64), 0);
        self.alive_by_chunk.resize(count.div_ceil(CHUNK), 0);
        self.sort_keys.reserve_exact(count - self.sort_keys.len());
        self.swaps.reserve_exact(count - self.swaps.len());
    }

    #[inline]
    pub fn slots(&self) -> u32 {
        self.indexes.len() as u32
    }

    /// How many are alive, ghosts included.
    #[inline]
    pub fn alive(&self) -> usize {
        self.alive
    }

    /// Whether nobody is alive in a chunk. Sorting gathers the vacant slots in such chunks.
    #[inline]
    pub(in crate::sim) fn is_idle(&self, chunk: usize) -> bool {
        self.alive_by_chunk[chunk] == 0
    }

    /// The slots of the living, in rising order.
    pub fn living(&self) -> impl Iterator<Item = u32> {
        slots_of(self.living.iter().copied())
    }

    /// The vacant slots below `end`, in rising order.
    pub(in crate::sim) fn vacant_below(&self, end: u32) -> impl Iterator<Item = u32> {
        slots_of(self.living.iter().map(|word| !word)).take_while(move |&slot| slot < end)
    }

    #[inline]
    pub fn is_alive(&self, slot: u32) -> bool {
        self.living[slot as usize / 64] >> (slot % 64) & 1 == 1
    }

    /// Whether `id`, which may come from anywhere, names a snake that is alive now.
    #[inline]
    pub fn holds(&self, id: SnakeId) -> bool {
        id.slot < self.slots() && self.is_alive(id.slot) && self.id(id.slot) == id
    }

    #[inline(always)]
    pub(in crate::sim) fn index_of(&self, slot: u32) -> usize {
        self.indexes[slot as usize] as usize
    }

    #[inline(always)]
    pub(in crate::sim) fn head_of(&self, slot: u32) -> &Head {
        &self.heads[self.index_of(slot)]
    }

    /// The snake in a slot, or the last that was.
    #[inline]
    pub fn id(&self, slot: u32) -> SnakeId {
        self.head_of(slot).id()
    }

    #[inline]
    pub fn owner(&self, slot: u32) -> Owner {
        self.owners[slot as usize]
    }

    pub fn who(&self, slot: u32) -> Who {
        Who { snake: self.id(slot), player: self.owner(slot).player }
    }

    #[inline(always)]
    pub fn state(&self, slot: u32) -> SnakeState<'_> {
        let index = self.index_of(slot);
        let head = &self.heads[index];
        SnakeState {
            id: head.id(),
            motion: &head.motion,
            head: head.pixel(),
            radius: head.radius,
            segments: head.segments,
            ghost: head.life == Life::Ghost,
            score: self.scores[index],
            steering: self.steering[index],
            trail: &self.trails[index],
        }
    }

    /// The head of a proxy's snake, and the squared fine distance from `position` to what the proxy stands for.
    #[inline]
    pub(super) fn measure(&self, proxy: BodyProxy, position: IVec2) -> (&Head, i64) {
        let index = self.index_of(proxy.slot());
        let head = &self.heads[index];
        (head, proxy.distance_squared(position, &self.trails[index], head.motion.position))
    }

    /// Starts loading a snake's head and the ends of its trail, but not its nodes.
    #[inline]
    pub fn prefetch(&self, slot: u32) {
        prefetch(&self.heads[self.index_of(slot)]);
        prefetch(&self.trails[self.index_of(slot)]);
    }

    /// Starts loading a snake's newest nodes.
    #[inline]
    pub fn prefetch_neck(&self, slot: u32) {
        let nodes = self.trails[self.index_of(slot)].nodes();
        [nodes.back(), nodes.get(nodes.len().saturating_sub(NECK_NODES))]
            .into_iter()
            .flatten()
            .for_each(prefetch);
    }

    /// Starts a life in `head`'s slot, which is vacant. The caller lays its trail.
    pub(super) fn occupy(&mut self, head: Head, score: u32, owner: Owner) {
        let (slot, index) = (head.slot as usize, self.index_of(head.slot));
        (self.heads[index], self.scores[index], self.clearances[index]) = (head, score, 0);
        self.owners[slot] = owner;
        self.living[slot / 64] |= 1 << (slot % 64);
        self.alive_by_chunk[index / CHUNK] += 1;
        self.alive += 1;
    }

    /// Has every living head tested for collisions in the next tick.
    pub(super) fn forget_clearances(&mut self) {
        let living =
            self.heads.iter().zip(&mut self.clearances).filter(|(head, _)| head.life != Life::Vacant);
        living.for_each(|(_, clearance)| *clearance = 0);
    }

    pub(super) fn vacate(&mut self, slot: u32) {
        let index = self.index_of(slot);
        (self.heads[index].life, self.clearances[index]) = (Life::Vacant, NEVER_TESTED);
        self.living[slot as usize / 64] &= !(1 << (slot % 64));
        self.alive_by_chunk[index / CHUNK] -= 1;
        self.alive -= 1;
    }

    /// Makes neighbours on the map neighbours in memory, and puts vacant slots last.
    pub(super) fn sort(&mut self, parallelism: Parallelism) {
        self.sort_keys.clear();
        self.sort_keys.extend(self.heads.iter().map(|head| {
            // A coordinate has 20 bits, and so has a slot.
            let [x, y] = head.pixel().max(IVec2::ZERO).as_u64vec2().to_array();
            let tile = (y >> TILE_BITS[1]) << 8 | x >> TILE_BITS[0];
            let place = tile << 26 | u64::from(head.slot % self.groups) << 20 | x;
            (if head.life == Life::Vacant { u64::MAX } else { place }) << SLOT_BITS | u64::from(head.slot)
        }));
        parallelism.sort(&mut self.sort_keys);

        self.swaps.clear();
        for (index, &key) in (0..).zip(&self.sort_keys) {
            let slot = (key % (1 << SLOT_BITS)) as usize;
            let from = self.indexes[slot];
            self.indexes[self.heads[index as usize].slot as usize] = from;
            self.indexes[slot] = index;
            self.heads.swap(index as usize, from as usize);
            self.swaps.push(from);
        }
        let Self { swaps, scores, steering, trails, clearances, .. } = self;
        parallelism.join(
            || reorder(swaps, trails),
            || {
                reorder(swaps, scores);
                reorder(swaps, steering);
                reorder(swaps, clearances);
            },
        );
        for (chunk, alive) in self.alive_by_chunk.iter_mut().enumerate() {
            *alive = self.alive.saturating_sub(chunk * CHUNK).min(CHUNK) as u32;
        }
    }

    /// Does to another array by index what the last sort did to these.
    pub(in crate::sim) fn repeat_sort<T>(&self, array: &mut [T]) {
        reorder(&self.swaps, array);
    }

    pub(super) fn digest(&self, digest: &mut Digest) {
        for snake in self.living().map(|slot| self.state(slot)) {
            digest.add(u64::from(snake.id.slot) << 16 | u64::from(snake.id.generation));
            digest.add(snake.ghost);
            digest.add_point(snake.motion.position);
            digest.add(snake.motion.heading.0);
            digest.add(snake.score);
            snake.trail.nodes().iter().for_each(|&node| digest.add_point(node));
        }
    }
}

fn reorder<T>(swaps: &[u32], array: &mut [T]) {
    swaps.iter().enumerate().for_each(|(index, &other)| array.swap(index, other as usize));
}

/// The slots whose bits are set.
fn slots_of(words: impl Iterator<Item = u64>) -> impl Iterator<Item = u32> {
    words.enumerate().flat_map(|(word, bits)| ones(bits).map(move |bit| (word * 64 + bit) as u32))
}
