//! A hunter's surroundings as a small board of classic Snake, for the search in [`krait_tactics`].
//!
//! The search plays both sides for a few turns and then races them for the cells. So it sees a loop closing,
//! or a way to take a rival's room, well beyond the second that a rollout covers.

use krait_proto::Heading;
use krait_proto::geometry::{HeadingExt, IVec2, to_pixel};

use super::surroundings::Surroundings;
use krait_tactics::{Budget, Direction, MAX_HEALTH, Outlook, Point, Position, Searcher};

/// The hunter's head is in the middle. 121 cells fit the search's two-word bitboards.
const SIDE: i32 = 11;
/// About a turning radius.
const CELL_PX: i32 = 60;
const NODE_BUDGET: u64 = 100;
/// An estimate this low means that rivals reach far more of the board.
const URGENT_BELOW: i64 = -500;
/// Rivals that move in the search. The rest are walls.
const MOVING_RIVALS: usize = 2;

/// What a search found.
#[derive(Clone, Copy, Debug)]
pub struct Advice {
    pub heading: Heading,
    /// The hunter is being shut in.
    pub urgent: bool,
}

pub fn searcher() -> Searcher {
    Searcher::new(NODE_BUDGET as usize)
}

/// The board's y grows the same way as the world's, so its "up" is the world's down.
fn cell(point: IVec2) -> Point {
    let cell = (point + CELL_PX / 2).div_euclid(IVec2::splat(CELL_PX)) + SIDE / 2;
    Point::new(cell.x, cell.y)
}

/// `None` where there is nothing on the board to be shut in by.
pub fn advise(surroundings: &Surroundings, searcher: &mut Searcher) -> Option<Advice> {
    let on_board = |point: &IVec2| point.abs().max_element() < SIDE * CELL_PX / 2;
    if !surroundings.pivots && !surroundings.points.iter().any(on_board) {
        return None;
    }
    let decision = searcher.search(&map(surroundings), Budget::nodes(NODE_BUDGET));
    let heading = match decision.direction {
        Direction::Up => Heading::DOWN,
        Direction::Down => Heading::UP,
        Direction::Left => Heading::LEFT,
        Direction::Right => Heading::RIGHT,
    };
    let urgent = match decision.outlook {
        Outlook::LossIn(_) | Outlook::Draw => true,
        Outlook::Estimate(score) => score < URGENT_BELOW,
        Outlook::WinIn(_) => false,
    };
    Some(Advice { heading, urgent })
}

fn map(surroundings: &Surroundings) -> Position {
    // All snakes get one length, since size wins no head-on meeting here. It also keeps each tail where it is.
    let length = (SIDE * SIDE / 4) as usize;
    let mut position = Position::new(SIDE, SIDE);
    let head_and_neck = [IVec2::ZERO, -surroundings.motion.heading.squared_off().offset(CELL_PX)];
    // Under free steering its own body is no obstacle.
    let body = surroundings.body.iter().rev().copied().filter(|_| surroundings.pivots);
    position.add_snake(head_and_neck.into_iter().chain(body).map(cell), length, MAX_HEALTH);

    let mut moving = 0;
    for rival in &surroundings.rivals {
        let points = surroundings.points[rival.points.clone()].iter().copied();
        let body = [to_pixel(rival.motion.position)].into_iter().chain(points.clone()).map(cell);
        if moving < MOVING_RIVALS && position.add_snake(body, length, MAX_HEALTH) {
            moving += 1;
        } else {
            points.for_each(|point| position.add_wall(cell(point)));
        }
    }

    let offsets = (-SIDE / 2..=SIDE / 2).map(|line| line * CELL_PX);
    let centres = offsets.clone().flat_map(|y| offsets.clone().map(move |x| IVec2::new(x, y)));
    centres
        .filter(|&centre| !surroundings.field.contains(centre))
        .for_each(|centre| position.add_wall(cell(centre)));
    position.add_food(cell(surroundings.goal));
    position
}
