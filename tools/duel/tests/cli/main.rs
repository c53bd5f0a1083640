//! The real binary, over real sockets on loopback.

mod matches;
mod official_maps;
mod replay;
mod serve;
mod step;

use serde_json::Value;
use std::io::{BufRead, BufReader, Seek, Write};
use std::process::{Child, Command, Stdio};

fn command(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_krait-duel"));
    command.args(args.split_whitespace());
    command
}

struct Finished {
    code: i32,
    stdout: String,
    stderr: String,
}

fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { code: output.status.code().unwrap(), stdout, stderr }
}

fn run(args: &str) -> Finished {
    finish(&mut command(args))
}

fn run_with_input(args: &str, input: &str) -> Finished {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    file.rewind().unwrap();
    finish(command(args).stdin(file))
}

impl Finished {
    #[track_caller]
    fn json_lines(&self) -> Vec<Value> {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    fn assert_failed(&self, code: i32, cause: &str) {
        assert!(self.code == code && self.stderr.contains(cause), "exit {}: {}", self.code, self.stderr);
    }
}

/// A running `krait-duel serve`.
struct Server {
    child: Child,
    url: String,
}

impl Server {
    fn start(command: &mut Command) -> Self {
        let mut child = command.args(["--bind", "127.0.0.1:0"]).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        Self { child, url: format!("http://{}", line.trim().strip_prefix("listening http=").unwrap()) }
    }

    fn post(&self, route: &str, body: impl ToString) -> (u16, Value) {
        let request =
            ureq::post(format!("{}/{route}", self.url)).config().http_status_as_error(false).build();
        let mut response = request.send(body.to_string()).unwrap();
        assert_eq!(response.headers()["content-type"], "application/json");
        (response.status().as_u16(), serde_json::from_reader(response.body_mut().as_reader()).unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn every_command_has_examples_and_a_version() {
    for name in ["", "serve", "match", "step", "replay", "train", "tune"] {
        assert!(run(&format!("{name} --help")).stdout.contains("Example"), "{name}");
        assert!(run(&format!("{name} --version")).stdout.contains(env!("CARGO_PKG_VERSION")), "{name}");
    }
}

#[test]
fn one_seed_tunes_to_one_result() {
    let [first, second] =
        [(); 2].map(|()| run("tune --games 6 --check-games 2 --nodes 10 --size 7 --seed 5"));
    assert!(first.stdout.contains("of 2 points"), "{}", first.stderr);
    assert_eq!(first.stdout, second.stdout);
    run("tune --weights 1,2").assert_failed(2, "13 numbers");
}

#[test]
fn one_seed_trains_to_one_network_and_no_games_leave_the_built_in_one() {
    let train = |games: u32| run(&format!("train --resume --games {games} --nodes 5 --seed 5")).stdout;
    let [first, second, untrained] = [4, 4, 0].map(train);
    assert!(first == second && first != untrained && first.lines().count() == untrained.lines().count());
    assert_eq!(untrained, include_str!("../../../../tactics/src/network_weights.in"));
}
