//! Flags, variables and the settings file.

use std::net::{TcpListener, UdpSocket};

use serde_json::Value;

use crate::harness::Folder;

/// Every setting of version 0.1, each away from its default. Later versions must still read it: never edit it.
const GOLDEN: &str = include_str!("golden-0.1.toml");

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let folder = Folder::with(&[("room.toml", "bots = 1\nmax_players = 11\nworld = 3000\n")]);
    let krait = folder.serve("KRAIT_CONFIG=room.toml KRAIT_BOTS=2 KRAIT_MAX_PLAYERS=22 serve --bots 3");
    let stats = krait.json("/stats.json");
    assert_eq!(["bots", "max_players", "world", "tick_rate"].map(|key| &stats[key]), [3, 22, 3000, 60]);
}

#[test]
fn what_krait_config_prints_can_be_served_as_windows_saves_it() {
    let (code, template, _) = Folder::with(&[]).run("config");
    assert_eq!(code, 0);
    let folder = Folder::with(&[("room.toml", &format!("\u{feff}{}", template.replace('\n', "\r\n")))]);
    let (code, out, errors) = folder.run("--config room.toml --http off --seconds 0.1 --report report.json");
    assert_eq!(code, 0, "{errors}");
    assert!(out.starts_with("listening udp=127.0.0.1:") && out.ends_with(" http=off\n"), "{out}");
    assert!(folder.json("report.json")["ticks"].as_u64() > Some(0));
}

#[test]
fn the_golden_file_still_means_what_it_did() {
    fn assert_within(expected: &Value, found: &Value, key: &str) {
        match expected.as_object() {
            Some(table) => table.iter().for_each(|(key, value)| assert_within(value, &found[key], key)),
            None => assert_eq!(expected, found, "{key}"),
        }
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/serve/golden-0.1.toml");
    let file = krait_server::SettingsFile::read(path.as_ref()).unwrap();
    file.check(&file.settings()).unwrap();
    let found = serde_json::from_str(&serde_json::to_string(&file.settings()).unwrap()).unwrap();
    assert_within(&toml::from_str(GOLDEN).unwrap(), &found, "");
}

#[test]
fn a_bad_setting_exits_2_with_one_message_that_names_it() {
    let folder = Folder::with(&[
        ("key.toml", "bots = 5\n\nbotz = 1\n"),
        ("type.toml", "# A room\nworld = \"large\"\n"),
        ("value.toml", "bots = 5\n[network]\n\ntimeout_ms = 1\n"),
        ("http.toml", "http = \"7780\"\n"),
        ("twice.toml", "bots = 5\nbots = 6\n"),
        ("short", "hunter2\n"),
    ]);
    for (line, expected) in [
        ("--config key.toml", "key.toml: line 3 (`botz = 1`): unknown field `botz`"),
        ("--config type.toml", "type.toml: line 2 (`world = \"large\"`): invalid type"),
        ("--config value.toml", "value.toml: line 4: `network.timeout_ms` is 1"),
        ("--config http.toml", "http.toml: line 1 (`http = \"7780\"`): expected an address"),
        ("--config twice.toml", "twice.toml: line 2"),
        ("--config absent.toml", "absent.toml: "),
        ("--world 5", "`world` is 5"),
        ("--seconds NaN", "`seconds` is NaN"),
        ("--steering sideways", "--steering"),
        ("--log-format xml", "--log-format"),
        ("--botz 1", "--botz"),
        ("KRAIT_BOTS=many", "'many' for '--bots"),
        ("--key short", "short: "),
        ("--admin-secret-file short", "short: an admin secret is 16 to 256"),
        ("--admin-secret-file short --http off", "`admin_secret_file` is of no use"),
    ] {
        let (code, out, errors) = folder.run(&format!("KRAIT_SECONDS=0 {line}"));
        assert_eq!((code, &*out, errors.matches("error:").count()), (2, "", 1), "{line}: {errors}");
        assert!(errors.contains(expected) && !errors.contains("hunter2"), "{line}: {errors}");
    }
}

#[test]
fn a_port_in_use_or_a_file_that_cannot_be_written_exits_1_and_is_named() {
    let taken = (UdpSocket::bind("127.0.0.1:0").unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let [udp, tcp] = [taken.0.local_addr(), taken.1.local_addr()].map(|address| address.unwrap().to_string());
    let files = ["--report", "--events", "--trace", "--histogram-log"].map(|flag| (flag, "absent/file"));
    for (flag, value) in [("--bind", &*udp), ("--http", &*tcp)].into_iter().chain(files) {
        let (code, out, errors) = Folder::with(&[]).run(&format!("--seconds 0 {flag} {value}"));
        assert_eq!((code, &*out), (1, ""), "{flag}: {errors}");
        assert!(errors.contains(value), "{flag}: {errors}");
    }
}
