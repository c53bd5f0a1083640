//! The state after a tick, as everything outside the simulation reads it.

use krait_proto::game::Who;
use krait_proto::geometry::{Area, IVec2};
use krait_proto::motion::{Motion, Trail};
use krait_proto::{Rules, SnakeId, Steering};

use super::world::{Death, Modifiers, Owner, Pellet, PelletChange, World};

/// A read-only view of the world between two ticks. It is one pointer, and any number of threads may share it.
///
/// Snakes are named by slot. Positions and areas are in pixels, except in a [`Motion`] or a [`Pellet`].
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a>(&'a World);

/// A living snake.
#[derive(Clone, Copy, Debug)]
pub struct SnakeState<'a> {
    pub id: SnakeId,
    pub motion: &'a Motion,
    /// In pixels.
    pub head: IVec2,
    pub radius: u8,
    pub segments: u16,
    pub ghost: bool,
    pub score: u32,
    /// What it steers by until it is told otherwise.
    pub steering: Steering,
    /// At least two nodes.
    pub trail: &'a Trail,
}

impl World {
    #[inline]
    pub fn frame(&self) -> Frame<'_> {
        Frame(self)
    }
}

impl<'a> Frame<'a> {
    /// The number of the last tick played.
    #[inline]
    pub fn tick(self) -> u64 {
        self.0.tick()
    }

    #[inline]
    pub fn rules(self) -> &'a Rules {
        self.0.rules()
    }

    /// How many slots there are, vacant or not.
    #[inline]
    pub fn slots(self) -> u32 {
        self.0.snakes().slots()
    }

    /// How many snakes are alive, ghosts included.
    #[inline]
    pub fn alive(self) -> usize {
        self.0.snakes().alive()
    }

    /// The slots of the living, in rising order.
    #[inline]
    pub fn living(self) -> impl Iterator<Item = u32> + 'a {
        self.0.snakes().living()
    }

    #[inline]
    pub fn is_alive(self, slot: u32) -> bool {
        self.0.snakes().is_alive(slot)
    }

    /// Whether `id`, which may come from anywhere, names a snake that is alive now.
    #[inline]
    pub fn holds(self, id: SnakeId) -> bool {
        self.0.snakes().holds(id)
    }

    /// The snake in a slot. Of a vacant slot, only the id means anything: it is that of its last snake.
    /// Fields that the caller does not read cost nothing.
    #[inline(always)]
    pub fn snake(self, slot: u32) -> SnakeState<'a> {
        self.0.snakes().state(slot)
    }

    #[inline]
    pub fn owner(self, slot: u32) -> Owner {
        self.0.snakes().owner(slot)
    }

    #[inline]
    pub fn who(self, slot: u32) -> Who {
        self.0.snakes().who(slot)
    }

    /// What a game has set.
    #[inline]
    pub fn modifiers(self) -> &'a Modifiers {
        self.0.modifiers()
    }

    /// Starts loading what [`Self::snake`] reads.
    #[inline]
    pub fn prefetch_snake(self, slot: u32) {
        self.0.snakes().prefetch(slot);
    }

    /// Starts loading a snake's newest nodes. [`Self::prefetch_snake`] should have had time to work.
    #[inline]
    pub fn prefetch_neck(self, slot: u32) {
        self.0.snakes().prefetch_neck(slot);
    }

    /// Appends the slot of every snake with a part in `area`. A slot may come many times, and so may that of a
    /// snake just outside.
    #[inline(always)]
    pub fn list_slots(self, area: Area, slots: &mut Vec<u32>) {
        let bodies = self.0.bodies();
        bodies.list_slots(area.grown(bodies.cover_px()), slots);
    }

    /// Starts loading what [`Self::list_slots`] reads, even if the area has moved a little by then.
    #[inline]
    pub fn prefetch_area(self, area: Area) {
        let bodies = self.0.bodies();
        bodies.prefetch_area(area.grown(bodies.cover_px() * 3 / 2));
    }

    /// Counts how much body lies in each square of a map of `area`, which has `columns` squares to a row and as
    /// many rows as `counts` has room for, from the top left. A count of one stands for four nodes.
    pub fn density(self, area: Area, columns: usize, counts: &mut [u32]) {
        self.0.bodies().density(area, columns, counts);
    }

    /// The last tick's deaths in order of slot, and then any that a game has caused since.
    #[inline]
    pub fn deaths(self) -> &'a [Death] {
        self.0.deaths()
    }

    #[inline]
    pub fn pellet_count(self) -> usize {
        self.0.food().count()
    }

    /// How many pellets are of a game's own kinds.
    pub fn pellets_of_kinds(self) -> usize {
        self.0.food().count_of_kinds()
    }

    /// Every pellet, in no useful order.
    #[inline]
    pub fn pellets(self) -> impl Iterator<Item = Pellet> + 'a {
        self.0.food().pellets()
    }

    /// Visits each pellet whose present pixel is in `area`, in no useful order.
    #[inline(always)]
    pub fn pellets_in(self, area: Area, visit: impl FnMut(Pellet)) {
        self.0.food().pellets_in(area, visit);
    }

    /// Visits each pellet that a head has pulled from its [resting place](Pellet::resting), in no useful
    /// order. One may come more than once.
    pub fn drifting_pellets(self, visit: impl FnMut(Pellet)) {
        self.0.food().drifting().for_each(visit);
    }

    /// Starts loading what [`Self::pellets_in`] reads.
    #[inline]
    pub fn prefetch_pellets(self, area: Area) {
        self.0.food().prefetch_area(area);
    }

    /// What happened to pellets from the end of the tick before to the end of the last one. Applied in order to
    /// the ids, resting places and worths of that tick's pellets, they give this one's.
    #[inline]
    pub fn pellet_changes(self) -> &'a [PelletChange] {
        self.0.food().changes()
    }
}
