//! Payloads for clients of version 2: it shares one datagram's budget between snakes and pellets.

use krait_proto::bits::BitWriter;
use krait_proto::geometry::Area;
use krait_proto::snapshot::v2::{Baseline, Datagram, Encoder, Request};
use krait_proto::snapshot::{Format, Tally};

use super::baselines::{self, Baselines};
use super::pellet_feed::{BatchBuilder, PelletFeed};
use super::{Job, PelletLog};
use crate::sim::Frame;

/// Snakes come first, but they leave pellets one part in this many of the budget, if those need it.
const PELLET_SHARE: usize = 4;
/// What snakes get however narrow the link: any header, and the viewer's own snake.
const LEAST_SNAKE_BYTES: usize = 90;
/// An acknowledgement is overdue this many snapshots after its round trip, and half as much again, has passed.
const ACK_GRACE: u64 = 2;
/// Snakes between asking for memory and needing it.
const SNAKES_AHEAD: usize = 12;

#[derive(Debug, Default)]
pub(super) struct Sent {
    pub baselines: Baselines<Baseline>,
    pellets: PelletFeed,
}

impl Sent {
    pub fn prefetch(&self) {
        self.baselines.prefetch();
        self.pellets.fragments.prefetch();
    }
}

impl baselines::Baseline for Baseline {
    fn tick(&self) -> u64 {
        self.tick()
    }

    fn prefetch_lists(&self) {
        self.prefetch_lists();
    }
}

#[derive(Debug, Default)]
pub(super) struct Writer {
    encoder: Encoder,
    batch: BatchBuilder,
    out: BitWriter,
    /// The last tick in which every snake was encoded ahead, and the slots that were alive in it.
    encoded_tick: Option<u64>,
    living: Vec<u32>,
}

impl Writer {
    /// Encodes every snake's part of this tick's snapshots. In one pass their loads overlap, which they cannot when
    /// each waits for its first viewer.
    pub fn encode_all_snakes(&mut self, frame: Frame, format: &Format) {
        self.living.clear();
        self.living.extend(frame.living());
        self.encoder.reserve(frame.slots());
        for (index, &slot) in self.living.iter().enumerate() {
            if let Some(&later) = self.living.get(index + 2 * SNAKES_AHEAD) {
                frame.prefetch_snake(later);
            }
            self.living.get(index + SNAKES_AHEAD).into_iter().for_each(|&next| frame.prefetch_neck(next));
            self.encoder.encode_ahead(slot, frame.tick(), &frame, format);
        }
        self.encoded_tick = Some(frame.tick());
    }

    pub fn write(&mut self, job: &Job, sight: Area, log: &PelletLog, sent: &mut Sent) -> (&[u8], Tally) {
        let (Job { frame, envelope, header, .. }, feed) = (job, &mut sent.pellets);
        let unsure = if self.encoded_tick == Some(header.tick) { &[] } else { job.snakes };
        unsure.iter().for_each(|&slot| self.encoder.preload(slot));
        let to_load = || unsure.iter().copied().filter(|&slot| !self.encoder.has_encoded(slot, header.tick));
        to_load().for_each(|slot| frame.prefetch_snake(slot));

        let datagram = datagram(job);
        feed.fragments.acknowledge(envelope.acked);
        let least_bytes = feed.fragments.least_bytes(&datagram);
        let budget_bytes =
            envelope.budget_bytes.max(least_bytes + LEAST_SNAKE_BYTES).min(envelope.room_bytes);
        let is_current = self.batch.start(feed, log, sight, &datagram, budget_bytes);
        let wanted_bytes = if feed.covers_sight() {
            feed.fragments.wanted_bytes(self.batch.len_bytes())
        } else {
            usize::MAX
        };
        let kept_bytes =
            wanted_bytes.min(budget_bytes / PELLET_SHARE).min(budget_bytes - least_bytes - LEAST_SNAKE_BYTES);
        to_load().for_each(|slot| frame.prefetch_neck(slot));

        job.snakes.iter().for_each(|&slot| self.encoder.preload(slot));
        let mut holding = sent.baselines.retire(envelope.newest_acked, job.oldest_tick);
        let baseline = sent.baselines.acknowledged(envelope.newest_acked, envelope.sequence);
        let request = Request {
            header: *header,
            baseline,
            snakes: job.snakes,
            reach_px: (sight.max - header.centre).as_vec2().length_squared().sqrt() as i32,
            budget_bytes: budget_bytes - least_bytes - kept_bytes,
            skip_beyond_px: job.skip_beyond_px(baseline.is_some_and(|(_, baseline)| baseline.is_whole())),
            checksum: job.verify,
        };
        let spare_bytes = budget_bytes - self.encoder.encode(&request, frame, job.format, &mut holding);
        if is_current {
            self.batch.finish(feed, log, header.centre, spare_bytes - least_bytes);
        }

        self.out.clear();
        feed.fragments.write(&datagram, is_current, spare_bytes, &mut self.out);
        let tally = Tally { pellets: self.out.len_bits() as u64, ..self.encoder.tally() };
        let checksum = job.verify.then(|| feed.checksum(log));
        self.encoder.finish(&holding, (feed.covers_sight(), checksum), frame, &mut self.out);
        sent.baselines.push(envelope.sequence, holding);
        (self.out.finish(), tally)
    }
}

fn datagram(Job { frame, envelope, .. }: &Job) -> Datagram {
    let per_second = f32::from(frame.rules().tick_rate) / f32::from(frame.rules().ticks_per_snapshot);
    let overdue_after = ACK_GRACE + (1.5 * envelope.round_trip.as_secs_f32() * per_second) as u64;
    Datagram { sequence: envelope.sequence, acked: envelope.acked, overdue_after }
}
