use super::*;
use crate::link_emulator::Bandwidth;

/// A server that wants to send snapshots of one size.
struct Sender {
    pair: Pair,
    congestion: Congestion,
    wanted_bytes: usize,
}

#[derive(Debug, Default)]
struct Outcome {
    /// Snapshots skipped or shrunk.
    held_back: usize,
    delivered_bytes_per_s: u64,
    longest_queue: Duration,
}

impl Sender {
    fn new(seed: u64, conditions: Conditions, wanted_bytes: usize) -> Self {
        Self { pair: Pair::new(seed, conditions), congestion: Congestion::default(), wanted_bytes }
    }

    fn run(&mut self, seconds: u64) -> Outcome {
        let (mut outcome, before) = (Outcome::default(), self.pair.client.stats().received_bytes);
        for _ in 0..seconds * 20 {
            let budget = self.congestion.budget(self.pair.now, &self.pair.server);
            assert!(budget.is_none_or(|bytes| bytes >= Congestion::MIN_BUDGET_BYTES));
            outcome.held_back += usize::from(budget < Some(self.wanted_bytes));
            self.pair.step(budget.map(|bytes| bytes.min(self.wanted_bytes)));
            outcome.longest_queue = outcome.longest_queue.max(self.pair.down.queue_delay(self.pair.now));
            assert_eq!(self.pair.ended(), [None; 2]);
        }
        outcome.delivered_bytes_per_s = (self.pair.client.stats().received_bytes - before) / seconds;
        outcome
    }
}

#[test]
fn loss_delay_and_jitter_alone_hold_nothing_back() {
    for seed in 0..10 {
        for conditions in [dreadful(), Conditions { loss: 0.25, jitter: ms(20), ..delayed(50) }] {
            assert_eq!(Sender::new(seed, conditions, 1000).run(300).held_back, 0);
        }
    }
}

#[test]
fn a_capped_link_is_used_without_a_growing_queue_and_recovers() {
    let cases = [(1000, 70), (1000, 400), (4000, 400), (4000, 1150), (12_000, 1150)];
    for (seed, (bytes_per_s, wanted_bytes)) in (0..).zip(cases) {
        for loss in [0.0, 0.1] {
            let mut sender =
                Sender::new(seed, Conditions { loss, jitter: ms(10), ..delayed(40) }, wanted_bytes);
            sender.run(2);
            sender.pair.down.conditions.bandwidth =
                Some(Bandwidth { bytes_per_s, queue_bytes: 4 * bytes_per_s });
            let (onset, capped) = (sender.run(20), sender.run(120));
            println!("{bytes_per_s} B/s, {wanted_bytes} B wanted, loss {loss}: {onset:?}, then {capped:?}");
            assert!(capped.longest_queue < ms(1500));
            assert!(capped.delivered_bytes_per_s > u64::from(bytes_per_s) * 6 / 10);

            sender.pair.down.conditions.bandwidth = None;
            sender.run(12);
            assert_eq!((sender.run(5).held_back, sender.congestion.limit()), (0, None));
        }
    }
}

#[test]
fn a_cap_that_drops_without_queueing_is_noticed_by_its_losses() {
    let mut sender = Sender::new(1, delayed(40), 1000);
    sender.pair.down.conditions.bandwidth = Some(Bandwidth { bytes_per_s: 3000, queue_bytes: 0 });
    let outcome = sender.run(60);
    let sent_bytes_per_s = sender.pair.server.stats().sent_bytes / 60;
    assert!(
        sent_bytes_per_s < 8000 && outcome.delivered_bytes_per_s > 1500,
        "{sent_bytes_per_s} B/s, {outcome:?}"
    );
}

#[test]
fn a_path_that_grows_longer_holds_nothing_back() {
    for one_way_ms in [150, 1000] {
        let mut sender = Sender::new(1, delayed(20), 400);
        sender.run(5);
        sender.pair.set_conditions(delayed(one_way_ms));
        assert_eq!(sender.run(60).held_back, 0);
    }
}

#[test]
fn an_outage_or_a_stalled_server_holds_nothing_back_afterwards() {
    let mut sender = Sender::new(1, delayed(50), 1000);
    sender.run(5);
    sender.pair.set_conditions(Conditions { outage: true, ..delayed(50) });
    sender.run(8);
    sender.pair.set_conditions(delayed(50));
    assert_eq!(sender.run(10).held_back, 0);

    let pair = &mut sender.pair;
    pair.now += ms(2000);
    while let Some(((), mut datagram)) = pair.up.receive(pair.now) {
        pair.server.open(pair.now, &mut datagram).unwrap();
    }
    assert!(pair.server.stats().latest_rtt > ms(2000));
    assert_eq!(sender.run(10).held_back, 0);
}
