//! The logs that something like logrotate may move away while the room runs.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// A file for a writer to go on in, once it has finished its line.
#[derive(Debug)]
pub(super) struct NextFile<W>(Arc<Mutex<Option<W>>>);

impl<W> Default for NextFile<W> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<W> NextFile<W> {
    pub fn take(&self) -> Option<W> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

#[derive(Default)]
pub(crate) struct LogFiles(Vec<(PathBuf, NextFile<File>)>);

impl LogFiles {
    /// Gives where the log's writer will find each file that is opened for it.
    pub(super) fn add(&mut self, path: &Path) -> NextFile<File> {
        let next = NextFile::default();
        self.0.push((path.into(), NextFile(next.0.clone())));
        next
    }

    /// One that cannot be opened gets a warning, and its writer goes on in the old file.
    pub fn reopen(&self) {
        for (path, next) in &self.0 {
            match reopen(path) {
                Ok(file) => *next.0.lock().unwrap_or_else(PoisonError::into_inner) = file,
                Err(error) => tracing::warn!("cannot reopen {}: {error}", path.display()),
            }
        }
    }
}

/// A pipe is left alone: nobody rotates one, and opening it would wait for a reader.
fn reopen(path: &Path) -> io::Result<Option<File>> {
    let is_special = fs::metadata(path).is_ok_and(|found| !found.is_file());
    (!is_special).then(|| File::options().create(true).append(true).open(path)).transpose()
}
