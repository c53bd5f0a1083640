//! Join tokens: a backend signs who may join, and the server checks with the public key alone.
//!
//! `docs/protocol.md` gives the format, for backends in other languages.
//!
//! ```
//! use krait_proto::Role;
//! use krait_proto::token::{BootId, Ledger, SigningKey, Token, TokenError};
//!
//! let (key, boot, now_unix_s) = (SigningKey::generate(), BootId::generate(), 1_800_000_000);
//! let text = key.sign(&Token::new(42, "Ada", Role::Player, boot, now_unix_s + 60))?;
//!
//! let mut ledger = Ledger::new(key.verifying_key(), boot, Ledger::DEFAULT_CAPACITY);
//! let token = ledger.check(&text, now_unix_s)?;
//! ledger.spend(&token, now_unix_s)?;
//! assert_eq!(token.name, "Ada");
//! assert_eq!(ledger.check(&text, now_unix_s), Err(TokenError::Reused));
//! # Ok::<(), TokenError>(())
//! ```

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ahash::AHashSet;
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};

use crate::Role;
use crate::transport::Reason;
use crate::transport::keys::{from_text, random_bytes, text_form, to_text, trim};

/// It is signed along with the fields, so that a signature means nothing in another format or version.
const PREFIX: &str = "krait-token-1.";
const SIGNATURE_BYTES: usize = 64;
const FIXED_FIELD_BYTES: usize = 49;
/// The longest name in a token, in UTF-8.
pub const MAX_NAME_BYTES: usize = 96;
/// The longest token, as text.
pub const MAX_TOKEN_BYTES: usize =
    PREFIX.len() + ((FIXED_FIELD_BYTES + MAX_NAME_BYTES + SIGNATURE_BYTES) * 4).div_ceil(3);

/// Why a token was not issued or not accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TokenError {
    /// The text is empty.
    #[error("no join token was given")]
    Missing,
    /// The text is not a token of this version.
    #[error("not a join token: expected `{PREFIX}` and then its fields in base64url")]
    Malformed,
    /// The signature does not match.
    #[error("the join token was altered, or signed with another key")]
    Forged,
    /// It names another boot id.
    #[error("the join token is for another server, or for this one before it restarted")]
    OtherBoot,
    /// Its time is over.
    #[error("the join token has expired")]
    Expired,
    /// It was spent before.
    #[error("the join token has already been used")]
    Reused,
    /// The ledger can take no more until some expire.
    #[error("too many spent join tokens have yet to expire; issue them with shorter lives")]
    LedgerFull,
    /// The name does not fit.
    #[error("a name in a join token is at most {MAX_NAME_BYTES} bytes")]
    NameTooLong,
}

impl TokenError {
    /// The refusal to send to the client.
    pub fn reason(self) -> Reason {
        match self {
            Self::Missing => Reason::TokenMissing,
            Self::Malformed | Self::Forged => Reason::TokenForged,
            Self::OtherBoot => Reason::TokenForOtherBoot,
            Self::Expired => Reason::TokenExpired,
            Self::Reused => Reason::TokenReused,
            Self::LedgerFull => Reason::Busy,
            Self::NameTooLong => Reason::BadName,
        }
    }
}

/// Names one run of one server, which publishes it. A server forgets which tokens were spent when it restarts,
/// so each token names a run and is void in any other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BootId([u8; 16]);
text_form!(BootId, 16, "krait-boot-1.", public: true);

impl BootId {
    /// Makes a new id.
    pub fn generate() -> Self {
        Self(random_bytes())
    }
}

/// What a token says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Token {
    /// The backend's own number for the player.
    pub player_id: u64,
    /// The name to play under. The server still applies its rules for names.
    pub name: String,
    /// What the holder may do.
    pub role: Role,
    /// The run of the server that it is for.
    pub boot_id: BootId,
    /// The first second, by the server's wall clock, in which it is void.
    pub expires_unix_s: u64,
    /// Random bytes that tell it from every other token.
    pub nonce: [u8; 16],
}

impl Token {
    /// A token with a random nonce.
    pub fn new(
        player_id: u64,
        name: impl Into<String>,
        role: Role,
        boot_id: BootId,
        expires_unix_s: u64,
    ) -> Self {
        Self { player_id, name: name.into(), role, boot_id, expires_unix_s, nonce: random_bytes() }
    }

    fn encode(&self) -> Vec<u8> {
        let (expires, player_id) = (self.expires_unix_s.to_be_bytes(), self.player_id.to_be_bytes());
        [
            &self.boot_id.0[..],
            &self.nonce,
            &expires,
            &player_id,
            &[role_code(self.role)],
            self.name.as_bytes(),
        ]
        .concat()
    }

    fn decode(fields: &[u8]) -> Option<Self> {
        let (&boot_id, rest) = fields.split_first_chunk()?;
        let (&nonce, rest) = rest.split_first_chunk()?;
        let (&expires, rest) = rest.split_first_chunk()?;
        let (&player_id, rest) = rest.split_first_chunk()?;
        let (&role, name) = rest.split_first()?;
        Some(Self {
            player_id: u64::from_be_bytes(player_id),
            name: str::from_utf8(name).ok()?.to_owned(),
            role: [Role::Player, Role::Spectator].into_iter().find(|&known| role_code(known) == role)?,
            boot_id: BootId(boot_id),
            expires_unix_s: u64::from_be_bytes(expires),
            nonce,
        })
    }
}

fn role_code(role: Role) -> u8 {
    match role {
        Role::Player => 0,
        Role::Spectator => 1,
    }
}

/// The backend's Ed25519 secret. `Display` prints the secret; `Debug` does not.
#[derive(Clone)]
pub struct SigningKey([u8; 32]);
text_form!(SigningKey, 32, "krait-token-secret-1.", public: false);

impl SigningKey {
    /// Makes a new key.
    pub fn generate() -> Self {
        Self(random_bytes())
    }

    fn pair(&self) -> Ed25519KeyPair {
        Ed25519KeyPair::from_seed_unchecked(&self.0).expect("any 32 bytes are a seed")
    }

    /// The half that the server holds.
    pub fn verifying_key(&self) -> VerifyingKey {
        VerifyingKey(self.pair().public_key().as_ref().try_into().expect("a public key of 32 B"))
    }

    /// The token as text, to hand to its player.
    pub fn sign(&self, token: &Token) -> Result<String, TokenError> {
        if token.name.len() > MAX_NAME_BYTES {
            return Err(TokenError::NameTooLong);
        }
        let fields = token.encode();
        let signature = self.pair().sign(&[PREFIX.as_bytes(), &fields].concat());
        Ok(to_text(PREFIX, &[&fields, signature.as_ref()].concat()))
    }
}

/// The public half of a [`SigningKey`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VerifyingKey([u8; 32]);
text_form!(VerifyingKey, 32, "krait-token-public-1.", public: true);

impl VerifyingKey {
    /// Reads a token and checks its signature, and nothing else. A server uses a [`Ledger`].
    pub fn verify(&self, text: impl AsRef<[u8]>) -> Result<Token, TokenError> {
        let bytes = match trim(str::from_utf8(text.as_ref()).map_err(|_| TokenError::Malformed)?) {
            "" => return Err(TokenError::Missing),
            text if text.len() > MAX_TOKEN_BYTES => return Err(TokenError::Malformed),
            text => from_text(PREFIX, text).map_err(|_| TokenError::Malformed)?,
        };
        let (fields, signature) = bytes.split_last_chunk::<SIGNATURE_BYTES>().ok_or(TokenError::Malformed)?;
        UnparsedPublicKey::new(&ED25519, &self.0)
            .verify(&[PREFIX.as_bytes(), fields].concat(), signature)
            .map_err(|_| TokenError::Forged)?;
        Token::decode(fields).ok_or(TokenError::Malformed)
    }
}

/// Admits each token once. It remembers a spent token until that expires.
#[derive(Debug)]
pub struct Ledger {
    key: VerifyingKey,
    boot_id: BootId,
    capacity: usize,
    spent: AHashSet<[u8; 16]>,
    by_expiry: BinaryHeap<Reverse<(u64, [u8; 16])>>,
    /// The latest expiry among spent tokens that were dropped. No token that expires by then is accepted, so
    /// setting the clock back cannot make a spent one valid again.
    forgotten_unix_s: u64,
}

impl Ledger {
    /// Enough for 70 joins a second with tokens that live an hour, in about 15 MB when full.
    pub const DEFAULT_CAPACITY: usize = 1 << 18;

    /// A ledger for one boot, which remembers at most `capacity` tokens.
    pub fn new(key: VerifyingKey, boot_id: BootId, capacity: usize) -> Self {
        Self {
            key,
            boot_id,
            capacity,
            spent: AHashSet::new(),
            by_expiry: BinaryHeap::new(),
            forgotten_unix_s: 0,
        }
    }

    /// Checks tokens against another key from now on. Those that were spent stay so.
    pub fn set_key(&mut self, key: VerifyingKey) {
        self.key = key;
    }

    /// Checks a token without spending it, so that a player who finds the room full can use it later.
    pub fn check(&self, text: impl AsRef<[u8]>, now_unix_s: u64) -> Result<Token, TokenError> {
        let token = self.key.verify(text)?;
        self.check_usable(&token, now_unix_s)?;
        Ok(token)
    }

    /// Spends a token that [`check`](Self::check) returned.
    pub fn spend(&mut self, token: &Token, now_unix_s: u64) -> Result<(), TokenError> {
        self.check_usable(token, now_unix_s)?;
        while let Some(&Reverse((expiry, nonce))) = self.by_expiry.peek()
            && expiry <= now_unix_s
        {
            self.by_expiry.pop();
            self.spent.remove(&nonce);
            self.forgotten_unix_s = expiry;
        }
        if self.spent.len() >= self.capacity {
            return Err(TokenError::LedgerFull);
        }
        self.spent.insert(token.nonce);
        self.by_expiry.push(Reverse((token.expires_unix_s, token.nonce)));
        Ok(())
    }

    fn check_usable(&self, token: &Token, now_unix_s: u64) -> Result<(), TokenError> {
        if token.boot_id != self.boot_id {
            Err(TokenError::OtherBoot)
        } else if token.expires_unix_s <= now_unix_s.max(self.forgotten_unix_s) {
            Err(TokenError::Expired)
        } else if self.spent.contains(&token.nonce) {
            Err(TokenError::Reused)
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: SigningKey = SigningKey([1; 32]);
    const BOOT: BootId = BootId([2; 16]);

    fn token(expires_unix_s: u64) -> Token {
        Token::new(7, "Ada", Role::Spectator, BOOT, expires_unix_s)
    }

    #[test]
    fn the_example_in_the_manual_is_what_we_issue() {
        let token = Token { nonce: [3; 16], ..token(1_800_000_000) };
        let text = "krait-token-1.AgICAgICAgICAgICAgICAgMDAwMDAwMDAwMDAwMDAwMAAAAAa0nSAAAAAAAAAAAHAUFkYWgCpNwpDsaMZdSyAjPRVpsD2lsPYdQh_Y2IISyFJ58M4J37eOFQB7t98x1UOxTh91WeisKAGfHJCW_dPLMzxgA";
        assert_eq!(KEY.sign(&token).unwrap(), text);
        assert_eq!(KEY.verifying_key().verify(format!("\u{feff}{text}\r\n")), Ok(token));
    }

    #[test]
    fn each_bad_token_gets_its_own_error() {
        let mut ledger = Ledger::new(KEY.verifying_key(), BOOT, 10);
        let spent = token(200);
        ledger.spend(&spent, 100).unwrap();
        for (text, error) in [
            (Ok(" \n".into()), TokenError::Missing),
            (Ok("let me in".into()), TokenError::Malformed),
            (Ok(format!("{PREFIX}{}", "A".repeat(1 << 20))), TokenError::Malformed),
            (SigningKey::generate().sign(&token(200)), TokenError::Forged),
            (KEY.sign(&Token { boot_id: BootId::generate(), ..token(200) }), TokenError::OtherBoot),
            (KEY.sign(&token(100)), TokenError::Expired),
            (KEY.sign(&spent), TokenError::Reused),
        ] {
            assert_eq!(ledger.check(text.unwrap(), 100), Err(error));
        }
    }

    #[test]
    fn the_longest_token_works_and_no_change_to_it_does() {
        let named = |bytes| Token { name: "x".repeat(bytes), ..token(200) };
        assert_eq!(KEY.sign(&named(MAX_NAME_BYTES + 1)), Err(TokenError::NameTooLong));
        let (text, key) = (KEY.sign(&named(MAX_NAME_BYTES)).unwrap().into_bytes(), KEY.verifying_key());
        assert!(text.len() == MAX_TOKEN_BYTES && key.verify(&text).is_ok());
        for at in 0..text.len() {
            let mut changed = text.clone();
            changed[at] ^= 1;
            assert!(key.verify(changed).is_err() && key.verify(&text[..at]).is_err());
        }
    }

    #[test]
    fn a_full_ledger_refuses_until_tokens_expire_and_a_clock_set_back_revives_none() {
        let mut ledger = Ledger::new(KEY.verifying_key(), BOOT, 2);
        let first = token(110);
        assert_eq!([ledger.spend(&first, 100), ledger.spend(&token(500), 100)], [Ok(()); 2]);
        assert_eq!(ledger.spend(&token(500), 109), Err(TokenError::LedgerFull));
        assert_eq!(ledger.spend(&token(500), 110), Ok(()));
        assert_eq!(ledger.spend(&first, 100), Err(TokenError::Expired));
    }
}
