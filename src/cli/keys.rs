//! `krait keygen` and `krait token`.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context;
use krait_proto::token::{BootId, SigningKey, Token};
use krait_proto::transport::ServerKey;
use krait_proto::{Name, Role};
use krait_server::internals::text_file;

/// Make a key: the secret goes to FILE, and its public half to FILE.pub and standard output
#[derive(clap::Args)]
#[command(after_help = "Examples:
  krait keygen server.key             then: krait serve --key server.key
  krait keygen --tokens tokens.key    then: krait serve --token-key tokens.key.pub")]
pub struct KeygenFlags {
    /// Where the secret goes; it must not exist
    file: PathBuf,
    /// Make a key that signs join tokens, not a server's key
    #[arg(long)]
    tokens: bool,
}

/// Issue a join token, good for one use on one run of one server
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  krait token --signing-key tokens.key --boot-id BOOT_ID --player-id 7 --name Viper"
)]
pub struct TokenFlags {
    /// The secret from `krait keygen --tokens`
    #[arg(long, value_name = "FILE")]
    signing_key: PathBuf,
    /// The id that the server logs when it starts
    #[arg(long, value_name = "ID")]
    boot_id: BootId,
    /// Your own number for the player
    #[arg(long, value_name = "N")]
    player_id: u64,
    /// The name that they play under
    #[arg(long, default_value_t)]
    name: Name,
    /// Let them watch, not play
    #[arg(long)]
    spectator: bool,
    /// How long the token is good for
    #[arg(long, value_name = "N", default_value_t = 300)]
    seconds: u32,
}

pub fn keygen(flags: &KeygenFlags) -> anyhow::Result<()> {
    if flags.tokens {
        let key = SigningKey::generate();
        save(&flags.file, &key, &key.verifying_key())
    } else {
        let key = ServerKey::generate();
        save(&flags.file, &key, &key.public())
    }
}

fn save(path: &Path, secret: &dyn Display, public: &dyn Display) -> anyhow::Result<()> {
    let public_path = path.with_added_extension("pub");
    // Checked first, so that no new secret is left beside an older key's public half.
    if let Some(taken) = [path, &public_path].into_iter().find(|path| path.exists()) {
        anyhow::bail!("{} already exists, and a key is never overwritten", taken.display());
    }
    for (path, key, is_secret) in [(path, secret, true), (&public_path, public, false)] {
        let written = create(path, is_secret).and_then(|mut file| writeln!(file, "{key}"));
        written.with_context(|| format!("cannot create {}", path.display()))?;
    }
    Ok(writeln!(std::io::stdout(), "{public}")?)
}

/// Only its owner can read a secret. Anyone can read the public half whatever the umask, since a service's user must.
#[cfg_attr(not(unix), expect(unused_variables))]
fn create(path: &Path, is_secret: bool) -> std::io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create_new(true).open(path)?;
    #[cfg(unix)]
    if !is_secret {
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
    }
    Ok(file)
}

pub fn token(flags: &TokenFlags) -> anyhow::Result<()> {
    let key: SigningKey = text_file::parse(&flags.signing_key)?;
    let role = if flags.spectator { Role::Spectator } else { Role::Player };
    let expires_unix_s = SystemTime::UNIX_EPOCH.elapsed()?.as_secs() + u64::from(flags.seconds);
    let token = Token::new(flags.player_id, flags.name.as_str(), role, flags.boot_id, expires_unix_s);
    Ok(writeln!(std::io::stdout(), "{}", key.sign(&token)?)?)
}
