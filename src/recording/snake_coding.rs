//! The bits of a frame's snakes, as changes to those of the frame before. A keyframe has only arrivals.
//!
//! ```text
//! for each snake before   gone, or: nodes laid, change in length, the new nodes, head, condition
//! arrivals                a count, then each: who, skin, the whole body, head, condition
//! ```

use std::collections::VecDeque;

use krait_proto::bits::{BitReader, BitWriter, Malformed};
use krait_proto::geometry::IVec2;
use krait_proto::message::SKINS;

use super::state::{Condition, MAX_NODES, MAX_NODES_PER_SNAKE, NamedSnake, Snake, State, in_bounds};

/// A snake as the writer holds it. Distances are in pixels.
pub(super) struct WholeSnake {
    pub named: NamedSnake,
    pub skin: u8,
    pub condition: Condition,
    pub head: IVec2,
    /// From the tail to the neck; at least two.
    pub nodes: VecDeque<IVec2>,
}

pub(super) fn write_gone(out: &mut BitWriter) {
    out.flag(false);
}

/// For a snake that has laid `laid` nodes since it had `old_length` of them, and the condition `was`.
pub(super) fn write_survivor(
    snake: &WholeSnake,
    laid: usize,
    old_length: usize,
    was: Condition,
    out: &mut BitWriter,
) {
    out.flag(true);
    out.number(laid as u32, 1);
    out.signed(snake.nodes.len() as i32 - old_length as i32, 0);
    write_front(snake, laid, was, out);
}

pub(super) fn write_arrivals<'a>(snakes: impl Iterator<Item = &'a WholeSnake> + Clone, out: &mut BitWriter) {
    out.number(snakes.clone().count() as u32, 0);
    for snake in snakes {
        let nodes = &snake.nodes;
        snake.named.write(out);
        out.field(snake.skin.into(), 8);
        out.offset(nodes[0], 14);
        out.offset(nodes[1] - nodes[0], 3);
        out.number(nodes.len() as u32 - 2, 5);
        write_front(snake, nodes.len() - 2, Condition::default(), out);
    }
}

/// The newest `laid` nodes, each as its bend from the two before it; then the head and the condition.
fn write_front(snake: &WholeSnake, laid: usize, was: Condition, out: &mut BitWriter) {
    let nodes = &snake.nodes;
    for index in nodes.len() - laid..nodes.len() {
        out.offset(nodes[index] - straight_on(nodes[index - 2], nodes[index - 1]), 0);
    }
    out.offset(snake.head - nodes[nodes.len() - 1], 3);

    let Condition { score, radius, boosting, ghost } = snake.condition;
    out.flag(snake.condition != was);
    if snake.condition != was {
        out.flag(boosting);
        out.flag(ghost);
        out.unless_expected(radius.into(), was.radius.into(), 8);
        out.flag(score < was.score);
        out.wide(score.abs_diff(was.score).into());
    }
}

fn straight_on(from: IVec2, through: IVec2) -> IVec2 {
    2 * through - from
}

/// Adds snakes and their nodes to `now`, which has none.
pub(super) fn read(before: &State, bits: &mut BitReader, now: &mut State) -> Result<(), Malformed> {
    for old in &before.snakes {
        if !bits.flag()? {
            continue;
        }
        let (laid, growth) = (bits.number(1)?, bits.signed(0)?);
        let old_nodes = before.nodes(old);
        let trimmed =
            usize::try_from(laid as i32 - growth).ok().filter(|&count| count + 2 <= old_nodes.len());
        let kept = &old_nodes[trimmed.ok_or(Malformed("a body does not follow from the one before"))?..];
        read_front(old.clone(), kept, laid, bits, now)?;
    }

    let mut last_slot = None;
    for _ in 0..bits.number(0)? {
        let (named, skin) = (NamedSnake::read(bits)?, bits.field(8)? as u8 % SKINS);
        if last_slot.replace(named.id.slot) >= last_slot {
            return Err(Malformed("arrivals are out of order"));
        }
        let tail = in_bounds(bits.offset(14)?)?;
        let start = [tail, in_bounds(tail + bits.offset(3)?)?];
        let snake = Snake {
            named,
            skin,
            condition: Condition::default(),
            head: tail,
            nodes: 0..0,
            attributes: Default::default(),
        };
        read_front(snake, &start, bits.number(5)?, bits, now)?;
    }
    now.snakes.sort_by_key(|snake| snake.named.id.slot);
    if !now.snakes.is_sorted_by(|one, next| one.named.id.slot < next.named.id.slot) {
        return Err(Malformed("two snakes share a slot"));
    }
    Ok(())
}

/// Adds `snake` to `now`, with a body of the `known` nodes, which are at least two, and `laid` more.
fn read_front(
    mut snake: Snake,
    known: &[IVec2],
    laid: u32,
    bits: &mut BitReader,
    now: &mut State,
) -> Result<(), Malformed> {
    let (nodes, length) = (&mut now.nodes, known.len() + laid as usize);
    if length > MAX_NODES_PER_SNAKE || nodes.len() + length > MAX_NODES {
        return Err(Malformed("it has too many nodes"));
    }
    snake.nodes = nodes.len() as u32..(nodes.len() + length) as u32;
    nodes.extend_from_slice(known);
    for _ in 0..laid {
        let expected = straight_on(nodes[nodes.len() - 2], nodes[nodes.len() - 1]);
        nodes.push(in_bounds(expected + bits.offset(0)?)?);
    }
    snake.head = in_bounds(nodes[nodes.len() - 1] + bits.offset(3)?)?;

    if bits.flag()? {
        let was = snake.condition;
        let (boosting, ghost) = (bits.flag()?, bits.flag()?);
        let radius = bits.unless_expected(was.radius.into(), 8)? as u8;
        let apply = if bits.flag()? { u32::checked_sub } else { u32::checked_add };
        let score = u32::try_from(bits.wide()?).ok().and_then(|change| apply(was.score, change));
        snake.condition =
            Condition { score: score.ok_or(Malformed("a score is impossible"))?, radius, boosting, ghost };
    }
    now.snakes.push(snake);
    Ok(())
}
