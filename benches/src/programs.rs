//! Building the programs under test, and running them.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::{first_release, kernel};

const BASELINES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/baselines");
pub const BUILD: [&str; 6] = ["build", "--release", "-p", "krait-server", "-p", "krait-swarm"];
const FULL_ROOM: &str = include_str!("../rooms/full.toml");

pub struct Programs {
    /// The folders of today's programs, and of the first release's.
    today: PathBuf,
    first_release: PathBuf,
    scratch: TempDir,
}

/// Runs a step of a build to its end.
pub fn run(step: &mut Command) -> anyhow::Result<()> {
    ensure!(step.status().with_context(|| format!("cannot run {step:?}"))?.success(), "{step:?} failed");
    Ok(())
}

impl Programs {
    pub fn build() -> anyhow::Result<Self> {
        // This program is in a profile's folder, beside the release profile's or in it.
        let this = std::env::current_exe()?;
        let (target, scratch) = (this.ancestors().nth(2).context("no target folder")?, TempDir::new()?);
        run(Command::new(env!("CARGO")).current_dir(BASELINES).args(BUILD))?;
        let floor = scratch.path().join("udp_floor");
        run(Command::new("cc").current_dir(BASELINES).args(["-O2", "udp_floor.c", "-o"]).arg(floor))?;
        Ok(Self { today: target.join("release"), first_release: first_release::build(target)?, scratch })
    }

    /// Writes the full room's settings for a world of another size, with its food scaled to the area. Gives the
    /// file's name in the scratch folder.
    pub fn full_room(&self, world_px: u32, with_food: bool) -> anyhow::Result<&'static str> {
        let mut room: toml::Table = FULL_ROOM.parse()?;
        let number = |value: &toml::Value| value.as_integer().context("the full room lacks a number");
        let food =
            number(&room["arena"]["food"])? * i64::from(world_px).pow(2) / number(&room["world"])?.pow(2);
        room["arena"]["food"] = (food * i64::from(with_food)).into();
        room["world"] = world_px.into();
        std::fs::write(self.scratch("full.toml"), room.to_string())?;
        Ok("full.toml")
    }

    /// A path that lasts as long as the benchmark.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Starts a command line of plain words in the scratch folder, on one core if that is given.
    /// `old-krait` and `old-krait-swarm` are the first release's.
    pub fn start(&self, line: &str, core: Option<u8>) -> anyhow::Result<Running> {
        let pin = core.map(|core| format!("taskset --cpu-list {core}")).unwrap_or_default();
        let mut words = pin.split_whitespace().chain(line.split_whitespace()).map(|word| match word {
            "krait" | "krait-swarm" => self.today.join(word),
            "old-krait" | "old-krait-swarm" => self.first_release.join(word.trim_start_matches("old-")),
            "udp_floor" => self.scratch(word),
            "simple_room.mjs" => Path::new(BASELINES).join(word),
            _ => word.into(),
        });
        let mut command = Command::new(words.next().context("an empty command")?);
        command.args(words).current_dir(&self.scratch).stdin(Stdio::null());
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        Ok(Running(child.with_context(|| format!("cannot start `{line}`"))?))
    }
}

/// A child process, which is killed if it outlives this.
pub struct Running(Child);

impl Running {
    /// Reads its output up to the first line that has `words`, and then throws the rest away as it comes.
    fn await_line(stream: Option<impl Read + Send + 'static>, words: &str) -> anyhow::Result<String> {
        let (mut lines, mut before) =
            (BufReader::new(stream.context("read already")?).lines(), String::new());
        while let Some(line) = lines.next().transpose()? {
            if line.contains(words) {
                std::thread::spawn(|| lines.for_each(drop));
                return Ok(line);
            }
            before = line;
        }
        anyhow::bail!("it ended without saying `{words}`: {before}")
    }

    pub fn await_result(&mut self, words: &str) -> anyhow::Result<String> {
        Self::await_line(self.0.stdout.take(), words)
    }

    pub fn await_log(&mut self, words: &str) -> anyhow::Result<String> {
        Self::await_line(self.0.stderr.take(), words)
    }

    /// The CPU time of its threads so far, in the kernel too.
    pub fn cpu(&self) -> anyhow::Result<Duration> {
        kernel::cpu(&self.0)
    }

    /// The most memory that it has had resident, or `None` once it has ended.
    pub fn peak_kb(&self) -> Option<u64> {
        kernel::peak_kb(&self.0)
    }

    /// Waits for its end, and gives the JSON that it printed with its `peak_kb`. The swarm prints that when it
    /// fails too, and the table shows why.
    pub fn json(mut self) -> anyhow::Result<Value> {
        let mut peak_kb = 0;
        while let Some(kb) = self.peak_kb() {
            peak_kb = kb;
            std::thread::sleep(Duration::from_millis(200));
        }
        let printed = serde_json::from_reader(self.0.stdout.take().context("read already")?);
        let log = self.0.stderr.take().map(std::io::read_to_string).transpose()?.unwrap_or_default();
        let mut json: Value = printed.with_context(|| format!("it printed no JSON. {log}"))?;
        json["peak_kb"] = peak_kb.into();
        Ok(json)
    }

    /// Asks it to stop, as an operator would, and waits.
    pub fn interrupt(mut self) -> anyhow::Result<()> {
        kernel::interrupt(&self.0)?;
        ensure!(self.0.wait()?.success(), "it did not stop cleanly");
        Ok(())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
