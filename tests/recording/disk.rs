//! What recording costs the tick, on a disk that keeps up and on one that does not.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver};

use krait_server::recording::{RecordError, Recorder};

use crate::common::{Sim, ms, room_of};
use crate::record;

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
    sim.room.arena_mut().step(&mut |_| {});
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
        sim.room.arena_mut().step(&mut |_| {});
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
