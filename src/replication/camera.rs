//! Where a client looks. The server decides, so no screen sees further than another.

use krait_proto::geometry::{Area, IVec2};
use krait_proto::rules::RulesExt;
use krait_proto::snapshot::{Header, OwnSnake};
use krait_proto::{Rules, SnakeId};

use crate::sim::world::World;

/// Where one client looks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Camera {
    /// The snake to follow while the client has none: its killer, or a spectator's choice.
    pub watching: Option<SnakeId>,
    /// Where it last looked, and stays when there is nobody to follow.
    centre: Option<IVec2>,
    segments: u16,
}

impl Camera {
    /// Follows the snake in `own_slot` if it is alive, or else the one watched, or else `fallback`.
    pub fn aim(&mut self, world: &World, own_slot: Option<u32>, fallback: Option<SnakeId>) -> Header {
        let snakes = world.snakes();
        let own_slot = own_slot.filter(|&slot| snakes.is_alive(slot));
        let other = || [self.watching, fallback].into_iter().flatten().find(|&id| snakes.holds(id));
        let focus = own_slot.map(|slot| snakes.id(slot)).or_else(other);
        if let Some(SnakeId { slot, .. }) = focus {
            (self.centre, self.segments) = (Some(snakes.head(slot)), snakes.status[slot as usize].segments);
        }
        Header {
            tick: world.tick(),
            inputs_ahead: i16::MIN,
            centre: self.centre.unwrap_or(IVec2::splat(world.rules().world as i32 / 2)),
            view_segments: self.segments,
            focus,
            own: own_slot.map(|slot| OwnSnake {
                motion: snakes.motion[slot as usize],
                score: snakes.score[slot as usize],
            }),
        }
    }

    /// The view that it last had, with its margin.
    pub fn sight(&self, rules: &Rules) -> Option<Area> {
        self.centre.map(|centre| Area::around(centre, rules.view_reach(self.segments)))
    }
}

/// A header's view, with its margin.
pub(super) fn sight(header: &Header, rules: &Rules) -> Area {
    Area::around(header.centre, rules.view_reach(header.view_segments))
}
