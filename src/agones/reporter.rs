//! Brings the sidecar up to date with the room at each sync. What fails is tried again at the next.

use std::collections::BTreeSet;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;

use super::RoomStatus;
use super::sidecar::{Sidecar, SidecarError};

pub(super) struct Reporter {
    sidecar: Sidecar,
    /// The counter's capacity in the Fleet, before this room changed it.
    declared_capacity: Option<u64>,
    /// The room's seats when the capacity was last made to follow them.
    seats: u64,
    has_tried_ready: bool,
    /// The rest is what the sidecar has accepted.
    is_ready: bool,
    healthy_tick: u64,
    capacity: Option<u64>,
    players: Option<u64>,
    /// What failed when it was last tried, so that each outage is logged once.
    failing: BTreeSet<&'static str>,
}

type Step = fn(&mut Reporter, &RoomStatus) -> Result<(), SidecarError>;

impl Reporter {
    pub fn new(sidecar: Sidecar, tick: u64) -> Self {
        Self {
            sidecar,
            declared_capacity: None,
            seats: u64::MAX,
            has_tried_ready: false,
            is_ready: false,
            healthy_tick: tick,
            capacity: None,
            players: None,
            failing: BTreeSet::new(),
        }
    }

    /// A step that is refused holds up no other. One that gets no answer ends this sync, so that several
    /// timeouts in a row cannot delay the next health ping.
    pub fn sync(&mut self, room: &RoomStatus) {
        let steps: [(&str, Step); 4] = [
            ("health", Self::health),
            ("the label krait-draining", Self::label),
            ("readiness", Self::ready),
            ("the counter `players`", Self::counter),
        ];
        for (what, step) in steps {
            match step(self, room) {
                Ok(()) if self.failing.remove(what) => tracing::info!("Agones has taken {what}"),
                Ok(()) => {}
                Err(error) => {
                    if self.failing.insert(what) {
                        tracing::warn!("cannot tell Agones {what}, and will keep trying: {error}");
                    }
                    if matches!(error, SidecarError::Unreachable(_)) {
                        // It may come back as a new process, which knows neither number.
                        (self.capacity, self.players) = (None, None);
                        return;
                    }
                }
            }
        }
    }

    fn health(&mut self, room: &RoomStatus) -> Result<(), SidecarError> {
        // Noted even if the ping fails, so that no later one vouches for a room that has hung since.
        let tick = room.tick.load(Relaxed);
        if std::mem::replace(&mut self.healthy_tick, tick) != tick {
            self.sidecar.post("health")?;
        }
        Ok(())
    }

    fn label(&mut self, room: &RoomStatus) -> Result<(), SidecarError> {
        let draining = room.draining.load(Relaxed);
        // The sidecar only queues it, so it is sent until the watch shows it.
        if *room.stored_draining.lock().unwrap_or_else(PoisonError::into_inner) != Some(draining) {
            self.sidecar.set_metadata("label", "krait-draining", &draining.to_string())?;
        }
        Ok(())
    }

    /// The capacity follows the room's seats, but is never raised above the Fleet's. A count above it would be refused, so a fuller
    /// room shows as full.
    fn counter(&mut self, room: &RoomStatus) -> Result<(), SidecarError> {
        // Taken, so that it is asked for again after a refusal: an allocation may have changed it.
        let mut capacity = self.capacity.take().map_or_else(|| self.sidecar.player_capacity(), Ok)?;
        let seats = room.seats.load(Relaxed);
        if seats != self.seats || capacity > seats {
            let wanted = seats.min(*self.declared_capacity.get_or_insert(capacity));
            if wanted != capacity {
                self.sidecar.set_players("capacity", wanted)?;
            }
            (capacity, self.seats) = (wanted, seats);
        }
        let players = room.players.load(Relaxed).min(capacity);
        if self.players != Some(players) {
            self.sidecar.set_players("count", players)?;
        }
        (self.capacity, self.players) = (Some(capacity), Some(players));
        Ok(())
    }

    /// The annotations must be stored first: whoever allocates the room needs them to issue tokens. The sidecar only
    /// queues them, and loses its queue if it restarts, so they are sent until the watch shows them.
    fn ready(&mut self, room: &RoomStatus) -> Result<(), SidecarError> {
        if self.is_ready || room.draining.load(Relaxed) {
            return Ok(());
        } else if !room.has_stored_annotations.load(Relaxed) {
            return room
                .annotations
                .iter()
                .try_for_each(|(key, value)| self.sidecar.set_metadata("annotation", key, value));
        }
        // A Ready whose answer was lost may have worked. A second would take the room from its players.
        if !std::mem::replace(&mut self.has_tried_ready, true) || self.sidecar.status()?.state != "Allocated"
        {
            self.sidecar.post("ready")?;
        }
        self.is_ready = true;
        Ok(())
    }
}
