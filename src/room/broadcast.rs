//! The replicate phase: the clients whose turn it is each get one sealed datagram, made in parallel by shard.

use std::time::Duration;

use krait_proto::message::Codec;
use krait_proto::transport::{DOWNSTREAM_OVERHEAD_BYTES, Reason};
use rayon::prelude::*;

use super::client::{Client, ClientConnection, Clients};
use super::hud_updates::HudUpdates;
use super::seats::Seats;
use super::{Strain, Traffic};
use crate::net::{Budget, DatagramList, Outgoing, Shard};
use crate::profile::{self, Phase};
use crate::replication::{Envelope, PelletLog, Replicator};
use crate::sim::Frame;

pub(super) struct Broadcaster {
    pellets: PelletLog,
    /// One for each shard.
    workers: Vec<EncodeWorker>,
    /// Seats whose connections are over, and why.
    ended: Vec<(usize, Reason)>,
}

/// What one task needs in order to serve a shard.
#[derive(Default)]
struct EncodeWorker {
    replicator: Option<Box<Replicator>>,
    codec: Codec,
    traffic: Traffic,
    snapshots: u64,
    ended: Vec<(usize, Reason)>,
}

/// What all tasks read in one tick.
struct Shared<'a> {
    frame: Frame<'a>,
    pellets: &'a PelletLog,
    seats: &'a Seats,
    hud: &'a HudUpdates,
    now: Duration,
    thin: bool,
}

impl Broadcaster {
    pub fn new(frame: Frame) -> Self {
        Self { pellets: PelletLog::new(frame), workers: Vec::new(), ended: Vec::new() }
    }

    pub fn send_snapshots(
        &mut self,
        frame: Frame,
        seats: &Seats,
        hud: &HudUpdates,
        strain: Strain,
        clients: &mut Clients,
    ) {
        self.pellets.record(frame);
        let (now, thin, grain) = (clients.now(), strain != Strain::Normal, clients.grain());
        let shared = Shared { frame, pellets: &self.pellets, seats, hud, now, thin };
        let shards = clients.shards_mut();
        self.workers.resize_with(shards.len(), EncodeWorker::default);
        (shards, &mut self.workers).into_par_iter().with_min_len(grain).for_each(|(shard, worker)| {
            let _task = profile::task(Phase::Replicate);
            worker.serve_shard(shard, &shared);
        });
    }

    /// Takes the seats whose connections were found to be over. They come in order, since leaving changes the
    /// world, which must not depend on the number of shards.
    pub fn ended(&mut self) -> impl Iterator<Item = (usize, Reason)> {
        self.workers.iter_mut().for_each(|worker| self.ended.append(&mut worker.ended));
        self.ended.sort_unstable_by_key(|&(seat, _)| seat);
        self.ended.drain(..)
    }

    /// The snapshots sent so far, and what their datagrams held.
    pub fn totals(&self) -> (u64, Traffic) {
        let mut traffic = Traffic::default();
        self.workers.iter().for_each(|worker| traffic += worker.traffic);
        (self.workers.iter().map(|worker| worker.snapshots).sum(), traffic)
    }
}

/// The connections that come after the one being served. Each has left the cache since its last turn, and is three
/// pointers deep, so each of the next three gets one step further. The steps are far apart, or some would be dropped.
#[derive(Clone, Copy)]
struct Upcoming<'a>(&'a [ClientConnection]);

impl Upcoming<'_> {
    #[inline]
    fn prefetch_third(self) {
        self.0.get(2).into_iter().for_each(ClientConnection::prefetch);
    }

    #[inline]
    fn prefetch_second(self, frame: Frame) {
        let Some(connection) = self.0.get(1) else { return };
        connection.prefetch_records();
        connection.state.viewer.prefetch_baselines();
        connection.state.slot.into_iter().for_each(|slot| frame.prefetch_snake(slot));
    }

    #[inline]
    fn prefetch_first(self, frame: Frame) {
        let Some(connection) = self.0.first() else { return };
        connection.state.viewer.prefetch_sight(frame, connection.newest_acked());
    }
}

impl EncodeWorker {
    fn serve_shard(&mut self, shard: &mut Shard<Client>, shared: &Shared) {
        let (connections, inputs_ahead, out) = shard.turn(shared.frame.tick());
        if !connections.is_empty() {
            let replicator = self.replicator.get_or_insert_with(|| Box::new(Replicator::new(shared.frame)));
            replicator.prepare((shared.frame, shared.pellets), connections.len());
        }
        for index in 0..connections.len() {
            let (served, later) = connections.split_at_mut(index + 1);
            let (connection, upcoming) = (&mut served[index], Upcoming(later));
            upcoming.prefetch_third();
            if let Some(reason) = connection.ended(shared.now) {
                self.ended.push((connection.seat, reason));
                continue;
            }
            let (datagram_bytes, payload_bytes) = match connection.budget(shared.now) {
                Budget::Payload(bytes) if connection.is_playing() => {
                    self.send_snapshot(connection, upcoming, (inputs_ahead(index), bytes), shared, out)
                }
                Budget::Payload(_) => (connection.seal(shared.now, out, |_, _, _| 0), 0),
                Budget::KeepAlive => (connection.seal_keep_alive(shared.now, out), 0),
                Budget::Nothing => continue,
            };
            self.traffic.total += 8 * datagram_bytes as u64;
            self.traffic.reliable +=
                8 * datagram_bytes.saturating_sub(payload_bytes + DOWNSTREAM_OVERHEAD_BYTES) as u64;
        }
    }

    /// Gives the bytes of the datagram, and of its payload.
    fn send_snapshot(
        &mut self,
        connection: &mut ClientConnection,
        upcoming: Upcoming,
        (inputs_ahead, budget_bytes): (i16, usize),
        shared: &Shared,
        out: &mut DatagramList,
    ) -> (usize, usize) {
        let &Shared { frame, pellets, seats, hud, now, thin } = shared;
        let (seat, slot) = (connection.seat, connection.state.slot);
        let to_follow = || {
            let seat = seats.get(seat)?;
            let watched = seat.watching.filter(|&id| frame.holds(id));
            watched.or_else(|| hud.leader(frame).filter(|_| slot.is_none() || seat.state.held))
        };
        let mut header = connection.state.viewer.camera.aim(frame, slot, to_follow);
        header.inputs_ahead = inputs_ahead;
        hud.deliver(connection, seats, frame, &mut self.codec, &mut self.traffic);
        connection.state.turns = connection.state.turns.wrapping_add(1) & 0x7fff_ffff;

        let replicator = self.replicator.as_mut().expect("a shard with connections has a replicator");
        replicator.look(frame, &connection.state.viewer);
        upcoming.prefetch_second(frame);
        let mut payload_bytes = 0;
        let datagram_bytes = connection.seal(now, out, |client, outgoing, room| {
            let Outgoing { sequence, newest_acked, acked, round_trip } = outgoing;
            let envelope = Envelope {
                sequence,
                newest_acked,
                acked,
                round_trip,
                budget_bytes,
                room_bytes: room.len(),
                thin,
            };
            let (payload, tally) =
                replicator.snapshot((frame, pellets), header, &mut client.viewer, envelope);
            upcoming.prefetch_first(frame);
            self.traffic.add_snapshot(tally);
            payload_bytes = payload.len();
            room[..payload_bytes].copy_from_slice(payload);
            payload_bytes
        });
        self.snapshots += 1;
        (datagram_bytes, payload_bytes)
    }
}
