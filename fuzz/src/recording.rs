//! The reader of recordings, given files whose checksums are right and whose contents are not.

use std::io::Cursor;
use std::time::Duration;

use krait_proto::SnakeId;
use krait_server::recording::{Playback, Recorder};

use super::room::{Game, NEAR_WRAP, PIVOT, ROYALE, TEAMS};
use super::{check_scene, script};

const PREAMBLE_BYTES: usize = 16;
const HEAD_BYTES: usize = 21;

fn with_checksum(bytes: &[u8]) -> Vec<u8> {
    [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat()
}

/// `r` adds bytes to the file and `c` adds them with a checksum. Any other letter is the kind of a record, whose
/// tick is later by the argument or, from 192 up, by a power of two. `p` is kept for the player.
fn file(input: &[u8]) -> Vec<u8> {
    let (mut file, mut tick) = (Vec::new(), 0u64);
    for (letter, argument, bytes) in script::steps(input) {
        match letter {
            b'p' => {}
            b'r' => file.extend(bytes),
            b'c' => file.extend(with_checksum(bytes)),
            kind => {
                tick = tick.wrapping_add(argument.checked_sub(192).map_or(argument.into(), |bits| 1 << bits));
                let (length, sum) =
                    ((bytes.len() as u32).to_le_bytes(), crc32fast::hash(bytes).to_le_bytes());
                file.extend(with_checksum(&[&[kind][..], &tick.to_le_bytes(), &length, &sum].concat()));
                file.extend(bytes);
            }
        }
    }
    file
}

/// Tells whether the file opened, and every seek worked.
pub fn run(input: &[u8]) -> bool {
    let Ok(mut playback) = Playback::from_reader(Cursor::new(file(input))) else { return false };
    let mut is_sound = true;
    // Each `p` seeks to a share of the whole and plays on from there, following the slot in its first byte.
    for (_, share, bytes) in script::steps(input).filter(|step| step.0 == b'p').take(8) {
        playback.follow(bytes.first().map(|&slot| SnakeId { slot: slot.into(), generation: 0 }));
        let start = playback.duration() / 255 * share.into();
        for frame in 0..4 {
            is_sound &= playback.seek(start + Duration::from_millis(30) * frame).is_ok();
            check_scene(playback.scene());
        }
        playback.snakes();
    }
    is_sound
}

/// A real recording as steps.
fn record(setup: u8, ticks: u32) -> Vec<u8> {
    let (mut game, output) = (Game::new(setup), tempfile::NamedTempFile::new().unwrap());
    [b'd', b'j', b'p', b'w'].into_iter().for_each(|letter| game.play((letter, 0, &[])));
    let mut recorder = Recorder::start(output.reopen().unwrap(), &game.room).unwrap();
    for _ in 0..ticks {
        game.play((b'w', 0, &[]));
        recorder.wait_for_writer();
        recorder.after_tick(&game.room).unwrap();
    }
    recorder.finish().unwrap();

    let real = std::fs::read(output.path()).unwrap();
    let mut steps = vec![(b'p', 0, &[][..]), (b'p', 250, &[4]), (b'p', 100, &[1]), (b'c', 0, &real[..12])];
    let (mut rest, mut last_tick) = (&real[PREAMBLE_BYTES..], None);
    while let Some(head) = rest.split_off(..HEAD_BYTES) {
        let tick = u64::from_le_bytes(head[1..9].try_into().unwrap());
        let length = u32::from_le_bytes(head[9..13].try_into().unwrap()) as usize;
        let later = tick - last_tick.replace(tick).unwrap_or(tick);
        steps.push((head[0], later as u8, rest.split_off(..length).unwrap()));
    }
    let input = script::write(&steps);
    assert!(Playback::from_reader(Cursor::new(file(&input))).is_ok(), "the format has changed");
    input
}

pub fn seeds() -> Vec<Vec<u8>> {
    [0, PIVOT | NEAR_WRAP, TEAMS, ROYALE]
        .into_iter()
        .flat_map(|setup| [7, 40, 380].map(|ticks| record(setup, ticks)))
        .collect()
}
