//! Parts of a body that are sent apart from its head, and how a client joins them up.

use std::ops::Range;

use super::nodes::{read_run, write_run};
use super::snakes::Source;
use crate::bits::{BitReader, BitWriter, Malformed};
use crate::geometry::IVec2;
use crate::snapshot::{Format, Piece, SeenSnake, View};

/// Writes the nodes at `places` of a snake, which count from its tail.
pub(super) fn write(
    slot: u32,
    places: Range<usize>,
    centre: IVec2,
    world: &impl Source,
    out: &mut BitWriter,
) {
    out.number(slot, 8);
    out.number(places.start as u32, 6);
    out.number(places.len() as u32 - 1, 5);
    write_run(world.snake(slot).trail.nodes().range(places).copied(), centre, out);
}

/// Adds a piece to `view`, whose snakes are in order. [`join`] must follow.
pub(super) fn read(format: &Format, bits: &mut BitReader, view: &mut View) -> Result<(), Malformed> {
    let slot = bits.number(8)?;
    let snake = view.snakes.binary_search_by_key(&slot, |snake| snake.id.slot);
    let snake = view.snakes[snake.map_err(|_| Malformed("a piece of no snake"))?].id;
    let (from_tail, count) = (bits.small(6)?, bits.number(5)? as usize + 1);
    let nodes = view.reserve_nodes(count, format.limits)?;
    view.pieces.push(Piece { snake, from_tail, nodes });
    read_run(count, view.header.centre, bits, &mut view.nodes)
}

/// Copies what is left of a snake's pieces from `baseline` to `view`, once its tail has lost `trimmed` nodes.
#[cold]
pub(super) fn carry_over(
    snake: &SeenSnake,
    trimmed: usize,
    baseline: &View,
    format: &Format,
    view: &mut View,
) -> Result<(), Malformed> {
    for piece in baseline.pieces_of(snake.id) {
        let (nodes, from_tail) = (baseline.piece_nodes(piece), usize::from(piece.from_tail));
        if let Some(left @ [_, ..]) = nodes.get(trimmed.saturating_sub(from_tail)..) {
            let nodes = view.reserve_nodes(left.len(), format.limits)?;
            view.pieces.push(Piece {
                snake: snake.id,
                from_tail: from_tail.saturating_sub(trimmed) as u16,
                nodes,
            });
            view.nodes.extend_from_slice(left);
        }
    }
    Ok(())
}

/// Joins the pieces that touch each other, or the part at the head. `spare` is a buffer to work in.
pub(super) fn join(view: &mut View, format: &Format, spare: &mut View) -> Result<(), Malformed> {
    view.pieces.sort_unstable_by_key(|piece| (piece.snake.slot, piece.from_tail));
    std::mem::swap(&mut view.nodes, &mut spare.nodes);
    std::mem::swap(&mut view.pieces, &mut spare.pieces);
    view.nodes.clear();
    view.regions.clear();
    view.unused_nodes = 0;
    view.pieces.clear();
    for snake in &mut view.snakes {
        let front = Piece { snake: snake.id, from_tail: snake.missing, nodes: snake.nodes.clone() };
        let mut joined: Option<Piece> = None;
        for piece in spare.pieces_of(snake.id).iter().chain([&front]) {
            let start = view.nodes.len() as u32;
            view.nodes.extend_from_slice(spare.piece_nodes(piece));
            let nodes = start..view.nodes.len() as u32;
            match &mut joined {
                Some(last) if last.end() > piece.from_tail.into() => {
                    return Err(Malformed("two pieces overlap"));
                }
                Some(last) if last.end() == piece.from_tail.into() => last.nodes.end = nodes.end,
                _ => view.pieces.extend(joined.replace(Piece { nodes, ..*piece })),
            }
        }
        let front = joined.unwrap_or(front);
        (snake.missing, snake.nodes) = (front.from_tail, front.nodes);
    }
    if view.pieces.len() > format.limits.snakes {
        Err(Malformed("too many pieces for one view"))
    } else {
        Ok(())
    }
}
