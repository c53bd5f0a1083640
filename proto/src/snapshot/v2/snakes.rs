//! A snake on the wire: as an update to one that the client holds, or as an arrival.
//!
//! A snake's speed is known, so an update gives only how far its travel differs from the usual. That fixes both the
//! number of new nodes and the *neck*, the distance from the newest node to the head.

use super::Intent;
use super::node_store::{NodeStore, wide};
use super::nodes::{read_bends, read_run, read_small, write_bends, write_run, write_small};
use super::records::Record;
use crate::attributes::Attributes;
use crate::bits::{BitReader, BitWriter, Malformed};
use crate::message::SKINS;
use crate::prefetch::preload_all;
use crate::snapshot::{Format, Header, SeenSnake, SnakeSource, View, plausible};
use crate::{PlayerId, SnakeId};

const SKIN_BITS: u32 = SKINS.ilog2();

/// The snakes that snapshots of this version are taken of.
pub trait Source: SnakeSource {
    /// Whole pixels travelled since the last evenly spaced node: less than `segment_spacing`.
    fn neck_px(&self, slot: u32) -> u8;

    fn intent(&self, slot: u32) -> Intent;

    /// With the tick in which they were last set, or 0 if they never were in this snake's life.
    fn attributes(&self, _slot: u32) -> (Attributes, u64) {
        Default::default()
    }
}

/// What the server remembers of a snake that a client holds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SentSnake {
    pub id: SnakeId,
    pub next_number: u32,
    /// All of its nodes, including any that the client lacks.
    pub length: u16,
    pub neck_px: u8,
    pub radius: u8,
    pub ghost: bool,
    pub boosting: bool,
    /// Baselines in a row that it has waited through; 0 when it is current.
    pub waited: u8,
}

impl SentSnake {
    /// Whether an update can turn this into `now`. It needs two nodes in common to bend from. It cannot be split,
    /// so one that would take much of `budget_bytes` gives way to an arrival, which can.
    #[inline]
    pub fn leads_to(&self, now: &Self, budget_bytes: usize) -> bool {
        let most_laid = (u32::from(now.length) - 2).min(budget_bytes as u32 / 2);
        self.id == now.id && now.next_number.wrapping_sub(self.next_number) <= most_laid
    }

    /// The number of the oldest node.
    #[inline]
    pub fn first_number(&self) -> u32 {
        self.next_number.wrapping_sub(self.length.into())
    }
}

/// What became of a snake in the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    /// An update follows, in which it has only moved.
    Moved,
    /// An update follows, which starts with what else has changed.
    Changed,
    /// It stays as it was, for want of room.
    Waits,
    Gone,
}

impl Fate {
    pub const MAX_BITS: usize = 3;

    #[inline]
    pub fn write(self, out: &mut BitWriter) {
        match self {
            Self::Moved => out.field(0b1, 1),
            Self::Changed => out.field(0b10, 2),
            Self::Waits => out.field(0b100, 3),
            Self::Gone => out.field(0b000, 3),
        }
    }

    #[inline]
    pub fn read(bits: &mut BitReader) -> Result<Self, Malformed> {
        let zeros = bits.peek().trailing_zeros().min(3);
        bits.skip((zeros + 1).min(3))?;
        Ok([Self::Moved, Self::Changed, Self::Waits, Self::Gone][zeros as usize])
    }
}

/// From a baseline to the snapshot that builds on it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    from_tick: u64,
    tick: u64,
    /// The travel in that time, ordinary and boosting.
    likely_px: [i32; 2],
}

impl Interval {
    pub fn new(from_tick: u64, tick: u64, format: &Format) -> Self {
        Self { from_tick, tick, likely_px: format.likely_travel_px(tick - from_tick) }
    }
}

/// Writes a [`Fate`] and the update.
#[inline]
pub(super) fn write_update(
    held: &SentSnake,
    record: &Record,
    &Interval { from_tick, tick, likely_px }: &Interval,
    world: &impl Source,
    format: &Format,
    out: &mut BitWriter,
) {
    let now = &record.now;
    let growth = i32::from(now.length) - i32::from(held.length);
    // One that has waited is held as of some tick before the baseline's.
    let has_new_attributes = record.attributes_tick > if held.waited == 0 { from_tick } else { 0 };
    let restyled = (now.radius, now.ghost) != (held.radius, held.ghost) || has_new_attributes;
    if growth == 0 && !restyled && now.boosting == held.boosting {
        Fate::Moved.write(out);
    } else {
        Fate::Changed.write(out);
        out.field(u64::from(now.boosting) | u64::from(restyled) << 1, 2);
        out.signed(growth, 0);
        if restyled {
            write_style(now, has_new_attributes.then_some(tick), world, format, out);
        }
    }
    let laid = now.next_number.wrapping_sub(held.next_number) as usize;
    let travel_px = laid as i32 * format.spacing_px + i32::from(now.neck_px) - i32::from(held.neck_px);
    out.signed(travel_px - likely_px[usize::from(now.boosting)], 0);
    match record.codes(laid) {
        Some((codes, length)) => out.field(codes, length),
        None => write_new_nodes(record, laid, world, format, out),
    }
}

#[inline(never)]
fn write_new_nodes(record: &Record, laid: usize, world: &impl Source, format: &Format, out: &mut BitWriter) {
    let nodes = world.snake(record.now.id.slot).trail.nodes();
    let two_before = |index: usize| [nodes[index - 2], nodes[index - 1]];
    let known = nodes.len() - laid;
    write_bends(two_before(known), nodes.range(known..).copied(), out);
    write_small(record.head - format.likely_head(two_before(nodes.len()), record.now.neck_px), out);
}

/// Adds the snake that `held` has become to `view`. Gives the number of nodes that its tail has lost.
#[inline]
pub(super) fn read_update(
    held: &SeenSnake,
    fate: Fate,
    likely_px: [i32; 2],
    format: &Format,
    bits: &mut BitReader,
    (view, store): (&mut View, &mut NodeStore),
) -> Result<usize, Malformed> {
    let mut snake = SeenSnake { tick: view.header.tick, intent: None, ..held.clone() };
    let mut growth = 0;
    if fate == Fate::Changed {
        snake.boosting = bits.flag()?;
        let restyled = bits.flag()?;
        growth = bits.signed(0)?;
        if restyled {
            read_style(&mut snake, format, bits)?;
        }
    }
    let past_node_px = i32::from(held.neck_px) + likely_px[usize::from(snake.boosting)] + bits.signed(0)?;
    let laid = past_node_px / format.spacing_px;
    let trimmed = laid - growth;
    if past_node_px < 0 || trimmed < 0 || trimmed > i32::from(held.missing) + held.nodes.len() as i32 - 2 {
        return Err(Malformed("an update does not fit its snake"));
    }
    snake.neck_px = (past_node_px - laid * format.spacing_px) as u8;
    snake.missing = (i32::from(held.missing) - trimmed).max(0) as u16;
    let kept = held.nodes.start + (trimmed - i32::from(held.missing)).max(0) as u32..held.nodes.end;
    check_length(snake.missing, kept.len() + laid as usize)?;
    snake.nodes = kept.start..kept.end + laid as u32;
    store.count(snake.nodes.len(), format.limits)?;
    if snake.nodes.end > held.room_end {
        (snake.nodes, snake.room_end) = store.allocate(snake.nodes.len(), &mut view.nodes)?;
        view.nodes.copy_within(wide(&kept), snake.nodes.start as usize);
    }
    read_bends(bits, &mut view.nodes[wide(&snake.nodes)][kept.len() - 2..])?;
    read_head(snake, format, bits, view)?;
    Ok(trimmed as usize)
}

/// Writes a snake without its oldest `missing` nodes. At least two are left.
pub(super) fn write_arrival(
    record: &Record,
    missing: usize,
    &Header { centre, tick, .. }: &Header,
    world: &impl Source,
    format: &Format,
    out: &mut BitWriter,
) {
    let now = &record.now;
    let ((player, skin), nodes) = (world.owner(now.id.slot), world.snake(now.id.slot).trail.nodes());
    // Nothing has read this body for long, so all its lines are asked for at once.
    <[_; 2]>::from(nodes.as_slices()).into_iter().for_each(preload_all);
    out.number(now.id.slot, 8);
    out.number(now.id.generation.into(), 2);
    out.wide(player.map_or(0, |player| u64::from(player.0) + 1));
    out.field((skin % SKINS).into(), SKIN_BITS);
    out.flag(now.boosting);
    write_style(now, (record.attributes_tick > 0).then_some(tick), world, format, out);
    out.number(now.neck_px.into(), 3);
    out.number(missing as u32, 0);
    out.number((nodes.len() - missing - 2) as u32, 5);
    write_run(nodes.range(missing..).copied(), centre, out);
    write_new_nodes(record, 0, world, format, out);
}

pub(super) fn read_arrival(
    format: &Format,
    bits: &mut BitReader,
    (view, store): (&mut View, &mut NodeStore),
) -> Result<(), Malformed> {
    let id = SnakeId { slot: bits.number(8)?, generation: bits.small(2)? };
    let player = bits.wide()?.checked_sub(1).map(|player| PlayerId(player as u32));
    let (skin, boosting) = (bits.field(SKIN_BITS)? as u8, bits.flag()?);
    let mut snake = SeenSnake { id, player, skin, boosting, tick: view.header.tick, ..SeenSnake::default() };
    read_style(&mut snake, format, bits)?;
    (snake.neck_px, snake.missing) = (bits.small(3)?, bits.small(0)?);
    let count = bits.number(5)? as usize + 2;
    check_length(snake.missing, count)?;
    view.check_room_for_snake(format.limits)?;
    store.count(count, format.limits)?;
    (snake.nodes, snake.room_end) = store.allocate(count, &mut view.nodes)?;
    read_run(view.header.centre, bits, &mut view.nodes[wide(&snake.nodes)])?;
    read_head(snake, format, bits, view)
}

/// Adds `snake`, whose nodes are in `view` already.
#[inline]
fn read_head(
    mut snake: SeenSnake,
    format: &Format,
    bits: &mut BitReader,
    view: &mut View,
) -> Result<(), Malformed> {
    let newest = *view.nodes(&snake).last_chunk().expect("a snake has two nodes");
    snake.head = plausible(format.likely_head(newest, snake.neck_px) + read_small(bits)?)?;
    view.snakes.push(snake);
    Ok(())
}

/// With `attributes_at`, which is the snapshot's tick, it has those too.
fn write_style(
    snake: &SentSnake,
    attributes_at: Option<u64>,
    world: &impl Source,
    format: &Format,
    out: &mut BitWriter,
) {
    out.number((snake.radius - format.min_radius).into(), 2);
    out.flag(snake.ghost);
    out.flag(attributes_at.is_some());
    if let Some(tick) = attributes_at {
        world.attributes(snake.id.slot).0.write(tick, out);
    }
}

fn read_style(snake: &mut SeenSnake, format: &Format, bits: &mut BitReader) -> Result<(), Malformed> {
    (snake.radius, snake.ghost) = (format.min_radius.saturating_add(bits.small(2)?), bits.flag()?);
    if bits.flag()? {
        snake.attributes = Attributes::read(snake.tick, bits)?;
    }
    Ok(())
}

/// A body's nodes, the `missing` ones included, are counted in 16 bits.
#[inline]
fn check_length(missing: u16, count: usize) -> Result<(), Malformed> {
    if usize::from(missing) + count > usize::from(u16::MAX) {
        Err(Malformed("a snake is too long"))
    } else {
        Ok(())
    }
}
