//! Bans as a JSON file, which is written whole after every change.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{BackgroundThread, atomic};
use crate::room::{Ban, MAX_BANS};
use crate::settings::SettingsError;

const VERSION: u32 = 1;
/// Above the longest that the most bans can be.
const MAX_BYTES: u64 = 64 << 20;
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
struct Stored<Bans> {
    version: u32,
    bans: Bans,
}

/// The newest list that has yet to be written.
type Unwritten = Arc<Mutex<Option<Vec<Arc<Ban>>>>>;

/// Dropping it waits for the last change to be written.
pub(crate) struct BanFile {
    unwritten: Unwritten,
    wake: SyncSender<()>,
    _writer: BackgroundThread,
}

impl BanFile {
    /// A file that does not exist holds none.
    pub fn read(path: &Path) -> Result<Vec<Ban>, SettingsError> {
        let mut text = String::new();
        match File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_string(&mut text)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            read => read.map_err(|error| error.to_string()).and_then(|_| parse(&text)),
        }
        .map_err(|problem| SettingsError::in_file(path, problem))
    }

    /// It changes no file until [`Self::update`].
    pub fn open(path: PathBuf) -> io::Result<Self> {
        atomic::check_writable(&path)?;
        let ((wake, woken), unwritten) = (sync_channel(1), Unwritten::default());
        let lists = unwritten.clone();
        let writer = BackgroundThread::start("file of bans", move || write_each(&path, &lists, &woken))?;
        Ok(Self { unwritten, wake, _writer: writer })
    }

    pub fn update(&self, bans: Vec<Arc<Ban>>) {
        *self.unwritten.lock().unwrap_or_else(PoisonError::into_inner) = Some(bans);
        // If that fails, it is about to wake anyway.
        let _ = self.wake.try_send(());
    }
}

/// An error says what is wrong with `text`.
pub fn parse(text: &str) -> Result<Vec<Ban>, String> {
    let text = text.trim_start_matches('\u{feff}').trim_end();
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let unreadable =
        |error: serde_json::Error| format!("it is not a list of bans: {}", error.to_string().escape_debug());
    let Stored::<serde::de::IgnoredAny> { version, .. } = serde_json::from_str(text).map_err(unreadable)?;
    if version != VERSION {
        return Err(format!("its version is {version}, and this release reads {VERSION}"));
    }
    let Stored::<Vec<Ban>> { bans, .. } = serde_json::from_str(text).map_err(unreadable)?;
    if bans.len() > MAX_BANS { Err(format!("it has more than {MAX_BANS} bans")) } else { Ok(bans) }
}

fn write_each(path: &Path, unwritten: &Unwritten, woken: &Receiver<()>) -> io::Result<()> {
    let (mut list, mut is_failing) = (None, false);
    loop {
        let is_last = woken.recv_timeout(RETRY_INTERVAL) == Err(RecvTimeoutError::Disconnected);
        list = unwritten.lock().unwrap_or_else(PoisonError::into_inner).take().or(list);
        match list.as_deref().map_or(Ok(()), |bans| write(path, bans)) {
            outcome if is_last => return outcome,
            Ok(()) => (list, is_failing) = (None, false),
            Err(error) if !std::mem::replace(&mut is_failing, true) => {
                tracing::warn!("the latest bans hold, but are not yet stored: {error}")
            }
            Err(_) => {}
        }
    }
}

fn write(path: &Path, bans: &[Arc<Ban>]) -> io::Result<()> {
    let bans = Vec::from_iter(bans.iter().map(|ban| &**ban));
    atomic::write(
        path,
        format!("{}\n", serde_json::to_string_pretty(&Stored { version: VERSION, bans })?).as_bytes(),
    )
}
