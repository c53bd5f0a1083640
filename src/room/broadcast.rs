//! The replicate phase: the clients whose turn it is each get one sealed datagram, made in parallel.

use std::time::Duration;

use krait_proto::message::Codec;
use krait_proto::prefetch::{prefetch, prefetch_all};
use krait_proto::transport::{DOWNSTREAM_OVERHEAD_BYTES, Reason};
use rayon::prelude::*;

use super::Traffic;
use super::inputs::InputQueue;
use super::news::News;
use super::seats::{Presence, Seat, Slots};
use super::{Room, Strain};
use crate::net::SendBatch;
use crate::profile::{self, Phase};
use crate::replication::{Envelope, Replicator};
use crate::settings::Settings;
use crate::sim::world::World;

/// Fewer snapshots than this, about a millisecond's work, are not worth waking a thread for.
const FEWEST_PER_DESK: usize = 96;

/// Two to a thread, so that one that falls behind can be relieved.
pub(super) fn desks_for(settings: &Settings) -> usize {
    match settings.thread_count() {
        1 => 1,
        threads => 2 * threads,
    }
}

/// What one task needs in order to serve a run of seats.
pub(super) struct Desk {
    replicator: Replicator,
    codec: Codec,
    traffic: Traffic,
    snapshots: u64,
    /// Seats whose links are over, and why.
    pub leavers: Vec<(usize, Reason)>,
}

/// What all desks read.
struct Round<'a> {
    world: &'a World,
    news: &'a News,
    inputs: &'a [InputQueue],
    slots: Slots,
    now: Duration,
    thin: bool,
}

impl Room {
    pub(super) fn broadcast(&mut self) {
        let (world, seats) = (&self.arena.world, &mut self.seats);
        let period = usize::from(world.rules().ticks_per_snapshot);
        let turn = (world.tick() % period as u64) as usize;
        let desks = (seats.taken() / period / FEWEST_PER_DESK).clamp(1, self.desks.len());
        let run = seats.all.len().div_ceil(desks).next_multiple_of(period).max(1);
        let thin = self.governor.strain() != Strain::Normal;
        let round =
            Round { world, news: &self.news, inputs: &seats.inputs, slots: seats.slots, now: self.now, thin };

        let work = (seats.all.par_chunks_mut(run), &mut self.desks, &mut self.snapshots);
        work.into_par_iter().enumerate().for_each(|(number, (seats, desk, batch))| {
            let _task = profile::task(Phase::Replicate);
            for place in (turn..seats.len()).step_by(period) {
                prefetch_next(|ahead| seats.get(place + ahead * period)?.as_deref(), world);
                if let Some(seat) = &mut seats[place] {
                    desk.serve(number * run + place, seat, &round, batch);
                }
            }
        });
        for desk in &mut self.desks[..desks] {
            self.counters.traffic += std::mem::take(&mut desk.traffic);
            self.counters.snapshots_sent += std::mem::take(&mut desk.snapshots);
        }
    }
}

/// A seat's memory has left the cache since its last turn. It is three pointers deep, so each of the next three
/// seats gets one step further.
#[inline]
fn prefetch_next<'a>(seat_ahead: impl Fn(usize) -> Option<&'a Seat>, world: &World) {
    if let Some(seat) = seat_ahead(3) {
        seat.link.prefetch(true);
        prefetch(&seat.presence);
        prefetch(&seat.turns);
        prefetch_all(&seat.viewer);
        prefetch_all(&seat.congestion);
    }
    if let Some(seat) = seat_ahead(2) {
        seat.link.prefetch_records();
        seat.viewer.prefetch_baselines();
    }
    if let Some(seat) = seat_ahead(1) {
        seat.viewer.prefetch_sight(world);
    }
}

impl Desk {
    pub fn new(world: &World) -> Self {
        let (codec, traffic, leavers) = Default::default();
        Self { replicator: Replicator::new(world), codec, traffic, snapshots: 0, leavers }
    }

    fn serve(&mut self, index: usize, seat: &mut Seat, round: &Round, batch: &mut SendBatch) {
        let over = match seat.presence {
            Presence::Away { until } if round.now < until => return,
            Presence::Away { .. } => Some(Reason::TimedOut),
            Presence::Swamped => Some(Reason::TooSlow),
            Presence::Arriving | Presence::Present => seat.link.ended(round.now).map(|ended| ended.reason()),
        };
        if let Some(reason) = over {
            return self.leavers.push((index, reason));
        }
        let Some(budget_bytes) = seat.congestion.budget(round.now, &seat.link) else { return };
        let mut payload_bytes = 0;
        let datagram_bytes = if seat.presence == Presence::Arriving {
            batch.write(seat.link.route(), |out| seat.link.seal(round.now, out, |_, _| 0))
        } else {
            let slot = round.slots.of_seat(index);
            let leader = if slot.is_none() { round.news.leader(round.world) } else { None };
            let mut header = seat.viewer.camera.aim(round.world, slot, leader);
            header.inputs_ahead = round.inputs[index].ahead_of(header.tick);
            round.news.deliver((index, seat), slot, round.world, &mut self.codec, &mut self.traffic);
            seat.turns = seat.turns.wrapping_add(1) & 0x7fff_ffff;

            let newest_acked = seat.link.newest_acked();
            let route = seat.link.route();
            let fill = |sequence: u64, room: &mut [u8]| {
                let envelope = Envelope {
                    sequence,
                    newest_acked,
                    budget_bytes: budget_bytes.min(room.len()),
                    thin: round.thin,
                };
                let snapshot = self.replicator.snapshot(round.world, header, &mut seat.viewer, envelope);
                payload_bytes = snapshot.len();
                room[..payload_bytes].copy_from_slice(snapshot);
                payload_bytes
            };
            let datagram_bytes = batch.write(route, |out| seat.link.seal(round.now, out, fill));
            self.traffic.add_snapshot(self.replicator.tally());
            self.snapshots += 1;
            datagram_bytes
        };
        self.traffic.total += 8 * datagram_bytes as u64;
        self.traffic.reliable +=
            8 * datagram_bytes.saturating_sub(payload_bytes + DOWNSTREAM_OVERHEAD_BYTES) as u64;
    }
}
