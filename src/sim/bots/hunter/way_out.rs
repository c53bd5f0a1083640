//! Noticing that a body is closing round a hunter, long before a rollout would run into it.

use krait_proto::Heading;
use krait_proto::geometry::{HeadingExt, IVec2};

use super::QUARTER_TURN;
use super::surroundings::Surroundings;

const FULL_TURN: i32 = 4 * QUARTER_TURN;
/// A body that covers this much of the view round the head is closing. A straight one covers under half.
const CLOSING: i32 = FULL_TURN * 200 / 360;
/// A shorter outline cannot hold a snake.
const FEWEST_POINTS: usize = 20;

/// The way through the gap in the rival's body that most nearly surrounds the hunter, if one does.
pub fn find(surroundings: &Surroundings) -> Option<Heading> {
    let outlines = surroundings.rivals.iter().map(|rival| &surroundings.points[rival.points.clone()]);
    let arcs = outlines.filter(|outline| outline.len() >= FEWEST_POINTS).map(covered_arc);
    let (_, way) = arcs.filter(|(angle, _)| (CLOSING..FULL_TURN).contains(angle)).max_by_key(|arc| arc.0)?;
    Some(way)
}

/// The angle that an outline covers as seen from the origin, and a way through the rest. That way keeps to the
/// tail's side, since the head is closing the gap from the other.
fn covered_arc(outline: &[IVec2]) -> (i32, Heading) {
    let to_head = Heading::along(outline[0]);
    let (mut bearing, mut turn, mut least, mut most) = (to_head, 0, 0, 0);
    for next in outline.iter().step_by(2).map(|&point| Heading::along(point)) {
        turn += bearing.turn_to(next);
        (bearing, least, most) = (next, least.min(turn), most.max(turn));
    }
    let third_of_gap = (FULL_TURN - (most - least)) / 3;
    (most - least, to_head.turned(if most > -least { most + third_of_gap } else { least - third_of_gap }))
}
