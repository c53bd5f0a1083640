//! Key files and tokens as the commands make them, and as earlier releases did.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use krait_proto::Role;
use krait_proto::token::{BootId, SigningKey, VerifyingKey};
use krait_proto::transport::{ServerKey, ServerPublicKey};
use krait_server::Server;
use krait_server::internals::{Credentials, text_file};

use crate::admission::refusal;
use crate::common::{Sim, empty_room, named};

fn krait(directory: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_krait"));
    command.current_dir(directory).args(arguments.split(' ')).output().unwrap()
}

fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// These files were made once and must read the same for ever. Never make them again.
#[test]
fn key_files_and_tokens_of_version_1_still_read() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/room/golden");
    let server: ServerKey = text_file::parse(&golden.join("server.key")).unwrap();
    let pinned: ServerPublicKey = text_file::parse(&golden.join("server.key.pub")).unwrap();
    let signer: SigningKey = text_file::parse(&golden.join("tokens.key")).unwrap();
    let verifier: VerifyingKey = text_file::parse(&golden.join("tokens.key.pub")).unwrap();
    let boot_id: BootId = text_file::parse(&golden.join("boot_id")).unwrap();
    assert_eq!((server.public(), signer.verifying_key()), (pinned, verifier));

    let text = fs::read_to_string(golden.join("token")).unwrap();
    let token = verifier.verify(&text).unwrap();
    assert_eq!((token.player_id, &*token.name, token.role), (7, "Ada", Role::Spectator));
    assert_eq!((token.boot_id, token.expires_unix_s), (boot_id, 1_800_000_000));
    assert_eq!(signer.sign(&token).unwrap(), text.trim());
}

#[test]
fn keygen_makes_a_lasting_key_that_only_its_owner_can_read_and_overwrites_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let (directory, secret) = (directory.path(), directory.path().join("server.key"));
    let public = stdout(krait(directory, "keygen server.key"));
    assert_eq!(fs::read_to_string(directory.join("server.key.pub")).unwrap(), public);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&secret).unwrap()) & 0o777, 0o600);

    let again = krait(directory, "keygen server.key");
    assert!(again.status.code() == Some(1) && String::from_utf8_lossy(&again.stderr).contains("server.key"));
    let mut settings = empty_room();
    settings.bind.set_port(0);
    settings.key = Some(secret);
    let [first, second] = [(); 2].map(|()| Server::bind(settings.clone()).unwrap());
    assert_eq!([first.room().public_key(), second.room().public_key()], [public.parse().unwrap(); 2]);
    assert_ne!(first.room().boot_id(), second.room().boot_id());
}

#[test]
fn keygen_leaves_no_secret_beside_another_keys_public_half() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("server.key.pub"), "older").unwrap();
    assert_eq!(krait(directory.path(), "keygen server.key").status.code(), Some(1));
    assert!(!directory.path().join("server.key").exists());
}

#[test]
fn a_token_from_the_command_admits_its_holder_and_the_server_refuses_to_hold_the_secret() {
    let directory = tempfile::tempdir().unwrap();
    let public = stdout(krait(directory.path(), "keygen --tokens tokens.key"));
    let credentials = Credentials { key: ServerKey::generate(), token_key: Some(public.parse().unwrap()) };
    let mut sim = Sim::with(empty_room(), 1, credentials, 0);
    // The room's clock is simulated, and the command's is not.
    let arguments = format!(
        "token --signing-key tokens.key --boot-id {} --player-id 7 --name Viper --seconds 2000000000",
        sim.room.boot_id()
    );
    let mut options = named("Ada");
    options.token = Some(stdout(krait(directory.path(), &arguments)));
    assert_eq!(refusal(&mut sim, options), None);
    assert!(sim.room.players().map(|player| (player.account, player.name.as_str())).eq([(Some(7), "Viper")]));

    let wrong =
        krait(directory.path(), "serve --bind 127.0.0.1:0 --http off --seconds 0 --token-key tokens.key");
    let (message, secret) =
        (String::from_utf8_lossy(&wrong.stderr), fs::read_to_string(directory.path().join("tokens.key")));
    assert!(wrong.status.code() == Some(2) && message.contains("tokens.key"), "{wrong:?}");
    assert!(!message.contains(secret.unwrap().trim()));
}
