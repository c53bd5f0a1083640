//! Neither play nor junk allocates. It is a test binary of its own because it replaces the allocator.

use std::net::SocketAddr;
use std::time::Duration;

use krait_proto::transport::{
    Congestion, DEFAULT_TIMEOUT, Dialer, Link, Listener, ListenerConfig, MAX_DATAGRAM_BYTES, ServerKey,
};

#[test]
fn a_warm_link_allocates_nothing_even_with_messages_and_loss() {
    let (mut client, mut server) = Link::pair(Duration::ZERO);
    let (mut congestion, mut out, mut read) = (Congestion::default(), [0; MAX_DATAGRAM_BYTES], 0);
    let mut step = |number: u32| {
        let now = Duration::from_millis(50) * number;
        server.queue(b"a message").unwrap();
        let budget = congestion.budget(now, &server).unwrap();
        let len = server.seal(now, &mut out, |_, _| budget.min(70));
        if !number.is_multiple_of(4) {
            client.open(now, &mut out[..len]).unwrap();
        }
        while client.next_message().is_some() {
            read += 1;
        }
        let len = client.seal(now, &mut out, |_, _| 8);
        server.open(now, &mut out[..len]).unwrap();
    };
    (0..100).for_each(&mut step);
    assert_eq!(allocation_counter::measure(|| (100..1000).for_each(&mut step)).count_total, 0);
    assert_eq!(read, 1000);
}

#[test]
fn junk_and_requests_for_cookies_allocate_nothing() {
    let mut listener = Listener::new(ServerKey::generate(), ListenerConfig::default());
    let (mut bytes, mut replies) = ([0; MAX_DATAGRAM_BYTES], 0);
    Dialer::new(Duration::ZERO, None, DEFAULT_TIMEOUT).poll(Duration::ZERO, &mut bytes).unwrap();
    let counted = allocation_counter::measure(|| {
        for first in 0..=u8::MAX {
            bytes[0] = first;
            for len in 0..MAX_DATAGRAM_BYTES {
                let from = SocketAddr::from(([192, 0, 2, first], 1)).into();
                listener.receive(Duration::ZERO, from, &mut bytes[..len], |_, _| replies += 1);
            }
        }
    });
    assert_eq!((counted.count_total, replies), (0, 1));
}
