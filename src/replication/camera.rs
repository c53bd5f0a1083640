//! Where a client looks. The server decides, so no screen sees further than another.

use krait_proto::SnakeId;
use krait_proto::geometry::{Area, IVec2};
use krait_proto::rules::RulesExt;
use krait_proto::snapshot::{Header, OwnSnake};

use crate::sim::Frame;

/// Where one client last looked, which is where it stays when there is nobody to follow.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Camera {
    centre: Option<IVec2>,
    /// Those of the snake followed, and the distance to the edge of the margin that they earn.
    segments: u16,
    reach: IVec2,
}

impl Camera {
    /// Follows the snake in `own_slot` if it is alive, or else the living one that `other` gives.
    pub fn aim(
        &mut self,
        frame: Frame,
        own_slot: Option<u32>,
        other: impl FnOnce() -> Option<SnakeId>,
    ) -> Header {
        let own = own_slot.filter(|&slot| frame.is_alive(slot)).map(|slot| frame.snake(slot));
        let focus = own.or_else(|| Some(frame.snake(other()?.slot)));
        let segments = focus.map_or(self.segments, |snake| snake.segments);
        if self.centre.is_none() || segments != self.segments {
            (self.segments, self.reach) = (segments, frame.rules().view_reach(segments));
        }
        let middle = IVec2::splat(frame.rules().world as i32 / 2);
        Header {
            tick: frame.tick(),
            inputs_ahead: i16::MIN,
            centre: *self.centre.insert(focus.map(|snake| snake.head).or(self.centre).unwrap_or(middle)),
            view_segments: segments,
            focus: focus.map(|snake| snake.id),
            own: own.map(|snake| OwnSnake { motion: *snake.motion, score: snake.score }),
        }
    }

    /// The view that it last had, with its margin.
    #[inline]
    pub fn sight(&self) -> Option<Area> {
        self.centre.map(|centre| Area::around(centre, self.reach))
    }
}
