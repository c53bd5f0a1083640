//! Every snake's state, as one array for each kind of use, indexed by slot.

use krait_proto::game::Who;
use krait_proto::geometry::{IVec2, to_pixel};
use krait_proto::motion::{Motion, Trail};
use krait_proto::prefetch::prefetch;
use krait_proto::random::Digest;
use krait_proto::{PlayerId, Rules, SnakeId, Steering};

use crate::sim::SnakeState;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Life {
    #[default]
    Vacant,
    /// Newly spawned: it neither kills, dies by contact, eats nor boosts.
    Ghost,
    Solid,
}

/// The small facts that nearly every phase reads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Status {
    pub life: Life,
    pub radius: u8,
    pub segments: u16,
    pub generation: u16,
}

impl Status {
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

/// Only `status` means anything in a vacant slot.
#[derive(Debug)]
pub struct Snakes {
    pub status: Vec<Status>,
    pub motion: Vec<Motion>,
    pub score: Vec<u32>,
    pub trail: Vec<Trail>,
    pub owner: Vec<Owner>,
    pub(super) steering: Vec<Steering>,
    /// What boosting has yet to leave behind, in hundredths of a point.
    pub(super) boost_leftover: Vec<u8>,
    pub(super) alive: usize,
}

impl Snakes {
    pub(super) fn new(slots: u32) -> Self {
        let slots = slots as usize;
        Self {
            status: vec![Status::default(); slots],
            motion: vec![Motion::default(); slots],
            score: vec![0; slots],
            // Snakes that spawn together would otherwise all lay their markers in the same ticks.
            trail: (0..slots as u32).map(Trail::numbered_from).collect(),
            owner: vec![Owner::default(); slots],
            steering: vec![Steering::default(); slots],
            boost_leftover: vec![0; slots],
            alive: 0,
        }
    }

    #[inline]
    pub fn slots(&self) -> u32 {
        self.status.len() as u32
    }

    #[inline(always)]
    pub fn state(&self, slot: u32) -> SnakeState<'_> {
        let (index, status) = (slot as usize, self.status[slot as usize]);
        SnakeState {
            id: self.id(slot),
            motion: &self.motion[index],
            head: self.head(slot),
            radius: status.radius,
            segments: status.segments,
            ghost: status.life == Life::Ghost,
            score: self.score[index],
            steering: self.steering.get(index).copied().unwrap_or_default(),
            trail: &self.trail[index],
        }
    }

    #[inline]
    pub fn owner(&self, slot: u32) -> Owner {
        self.owner[slot as usize]
    }

    /// How many are alive, ghosts included.
    pub fn alive(&self) -> usize {
        self.alive
    }

    /// The slots of the living, in rising order.
    pub fn living(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.status).filter(|(_, status)| status.life != Life::Vacant).map(|(slot, _)| slot)
    }

    #[inline]
    pub fn is_alive(&self, slot: u32) -> bool {
        self.status[slot as usize].life != Life::Vacant
    }

    /// Whether `id`, which may come from anywhere, names a snake that is alive now.
    pub fn holds(&self, id: SnakeId) -> bool {
        (id.slot as usize) < self.status.len() && self.is_alive(id.slot) && self.id(id.slot) == id
    }

    /// The snake in a slot, or the last that was.
    #[inline]
    pub fn id(&self, slot: u32) -> SnakeId {
        SnakeId { slot, generation: self.status[slot as usize].generation }
    }

    pub fn who(&self, slot: u32) -> Who {
        Who { snake: self.id(slot), player: self.owner[slot as usize].player }
    }

    /// In pixels.
    #[inline]
    pub fn head(&self, slot: u32) -> IVec2 {
        to_pixel(self.motion[slot as usize].position)
    }

    /// Starts loading what a snapshot reads of a snake, but for its nodes.
    #[inline]
    pub fn prefetch(&self, slot: u32) {
        prefetch(&self.status[slot as usize]);
        prefetch(&self.motion[slot as usize]);
        prefetch(&self.trail[slot as usize]);
    }

    /// Starts loading a snake's newest nodes.
    #[inline]
    pub fn prefetch_neck(&self, slot: u32) {
        let nodes = self.trail[slot as usize].nodes();
        [nodes.back(), nodes.get(nodes.len().wrapping_sub(3))].into_iter().flatten().for_each(prefetch);
    }

    pub(super) fn digest(&self, digest: &mut Digest) {
        for slot in self.living() {
            let index = slot as usize;
            digest.add(u64::from(slot) << 16 | u64::from(self.status[index].generation));
            digest.add(self.status[index].life as u8);
            digest.add_point(self.motion[index].position);
            digest.add(self.motion[index].heading.0);
            digest.add(self.score[index]);
            self.trail[index].nodes().iter().for_each(|&node| digest.add_point(node));
        }
    }
}
