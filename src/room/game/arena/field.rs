//! A game's commands to what snakes move among: pellets and the boundary.

use std::time::Duration;

use krait_proto::boundary::{self, Boundary, Disc};
use krait_proto::client::{Circle, Point};
use krait_proto::game::PELLET_KINDS;

use super::Arena;
use crate::room::game::error::within;
use crate::room::game::{CommandError, Pellet};

/// Pellets of a game's own kinds in the world at once.
const MAX_PELLETS_OF_KINDS: usize = 50_000;
/// Ordinary pellets expire, and merge where they are thick. At this worth, 65 of them still fit in one.
const MAX_ORDINARY_WORTH: u16 = 1000;
const MAX_ORDINARY_PER_TICK: usize = 50_000;

/// # Pellets and the boundary
impl Arena<'_> {
    /// Places a pellet that gives `worth` points, which may be none.
    ///
    /// One of `kind` 0 is like those that snakes drop: it may merge with others, and lasts `drop_life_ms`. It is worth 1
    /// to 1,000, and a tick may place 50,000. Kinds 1 to 15 are the game's own. Those stay until they are eaten or
    /// cleared, the game hears when they are eaten, and there may be 50,000 at once.
    pub fn place_pellet(&mut self, place: Point, worth: u16, kind: u8) -> Result<(), CommandError> {
        let pixel = self.pixel(place)?;
        if within("a pellet's kind", kind, 0..=PELLET_KINDS)? == 0 {
            within("an ordinary pellet's worth", worth, 1..=MAX_ORDINARY_WORTH)?;
            if self.data.ordinary_pellets_placed == MAX_ORDINARY_PER_TICK {
                let problem = format!("this tick has placed its {MAX_ORDINARY_PER_TICK} ordinary pellets");
                return Err(CommandError::TooMany(problem));
            }
            self.data.ordinary_pellets_placed += 1;
            self.room.simulation.world.place_pellet(pixel, worth);
        } else if self.frame().pellets_of_kinds() < MAX_PELLETS_OF_KINDS {
            self.room.simulation.world.place_pellet_of_kind(pixel, worth, kind);
        } else {
            return Err(CommandError::TooMany(format!(
                "the room has {MAX_PELLETS_OF_KINDS} pellets of the game's own kinds"
            )));
        }
        Ok(())
    }

    /// Removes those of the pellets within `radius` of `place` that `choose` picks, and gives their count. The radius may
    /// be infinite. The world's natural pellets grow again elsewhere, as when they are eaten.
    pub fn clear_pellets(
        &mut self,
        place: Point,
        radius: f32,
        mut choose: impl FnMut(&Pellet) -> bool,
    ) -> Result<usize, CommandError> {
        self.pixel(place)?;
        let area = self.area_around(place, within("a radius", radius, 0.0..=f32::INFINITY)?);
        let mut choose = |pellet: Pellet| pellet.position.distance(place) <= radius && choose(&pellet);
        Ok(area.map_or(0, |area| {
            self.room.simulation.world.clear_pellets(area, |pellet| choose(Pellet::of(pellet)))
        }))
    }

    /// Where the boundary is, if there is one.
    pub fn boundary(&self) -> Option<Circle> {
        let Disc { centre, radius } = self.frame().modifiers().boundary_at(self.tick())?;
        Some(Circle { centre: Point { x: centre.x, y: centre.y }, radius })
    }

    /// Moves the boundary evenly to `goal`, in up to a day. A head outside it dies. Without one so far, it is there at once.
    ///
    /// The centre must be inside the walls, and the radius at most twice the world's side.
    pub fn move_boundary(&mut self, goal: Circle, duration: Duration) -> Result<(), CommandError> {
        let (to, ticks) = (self.whole_circle(goal)?, self.ticks_in(duration)?);
        let from = self.boundary().map_or(Ok(to), |now| self.whole_circle(now))?;
        self.set_boundary(Some(Boundary { from, to, start_tick: self.tick(), ticks }));
        self.refuse_old_clients();
        Ok(())
    }

    /// Leaves only the walls.
    pub fn remove_boundary(&mut self) {
        self.set_boundary(None);
    }

    /// Points out a circle to every player, in the arena and on the map, or with `None` no longer does. It harms nobody.
    /// Its limits are the boundary's.
    pub fn set_zone(&mut self, zone: Option<Circle>) -> Result<(), CommandError> {
        self.room.published.state.zone = zone.map(|zone| self.whole_circle(zone)).transpose()?;
        Ok(())
    }

    pub(super) fn set_boundary(&mut self, boundary: Option<Boundary>) {
        self.room.simulation.world.modifiers_mut().boundary = boundary;
        self.room.published.state.boundary = boundary;
    }

    fn whole_circle(&self, Circle { centre, radius }: Circle) -> Result<boundary::Circle, CommandError> {
        let [x, y] = self.pixel(centre)?.as_uvec2().to_array();
        let radius = within("a circle's radius", radius, 0.0..=2.0 * self.rules().world as f32)?;
        Ok(boundary::Circle { x, y, radius: radius.round() as u32 })
    }
}
