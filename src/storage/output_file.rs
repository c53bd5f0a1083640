//! A file that is opened early, so that a wrong path stops the start, and changed only once the start is sure.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::cannot_write;

/// Dropping it leaves things as they were found.
#[derive(Debug)]
pub struct OutputFile {
    /// `None` once it has begun.
    file: Option<File>,
    path: PathBuf,
    is_new: bool,
    keeps_contents: bool,
}

impl OutputFile {
    /// One that must not exist.
    pub fn create_new(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: Some(File::create_new(path)?),
            path: path.into(),
            is_new: true,
            keeps_contents: false,
        })
    }

    /// One whose contents will be replaced.
    pub fn replacing(path: &Path) -> io::Result<Self> {
        Self::open(path, false)
    }

    /// One that will be added to.
    pub fn appending(path: &Path) -> io::Result<Self> {
        Self::open(path, true)
    }

    fn open(path: &Path, append: bool) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        options.write(true).append(append).create(true);
        let (file, is_new) = match options.clone().create_new(true).open(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => (options.open(path), false),
            created => (created, true),
        };
        Ok(Self {
            file: Some(file.map_err(cannot_write(path))?),
            path: path.into(),
            is_new,
            keeps_contents: append,
        })
    }

    /// Gives the file to write to.
    pub fn begin(mut self) -> io::Result<File> {
        let file = self.file.take().expect("it begins once");
        // A pipe or a terminal has no length to set.
        if !self.keeps_contents && file.metadata()?.is_file() {
            file.set_len(0).map_err(cannot_write(&self.path))?;
        }
        Ok(file)
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        if self.file.take().is_some() && self.is_new {
            // At worst an empty file stays.
            let _ = fs::remove_file(&self.path);
        }
    }
}
