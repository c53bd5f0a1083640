//! Files that outlast a run, and the care that writing them takes.

mod atomic;
mod background_thread;
mod ban_file;
mod output_file;
pub mod state_file;

pub(crate) use background_thread::BackgroundThread;
pub(crate) use ban_file::BanFile;
pub use ban_file::parse as parse_bans;
pub use output_file::OutputFile;

use std::io;
use std::path::Path;

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}
