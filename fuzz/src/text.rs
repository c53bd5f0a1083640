//! Names, keys, join tokens and settings. The first byte says which an input is.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use krait_proto::token::{BootId, Ledger, SigningKey, Token, TokenError, VerifyingKey};
use krait_proto::transport::{ServerKey, ServerPublicKey};
use krait_proto::{Name, Role};
use krait_server::{Settings, SettingsFile};
use ring::signature::Ed25519KeyPair;

const SECRET: [u8; 32] = [1; 32];
const BOOT: [u8; 16] = [2; 16];
const TOKEN_PREFIX: &str = "krait-token-1.";

/// Whatever reads as a `T` must print as something that reads the same.
fn read<T: FromStr<Err: Debug + Display> + Display>(text: &str) -> Option<T> {
    let value =
        text.parse::<T>().inspect_err(|why| assert!(!why.to_string().contains(char::is_control))).ok()?;
    assert_eq!(value.to_string().parse::<T>().unwrap().to_string(), value.to_string());
    Some(value)
}

fn admit(text: &[u8], key: VerifyingKey) {
    let mut ledger = Ledger::new(key, BootId::from_bytes(BOOT), 1);
    if let Ok(token) = ledger.check(text, 1000) {
        ledger.spend(&token, 1000).unwrap();
        assert_eq!(ledger.check(text, 1000), Err(TokenError::Reused));
    }
}

fn token() -> String {
    let mut token = Token::new(42, "Ζωή", Role::Player, BootId::from_bytes(BOOT), 2000);
    token.nonce = [3; 16];
    SigningKey::from_bytes(SECRET).sign(&token).unwrap()
}

pub fn run(input: &[u8]) {
    let key = || SigningKey::from_bytes(SECRET).verifying_key();
    match input {
        [b'n', bytes @ ..] => {
            if let Some(name) = read::<Name>(&String::from_utf8_lossy(bytes)) {
                assert!(name.as_str().len() <= 96 && !name.as_str().contains(char::is_control));
            }
        }
        [b'k', bytes @ ..] => {
            let text = &String::from_utf8_lossy(bytes);
            read::<BootId>(text);
            read::<ServerPublicKey>(text);
            read::<ServerKey>(text).map(|key| key.public());
            read::<SigningKey>(text).map(|key| key.verifying_key());
            read::<VerifyingKey>(text).inspect(|&key| admit(token().as_bytes(), key));
        }
        [b't', bytes @ ..] => admit(bytes, key()),
        // Any fields under a true signature, as a faulty backend would issue them.
        [b'f', fields @ ..] => {
            let pair = Ed25519KeyPair::from_seed_unchecked(&SECRET).unwrap();
            let signature = pair.sign(&[TOKEN_PREFIX.as_bytes(), fields].concat());
            let body = URL_SAFE_NO_PAD.encode([fields, signature.as_ref()].concat());
            admit(format!("{TOKEN_PREFIX}{body}").as_bytes(), key());
        }
        [b's', bytes @ ..] => {
            let path = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&path, bytes).unwrap();
            _ = SettingsFile::read(path.path()).and_then(|file| file.check(&file.settings()));
        }
        _ => {}
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let (server, signing) = (ServerKey::from_bytes(SECRET), SigningKey::from_bytes(SECRET));
    let mut texts = vec![
        "n Ζωή 🐍\u{202e}".to_owned(),
        format!("k\u{feff}{server}\r\n"),
        format!("k{}", server.public()),
        format!("k{signing}"),
        format!("k{}", signing.verifying_key()),
        format!("k{}", BootId::from_bytes(BOOT)),
        format!("t{}", token()),
    ];
    // A table at a time and without its comments, so that mutations land on the values.
    for table in Settings::TEMPLATE.replace("\n[", "\0[").split('\0') {
        let lines: Vec<_> = table.lines().filter_map(|line| line.split('#').next()).collect();
        texts.push(format!("s{}", lines.join("\n")));
    }
    let signed = URL_SAFE_NO_PAD.decode(&token()[TOKEN_PREFIX.len()..]).unwrap();
    let fields = [b"f", &signed[..signed.len() - 64]].concat();
    texts.into_iter().map(String::into_bytes).chain([fields]).collect()
}
