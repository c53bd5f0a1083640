//! Choosing among the three ways open to a snake under pivot steering.

use krait_proto::Heading;
use krait_proto::geometry::{Area, HeadingExt, IVec2};
use krait_proto::rules::RulesExt;

use crate::sim::world::{Head, World};

/// A lane that is free this far counts as safe.
const SAFE_PX: i32 = 130;
/// A snake goes straight on unless it wants to be at least 60° from that, or it would zigzag without pause.
const STRAIGHT_BONUS: i32 = 0x1555;

/// The safe direction nearest to `wanted`, or else the one that is free the furthest.
pub(super) fn choose(own: &Head, wanted: Heading, world: &World) -> Heading {
    let (rules, head, motion, radius) = (world.rules(), own.pixel(), &own.motion, own.radius);
    let headings = [0, 0x4000, -0x4000].map(|turn| motion.heading.turned(turn));
    let ways = headings.map(|heading| heading.offset(1));
    let to_wall =
        |way: IVec2| if way.element_sum() > 0 { rules.world as i32 - way.dot(head) } else { -way.dot(head) };
    let mut free_px = ways.map(|way| to_wall(way).min(SAFE_PX));
    if let Some(boundary) = world.modifiers().boundary_at(world.tick()) {
        for (way, free_px) in ways.iter().zip(&mut free_px) {
            let outside_px = (-boundary.room_px((head + way * SAFE_PX).as_vec2())).max(0.0) as i32;
            *free_px = (SAFE_PX - outside_px).min(*free_px);
        }
    }

    // Proxies are further apart than a body is wide, so a lane must be wide enough to catch one.
    let half_width_px = rules.contact_px(radius, radius).max(world.bodies().cover_px() / 2) + 4;
    let friends = world.modifiers().friends_of(own.slot);
    world.bodies().scan(Area::square(head, SAFE_PX), |proxy| {
        if proxy.slot() != own.slot && friends.include(proxy.slot()) {
            return;
        }
        let offset = proxy.at - head;
        for (way, free_px) in ways.iter().zip(&mut free_px) {
            if way.dot(offset) > 0 && way.perp_dot(offset).abs() < half_width_px {
                *free_px = way.dot(offset).min(*free_px);
            }
        }
    });

    // A turn that had to wait would be made somewhere that this check did not cover.
    if motion.since_pivot < radius.saturating_mul(2) {
        return motion.heading;
    }
    let appeal = |way: usize| i32::from(way == 0) * STRAIGHT_BONUS - headings[way].turn_to(wanted).abs();
    (0..3).max_by_key(|&way| (free_px[way], appeal(way))).map_or(motion.heading, |way| headings[way])
}
