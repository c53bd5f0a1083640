//! What each client is shown, and what it is known to hold. This only reads the world.

mod baselines;
mod camera;
mod interest;
mod snake_source;

use krait_proto::prefetch::prefetch_all;
use krait_proto::rules::RulesExt;
use krait_proto::snapshot::{Baseline, Encoder, Format, Header, Limits, Request, Tally};

use baselines::Baselines;
pub use camera::Camera;
pub use interest::Interest;

use crate::sim::world::World;

/// Under overload, snakes whose heads are further away than this are sent every other snapshot.
const FAR_PX: i32 = 600;

/// What the server keeps for one client.
#[derive(Debug, Default)]
pub struct Viewer {
    pub camera: Camera,
    /// Whether its snapshots carry checksums.
    pub verify: bool,
    baselines: Baselines,
}

impl Viewer {
    /// For a client that has connected anew, and holds nothing.
    pub fn forget_baselines(&mut self) {
        self.baselines = Baselines::default();
    }

    /// The first step in loading what its next snapshot needs.
    pub fn prefetch_baselines(&self) {
        self.baselines.next_needed().for_each(prefetch_all);
    }

    /// The second step.
    pub fn prefetch_sight(&self, world: &World) {
        self.baselines.next_needed().for_each(Baseline::prefetch_lists);
        if let Some(sight) = self.camera.sight(world.rules()) {
            world.bodies().prefetch_area(sight);
            world.food().prefetch_area(sight);
        }
    }

    /// How many snapshots it may yet acknowledge, and the one that it last did.
    pub fn baselines_held(&self) -> usize {
        self.baselines.len()
    }
}

/// The datagram that a snapshot goes into.
#[derive(Clone, Copy, Debug)]
pub struct Envelope {
    pub sequence: u64,
    pub newest_acked: Option<u64>,
    pub budget_bytes: usize,
    /// Whether far things may wait.
    pub thin: bool,
}

/// Takes snapshots for one viewer after another. Each thread has its own.
#[derive(Debug)]
pub struct Replicator {
    format: Format,
    baseline_life_ticks: u64,
    interest: Interest,
    encoder: Encoder,
}

impl Replicator {
    pub fn new(world: &World) -> Self {
        Self {
            format: Format::new(world.rules(), Limits::CLIENT),
            baseline_life_ticks: world.rules().ticks(krait_proto::snapshot::BASELINE_LIFE_MS).into(),
            interest: Interest::new(world),
            encoder: Encoder::default(),
        }
    }

    /// `header` comes from the viewer's camera.
    pub fn snapshot(
        &mut self,
        world: &World,
        header: Header,
        viewer: &mut Viewer,
        envelope: Envelope,
    ) -> &[u8] {
        self.interest.gather(world, camera::sight(&header, world.rules()));
        let oldest_tick = header.tick.saturating_sub(self.baseline_life_ticks);
        let mut sent = viewer.baselines.retire(envelope.newest_acked, oldest_tick);
        let baseline = viewer.baselines.acknowledged(envelope.newest_acked);
        let request = Request {
            header,
            baseline: baseline.map(|(sequence, baseline)| ((envelope.sequence - sequence) as u32, baseline)),
            snakes: self.interest.snakes(),
            pellets: self.interest.pellets(),
            budget_bytes: envelope.budget_bytes,
            // Only from a whole baseline, so that nothing waits twice in a row.
            skip_beyond_px: (envelope.thin && baseline.is_some_and(|(_, baseline)| baseline.is_whole()))
                .then_some(FAR_PX),
            checksum: viewer.verify,
        };
        let bytes = self.encoder.encode(&request, &world.frame(), &self.format, &mut sent);
        viewer.baselines.push(envelope.sequence, sent);
        bytes
    }

    /// What the last snapshot's bits were spent on.
    pub fn tally(&self) -> Tally {
        self.encoder.tally()
    }
}
