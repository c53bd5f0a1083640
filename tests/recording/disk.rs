//! What recording costs the tick, on a disk that keeps up and on one that does not.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use krait_server::recording::{RecordError, Recorder};

use crate::common::{Sim, ms, room_of};
use crate::damage::records;
use crate::{open, record};

/// Each write hangs until the other end is dropped.
struct HungDisk(Receiver<()>);

impl Write for HungDisk {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(io::Error::other(self.0.recv().unwrap_err()))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn tick(sim: &mut Sim, recorder: &mut Recorder) -> Result<(), RecordError> {
    sim.room.simulation_mut().step(&mut |_| {});
    recorder.after_tick(&sim.room)
}

#[test]
fn a_hung_disk_stops_the_recording_after_two_seconds_of_play_and_never_the_tick() {
    let (mut sim, (_release, hung)) = (Sim::new(room_of(20, 3000), 21), mpsc::channel());
    let mut recorder = Recorder::start(HungDisk(hung), &sim.room).unwrap();
    let error = (0..1000).find_map(|_| tick(&mut sim, &mut recorder).err());
    assert!(matches!(error, Some(RecordError::TooSlow)), "{error:?}");
    assert_eq!(sim.world().tick(), 123);
}

#[test]
fn a_steady_tick_allocates_nothing_for_the_recording() {
    let mut sim = Sim::new(room_of(100, 7000), 22);
    let mut recorder = Recorder::start(io::sink(), &sim.room).unwrap();
    let mut allocations = 0;
    for number in 0..1800 {
        sim.room.simulation_mut().step(&mut |_| {});
        recorder.wait_for_writer();
        let used = allocation_counter::measure(|| recorder.after_tick(&sim.room).unwrap());
        allocations += if number < 120 { 0 } else { used.count_total };
    }
    assert_eq!(allocations, 0);
}

#[test]
fn six_hundred_snakes_take_under_60_kb_a_second() {
    let mut sim = Sim::new(room_of(600, 16_000), 23);
    sim.run(ms(20_000));
    let bytes = record(&mut sim, |sim| sim.run(ms(10_000))).len();
    println!("{} B/s", bytes / 10);
    assert!((50_000..600_000).contains(&bytes));
}

/// The ticks of a file's keyframes, and the bytes of its deltas.
fn keyframes_and_delta_bytes(file: &[u8]) -> (Vec<u64>, usize) {
    let of_kind = |kind: u8| records(file).into_iter().filter(move |record| record.0 == kind);
    (of_kind(b'K').map(|record| record.1).collect(), of_kind(b'D').map(|record| record.2.len()).sum())
}

#[test]
fn a_hundred_times_the_still_pellets_cost_only_a_larger_and_rarer_keyframe() {
    let [small, large] = [8000, 80_000].map(|world| {
        let file = record(&mut Sim::new(room_of(30, world), 24), |sim| sim.run(ms(25_000)));
        open(&file).unwrap().seek(Duration::MAX).unwrap();
        keyframes_and_delta_bytes(&file)
    });
    println!("keyframes and bytes of deltas: {small:?} and {large:?}");
    assert_eq!((small.0, large.0), (vec![0, 600, 1200], vec![0]));
    assert!(large.1 < small.1 * 5 / 4);
}

#[test]
fn a_room_where_nothing_moves_has_a_keyframe_only_when_the_format_needs_one() {
    let mut settings = room_of(0, 4000);
    (settings.arena.food, settings.rules.ticks_per_snapshot) = (Some(8000), 1);
    let file = record(&mut Sim::new(settings, 25), |sim| sim.run(ms(70_000)));
    assert_eq!(keyframes_and_delta_bytes(&file).0, [0, 4097]);
    open(&file).unwrap().seek(Duration::MAX).unwrap();
}
