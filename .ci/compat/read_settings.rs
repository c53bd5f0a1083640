//! Prints, as JSON, the settings that the library reads from a file. It is built against each release and today.

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let path = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: read_settings FILE")?);
    println!("{}", serde_json::to_string(&krait_server::SettingsFile::read(&path)?.settings())?);
    Ok(())
}
