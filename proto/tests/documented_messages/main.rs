//! `docs/messages.md` is enough to write a client from: a codec made from that page agrees with the real one.

mod codec;
mod page;

use krait_proto::message::{Codec, ToClient, ToServer};
use krait_proto::random::Random;

use codec::Value;
use page::{Direction, Kind, Page, Type};

const SEED: u64 = 0x6b72_6169;
const MESSAGES_PER_KIND: usize = 500;

/// What the real codec makes of a message: its `Debug` text, and the bytes that it would write for it.
fn real(direction: Direction, bytes: &[u8]) -> Result<Option<(String, Vec<u8>)>, ()> {
    let codec = &mut Codec::default();
    Ok(match direction {
        Direction::ToServer => (ToServer::decode(bytes, codec).map_err(drop)?)
            .map(|message| (format!("{message:?}"), message.encode(codec).to_vec())),
        Direction::ToClient => (ToClient::decode(bytes, codec).map_err(drop)?)
            .map(|message| (format!("{message:?}"), message.encode(codec).to_vec())),
    })
}

/// `Debug` text without its punctuation, or the names in front of its brackets.
fn words(debug: &str) -> Vec<String> {
    let debug = debug.replace(" {", "(");
    let is_punctuation = |c| " ,:()[]}".contains(c);
    let pieces = debug.split_inclusive(is_punctuation).filter(|piece| !piece.ends_with('('));
    pieces
        .map(|piece| piece.trim_end_matches(is_punctuation).to_owned())
        .filter(|word| !word.is_empty())
        .collect()
}

fn write_plain(kind: &Kind, value: &Value) -> Vec<u8> {
    let mut bytes = vec![kind.number];
    codec::write(&[value], &kind.body, &mut bytes);
    bytes
}

/// Checks that both codecs read `bytes` as the same fields and values, or both refuse them.
/// Gives the value, and the bytes that the real codec writes for it.
fn read_with_both(kind: &Kind, bytes: &[u8]) -> Option<(Value, Vec<u8>)> {
    match (codec::read(&bytes[1..], &kind.body), real(kind.direction, bytes)) {
        (None, Err(())) => None,
        (Some((value, _)), Ok(Some((debug, packed)))) => {
            assert!(debug.starts_with(&format!("{}(", kind.name)), "{debug} is no {}", kind.name);
            // A text may hold punctuation too, so both sides go through `words`.
            assert_eq!(words(&value.words(&kind.body).join(", ")), words(&debug), "{bytes:02x?}");
            Some((value, packed))
        }
        (ours, real) => panic!("{bytes:02x?} is {ours:?} by the page, but really {real:?}"),
    }
}

/// The numbers of one message lie close together or far apart, so that every packing comes up.
struct Generator {
    random: Random,
    least: u64,
    span: u64,
}

impl Generator {
    fn message(&mut self, kind: &Kind) -> Value {
        const SPANS: [u64; 10] = [1, 2, 3, 4, 6, 16, 1 << 8, 1 << 16, 1 << 32, u64::MAX];
        self.span = SPANS[self.random.below(SPANS.len() as u32) as usize];
        self.least = self.random.bits().unbounded_shr(self.random.below(96));
        self.value(&kind.body)
    }

    fn value(&mut self, of: &Type) -> Value {
        match of {
            Type::Unsigned(width) => {
                let number = self.least.wrapping_add(self.random.bits() % self.span);
                Value::Number(number & u64::MAX >> (64 - 8 * width))
            }
            Type::Float => self.value(&Type::Unsigned(8)),
            Type::Enum(names) => Value::Number(self.random.below(names.len() as u32).into()),
            Type::Text => Value::Text(
                (0..self.length())
                    .map(|_| ['a', 'Z', '7', 'Å', '🐍'][self.random.below(5) as usize])
                    .collect(),
            ),
            Type::Bytes => {
                let length = self.length();
                self.list(&Type::Unsigned(1), length)
            }
            Type::Optional(item) => {
                let count = self.random.chance(0.7).into();
                self.list(item, count)
            }
            Type::Array(item, count) => self.list(item, *count),
            Type::Struct(fields) => Value::List(fields.iter().map(|(_, field)| self.value(field)).collect()),
        }
    }

    fn list(&mut self, item: &Type, count: usize) -> Value {
        Value::List((0..count).map(|_| self.value(item)).collect())
    }

    /// Often near the lengths at which the form changes.
    fn length(&mut self) -> usize {
        let (least, most) = [(0, 8), (252, 258), (0, 480)][self.random.below(3) as usize];
        self.random.between(least, most) as usize
    }
}

fn for_random_messages(mut check: impl FnMut(&Kind, Value, &mut Random)) {
    println!("seed {SEED}");
    let mut generator = Generator { random: Random::new(SEED, 0), least: 0, span: 1 };
    for kind in &Page::read().kinds {
        for _ in 0..MESSAGES_PER_KIND {
            check(kind, generator.message(kind), &mut generator.random);
        }
    }
}

#[test]
fn the_page_lists_every_kind_and_has_an_example_of_each() {
    let page = Page::read();
    for direction in [Direction::ToServer, Direction::ToClient] {
        for number in 0..=u8::MAX {
            let exists = real(direction, &[number]) != Ok(None);
            let has_example =
                page.examples.iter().any(|(to, lines)| *to == direction && lines[0].0 == [number]);
            let is_listed = page.kind(direction, number).is_some();
            assert_eq!((is_listed, has_example), (exists, exists), "{direction:?}, kind {number}");
        }
    }
}

#[test]
fn each_example_is_what_krait_writes_and_means_what_it_says() {
    let page = Page::read();
    for (direction, lines) in &page.examples {
        let bytes: Vec<u8> = lines.iter().flat_map(|(bytes, _)| bytes.clone()).collect();
        let kind = page.kind(*direction, bytes[0]).unwrap();
        assert_eq!(lines[0].1, kind.name);
        assert_eq!(read_with_both(kind, &bytes).expect(&kind.name).1, bytes, "{}", kind.name);
        assert_eq!(codec::read(&bytes[1..], &kind.body).unwrap().1, lines[1..]);
    }
}

#[test]
fn the_golden_messages_are_read_and_written_by_the_page() {
    let page = Page::read();
    for (direction, file) in [
        (Direction::ToServer, include_str!("../version_1/to-server.hex")),
        (Direction::ToClient, include_str!("../version_1/to-client.hex")),
    ] {
        for hex in file.lines() {
            let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
            let golden: Vec<u8> = (0..hex.len()).step_by(2).map(byte).collect();
            let kind = page.kind(direction, golden[0]).unwrap();
            let (value, _) = read_with_both(kind, &golden).expect(hex);
            assert_eq!(read_with_both(kind, &write_plain(kind, &value)), Some((value, golden)));
        }
    }
}

#[test]
fn random_messages_pass_both_ways_between_the_two_codecs() {
    for_random_messages(|kind, value, _| {
        let (read, packed) =
            read_with_both(kind, &write_plain(kind, &value)).expect("the plain form is sound");
        assert_eq!(read, value);
        assert_eq!(read_with_both(kind, &packed).expect("the packed form is sound").0, value);
    });
}

#[test]
fn both_codecs_accept_and_refuse_the_same_damaged_messages() {
    let (mut accepted, mut refused) = (0, 0);
    for_random_messages(|kind, value, random| {
        let (_, packed) = real(kind.direction, &write_plain(kind, &value)).unwrap().unwrap();
        for _ in 0..8 {
            let (mut bytes, at) = (packed.clone(), 1 + random.below(packed.len() as u32) as usize);
            // Half are small, as headers are.
            let bound = if random.chance(0.5) { 12 } else { 256 };
            let byte = random.below(bound) as u8;
            match random.below(4) {
                0 => bytes.truncate(at),
                1.. if at < bytes.len() && random.chance(0.7) => bytes[at] = byte,
                _ => bytes.insert(at, byte),
            }
            *if read_with_both(kind, &bytes).is_some() { &mut accepted } else { &mut refused } += 1;
        }
    });
    assert!(accepted > 1000 && refused > 1000, "{accepted} accepted, {refused} refused");
}
