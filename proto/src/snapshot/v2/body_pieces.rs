//! Parts of a body that are sent apart from its head, and how a client joins them up.

use std::ops::Range;

use super::node_store::{NodeStore, wide};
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
pub(super) fn read(
    format: &Format,
    bits: &mut BitReader,
    (view, store): (&mut View, &mut NodeStore),
) -> Result<(), Malformed> {
    let slot = bits.number(8)?;
    let snake = view.snakes.binary_search_by_key(&slot, |snake| snake.id.slot);
    let snake = view.snakes[snake.map_err(|_| Malformed("a piece of no snake"))?].id;
    let (from_tail, count) = (bits.small(6)?, bits.number(5)? as usize + 1);
    store.count(count, format.limits)?;
    let (nodes, _) = store.allocate(count, &mut view.nodes)?;
    read_run(view.header.centre, bits, &mut view.nodes[wide(&nodes)])?;
    view.pieces.push(Piece { snake, from_tail, nodes });
    Ok(())
}

/// Gives `view` what is left of a snake's pieces in `baseline`, once its tail has lost `trimmed` nodes.
#[cold]
pub(super) fn carry_over(
    snake: &SeenSnake,
    trimmed: usize,
    baseline: &View,
    format: &Format,
    (view, store): (&mut View, &mut NodeStore),
) -> Result<(), Malformed> {
    for piece in baseline.pieces_of(snake.id).iter().filter(|piece| piece.end() > trimmed) {
        let from_tail = usize::from(piece.from_tail);
        let nodes = piece.nodes.start + trimmed.saturating_sub(from_tail) as u32..piece.nodes.end;
        store.count(nodes.len(), format.limits)?;
        view.pieces.push(Piece {
            snake: snake.id,
            from_tail: from_tail.saturating_sub(trimmed) as u16,
            nodes,
        });
    }
    Ok(())
}

/// Joins the pieces that touch each other, or the part at the head.
pub(super) fn join(format: &Format, (view, store): (&mut View, &mut NodeStore)) -> Result<(), Malformed> {
    view.pieces.sort_unstable_by_key(|piece| (piece.snake.slot, piece.from_tail));
    let mut parts = Vec::new();
    for pieces in std::mem::take(&mut view.pieces).chunk_by(|one, next| one.snake == next.snake) {
        let index = view.snakes.partition_point(|snake| snake.id.slot < pieces[0].snake.slot);
        let snake = &mut view.snakes[index];
        pieces.clone_into(&mut parts);
        parts.push(Piece { snake: snake.id, from_tail: snake.missing, nodes: snake.nodes.clone() });
        if parts.windows(2).any(|pair| pair[0].end() > pair[1].from_tail.into()) {
            return Err(Malformed("two pieces overlap"));
        }
        let mut runs = parts.chunk_by(|one, next| one.end() == next.from_tail.into()).peekable();
        while let Some(run) = runs.next() {
            let (nodes, room_end) = match run {
                [alone] => (alone.nodes.clone(), snake.room_end),
                _ => copy_end_to_end(run, store, &mut view.nodes)?,
            };
            match runs.peek() {
                Some(_) => view.pieces.push(Piece { nodes, ..run[0] }),
                None => (snake.missing, snake.nodes, snake.room_end) = (run[0].from_tail, nodes, room_end),
            }
        }
    }
    if view.pieces.len() > format.limits.snakes {
        Err(Malformed("too many pieces for one view"))
    } else {
        Ok(())
    }
}

fn copy_end_to_end(
    pieces: &[Piece],
    store: &mut NodeStore,
    nodes: &mut Vec<IVec2>,
) -> Result<(Range<u32>, u32), Malformed> {
    let (place, room_end) = store.allocate(pieces.iter().map(|piece| piece.nodes.len()).sum(), nodes)?;
    pieces.iter().fold(place.start as usize, |at, piece| {
        nodes.copy_within(wide(&piece.nodes), at);
        at + piece.nodes.len()
    });
    Ok((place, room_end))
}
