//! The parts that need no world. The room's tests hold whole payloads against a real one.

use super::cells::{BatchWriter, Place, Rectangle, Side, order_in_cell};
use super::held_cells::HeldCells;
use super::pellet_channel::FragmentReceiver;
use super::{Datagram, Decoder, FragmentSender};
use crate::bits::{BitReader, BitWriter};
use crate::geometry::IVec2;
use crate::random::Random;
use crate::snapshot::{Format, Limits, Pellet, View};
use crate::transport::Window;
use crate::{PelletId, Rules};

#[test]
fn batches_arrive_once_and_in_order_through_loss_and_reordering_and_within_the_room() {
    println!("seed 1");
    let random = &mut Random::new(1, 0);
    let (mut sender, mut receiver) = (FragmentSender::default(), FragmentReceiver::default());
    let (mut sent, mut arrived, mut on_the_way, mut acked) =
        (Vec::new(), Vec::new(), Vec::new(), Window::default());
    for sequence in 1..6000 {
        sender.acknowledge(acked);
        if sender.is_ready() && sequence < 5000 {
            let length = 1 + (random.below(3000) >> random.below(8));
            sender.push(sent.push_mut(Vec::from_iter((0..length).map(|_| random.bits() as u8))));
        }
        let (datagram, mut out) = (Datagram { sequence, acked, overdue_after: 8 }, BitWriter::default());
        let room = sender.least_bytes(&datagram) + random.below(900) as usize;
        sender.write(&datagram, true, room, &mut out);
        assert!(out.len_bits() <= 8 * room);
        let is_outage = sequence % 1000 > 900;
        if !is_outage && !random.chance(0.2) {
            on_the_way.push((sequence + u64::from(random.below(12)), sequence, out.finish().to_vec()));
        }
        for (_, sequence, bytes) in on_the_way.extract_if(.., |(due, ..)| *due <= sequence) {
            let keep = |batch: &[u8]| {
                arrived.push(batch.to_vec());
                Ok(())
            };
            receiver.read(&mut BitReader::new(&bytes), keep).unwrap();
            acked.insert(sequence);
        }
    }
    assert!(sent.len() > 1000 && arrived == sent);
}

fn pellets(cells: &HeldCells) -> Vec<Pellet> {
    let mut all = Vec::new();
    cells.visit(|pellet| all.push(pellet));
    all
}

#[test]
fn a_batch_edits_the_cells_held() {
    let pellet = |id, x, y| Pellet { id: PelletId(id), at: IVec2::new(x, y), worth: id };
    let (mut writer, mut cells) = (BatchWriter::default(), HeldCells::default());
    let first = [pellet(1, 300, 130), pellet(2, 260, 200)].map(|pellet| order_in_cell(&pellet));
    writer.keep(Rectangle { min: IVec2::new(2, 1), end: IVec2::new(2, 2) });
    writer.extend(Side::Right, |_| &first, |_| true);
    assert!(!writer.extend(Side::Right, |_| &first, |_| false), "it is taken back");
    writer.extend(Side::Right, |_| &[], |_| true);
    writer.add(&pellet(3, 400, 255));
    writer.shift(Place { cell: IVec2::new(2, 1), index: 0, count: 2 }, IVec2::new(90, -2));
    cells.apply(writer.finish(), Limits::CLIENT).unwrap();
    assert_eq!(pellets(&cells), [pellet(2, 260, 200), pellet(1, 390, 128), pellet(3, 400, 255)]);

    writer.start(writer.held());
    writer.remove(Place { cell: IVec2::new(3, 1), index: 1, count: 2 });
    writer.keep(Rectangle { min: IVec2::new(3, 1), end: IVec2::new(4, 2) });
    cells.apply(writer.finish(), Limits::CLIENT).unwrap();
    assert_eq!(pellets(&cells), [pellet(1, 390, 128)]);
}

#[test]
fn random_bytes_are_an_error_or_a_view_within_the_limits() {
    println!("seed 1");
    let (random, limits) = (&mut Random::new(1, 0), Limits { snakes: 8, nodes: 400, pellets: 50 });
    let (format, mut cells, mut decoder) =
        (Format::new(&Rules::default(), limits), HeldCells::default(), Decoder::default());
    let (mut baseline, mut view, mut with_snakes) = (View::default(), View::default(), 0);
    for round in 0..200_000 {
        let bytes = Vec::from_iter(
            (0..random.below(150)).map(|_| (random.bits() | random.bits() >> (round % 2 * 32)) as u8),
        );
        let _ = cells.apply(&bytes, limits);
        let _ = decoder.read_pellets(&mut BitReader::new(&bytes), &format);
        view.nodes = std::mem::take(&mut baseline.nodes);
        let kept = std::iter::once(&baseline);
        if decoder.read_snapshot(&mut BitReader::new(&bytes), &baseline, kept, &format, &mut view).is_err() {
            baseline.nodes = std::mem::take(&mut view.nodes);
        } else {
            decoder.list_pellets(&mut view);
            let runs = view.snakes.iter().map(|snake| view.nodes(snake));
            let runs = runs.chain(view.pieces.iter().map(|piece| view.piece_nodes(piece)));
            assert!(
                view.snakes.len() <= 8
                    && runs.map(<[_]>::len).sum::<usize>() <= 400
                    && view.pellets.len() <= 50
            );
            assert!(view.snakes.iter().all(|snake| view.nodes(snake).len() >= 2));
            with_snakes += usize::from(!view.snakes.is_empty());
            view.header.tick %= 1000;
            std::mem::swap(&mut baseline, &mut view);
        }
        assert!(pellets(&cells).len() <= 50);
    }
    assert!(with_snakes > 10, "only {with_snakes} views had snakes");
}
