//! The parts of a session that are not for games.

use super::Session;
use crate::boundary::Boundary;
use crate::geometry::Area;
use crate::prefetch::preload_all;
use crate::snapshot::Pellet;
use crate::transport::{Link, LinkStats};

/// What krait's own tools and tests read from a [`Session`], kept apart from its public interface.
pub trait SessionExt {
    /// Loads what the next datagram needs first, for a program with thousands of sessions.
    fn preload_state(&self);

    /// Leaves the pellets out of this room's views where that saves work. It is not for a client that draws.
    fn skip_pellet_lists(&mut self);

    /// Visits the newest pellets in `area`, and some around it, at their resting places.
    fn pellets_in(&self, area: Area, visit: impl FnMut(Pellet));

    /// Makes it a client of an earlier release, from its next handshake on.
    #[cfg(feature = "test-hooks")]
    fn offer_only(&mut self, version: crate::snapshot::Version);

    /// The game's boundary, for a client that asks for no scenes.
    fn boundary(&self) -> Option<Boundary>;

    /// The present link's own figures.
    fn link_stats(&self) -> LinkStats;

    /// The first tick that new steering will apply to.
    fn next_input_tick(&self) -> Option<u64>;

    /// The moment in the server's time that the last scene shows.
    #[cfg(feature = "test-hooks")]
    fn drawn_tick(&self) -> Option<f64>;

    /// The newest predicted tick, and the head after it in fine units.
    #[cfg(feature = "test-hooks")]
    fn predicted_head(&self) -> Option<(u64, crate::geometry::IVec2)>;
}

impl SessionExt for Session {
    fn preload_state(&self) {
        if let (Some(link), Some(room)) = (&self.link, &self.room) {
            preload_all(link);
            preload_all(room);
            link.prefetch_records();
            room.replica.preload_views();
        }
    }

    #[cfg(feature = "test-hooks")]
    fn offer_only(&mut self, version: crate::snapshot::Version) {
        self.offered = version;
    }

    fn skip_pellet_lists(&mut self) {
        self.room.iter_mut().for_each(|room| room.replica.lists_pellets = false);
    }

    #[inline]
    fn pellets_in(&self, area: Area, visit: impl FnMut(Pellet)) {
        if let Some(room) = &self.room {
            room.replica.pellets_in(area, visit);
        }
    }

    #[inline]
    fn boundary(&self) -> Option<Boundary> {
        self.room.as_ref()?.game.as_ref()?.boundary
    }

    #[inline]
    fn link_stats(&self) -> LinkStats {
        self.link.as_ref().map(Link::stats).unwrap_or_default()
    }

    #[inline]
    fn next_input_tick(&self) -> Option<u64> {
        self.room.as_ref().map(|room| room.inputs.next_tick())
    }

    #[cfg(feature = "test-hooks")]
    fn drawn_tick(&self) -> Option<f64> {
        self.room.as_ref().map(|room| room.drawn_tick())
    }

    #[cfg(feature = "test-hooks")]
    fn predicted_head(&self) -> Option<(u64, crate::geometry::IVec2)> {
        let predictor = self.room.as_ref()?.predictor().filter(|predictor| predictor.seen.is_some())?;
        Some((predictor.tick, predictor.motion.position))
    }
}
