//! Stopping the server.

use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use krait_proto::transport::Reason;

use crate::harness::{Folder, Krait, goodbye};

#[test]
fn a_signal_says_goodbye_and_writes_the_report() {
    for signal in ["INT", "TERM"] {
        let folder = Folder::with(&[]);
        let mut krait = folder.serve("--bots 10 --report report.json");
        let mut client = krait.join("Viper", None);
        krait.signal(signal);

        assert_eq!((goodbye(&mut client), krait.exit_code()), (Reason::Shutdown, Some(0)), "{signal}");
        let (report, log) = (folder.json("report.json"), folder.read("log"));
        assert_eq!(report["peak_players"], 1);
        assert!(report["snapshots_sent"].as_u64() > Some(0));
        assert!(report["tick_us"]["p50"].as_f64() > Some(0.0) && report["phases_us"]["move"].is_object());
        assert!(log.contains("reason=\"shutdown\"") && log.contains("stopped after"), "{log}");
    }
}

#[test]
fn a_log_that_nobody_reads_does_not_stop_the_game() {
    let (mut log, _unread) = UnixStream::pair().unwrap();
    log.set_nonblocking(true).unwrap();
    while log.write(b"full").is_ok() {}
    log.set_nonblocking(false).unwrap();

    let folder = Folder::with(&[]);
    let krait = Krait::start(folder.command("--bots 0").stderr(OwnedFd::from(log)));
    let _clients = ["Viper", "Adder"].map(|name| krait.join(name, None));
    assert_eq!(krait.json("/stats.json")["joins"], 2);
}
