use super::*;
use crate::random::Random;

const NOW: Duration = Duration::ZERO;

/// Sends numbered messages both ways for a minute, and checks that each arrives once and in order.
fn exchange_messages(pair: &mut Pair, seed: u64) {
    let message = |number: u32| {
        let len = Random::new(seed, number.into()).below(if number.is_multiple_of(8) { 513 } else { 20 });
        vec![number as u8; len as usize]
    };
    let (mut queued, mut read) = ([0; 2], [0; 2]);
    for step in 0..2000 {
        for (end, link) in [&mut pair.client, &mut pair.server].into_iter().enumerate() {
            while step < 1200 && queued[end] < 2 * step && link.queue(&message(queued[end])).is_ok() {
                queued[end] += 1;
            }
            for body in messages(link) {
                assert_eq!(body, message(read[1 - end]));
                read[1 - end] += 1;
            }
        }
        pair.step(Some(60));
        assert_eq!(pair.ended(), [None; 2]);
    }
    assert!(read == queued && read[0] > 1000, "read {read:?} of {queued:?}");
    assert_eq!(pair.client.queued_bytes() + pair.server.queued_bytes(), 0);
}

#[test]
fn messages_arrive_once_and_in_order_over_a_dreadful_link() {
    for seed in 0..20 {
        let bursty = Conditions { burst_chance: 0.002, max_burst: 30, ..dreadful() };
        exchange_messages(&mut Pair::new(seed, bursty), seed);
    }
}

#[test]
fn nothing_changes_when_counters_and_the_clock_wrap() {
    for bits in [12, 13, 15, 16, 32] {
        let mut pair = Pair::new(bits, dreadful());
        pair.now = Duration::from_micros(1 << 32) - ms(20_000);
        (pair.client, pair.server) = Link::pair(pair.now);
        pair.client.start_counters_after((1 << bits) - 100);
        pair.server.start_counters_after((1 << bits) - 100);
        exchange_messages(&mut pair, bits);
        assert!(pair.server.newest_acked() > Some((1 << bits) + 1800));
        assert!(pair.server.stats().rtt.abs_diff(ms(2000)) < ms(150));
    }
}

#[test]
fn the_first_message_after_40_000_datagrams_arrives_once() {
    let mut pair = Pair::new(1, Conditions { loss: 0.1, duplication: 0.25, ..delayed(20) });
    pair.run(ms(50) * 40_000);
    pair.server.queue(b"at last").unwrap();
    pair.run(ms(2000));
    assert_eq!(messages(&mut pair.client), [b"at last"]);
}

#[test]
fn a_message_too_large_is_an_error_and_the_channel_goes_on() {
    let mut pair = Pair::new(1, delayed(0));
    assert_eq!(pair.server.queue(&[1; 513]), Err(QueueError::TooLarge(513)));
    pair.server.queue(&[2; 512]).unwrap();
    pair.run(ms(100));
    assert_eq!(messages(&mut pair.client), [[2; 512]]);
}

#[test]
fn a_datagram_costs_22_bytes_and_a_message_3_more_sent_once() {
    let mut pair = Pair::new(1, delayed(1000));
    pair.run(ms(3000));
    let before = pair.server.stats().sent_bytes;
    pair.server.queue(&[0; 10]).unwrap();
    pair.run(ms(5000));
    assert_eq!(pair.server.stats().sent_bytes - before, 100 * (22 + 60) + 3 + 10);
    assert_eq!(seal(&mut pair.client, pair.now, &[]).len(), 26);
    assert_eq!(seal(&mut pair.server, pair.now, &[0; 2000]).len(), MAX_DATAGRAM_BYTES);
    assert!(size_of::<Link>() <= 3000, "{} B", size_of::<Link>());
}

#[test]
fn a_lost_message_is_resent_as_soon_as_a_later_datagram_is_acknowledged() {
    let (mut client, mut server) = Link::pair(NOW);
    server.queue(b"again").unwrap();
    seal(&mut server, NOW, &[]);
    client.open(NOW, &mut seal(&mut server, NOW, &[])).unwrap();
    assert!(messages(&mut client).is_empty());
    server.open(NOW, &mut seal(&mut client, NOW, &[])).unwrap();
    assert_eq!(server.newest_acked(), Some(2));
    client.open(NOW, &mut seal(&mut server, NOW, &[])).unwrap();
    assert_eq!(messages(&mut client), [b"again"]);
}

#[test]
fn the_round_trip_leaves_out_the_wait_for_the_next_send() {
    let mut pair = Pair::new(1, delayed(13));
    pair.run(ms(2000));
    for stats in [pair.server.stats(), pair.client.stats()] {
        assert_eq!((stats.rtt, stats.latest_rtt, stats.jitter, stats.loss), (ms(26), ms(26), ms(0), 0.0));
    }
    assert_eq!(pair.client.stats().received_bytes, pair.server.stats().sent_bytes);
}

#[test]
fn loss_is_measured_in_each_direction() {
    let mut pair = Pair::new(1, Conditions { jitter: ms(20), ..delayed(50) });
    pair.down.conditions.loss = 0.25;
    pair.run(ms(200_000));
    let stats = pair.server.stats();
    assert!((900..1100).contains(&stats.lost_datagrams) && (0.1..0.4).contains(&stats.loss), "{stats:?}");
    assert!(stats.jitter > ms(5) && pair.client.stats().lost_datagrams == 0);
}

#[test]
fn a_link_outlives_an_outage_shorter_than_the_timeout_and_no_longer_one() {
    let mut pair = Pair::new(1, delayed(1000));
    pair.run(ms(3000));
    pair.server.queue(b"through").unwrap();
    for (outage, steps) in [(true, 198), (false, 200)] {
        pair.set_conditions(Conditions { outage, ..delayed(1000) });
        for _ in 0..steps {
            pair.step(Some(60));
            assert_eq!(pair.ended(), [None; 2]);
        }
    }
    assert_eq!(messages(&mut pair.client), [b"through"]);
    pair.set_conditions(Conditions { outage: true, ..delayed(1000) });
    pair.run(ms(11_100));
    assert_eq!(pair.ended(), [Some(Ended::Silent); 2]);
}

#[test]
fn a_client_that_never_acknowledges_fills_a_bounded_queue_and_is_found_out() {
    let mut pair = Pair::new(1, delayed(0));
    pair.down.conditions.outage = true;
    assert_eq!((0..1000).filter(|_| pair.server.queue(&[0; 125]).is_ok()).count(), 128);
    assert_eq!(pair.server.queue(&[]), Err(QueueError::Full));
    pair.run(ms(20_100));
    assert_eq!(pair.server.ended(pair.now).map(Ended::reason), Some(Reason::TooSlow));
}

#[test]
fn a_reader_that_falls_behind_holds_the_sender_back_and_loses_nothing() {
    let mut pair = Pair::new(1, delayed(0));
    let mut queued = 0;
    for _ in 0..200 {
        queued += usize::from(pair.server.queue(&[7; 500]).is_ok());
        pair.step(Some(0));
    }
    let held = messages(&mut pair.client).len();
    assert!(held <= 34 && queued <= 68, "{held} held of {queued}");
    pair.run(ms(5000));
    assert_eq!(held + messages(&mut pair.client).len(), queued);
}

#[test]
fn replayed_reflected_and_damaged_datagrams_change_nothing() {
    let (mut client, mut server) = Link::pair(NOW);
    let sent: Vec<_> = (0..70).map(|_| seal(&mut client, NOW, b"input")).collect();
    for bit in 0..sent[0].len() * 8 {
        let mut damaged = sent[0].clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(server.open(NOW, &mut damaged).is_err());
        assert!(server.open(NOW, &mut sent[0][..bit / 8].to_vec()).is_err());
    }
    assert_eq!(client.open(NOW, &mut sent[0].clone()), Err(Rejected::Unauthentic));

    let mut open =
        |index: usize| server.open(NOW, &mut sent[index].clone()).map(|it| (it.sequence, it.is_newest));
    assert_eq!([open(0), open(69), open(6)], [Ok((1, true)), Ok((70, true)), Ok((7, false))]);
    assert_eq!([open(0), open(69), open(6), open(5)], [Err(Rejected::Replayed); 4]);
}

#[test]
fn a_flood_is_cut_to_the_budget_and_forgeries_spend_none_of_it() {
    let (mut client, mut server) = Link::pair(NOW);
    let mut opened_at = |now| {
        let mut opens = || {
            let mut datagram = seal(&mut client, now, &[]);
            assert_eq!(server.open(now, &mut [&datagram[..], &[0]].concat()), Err(Rejected::Unauthentic));
            server.open(now, &mut datagram).is_ok()
        };
        (0..1000).filter(|_| opens()).count()
    };
    assert_eq!([opened_at(NOW), opened_at(ms(1000))], [256, 100]);
}

#[test]
fn a_goodbye_carries_its_reason() {
    for reason in [Reason::Left, Reason::WrongVersion { client: 1, server: 2 }, Reason::Unknown(250)] {
        let ((mut client, mut server), mut out) = (Link::pair(NOW), [0; MAX_DATAGRAM_BYTES]);
        let len = client.seal_goodbye(NOW, &mut out, reason);
        assert_eq!(server.open(NOW, &mut out[..len]).unwrap().payload, []);
        assert_eq!(server.ended(NOW), Some(Ended::Goodbye(reason)));
        assert_eq!(server.open(NOW, &mut seal(&mut client, NOW, &[])), Err(Rejected::Closed));
    }
}

#[test]
fn a_reader_that_waits_for_room_to_answer_still_gets_its_acks() {
    let mut pair = Pair::new(1, delayed(40));
    let mut answered = 0;
    for step in 0..1200 {
        while pair.client.queue(&[1; 480]).is_ok() {}
        // At first the server reads nothing, so that both its queues fill.
        while step < 100 && pair.server.queue(&[2; 480]).is_ok() && step > 90 {}
        while step >= 100 && pair.server.queued_bytes() < 1000 && pair.server.next_message().is_some() {
            pair.server.queue(&[3; 480]).unwrap();
        }
        pair.step(Some(60));
        answered += messages(&mut pair.client).iter().filter(|message| message[0] == 3).count();
    }
    assert!(answered > 100 && pair.ended() == [None, None], "{answered} answers, {:?}", pair.ended());
}
