//! A snake on the wire: as an update to one that the client holds, or whole.
//!
//! A node is sent as its *bend*: how far it lies from where the last two point, at about 4 bits.

use super::{Format, SeenSnake, SnakeRef, View, plausible};
use crate::bits::{BitReader, BitWriter, Malformed};
use crate::geometry::IVec2;
use crate::message::SKINS;
use crate::{PlayerId, SnakeId};

const SKIN_BITS: u32 = SKINS.ilog2();

/// What the server remembers of a snake that a client holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct BaselineSnake {
    pub id: SnakeId,
    next_number: u32,
    pub nodes: u16,
    radius: u8,
    ghost: bool,
    /// Baselines in a row that it has waited through; 0 when it is current.
    pub waited: u8,
}

impl BaselineSnake {
    #[inline]
    pub fn of(snake: &SnakeRef) -> Self {
        let SnakeRef { id, radius, ghost, trail, .. } = *snake;
        Self {
            id,
            next_number: trail.next_number(),
            nodes: trail.nodes().len() as u16,
            radius,
            ghost,
            waited: 0,
        }
    }

    /// Whether an update can turn this into `snake`. It needs two nodes in common to bend from.
    #[inline]
    pub fn leads_to(&self, snake: &SnakeRef) -> bool {
        let laid = snake.trail.next_number().wrapping_sub(self.next_number) as usize;
        self.id == snake.id && laid <= snake.trail.nodes().len() - 2
    }
}

#[inline]
pub(super) fn write_update(
    held: &BaselineSnake,
    snake: &SnakeRef,
    likely_nodes: i32,
    format: &Format,
    out: &mut BitWriter,
) {
    let count = snake.trail.nodes().len();
    let laid = snake.trail.next_number().wrapping_sub(held.next_number);
    let growth = count as i32 - i32::from(held.nodes);
    let restyled = (snake.radius, snake.ghost) != (held.radius, held.ghost);
    let changed = growth != 0 || restyled;
    out.field(u64::from(snake.boosting) | u64::from(changed) << 1, 2);
    if changed {
        out.signed(growth, 1);
        out.flag(restyled);
        if restyled {
            write_style(snake, format, out);
        }
    }
    out.signed(laid as i32 - likely_nodes, 0);
    write_body(snake, count - laid as usize, format, out);
}

/// Adds the snake that `held` has become to `view`.
#[inline]
pub(super) fn read_update(
    (held, held_nodes): (&SeenSnake, &[IVec2]),
    likely_nodes: i32,
    format: &Format,
    bits: &mut BitReader,
    view: &mut View,
) -> Result<(), Malformed> {
    let mut snake = SeenSnake { boosting: bits.flag()?, tick: view.header.tick, ..held.clone() };
    let mut count = held_nodes.len() as i32;
    if bits.flag()? {
        count += bits.signed(1)?;
        if bits.flag()? {
            (snake.radius, snake.ghost) = read_style(format, bits)?;
        }
    }
    let laid = bits.signed(0)? + likely_nodes;
    let kept = count - laid;
    if laid < 0 || kept < 2 || kept as usize > held_nodes.len() {
        return Err(Malformed("an update does not fit its snake"));
    }
    read_body(snake, &held_nodes[held_nodes.len() - kept as usize..], laid as usize, format, bits, view)
}

/// `centre` is the middle of the view.
pub(super) fn write_arrival(
    snake: &SnakeRef,
    (player, skin): (Option<PlayerId>, u8),
    centre: IVec2,
    format: &Format,
    out: &mut BitWriter,
) {
    let nodes = snake.trail.nodes();
    out.number(snake.id.slot, 8);
    out.number(snake.id.generation.into(), 2);
    out.wide(player.map_or(0, |player| u64::from(player.0) + 1));
    out.field((skin % SKINS).into(), SKIN_BITS);
    out.flag(snake.boosting);
    write_style(snake, format, out);
    out.number(nodes.len() as u32 - 2, 5);
    out.offset(nodes[0] - centre, 11);
    out.offset(nodes[1] - nodes[0], 4);
    write_body(snake, 2, format, out);
}

pub(super) fn read_arrival(format: &Format, bits: &mut BitReader, view: &mut View) -> Result<(), Malformed> {
    let id = SnakeId { slot: bits.number(8)?, generation: bits.small(2)? };
    let player = bits.wide()?.checked_sub(1).map(|player| PlayerId(player as u32));
    let skin = bits.field(SKIN_BITS)? as u8;
    let boosting = bits.flag()?;
    let (radius, ghost) = read_style(format, bits)?;
    let bends = bits.number(5)? as usize;
    let tail = plausible(view.header.centre + bits.offset(11)?)?;
    let next = plausible(tail + bits.offset(4)?)?;
    let tick = view.header.tick;
    let snake =
        SeenSnake { id, player, skin, head: next, radius, boosting, ghost, tick, ..SeenSnake::default() };
    read_body(snake, &[tail, next], bends, format, bits, view)
}

fn write_style(snake: &SnakeRef, format: &Format, out: &mut BitWriter) {
    out.number((snake.radius - format.min_radius).into(), 0);
    out.flag(snake.ghost);
}

fn read_style(format: &Format, bits: &mut BitReader) -> Result<(u8, bool), Malformed> {
    Ok((format.min_radius.saturating_add(bits.small(0)?), bits.flag()?))
}

/// Writes the nodes after the first `known`, which is at least two, and then the head.
#[inline]
fn write_body(snake: &SnakeRef, known: usize, format: &Format, out: &mut BitWriter) {
    let nodes = snake.trail.nodes();
    let mut last = nodes[known - 1];
    let mut step = last - nodes[known - 2];
    for &node in nodes.range(known..) {
        out.offset(node - last - step, 0);
        (step, last) = (node - last, node);
    }
    let neck = snake.head - last + format.neck_px;
    out.field((neck.x | neck.y << format.neck_bits) as u64, 2 * format.neck_bits);
}

/// Adds `snake` to `view` with the `known` nodes, then `bends` more and the head.
#[inline]
fn read_body(
    mut snake: SeenSnake,
    known: &[IVec2],
    bends: usize,
    format: &Format,
    bits: &mut BitReader,
    view: &mut View,
) -> Result<(), Malformed> {
    snake.nodes = view.reserve_snake(known.len() + bends, format.limits)?;
    view.nodes.extend_from_slice(known);
    let mut last = known[known.len() - 1];
    let mut step = last - known[known.len() - 2];
    for _ in 0..bends {
        step += bits.offset(0)?;
        last = plausible(last + step)?;
        view.nodes.push(last);
    }
    let neck = IVec2::new(bits.field(format.neck_bits)? as i32, bits.field(format.neck_bits)? as i32);
    snake.head = last + neck - format.neck_px;
    view.snakes.push(snake);
    Ok(())
}
