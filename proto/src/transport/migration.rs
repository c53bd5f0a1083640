//! Following a client to a new address, once it has shown that it receives there.

use super::Route;
use super::frame::{Challenge, FRAME_HEADER_BYTES};
use super::keys::random_bytes;

const PROBE_BYTES: usize = super::DOWNSTREAM_OVERHEAD_BYTES + FRAME_HEADER_BYTES + size_of::<Challenge>();
const PROBE_INTERVAL_US: u64 = 100_000;

/// A route that the client's newest datagrams came by. Its source may be forged, so it gets only probes.
pub struct Candidate {
    pub route: Route,
    pub challenge: Challenge,
    /// Bytes received by this route, less those sent to it in probes. A probe needs this credit, so that a
    /// forged source address cannot amplify traffic.
    credit_bytes: usize,
    next_probe_us: u64,
}

impl Candidate {
    pub fn new(route: Route) -> Self {
        Self { route, challenge: random_bytes(), credit_bytes: 0, next_probe_us: 0 }
    }

    /// Credits a datagram from this route, and tells whether to answer it with a probe.
    pub fn earns_probe(&mut self, now_us: u64, received_bytes: usize) -> bool {
        self.credit_bytes = self.credit_bytes.saturating_add(received_bytes);
        let due = now_us >= self.next_probe_us && self.credit_bytes >= PROBE_BYTES;
        if due {
            self.credit_bytes -= PROBE_BYTES;
            self.next_probe_us = now_us + PROBE_INTERVAL_US;
        }
        due
    }
}
