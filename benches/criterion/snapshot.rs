//! The snapshot codec, on views of the default room.
#![allow(missing_docs, reason = "criterion's macros make public functions")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use krait_proto::snapshot::{Baseline, Encoder, Format, Header, Limits, Pellet, Request, View, decode};
use krait_server::Settings;
use krait_server::internals::{Camera, Interest};
use krait_server::sim::arena::Arena;
use krait_server::sim::world::World;

const VIEWERS: u32 = 100;

/// What one viewer has in sight.
struct Sight {
    header: Header,
    snakes: Vec<u32>,
    pellets: Vec<Pellet>,
}

impl Sight {
    fn of(slot: u32, world: &World) -> Self {
        let (mut camera, mut interest) = (Camera::default(), Interest::new(world));
        let header = camera.aim(world, Some(slot), None);
        interest.gather(world, camera.sight(world.rules()).expect("it was aimed"));
        Self { header, snakes: interest.snakes().to_vec(), pellets: interest.pellets().to_vec() }
    }

    fn request<'a>(&'a self, baseline: Option<&'a Baseline>) -> Request<'a> {
        let (header, snakes, pellets) = (self.header, &self.snakes[..], &self.pellets[..]);
        let baseline = baseline.map(|baseline| (1, baseline));
        Request {
            header,
            baseline,
            snakes,
            pellets,
            budget_bytes: 1100,
            skip_beyond_px: None,
            checksum: false,
        }
    }
}

fn snapshots(criterion: &mut Criterion) {
    let mut arena = Arena::new(&Settings::default(), 1, 0);
    let (format, mut encoder) = (Format::new(arena.world.rules(), Limits::CLIENT), Encoder::default());
    (0..600).for_each(|_| arena.step(&mut |_| {}));
    let mut held: Vec<(Baseline, View)> = (0..VIEWERS).map(|_| Default::default()).collect();

    for kind in ["from nothing", "delta"] {
        (0..3).for_each(|_| arena.step(&mut |_| {}));
        let sights: Vec<Sight> = (0..VIEWERS).map(|slot| Sight::of(slot, &arena.world)).collect();
        let (mut sent, mut bytes) = (held.clone(), vec![Vec::new(); held.len()]);
        let mut encode_all = |sent: &mut [(Baseline, View)], bytes: &mut [Vec<u8>]| {
            for (viewer, sight) in sights.iter().enumerate() {
                let request = sight.request((kind == "delta").then_some(&held[viewer].0));
                encoder
                    .encode(&request, &arena.world.frame(), &format, &mut sent[viewer].0)
                    .clone_into(&mut bytes[viewer]);
            }
        };
        let decode_all = |sent: &mut [(Baseline, View)], bytes: &[Vec<u8>]| {
            for (viewer, bytes) in bytes.iter().enumerate() {
                decode(bytes, &held[viewer].1, &format, &mut sent[viewer].1).expect("a sound snapshot");
            }
        };
        encode_all(&mut sent, &mut bytes);
        decode_all(&mut sent, &bytes);

        let mut group = criterion.benchmark_group(kind);
        group.throughput(Throughput::Elements(VIEWERS.into()));
        group.bench_function("encode", |bencher| bencher.iter(|| encode_all(&mut sent, &mut bytes)));
        group.bench_function("decode", |bencher| bencher.iter(|| decode_all(&mut sent, &bytes)));
        held = sent;
    }
}

criterion_group!(benches, snapshots);
criterion_main!(benches);
