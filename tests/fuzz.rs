//! Each fuzz target, on its seeds and on seeded changes to them. The targets hold the assertions: see `fuzz/README.md`.
//!
//! `KRAIT_SEEDS=100000 cargo test --test fuzz state` tries more changes, and `KRAIT_SEED=7` one again.

#[allow(dead_code, reason = "libFuzzer's entry points use the rest")]
#[path = "../fuzz/src/lib.rs"]
mod targets;

use std::panic::catch_unwind;

use krait_proto::random::Random;
use targets::{bans, chat, client, payload, recording, room, state, text, web};

/// The largest numbers of each width, as postcard writes them, and some that are nearly so.
const LARGE_NUMBERS: [&[u8]; 6] = [
    b"\xff\xff\x03",
    b"\xff\xff\x3f",
    b"\xfe\xff\xff\xff\x0f",
    b"\xff\xff\xff\xff\x0f",
    b"\xff\xff\xff\xff\xff\xff\x3f",
    b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
];

fn change(input: &mut Vec<u8>, random: &mut Random) {
    let Some(last) = input.len().checked_sub(1) else { return };
    let [at, other] = [(); 2].map(|()| random.below(last as u32 + 1) as usize);
    let length = 1 + random.below(24) as usize;
    let piece = input[other..(other + length).min(last + 1)].to_vec();
    match random.below(12) {
        0..3 => input[at] ^= 1 << random.below(8),
        3..5 => input[at] = random.bits() as u8,
        5..7 => input[at] = input[at].wrapping_add_signed(random.between(-3, 3) as i8),
        7 => input[at] = [0, 1, 0x7f, 0xff][random.below(4) as usize],
        8..10 => _ = input.splice(at..=at, LARGE_NUMBERS[random.below(6) as usize].iter().copied()),
        10 => _ = input.splice(at..at, piece),
        _ => _ = input.drain(at..(at + length).min(last + 1)),
    }
}

fn variable(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().expect("a number"))
}

/// Gives the outcome of each change.
fn try_changes<T>(inputs: &[Vec<u8>], run: fn(&[u8]) -> T, count: u64) -> Vec<T> {
    let seeds =
        variable("KRAIT_SEED").map_or(0..variable("KRAIT_SEEDS").unwrap_or(count), |seed| seed..seed + 1);
    let (mut outcomes, mut failed) = (Vec::new(), Vec::new());
    for seed in seeds {
        let (random, mut input) = (&mut Random::new(seed, 4), inputs[seed as usize % inputs.len()].clone());
        (0..1 << random.below(3)).for_each(|_| change(&mut input, random));
        match catch_unwind(|| run(&input)) {
            Ok(outcome) => outcomes.push(outcome),
            Err(_) => failed.push(seed),
        }
    }
    assert!(failed.is_empty(), "try one again with KRAIT_SEED: {failed:?}");
    outcomes
}

/// For a target that tells whether it accepted an input. Changes must land on both sides of that.
fn check_both_ways(inputs: &[Vec<u8>], run: fn(&[u8]) -> bool, count: u64) {
    let refused = inputs.iter().filter(|input| !run(input)).count();
    assert!(4 * refused <= inputs.len(), "{refused} of {} seeds are refused as they are", inputs.len());
    let outcomes = try_changes(inputs, run, count);
    let accepted = outcomes.iter().filter(|&&is_accepted| is_accepted).count();
    println!("{accepted} of {} were accepted", outcomes.len());
    assert!(accepted.min(outcomes.len() - accepted) >= outcomes.len() / 25);
}

#[test]
fn a_changed_state_file_is_refused_with_a_cause_or_plays() {
    check_both_ways(&state::seeds(), state::run, 2000);
}

#[test]
fn changed_payloads_are_an_error_or_a_view_within_the_limits() {
    check_both_ways(&payload::seeds(), payload::run, 10_000);
}

#[test]
fn any_line_of_chat_is_dropped_or_made_plain() {
    check_both_ways(&chat::seeds(), chat::run, 200);
}

#[test]
fn a_websocket_passes_on_exactly_its_binary_messages_under_the_players_address() {
    check_both_ways(&web::seeds(), web::run, 2000);
}

#[test]
fn a_changed_file_of_bans_is_refused_with_a_cause_or_reads_back_the_same() {
    check_both_ways(&bans::seeds(), bans::run, 10_000);
}

#[test]
fn a_changed_recording_is_refused_or_plays() {
    check_both_ways(&recording::seeds(), recording::run, 500);
}

#[test]
fn a_hostile_client_disturbs_nobody_else() {
    try_changes(&room::seeds(), room::run, 100);
}

#[test]
fn a_hostile_server_cannot_break_a_client() {
    try_changes(&client::seeds(), client::run, 200);
}

#[test]
fn changed_names_keys_tokens_and_settings_are_refused_or_print_back_the_same() {
    try_changes(&text::seeds(), text::run, 500);
}
