//! A `krait` process in a folder of its own, and clients for it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use krait_proto::client::{Client, Disconnect, Event, Options};
use krait_proto::transport::Reason;
use serde_json::Value;
use tempfile::TempDir;

/// No test measures time. This only keeps a failing one from hanging.
pub const PATIENCE: Duration = Duration::from_secs(30);

pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        match attempt() {
            Some(value) => return value,
            None => std::thread::sleep(Duration::from_millis(10)),
        }
    }
    panic!("gave up waiting for {what}");
}

pub struct Folder(TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// Each file's name and bytes.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).unwrap_or_default())).collect()
    }

    pub fn await_text(&self, name: &str, text: &str) {
        eventually(text, || fs::read_to_string(self.path(name)).ok()?.contains(text).then_some(()));
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn json_lines(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// `line` is as in a shell, without quotes: variables, then arguments. Ports are free ones unless it says.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_krait"));
        command.current_dir(&self.0).env("KRAIT_BIND", "127.0.0.1:0").env("KRAIT_HTTP", "127.0.0.1:0");
        for word in line.split_whitespace() {
            match word.split_once('=').filter(|_| word.starts_with("KRAIT_")) {
                Some((name, value)) => command.env(name, value),
                None => command.arg(word),
            };
        }
        command
    }

    /// The exit code, standard output and standard error.
    pub fn run(&self, line: &str) -> (i32, String, String) {
        let output = self.command(line).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        (output.status.code().unwrap(), out, errors)
    }

    /// The log goes to the file `log`.
    pub fn serve(&self, line: &str) -> Krait {
        Krait::start(self.command(line).stderr(File::create(self.0.path().join("log")).unwrap()))
    }
}

pub struct Krait {
    pub process: Child,
    pub udp: String,
    pub http: String,
    /// Empty without `--web`.
    pub web: String,
}

impl Krait {
    pub fn start(command: &mut Command) -> Self {
        let process = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut krait = Self { process, udp: String::new(), http: String::new(), web: String::new() };
        let line = BufReader::new(krait.process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (udp, http) = line.strip_prefix("listening udp=").unwrap().split_once(" http=").unwrap();
        let (http, web) = http.split_once(" web=").unwrap_or((http, ""));
        (krait.udp, krait.http, krait.web) = (udp.into(), http.into(), web.into());
        krait
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        request("GET", &self.http, path, "")
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.get(path).1).unwrap()
    }

    pub fn dial(&self, name: &str, token: Option<String>) -> Client {
        let mut options = Options::named(name.parse().unwrap());
        options.token = token;
        Client::connect(&self.udp, options).unwrap()
    }

    pub fn join(&self, name: &str, token: Option<String>) -> Client {
        let mut client = self.dial(name, token);
        hear(&mut client, |event| matches!(event, Event::Spawned(_)).then_some(()));
        client
    }

    /// `name` is such as `TERM`.
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        eventually("the exit", || self.process.try_wait().unwrap()).code()
    }
}

impl Drop for Krait {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The status and the body.
pub fn request(method: &str, address: &str, path: &str, authorization: &str) -> (u16, String) {
    request_with(method, address, path, authorization, "")
}

pub fn request_with(
    method: &str,
    address: &str,
    path: &str,
    authorization: &str,
    body: &str,
) -> (u16, String) {
    let config = ureq::config::Config::builder().http_status_as_error(false).proxy(None);
    let agent = config.timeout_global(Some(PATIENCE)).build().new_agent();
    let mut request = ureq::http::Request::builder().method(method).uri(format!("http://{address}{path}"));
    if !authorization.is_empty() {
        request = request.header("authorization", authorization);
    }
    let mut response = agent.run(request.body(body).unwrap()).unwrap();
    (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
}

/// Plays until `pick` likes an event.
pub fn hear<T>(client: &mut Client, pick: impl Fn(Event) -> Option<T>) -> T {
    eventually("an event", || {
        client.update();
        std::iter::from_fn(|| client.next_event()).find_map(&pick)
    })
}

pub fn goodbye(client: &mut Client) -> Reason {
    hear(client, |event| match event {
        Event::Disconnected(Disconnect::Ended(reason)) => Some(reason),
        _ => None,
    })
}
