//! `krait serve --record` and `krait replay`, as real processes.

use krait_proto::Steering;
use krait_proto::client::Event;
use serde_json::Value;

use crate::harness::{Folder, Krait, eventually, hear};

fn summary(folder: &Folder) -> Value {
    let (code, out, errors) = folder.run("replay game.krait --json");
    assert_eq!(code, 0, "{errors}");
    serde_json::from_str(&out).unwrap()
}

fn ticks(krait: &Krait) -> u64 {
    krait.json("/stats.json")["ticks"].as_u64().unwrap()
}

#[test]
fn a_whole_run_is_summarised_and_never_overwritten() {
    let folder = Folder::with(&[]);
    let line = "serve --bots 20 --seconds 0.5 --record game.krait";
    assert_eq!(folder.run(&format!("{line} --report report.json")).0, 0);
    let first = summary(&folder);
    assert_eq!((&first["ticks"], &first["truncated"]), (&folder.json("report.json")["ticks"], &false.into()));

    let (code, out, errors) = folder.run(line);
    assert_eq!((code, out.as_str()), (1, ""));
    assert!(errors.contains("cannot record to game.krait") && errors.contains("exists"), "{errors}");
    assert_eq!(summary(&folder), first);

    let (code, _, errors) = folder.run("replay report.json");
    assert!(code == 1 && errors.contains("report.json: it is not a krait recording"), "{errors}");
}

#[test]
fn a_killed_server_loses_at_most_two_seconds() {
    let folder = Folder::with(&[]);
    let mut krait = folder.serve("--bots 0 --world 1000 --record game.krait");
    let mut client = krait.join("Ζωή", None);
    client.steer(Steering::default());
    hear(&mut client, |event| matches!(event, Event::Died(_)).then_some(()));
    let died = ticks(&krait);
    let played = eventually("more play", || Some(ticks(&krait)).filter(|&now| now > died + 150));
    krait.process.kill().unwrap();
    krait.exit_code();

    let summary = summary(&folder);
    assert!(summary["truncated"] == true && summary["ticks"].as_u64().unwrap() + 120 >= played, "{summary}");
    let death = &summary["deaths"][0];
    assert!(
        death["victim"]["name"] == "Ζωή" && death["cause"] == "wall" && death["killer"].is_null(),
        "{death}"
    );
    let text = folder.run("replay game.krait").1;
    assert!(text.contains("truncated") && text.contains("Ζωή hit the wall"), "{text}");
}

#[cfg(unix)]
#[test]
fn a_file_that_can_grow_no_more_stops_the_recording_and_not_the_game() {
    let folder = Folder::with(&[]);
    let plain = folder.command("");
    let path = plain.get_current_dir().unwrap();
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "ulimit -f 80 && exec \"$@\" 2>log", "sh"]).arg(plain.get_program());
    limited.args("--bind 127.0.0.1:0 --http 127.0.0.1:0 --record game.krait".split(' ')).current_dir(path);
    let krait = Krait::start(&mut limited);
    eventually("the warning", || folder.read("log").contains("WARN the recording has stopped").then_some(()));

    krait.join("Late", None);
    assert_eq!(folder.read("log").matches("the recording has stopped").count(), 1);
    assert_eq!(summary(&folder)["truncated"], true);
}
