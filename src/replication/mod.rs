//! What each client is shown, and what it is known to hold: frames in, payloads out.

mod baselines;
mod camera;
mod interest;
mod pellet_cells;
mod pellet_feed;
mod pellet_log;
mod snake_source;
mod version_1;
mod version_2;

use std::time::Duration;

use krait_proto::rules::RulesExt;
use krait_proto::snapshot::{BASELINE_LIFE_MS, Format, Header, Limits, Tally, Version};
use krait_proto::transport::Window;

pub(crate) use camera::Camera;
pub(crate) use pellet_log::PelletLog;

use crate::sim::Frame;
use interest::Interest;

/// Under overload, snakes whose heads are further away than this are sent every other snapshot.
const FAR_PX: i32 = 600;
/// With fewer snakes than this to each viewer in a tick, most snakes and most edits of pellets are in sight of one.
const SNAKES_PER_VIEWER: usize = 6;

/// What the server keeps for one client.
#[derive(Debug)]
pub(crate) struct Viewer {
    pub camera: Camera,
    /// Whether its snapshots carry checksums.
    verify: bool,
    sent: Sent,
}

/// What a client has been sent, in the terms of its payload version.
#[derive(Debug)]
enum Sent {
    One(version_1::Sent),
    Two(version_2::Sent),
}

impl Viewer {
    /// For a client that holds nothing yet.
    pub fn new(version: Version, verify: bool, camera: Camera) -> Self {
        let sent = match version {
            Version::One => Sent::One(Default::default()),
            Version::Two => Sent::Two(Default::default()),
        };
        Self { camera, verify, sent }
    }

    #[inline]
    pub fn version(&self) -> Version {
        if matches!(self.sent, Sent::One(_)) { Version::One } else { Version::Two }
    }

    /// The first step in loading what its next snapshot needs.
    #[inline]
    pub fn prefetch_baselines(&self) {
        match &self.sent {
            Sent::One(baselines) => baselines.prefetch(),
            Sent::Two(sent) => sent.prefetch(),
        }
    }

    /// The second step, given the newest of its snapshots that has arrived.
    #[inline]
    pub fn prefetch_sight(&self, frame: Frame, newest_acked: Option<u64>) {
        let Some(sight) = self.camera.sight() else { return };
        frame.prefetch_area(sight);
        match &self.sent {
            Sent::One(baselines) => {
                baselines.prefetch_lists(newest_acked);
                frame.prefetch_pellets(sight);
            }
            Sent::Two(sent) => sent.baselines.prefetch_lists(newest_acked),
        }
    }

    /// How many snapshots it may yet acknowledge, and the one that it last did.
    pub fn baselines_held(&self) -> usize {
        match &self.sent {
            Sent::One(baselines) => baselines.len(),
            Sent::Two(sent) => sent.baselines.len(),
        }
    }
}

/// The datagram that a snapshot goes into.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Envelope {
    pub sequence: u64,
    /// The newest earlier one that had a payload and has arrived.
    pub newest_acked: Option<u64>,
    pub acked: Window,
    pub round_trip: Duration,
    /// What the path can take now, and what the datagram has room for.
    pub budget_bytes: usize,
    pub room_bytes: usize,
    /// Whether far things may wait.
    pub thin: bool,
}

/// One snapshot to be taken, in any version.
struct Job<'a> {
    frame: Frame<'a>,
    format: &'a Format,
    header: Header,
    /// The slots of the snakes in sight, in rising order.
    snakes: &'a [u32],
    envelope: Envelope,
    verify: bool,
    /// No baseline before this tick may be built on.
    oldest_tick: u64,
}

impl Job<'_> {
    /// Snakes further than this wait. They do so only after a whole baseline, so that none waits twice in a row.
    fn skip_beyond_px(&self, baseline_is_whole: bool) -> Option<i32> {
        (self.envelope.thin && baseline_is_whole).then_some(FAR_PX)
    }
}

/// Takes snapshots for one viewer after another. Each task has its own.
#[derive(Debug)]
pub(crate) struct Replicator {
    format: Format,
    baseline_life_ticks: u64,
    interest: Interest,
    version_1: version_1::Writer,
    version_2: version_2::Writer,
}

impl Replicator {
    pub fn new(frame: Frame) -> Self {
        Self {
            format: Format::new(frame.rules(), Limits::CLIENT),
            baseline_life_ticks: frame.rules().ticks(BASELINE_LIFE_MS).into(),
            interest: Interest::default(),
            version_1: Default::default(),
            version_2: Default::default(),
        }
    }

    /// Call it before a tick's snapshots, with how many there will be at most.
    pub fn prepare(&mut self, (frame, pellets): (Frame, &PelletLog), viewers: usize) {
        if viewers * SNAKES_PER_VIEWER > frame.alive() {
            self.version_2.encode_all_snakes(frame, &self.format);
            pellets.preload_newest(frame.rules().ticks_per_snapshot.into());
        }
    }

    /// Finds the snakes in sight of a viewer whose camera has been aimed.
    pub fn look(&mut self, frame: Frame, viewer: &Viewer) {
        self.interest.find(frame, viewer.camera.sight().expect("the camera has been aimed"));
    }

    /// Gives a payload for the viewer of the last [look](Self::look), and what its bits were spent on. `header` comes
    /// from its camera.
    pub fn snapshot(
        &mut self,
        (frame, pellets): (Frame, &PelletLog),
        header: Header,
        viewer: &mut Viewer,
        envelope: Envelope,
    ) -> (&[u8], Tally) {
        let sight = viewer.camera.sight().expect("the camera has been aimed");
        let job = Job {
            frame,
            format: &self.format,
            header,
            snakes: self.interest.snakes(),
            envelope,
            verify: viewer.verify,
            oldest_tick: header.tick.saturating_sub(self.baseline_life_ticks),
        };
        match &mut viewer.sent {
            Sent::One(sent) => self.version_1.write(&job, sight, sent),
            Sent::Two(sent) => self.version_2.write(&job, sight, pellets, sent),
        }
    }
}
