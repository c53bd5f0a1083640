//! Files that are whole or absent after a crash, and private to their owner.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::cannot_write;

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Finds out now whether [`write`] would be refused later, and leaves nothing behind.
pub(super) fn check_writable(path: &Path) -> io::Result<()> {
    tempfile::tempfile_in(folder_of(path)).map(drop).map_err(cannot_write(path))
}

pub(super) fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let replace = || {
        let mut file = NamedTempFile::new_in(folder_of(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        sync_folder(path)
    };
    replace().map_err(cannot_write(path))
}

pub(super) fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).and_then(|()| sync_folder(path)).map_err(cannot_write(path))
}

/// Until then, a loss of power could undo a rename or a removal. Only Unix can open a folder.
fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { fs::File::open(folder_of(path))?.sync_all() } else { Ok(()) }
}
