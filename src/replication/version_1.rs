//! Snapshots for clients of payload version 1, which are told every move of every pellet in sight.

use krait_proto::geometry::Area;
use krait_proto::snapshot::{Baseline, Encoder, Pellet, Request, Tally, pellet_order};

use super::Job;
use super::baselines::{self, Baselines};

pub(super) type Sent = Baselines<Baseline>;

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
    pellets: Vec<Pellet>,
}

impl Writer {
    pub fn write(&mut self, job: &Job, sight: Area, baselines: &mut Sent) -> (&[u8], Tally) {
        let Job { frame, envelope, .. } = job;
        job.snakes.iter().for_each(|&slot| frame.prefetch_snake(slot));
        self.pellets.clear();
        frame.pellets_in(sight, |real| {
            self.pellets.push(Pellet { at: real.pixel(), id: real.id, worth: real.worth })
        });
        self.pellets.sort_unstable_by_key(pellet_order);
        job.snakes.iter().for_each(|&slot| frame.prefetch_neck(slot));

        let mut sent = baselines.retire(envelope.newest_acked, job.oldest_tick);
        let baseline = baselines.acknowledged(envelope.newest_acked, envelope.sequence);
        let request = Request {
            header: job.header,
            baseline,
            snakes: job.snakes,
            pellets: &self.pellets,
            budget_bytes: envelope.budget_bytes.min(envelope.room_bytes),
            skip_beyond_px: job.skip_beyond_px(baseline.is_some_and(|(_, baseline)| baseline.is_whole())),
            checksum: job.verify,
        };
        self.encoder.encode(&request, frame, job.format, &mut sent);
        baselines.push(envelope.sequence, sent);
        self.encoder.last()
    }
}
