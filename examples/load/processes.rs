//! The server and the swarm, as child processes that end by themselves and are never left behind.

use std::io::{BufRead, BufReader, Lines};
use std::net::SocketAddr;
use std::process::{Child, ChildStderr, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::NamedTempFile;

struct Process(Child);

impl Process {
    /// Starts a program of the same build, with no `KRAIT_*` variable to change it.
    fn start(name: &str, set_up: impl FnOnce(&mut Command) -> &mut Command) -> Result<Self> {
        let path = std::env::current_exe()?.with_file_name("..").join(name);
        let child = set_up(Command::new(&path).env_clear().stdout(Stdio::piped())).spawn();
        Ok(Self(child.with_context(|| format!("cannot run {}: build it first", path.display()))?))
    }

    fn first_line(&mut self) -> Result<String> {
        let stdout = self.0.stdout.as_mut().expect("it is piped");
        Ok(BufReader::new(stdout).lines().next().context("it printed nothing")??)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub struct Server {
    pub address: SocketAddr,
    program: Process,
    report: NamedTempFile,
}

impl Server {
    pub fn start(players: u32, world_px: u32, most_seconds: u32) -> Result<Self> {
        let (report, log) = (NamedTempFile::new()?, NamedTempFile::new()?);
        let stderr = log.reopen()?;
        let flags = format!(
            "serve --bind 127.0.0.1:0 --http off --max-players {players} --world {world_px} --seconds {most_seconds}"
        );
        let mut program = Process::start("krait", |command| {
            command.args(flags.split(' ')).arg("--report").arg(report.path()).stderr(stderr)
        })?;
        let complaint = || std::fs::read_to_string(log.path()).unwrap_or_default();
        let line =
            program.first_line().with_context(|| format!("the server did not start: {}", complaint()))?;
        let address = line.split(' ').find_map(|word| word.strip_prefix("udp=")).context("no address")?;
        Ok(Self { address: address.parse()?, program, report })
    }

    pub fn signal(&self, name: &str) -> Result<()> {
        let status =
            Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.program.0.id())).status()?;
        ensure!(status.success(), "cannot send the server SIG{name}");
        Ok(())
    }

    /// Stops it, and gives its report.
    pub fn finish(mut self) -> Result<Value> {
        self.signal("TERM")?;
        let status = self.program.0.wait()?;
        ensure!(status.success(), "the server ended with {status}");
        Ok(serde_json::from_slice(&std::fs::read(self.report.path())?)?)
    }
}

pub struct Swarm {
    program: Process,
    log: Lines<BufReader<ChildStderr>>,
}

impl Swarm {
    pub fn start(server: &Server, clients: u32, seconds: u32) -> Result<Self> {
        let flags =
            format!("{} --clients {clients} --seconds {seconds} --ramp all --verify --json", server.address);
        let mut program =
            Process::start("krait-swarm", |command| command.args(flags.split(' ')).stderr(Stdio::piped()))?;
        let log = BufReader::new(program.0.stderr.take().expect("it is piped")).lines();
        Ok(Self { program, log })
    }

    /// The swarm's first line says that it has begun to measure.
    pub fn wait_until_joined(&mut self) -> Result<()> {
        let line = self.log.next().context("the swarm ended early")??;
        ensure!(line.contains("measuring"), "the swarm did not join: {line}");
        Ok(())
    }

    /// Waits for its end, and gives its report.
    pub fn finish(mut self) -> Result<Value> {
        for line in self.log {
            eprintln!("krait-swarm: {}", line?);
        }
        Ok(serde_json::from_str(&self.program.first_line().context("the swarm gave no report")?)?)
    }
}
