//! Which cells of pellets one client holds, and the batches that keep those in step with its view.
//!
//! The rectangle of cells follows the view. Where the link cannot carry all of it, it stays smaller, around the head.

use krait_proto::geometry::{Area, IVec2};
use krait_proto::snapshot::Limits;
use krait_proto::snapshot::v2::cells::{BatchWriter, CELL_BITS, Rectangle, Side};
use krait_proto::snapshot::v2::{Datagram, FragmentSender, PelletSum};

use super::PelletLog;

/// A cell that is held stays while it is wholly within this of the view's margin. That is more than a cell, so a
/// snake that weaves is not sent the same cells again and again, and it is within what the rules let a client see.
const LINGER_PX: i32 = 198;
/// Edits may take this many datagrams' budgets. More mean that the client holds more than its link can keep current.
const MOST_BUDGETS_OF_EDITS: usize = 2;
/// The rectangle grows while it has fewer pellets than the first, and shrinks while it has more than the second. The
/// rest of the client's limit is for the pellets that one batch's edits add.
const GROW_BELOW: usize = Limits::CLIENT.pellets * 3 / 4;
const SHRINK_ABOVE: usize = Limits::CLIENT.pellets * 13 / 16;
/// After this many batches with no room for a strip of cells, one goes anyway, over several datagrams. Pellets are not
/// current meanwhile, so that is kept from happening all the time.
const PATIENCE: u8 = 2;
/// An edit that adds a pellet takes at least this many bytes.
const ADD_BYTES: usize = 4;

#[derive(Debug, Default)]
pub(super) struct PelletFeed {
    pub fragments: FragmentSender,
    /// What the client holds once it has every batch so far, and as of which tick.
    held: Rectangle,
    tick: u64,
    /// The cells that meet the view's margin.
    wanted: Rectangle,
    /// No fewer than the pellets held. They are counted only when this nears a limit.
    at_most: usize,
    /// Batches in a row that fell short of the view and had no room for even one more strip of cells.
    stuck: u8,
}

impl PelletFeed {
    pub fn covers_sight(&self) -> bool {
        self.held.intersection(self.wanted) == self.wanted
    }

    /// Of the cells held, as they are now.
    pub fn checksum(&self, log: &PelletLog) -> PelletSum {
        let mut sum = PelletSum::default();
        log.cells().pellets_in(self.held).for_each(|pellet| sum.add(pellet));
        sum
    }

    /// Whether `cells` hold at most `limit` pellets. `at_most` must bound them.
    fn is_within(&mut self, limit: usize, cells: Rectangle, log: &PelletLog) -> bool {
        if self.at_most > limit {
            self.at_most = log.cells().pellets_in(cells).count();
        }
        self.at_most <= limit
    }
}

/// Makes one viewer's batch after another.
#[derive(Debug, Default)]
pub(super) struct BatchBuilder {
    writer: BatchWriter,
    scratch: Vec<u32>,
}

impl BatchBuilder {
    pub fn len_bytes(&self) -> usize {
        self.writer.len_bytes()
    }

    /// Starts a batch with the cells that are dropped and the edits to the rest, unless the last batch is still
    /// going out or it is too soon. Tells whether it did, in which case [`Self::finish`] must follow.
    pub fn start(
        &mut self,
        feed: &mut PelletFeed,
        log: &PelletLog,
        sight: Area,
        datagram: &Datagram,
        budget_bytes: usize,
    ) -> bool {
        let meeting = Rectangle { min: sight.min >> CELL_BITS, end: (sight.max >> CELL_BITS) + 1 };
        feed.wanted = meeting.intersection(log.cells().all);
        self.writer.start(feed.held);
        if !feed.fragments.is_ready() || !datagram.may_start_batch() {
            return false;
        }
        let limit = sight.grown(LINGER_PX);
        let mut kept = feed.held.intersection(Rectangle {
            min: ((limit.min - 1) >> CELL_BITS) + 1,
            end: (limit.max + 1) >> CELL_BITS,
        });
        let middle = (sight.min + sight.max) / 2;
        if feed.stuck > 0 {
            kept = kept.intersection(square_to_nearest_gap(feed.held, feed.wanted, middle));
        }
        let most_bytes = MOST_BUDGETS_OF_EDITS * budget_bytes;
        while !kept.is_empty() && log.reaches(feed.tick) {
            if kept != feed.held {
                self.writer.keep(kept);
            }
            if log.write_since(feed.tick, most_bytes, &mut self.scratch, &mut self.writer) {
                feed.at_most += self.writer.len_bytes() / ADD_BYTES;
                if feed.is_within(SHRINK_ABOVE, kept, log) {
                    feed.held = kept;
                    return true;
                }
            }
            self.writer.start(feed.held);
            let cut = ((kept.end - kept.min) / 8).max(IVec2::ONE);
            kept = Rectangle { min: kept.min + cut, end: kept.end - cut };
        }
        let centre = (middle >> CELL_BITS).clamp(IVec2::ZERO, log.cells().all.end - 1);
        (feed.held, feed.at_most) = (Rectangle { min: centre, end: centre }, 0);
        self.writer.keep(feed.held);
        true
    }

    /// Adds cells, nearest to `centre` first, until the batch fills `spare_bytes`, and queues it.
    pub fn finish(&mut self, feed: &mut PelletFeed, log: &PelletLog, centre: IVec2, spare_bytes: usize) {
        let before = feed.held;
        while feed.fragments.wanted_bytes(self.writer.len_bytes()) < spare_bytes
            && let Some((_, side)) = nearest_short_side(feed.held, feed.wanted, centre)
        {
            let (strip, extended) = feed.held.extended(side);
            feed.at_most += log.cells().at_most_in(strip);
            if !feed.is_within(GROW_BELOW, extended, log) {
                break;
            }
            let fits = |bytes| feed.stuck >= PATIENCE || feed.fragments.wanted_bytes(bytes) <= spare_bytes;
            if !self.writer.extend(side, |cell| log.cells().in_cell(cell), fits) {
                break;
            }
            feed.held = extended;
        }
        feed.stuck =
            if feed.held == before && !feed.covers_sight() { feed.stuck.saturating_add(1) } else { 0 };
        feed.fragments.push(self.writer.finish());
        feed.tick = log.tick();
    }
}

/// Of the sides on which `held` falls short of `wanted`, the one nearest to the pixel `centre`, with its distance.
fn nearest_short_side(held: Rectangle, wanted: Rectangle, centre: IVec2) -> Option<(i32, Side)> {
    let (before, after) = (centre - (held.min << CELL_BITS), (held.end << CELL_BITS) - centre);
    let (short_before, short_after) = (held.min.cmpgt(wanted.min), held.end.cmplt(wanted.end));
    let sides = [
        (short_before.x, before.x, Side::Left),
        (short_before.y, before.y, Side::Top),
        (short_after.x, after.x, Side::Right),
        (short_after.y, after.y, Side::Bottom),
    ];
    sides.into_iter().filter(|side| side.0).min_by_key(|side| side.1).map(|(_, px, side)| (px, side))
}

/// The cells around the pixel `centre` that are little further than the nearest that is lacking. A rectangle that
/// cannot grow is cut to these, so that it follows the head.
fn square_to_nearest_gap(held: Rectangle, wanted: Rectangle, centre: IVec2) -> Rectangle {
    let Some((gap_px, _)) = nearest_short_side(held, wanted, centre) else { return held };
    let cell = centre >> CELL_BITS;
    Rectangle { min: cell, end: cell + 1 }.grown((gap_px >> CELL_BITS).max(0) + 2)
}
