//! Files that are cut short, damaged, newer or forged.

use std::ops::Range;
use std::time::Duration;

use krait_proto::bits::BitWriter;
use krait_proto::geometry::IVec2;
use krait_proto::random::Random;
use krait_server::recording::ReadError;

use crate::common::ms;
use crate::golden::VERSION_1;
use crate::open;

const HEAD_BYTES: usize = 21;

/// Each record's kind, tick and place, by the layout in `docs/recordings.md`.
pub fn records(file: &[u8]) -> Vec<(u8, u64, Range<usize>)> {
    let (mut records, mut at) = (Vec::new(), 16);
    while at < file.len() {
        let tick = u64::from_le_bytes(file[at + 1..at + 9].try_into().unwrap());
        let end = at + HEAD_BYTES + u32::from_le_bytes(file[at + 9..at + 13].try_into().unwrap()) as usize;
        records.push((file[at], tick, at..end));
        at = end;
    }
    records
}

fn sealed(bytes: &[u8]) -> Vec<u8> {
    [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat()
}

fn forge(kind: u8, tick: u64, body: &[u8]) -> Vec<u8> {
    let (length, sum) = ((body.len() as u32).to_le_bytes(), crc32fast::hash(body).to_le_bytes());
    [&sealed(&[&[kind][..], &tick.to_le_bytes(), &length, &sum].concat()), body].concat()
}

fn problem(file: &[u8]) -> String {
    open(file).err().expect("an error").to_string()
}

#[test]
fn a_file_cut_anywhere_plays_up_to_its_last_whole_record() {
    let records = records(VERSION_1);
    for length in records[1].2.end..VERSION_1.len() {
        let mut playback = open(&VERSION_1[..length]).unwrap();
        let last = records.iter().rfind(|(_, _, place)| place.end <= length).unwrap();
        assert_eq!((playback.is_truncated(), playback.ticks()), (true, last.1), "{length} bytes");
        playback.seek(Duration::MAX).unwrap();
    }
    for length in 8..records[1].2.end {
        assert_eq!(problem(&VERSION_1[..length]), "it is cut off before its first frame");
    }
}

#[test]
fn a_flipped_bit_anywhere_is_named_with_its_record() {
    let records = records(VERSION_1);
    for at in 8..VERSION_1.len() {
        let mut file = VERSION_1.to_vec();
        file[at] ^= 1 << (at % 8);
        let start = records.iter().find(|record| record.2.contains(&at)).map_or(0, |record| record.2.start);
        let named = matches!(open(&file), Err(ReadError::Damaged { offset, .. }) if offset == start as u64);
        assert!(named, "byte {at}");
    }
}

#[test]
fn newer_and_foreign_files_are_named() {
    let newer = [&sealed(b"KRAITREC\x03\0\0\0"), &VERSION_1[16..]].concat();
    assert!(problem(&newer).starts_with("it is from a newer krait: its format is version 3"));
    for foreign in [&b""[..], b"bots = 500\n", &[0; 4096]] {
        assert_eq!(problem(foreign), "it is not a krait recording");
    }
}

#[test]
fn a_later_kind_of_record_and_a_later_rule_are_skipped() {
    let header = records(VERSION_1)[0].2.clone();
    let json = std::str::from_utf8(&VERSION_1[header.start + HEAD_BYTES..header.end]).unwrap();
    let json = json.replace("\"speed\"", "\"gravity\":9,\"speed\"");
    let file = [
        &VERSION_1[..16],
        &forge(b'H', 0, json.as_bytes()),
        &forge(b'?', 0, b"new"),
        &VERSION_1[header.end..],
    ];
    assert_eq!(open(&file.concat()).unwrap().deaths(), open(VERSION_1).unwrap().deaths());
}

#[test]
fn claims_of_huge_sizes_take_no_memory() {
    let start = &VERSION_1[..records(VERSION_1)[0].2.end];
    let huge_body = sealed(&[&b"K\0\0\0\0\0\0\0\0"[..], &(1u32 << 27).to_le_bytes(), &[0; 4]].concat());
    let mut bits = BitWriter::default();
    bits.number(1 << 26, 0);
    let huge_count = bits.finish().to_vec();
    // One arrival: slot 0, generation 0, a bot, skin 0, two nodes, and millions more.
    bits.clear();
    [(1, 0), (0, 8), (0, 2)].into_iter().for_each(|(value, order)| bits.number(value, order));
    bits.field(0, 9);
    [14, 3].into_iter().for_each(|order| bits.offset(IVec2::ONE, order));
    bits.number(1 << 26, 5);

    let forged =
        [huge_body, forge(b'K', 0, &huge_count), forge(b'X', 0, &huge_count), forge(b'K', 0, bits.finish())];
    for (record, expected) in forged.iter().zip(["cut off", "cut short", "cut short", "too many nodes"]) {
        let file = [start, record].concat();
        let used =
            allocation_counter::measure(|| assert!(problem(&file).contains(expected), "{}", problem(&file)));
        assert!(used.bytes_max < 100_000, "{used:?}");
    }
}

#[test]
fn changed_records_with_good_checksums_play_or_are_refused() {
    println!("seed 3");
    let (mut random, records, mut outcomes) = (Random::new(3, 0), records(VERSION_1), [0; 2]);
    for _ in 0..1500 {
        let (kind, tick, place) = records[random.below(records.len() as u32 - 1) as usize].clone();
        let mut body = VERSION_1[place.start + HEAD_BYTES..place.end].to_vec();
        let at = random.below(body.len() as u32) as usize;
        body[at] = random.bits() as u8;
        let tick = if random.chance(0.1) { random.bits() >> random.below(64) } else { tick };
        let file = [&VERSION_1[..place.start], &forge(kind, tick, &body), &VERSION_1[place.end..]].concat();
        let played = open(&file).is_ok_and(|mut playback| {
            let sound = (0..16).filter(|step| {
                let outcome = playback.seek(ms(step * 3700 % 11_000));
                let scene = playback.scene();
                assert!(
                    scene.camera.x.is_finite() && scene.snakes.iter().all(|snake| snake.head.y.is_finite())
                );
                outcome.is_ok()
            });
            sound.count() == 16
        });
        outcomes[usize::from(played)] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
