//! Sealing and opening a datagram, acks included.
#![allow(missing_docs, reason = "criterion's macros make public functions")]

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use krait_proto::transport::{Link, MAX_DATAGRAM_BYTES};

fn sealing(criterion: &mut Criterion) {
    let (now, mut datagram) = (Duration::ZERO, [0; MAX_DATAGRAM_BYTES]);
    for bytes in [60, 1100] {
        let mut group = criterion.benchmark_group(format!("{bytes} B"));
        let (mut client, mut server) = Link::pair(now);
        group.bench_function("seal and open", |bencher| {
            bencher.iter(|| {
                let length = server.seal(now, &mut datagram, |_, _| bytes);
                client.open(now, &mut datagram[..length]).expect("a sound datagram").payload.len()
            });
        });
        group
            .bench_function("seal", |bencher| bencher.iter(|| server.seal(now, &mut datagram, |_, _| bytes)));
    }
}

criterion_group!(benches, sealing);
criterion_main!(benches);
