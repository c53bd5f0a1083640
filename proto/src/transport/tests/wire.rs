//! Exact bytes, and authentic datagrams that no honest peer would write.

use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};

use super::*;
use crate::random::Random;

/// If this changes, so must `PROTOCOL_VERSION` and `docs/protocol.md`.
#[test]
fn a_session_with_fixed_secrets_has_the_golden_bytes() {
    let (now, from, mut out) = (ms(1000), route("192.0.2.1:5000"), [0; MAX_DATAGRAM_BYTES]);
    let mut listener =
        Listener::new(ServerKey::from_bytes([1; 32]), ListenerConfig::default()).with_fixed_secret([2; 32]);
    let mut dialer = Dialer::new(now, None, DEFAULT_TIMEOUT).with_fixed_secret([3; 32]);
    let mut wire = Vec::new();
    let mut client = loop {
        let len = dialer.poll(now, &mut out).unwrap().unwrap();
        wire.push(out[..len].to_vec());
        listener.receive(now, from, &mut out[..len], |_, reply| wire.push(reply.to_vec()));
        listener.tick(now, |_, reply| wire.push(reply.to_vec()));
        if let Some(link) = dialer.receive(now, wire.last().unwrap()).unwrap() {
            break link;
        }
    };
    client.queue(b"join").unwrap();
    let mut first = seal(&mut client, now, b"up");
    wire.push(first.clone());
    let Incoming::Accepted(mut accepted) = listener.receive(now, from, &mut first, |_, _| {}) else {
        panic!()
    };
    wire.push(seal(&mut accepted.link, now + ms(5), b"down"));

    let hex = |bytes: &Vec<u8>| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let lines: Vec<_> = wire.iter().map(hex).collect();
    assert_eq!(lines, include_str!("golden.hex").lines().collect::<Vec<_>>());
}

/// A client's end, and a way to seal any bytes for it.
fn client_and_hostile_server() -> (Link, impl FnMut(&[u8]) -> Vec<u8>) {
    let keys = handshake::SessionKeys { up: [1; 32], down: [2; 32] };
    let key = LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &keys.down).unwrap());
    let mut sequence = 0_u16;
    let seal = move |plain: &[u8]| {
        sequence += 1;
        let (clear, mut nonce, mut sealed) = (sequence.to_be_bytes(), [0; 12], plain.to_vec());
        nonce[10..].copy_from_slice(&clear);
        key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(clear), &mut sealed)
            .unwrap();
        [&clear[..], &sealed].concat()
    };
    (Link::new(ms(0), ConnectionId(0), &keys, None, DEFAULT_TIMEOUT), seal)
}

#[test]
fn an_ack_from_the_future_or_a_bad_frame_ends_the_link() {
    let endless_frames = [0x80, 0, 0].repeat(100);
    for plain in [
        &[0, 8, 0, 0][..],
        &[0x80, 0, 0, 0],
        &[0x80, 0, 0, 0, 0x00, 0x40, 0, 1],
        &[0x80, 0, 0, 0, 0x7F, 0x00, 0],
        &[0x80, 0, 0, 0, 0x00, 0x01, 0],
        &[&[0x80, 0, 0, 0], &endless_frames[..], &[0; 3]].concat(),
    ] {
        let (mut client, mut seal) = client_and_hostile_server();
        assert_eq!(client.open(ms(0), &mut seal(plain)), Err(Rejected::ProtocolError), "{plain:?}");
        assert_eq!(client.ended(ms(0)), Some(Ended::ProtocolError));
    }
}

#[test]
fn random_bytes_behind_the_encryption_open_or_end_the_link() {
    let mut random = Random::new(1, 0);
    let mut delivered = 0;
    for _ in 0..2000 {
        let (mut client, mut hostile) = client_and_hostile_server();
        for step in 0..50 {
            let now = ms(step * 50);
            let _ = client.queue(b"message");
            seal(&mut client, now, &[]);
            // Mostly zeros, so that many acks and frames are plausible.
            let mut plain: Vec<_> =
                (0..60).map(|_| if random.chance(0.1) { random.bits() as u8 } else { 0 }).collect();
            plain[0] |= 0x80;
            let opened = client.open(now, &mut hostile(&plain)).is_ok();
            delivered += messages(&mut client).len();
            if client.ended(now).is_some() {
                break;
            }
            assert!(opened);
        }
    }
    assert!(delivered > 1000, "{delivered}");
}
