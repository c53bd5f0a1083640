//! `krait simulate --config`.

use std::process::{Command, Output};

fn simulate(settings: &str, flags: &[&str]) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, settings).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_krait"));
    command.args(["simulate", "--json", "--warm-up", "0", "--ticks", "1", "--config"]).arg(file.path());
    command.args(flags).output().unwrap()
}

#[test]
fn a_settings_file_gives_the_room_and_flags_override_it() {
    let settings = "world = 5000\nbots = 12\nhunters = 2\n[arena]\nfood = 700\nspawn_score = 1000\n";
    for (flags, snakes) in [(&[][..], 14), (&["--snakes", "5"], 5)] {
        let outcome: serde_json::Value = serde_json::from_slice(&simulate(settings, flags).stdout).unwrap();
        let figures = ["snakes", "world", "pellets", "mean_segments"].map(|name| outcome[name].as_f64());
        assert_eq!(figures, [snakes, 5000, 700, 120].map(|figure| Some(figure.into())));
    }
}

#[test]
fn an_impossible_setting_is_refused_with_its_line() {
    let output = simulate("bots = 1\nworld = 7\n", &[]);
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && error.contains("line 2: `world`"), "{error}");
}
