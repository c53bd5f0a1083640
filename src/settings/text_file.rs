//! Small text files that people write: settings and keys.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::str::FromStr;

use crate::settings::SettingsError;

const MAX_BYTES: u64 = 1 << 20;

/// Reads up to 1 MiB of UTF-8.
pub(super) fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8 text; save it as UTF-8"))
}

/// Reads a file that holds one value, such as a key.
pub fn parse<T: FromStr<Err: Display>>(path: &Path) -> Result<T, SettingsError> {
    let text = read(path).map_err(|error| SettingsError::in_file(path, error))?;
    text.parse().map_err(|error| SettingsError::in_file(path, error))
}
