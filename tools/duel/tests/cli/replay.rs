use crate::{Finished, command, finish};

/// A log of version 1, as first released. Every later release must open it.
const LOG: &str = include_str!("version-1.jsonl");

fn replay(log: &str, flags: &str) -> Finished {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("game.jsonl");
    std::fs::write(&path, log).unwrap();
    finish(command(&format!("replay {flags}")).arg(path))
}

#[test]
fn a_turn_shows_its_board_move_score_depth_and_line() {
    let expected = "\
example, turn 8
 2  ↓ ← ← ·
 1  A · · *
 0  · B ← ░
    0 1 2 3
A best: length 4, health 90, moves right
    score +12, depth 2, 40 nodes in 1.5 ms
    expects A →→  B ←↑
B other: length 2, health 7, moves up
    repeats its last move: timeout

";
    assert_eq!(replay(LOG, "--turn 8").stdout, expected);
    assert!(replay(LOG, "").stdout.contains("B other: died on turn 9 at (1, 1), head-collision with A"));
}

#[test]
fn a_match_logs_every_turn_once_even_when_it_is_played_again() {
    let directory = tempfile::tempdir().unwrap();
    let args = "match --snake best --snake classic --size 7 --nodes 50 --seed 3 --json --log";
    let [_, result] = [(); 2].map(|()| finish(command(args).arg(directory.path())).json_lines().remove(0));
    let shown = finish(command("replay").arg(directory.path().join("match-3-1.jsonl"))).stdout;
    let turns = result["turns"].as_u64().unwrap() as usize;
    assert_eq!([", turn ", "expects A"].map(|text| shown.matches(text).count()), [turns + 1, 2 * turns]);
}

#[test]
fn an_untidy_or_unfinished_log_still_opens() {
    let untidy = format!("\u{feff}{}", LOG.lines().collect::<Vec<_>>().join("\r\n\r\n"));
    assert_eq!(replay(&untidy, "").stdout, replay(LOG, "").stdout);
    let cut = replay(&LOG[..LOG.len() - 20], "");
    assert_eq!((cut.code, cut.stdout), (0, replay(LOG, "--turn 8").stdout));
    assert!(cut.stderr.contains("cut short at line 3"));
}

#[test]
fn a_file_that_cannot_be_shown_is_explained() {
    replay("", "").assert_failed(1, "empty");
    replay("hello\n", "").assert_failed(1, "not a krait-duel log");
    replay(&LOG.replace("\"version\":1", "\"version\":2"), "").assert_failed(1, "version 2");
    replay(&LOG.replace("\"width\":4", "\"width\":4000"), "")
        .assert_failed(1, "line 2: the board is 4000 x 3");
    replay(LOG, "--turn 1").assert_failed(2, "from 8 to 9");
}
