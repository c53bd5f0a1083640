//! Faults that an operator would otherwise find only later.

use std::net::{TcpListener, TcpStream, UdpSocket};

use crate::harness::Folder;

#[test]
fn a_start_that_is_refused_touches_no_file() {
    let folder = Folder::with(&[
        ("report.json", "old"),
        ("trace.json", "old"),
        ("ticks.hlog", "old"),
        ("old.krait", "old"),
    ]);
    let (udp, tcp) = (UdpSocket::bind("127.0.0.1:0").unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let outputs = "--seconds 1 --report report.json --trace trace.json --histogram-log ticks.hlog --events events --state room";
    let before = folder.contents();
    for fault in [
        format!("--record new.krait --bind {}", udp.local_addr().unwrap()),
        format!("--record new.krait --http {}", tcp.local_addr().unwrap()),
        "--record new.krait --admin-secret-file absent".into(),
        "--record old.krait/new.krait".into(),
    ] {
        let (code, out, errors) = folder.run(&format!("{outputs} {fault}"));
        assert!(code != 0 && out.is_empty() && !errors.contains("Usage"), "{fault}: {errors}");
        assert_eq!(folder.contents(), before, "{fault}");
    }
}

#[test]
fn idle_connections_do_not_keep_a_health_check_out() {
    let folder = Folder::with(&[]);
    let krait = folder.serve("--bots 0");
    let mut idle = Vec::new();
    for _ in 0..3 {
        idle.extend((0..100).map(|_| TcpStream::connect(&krait.http).unwrap()));
        assert_eq!(krait.get("/healthz").0, 200);
    }
    idle.iter().for_each(|stream| stream.set_nonblocking(true).unwrap());
    let is_open = |stream: &&TcpStream| {
        stream.peek(&mut [0]).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
    };
    assert!(idle.iter().filter(is_open).count() > 0, "it must not have waited for them to time out");
}

#[cfg(target_os = "linux")]
#[test]
fn datagrams_that_the_kernel_drops_are_counted() {
    let folder = Folder::with(&[]);
    let krait = folder.serve("--bots 0");
    let dropped = || {
        let metrics = krait.get("/metrics").1;
        let lines = metrics.lines().filter(|line| line.starts_with("krait_kernel_dropped_datagrams_total{"));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum::<u64>()
    };
    assert_eq!(dropped(), 0);
    krait.signal("STOP");
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    (0..40_000).for_each(|_| _ = socket.send_to(&[0; 1200], &krait.udp).unwrap());
    krait.signal("CONT");
    crate::harness::eventually("the drops", || (dropped() > 0).then_some(()));
}

#[cfg(unix)]
#[test]
fn a_public_key_is_for_anyone_to_read_and_a_secret_one_is_not() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::with(&[]);
    for (flags, name) in [("", "server.key"), ("--tokens", "tokens.key")] {
        folder.run(&format!("keygen {flags} {name}"));
        let mode = |name: &str| std::fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
        assert_eq!([mode(name), mode(&format!("{name}.pub"))], [0o600, 0o644]);
    }
}
