//! What a room counts. Every figure only grows.

use std::ops::AddAssign;

use krait_proto::snapshot::Tally;
use krait_proto::transport::Rejected;

#[derive(Clone, Copy, Debug, Default)]
pub struct Counters {
    pub degraded_ticks: u64,
    pub peak_players: u64,
    pub joins: u64,
    /// Requests to join that were turned down.
    pub refusals: u64,
    pub snapshots_sent: u64,
    pub datagrams_received: u64,
    pub bytes_received: u64,
    /// Dropped datagrams, by [`Rejected::index`].
    pub rejected: [u64; Rejected::ALL.len()],
    pub traffic: Traffic,
}

impl Counters {
    pub fn rejected_by_reason(&self) -> impl Iterator<Item = (&'static str, u64)> {
        Rejected::ALL.iter().map(|reason| reason.name()).zip(self.rejected)
    }
}

/// Bits of UDP payload sent to seated clients.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub total: u64,
    /// All reliable messages as sent, with their framing and repeats.
    pub reliable: u64,
    /// The two largest kinds among them, as queued.
    pub leaderboard: u64,
    pub minimap: u64,
    own_snake: u64,
    other_snakes: u64,
    arrivals: u64,
    pellets: u64,
}

impl Traffic {
    pub fn add_snapshot(&mut self, tally: Tally) {
        self.own_snake += tally.own_snake;
        self.other_snakes += tally.other_snakes;
        self.arrivals += tally.arrivals;
        self.pellets += tally.pellets;
    }

    /// Bytes by kind. The header is all the rest: acks, the encryption tag, the tick and the camera.
    pub fn bytes_by_kind(&self) -> [(&'static str, u64); 8] {
        let in_snapshots = self.own_snake + self.other_snakes + self.arrivals + self.pellets;
        [
            ("header", self.total.saturating_sub(self.reliable + in_snapshots)),
            ("own_snake", self.own_snake),
            ("other_snakes", self.other_snakes),
            ("arrivals", self.arrivals),
            ("pellets", self.pellets),
            ("leaderboard", self.leaderboard),
            ("minimap", self.minimap),
            ("messages", self.reliable.saturating_sub(self.leaderboard + self.minimap)),
        ]
        .map(|(kind, bits)| (kind, bits / 8))
    }
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.total += other.total;
        self.reliable += other.reliable;
        self.leaderboard += other.leaderboard;
        self.minimap += other.minimap;
        self.own_snake += other.own_snake;
        self.other_snakes += other.other_snakes;
        self.arrivals += other.arrivals;
        self.pellets += other.pellets;
    }
}
