//! How another snake was moving in a snapshot, and how it will most likely go on.

use crate::geometry::{HeadingExt, IVec2, to_fine};
use crate::motion::Motion;
use crate::snapshot::SeenSnake;
use crate::{Heading, Rules, Steering, SteeringMode};

/// Nodes lie on whole pixels, so a direction is taken over at least this far...
const CHORD_PX: f32 = 14.0;
/// ...and a bend between two such chords counts only above this, about 8°.
const LEAST_BEND: i32 = 0x600;

/// From its intent if the snapshot has that, and else from the shape of its neck.
pub(super) fn of(seen: &SeenSnake, nodes: &[IVec2], rules: &Rules) -> (Motion, Steering) {
    let pivots = rules.steering == SteeringMode::Pivot;
    let (heading, wanted) = match seen.intent {
        Some(intent) => (intent.heading(), intent.wanted()),
        None if pivots => {
            let behind = nodes.iter().rfind(|&&node| node != seen.head).unwrap_or(&seen.head);
            [Heading::along(seen.head - behind).squared_off(); 2].into()
        }
        None => along_neck(seen.head, nodes),
    };
    let mut motion = Motion::new(to_fine(seen.head), heading);
    if pivots && wanted != heading {
        let is_in_line = |node: &&IVec2| (seen.head - *node).perp_dot(heading.offset(1)) == 0;
        let corner = nodes.iter().rev().take(u8::MAX.into()).take_while(is_in_line).last();
        motion.since_pivot = corner.map_or(0, |corner| corner.manhattan_distance(seen.head).min(255) as u8);
    }
    (motion, Steering::new(wanted, seen.boosting))
}

/// The heading at the head, and the one that it will have after as much bend again as its neck has.
fn along_neck(head: IVec2, nodes: &[IVec2]) -> (Heading, Heading) {
    let mut behind = nodes.iter().rev().copied().take(32);
    let mut chord_from = |end: IVec2| behind.find(|node| node.as_vec2().distance(end.as_vec2()) >= CHORD_PX);
    let middle = chord_from(head).unwrap_or(nodes[0]);
    let start = chord_from(middle).unwrap_or(middle);
    let front = Heading::along(head - middle);
    let bend = if start == middle { 0 } else { Heading::along(middle - start).turn_to(front) };
    if bend.abs() < LEAST_BEND {
        [Heading::along(head - start); 2].into()
    } else {
        (front.turned(bend / 2), front.turned(bend))
    }
}
