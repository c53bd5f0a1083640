//! The tick thread's side of a recording. It copies, hands over and never waits; a thread encodes and writes.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError};
use std::thread::{self, Thread};
use std::time::{Duration, SystemTime};

use krait_proto::snapshot::Pellet;

use super::RecordError;
use super::capture::{Capture, LastSeen};
use super::header::Header;
use super::writer::Writer;
use crate::room::Room;
use krait_proto::rules::RulesExt;

/// The writer looks for captures this often. Being woken for each would cost the tick a system call.
const WRITER_PERIOD: Duration = Duration::from_millis(100);
/// How far the writer may fall behind, which is also the most that a killed server loses.
const MAX_BACKLOG_MS: u32 = 2000;
/// Captures that start with memory for a whole frame: enough for a writer that keeps up.
const READY_CAPTURES: usize = 8;
/// How long the end of a recording waits for the disk.
const FINISH_TIMEOUT: Duration = Duration::from_secs(5);

/// Records a room. Dropping it, or an error, leaves a truncated recording that plays.
pub struct Recorder {
    /// The next frame so far.
    capture: Capture,
    last_seen: LastSeen,
    ticks_per_frame: u64,
    frame_due_tick: u64,
    /// The most recently used is on top, so the rest are never touched unless the writer lags.
    spares: Vec<Capture>,
    /// How many of them started without memory.
    reserves: usize,
    filled: SyncSender<Capture>,
    emptied: Receiver<Capture>,
    outcome: Receiver<Result<(), RecordError>>,
    writer: Thread,
}

impl Recorder {
    /// Starts to record into a file that must not exist.
    pub fn create(path: &Path, room: &Room) -> Result<Self, RecordError> {
        Self::start(File::create_new(path)?, room)
    }

    /// Starts to record into `sink`, from the room as it is now.
    pub fn start(sink: impl Write + Send + 'static, room: &Room) -> Result<Self, RecordError> {
        let (frame, rules) = (room.frame(), room.frame().rules());
        let started_unix_s = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        // The only pass over all the pellets on this thread.
        let pellets =
            frame.pellets().map(|pellet| Pellet { at: pellet.resting(), id: pellet.id, worth: pellet.worth });
        let mut writer = Writer::new(
            &Header { started_unix_s, rules: rules.clone() },
            frame.tick(),
            room.game_state().is_some(),
            pellets,
        )?;

        let mut last_seen = LastSeen::default();
        let joins = room.players().cloned().map(Arc::new).collect();
        let mut first = Capture { tick: frame.tick(), joins, ..Capture::default() };
        first.add_positions(frame, room.game_state(), &mut last_seen);
        writer.encode(&first)?;

        let ticks_per_frame = u32::from(rules.ticks_per_snapshot);
        let backlog = (rules.ticks(MAX_BACKLOG_MS).div_ceil(ticks_per_frame) as usize).max(2);
        let mut spares: Vec<Capture> = (0..backlog).map(|_| Capture::default()).collect();
        spares
            .iter_mut()
            .rev()
            .take(READY_CAPTURES)
            .for_each(|spare| *spare = Capture::for_snakes(frame.alive()));
        let capture = Capture { tick: frame.tick(), ..Capture::for_snakes(frame.alive()) };

        // Each channel has room for every capture there is, so no send can wait.
        let (filled, to_write) = mpsc::sync_channel(backlog + 1);
        let (written, emptied) = mpsc::sync_channel(backlog + 1);
        let (report, outcome) = mpsc::sync_channel(1);
        let writing = move || _ = report.send(write(writer, sink, &to_write, &written));
        let writer = thread::Builder::new().name("recorder".into()).spawn(writing)?.thread().clone();
        let ticks_per_frame = u64::from(ticks_per_frame);
        let frame_due_tick = frame.tick() + ticks_per_frame;
        Ok(Self {
            capture,
            last_seen,
            ticks_per_frame,
            frame_due_tick,
            spares,
            reserves: backlog.saturating_sub(READY_CAPTURES),
            filled,
            emptied,
            outcome,
            writer,
        })
    }

    /// Call it after every tick, without a gap. After an error the recording is over: drop the recorder.
    pub fn after_tick(&mut self, room: &Room) -> Result<(), RecordError> {
        let (frame, tick) = (room.frame(), room.frame().tick());
        // A closing server calls once more without a tick.
        if tick == self.capture.tick {
            return Ok(());
        }
        self.capture.add_tick(frame, room.events());
        if tick < self.frame_due_tick {
            return Ok(());
        }
        self.frame_due_tick = tick + self.ticks_per_frame;
        self.outcome.try_recv().unwrap_or(Ok(()))?;
        self.spares.extend(self.emptied.try_iter());
        let spare = self.spares.pop().ok_or(RecordError::TooSlow)?;
        self.capture.add_positions(frame, room.game_state(), &mut self.last_seen);
        // If the writer has just failed, the next frame hears why.
        let _ = self.filled.send(std::mem::replace(&mut self.capture, Capture { tick, ..spare }));
        Ok(())
    }

    /// Waits if the writer is several frames behind. It is for a caller that ticks faster than real time.
    pub fn wait_for_writer(&mut self) {
        if self.spares.len() <= self.reserves {
            self.writer.unpark();
            self.spares.extend(self.emptied.recv());
        }
    }

    /// Ends the recording, and waits a few seconds at most for it to be written.
    pub fn finish(self) -> Result<(), RecordError> {
        let _ = self.filled.send(Capture { is_last: true, ..self.capture });
        self.writer.unpark();
        self.outcome.recv_timeout(FINISH_TIMEOUT).map_err(|error| match error {
            mpsc::RecvTimeoutError::Timeout => RecordError::TooSlow,
            mpsc::RecvTimeoutError::Disconnected => io::Error::other("its thread has stopped").into(),
        })?
    }
}

/// The writer's thread. Each frame goes to the system at once, where it outlives a killed process.
fn write(
    mut writer: Writer,
    mut sink: impl Write,
    to_write: &Receiver<Capture>,
    written: &SyncSender<Capture>,
) -> Result<(), RecordError> {
    loop {
        writer.flush(&mut sink)?;
        match to_write.try_recv() {
            Ok(mut capture) => {
                writer.encode(&capture)?;
                if capture.is_last {
                    return Ok(writer.flush(&mut sink)?);
                }
                capture.recycle();
                let _ = written.send(capture);
            }
            Err(TryRecvError::Empty) => thread::park_timeout(WRITER_PERIOD),
            Err(TryRecvError::Disconnected) => return Ok(()),
        }
    }
}
