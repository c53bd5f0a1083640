//! The server's lasting key, and the text form that all keys and tokens share.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use curve25519_dalek::MontgomeryPoint;
use ring::rand::{SecureRandom, SystemRandom};

/// Why a text is not the key that was wanted. It never quotes the text, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// The text is another kind of key, a later version or no key at all.
    #[error("expected text that starts with `{expected}`")]
    WrongKind {
        /// The prefix that was wanted.
        expected: &'static str,
    },
    /// The prefix is right and the rest is not.
    #[error("the text after `{prefix}` is damaged or cut short")]
    Damaged {
        /// The prefix that was found.
        prefix: &'static str,
    },
}

/// Bytes from the operating system's generator.
pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).expect("the operating system provides random bytes");
    bytes
}

pub(crate) fn to_text(prefix: &str, bytes: &[u8]) -> String {
    format!("{prefix}{}", URL_SAFE_NO_PAD.encode(bytes))
}

/// Strips what editors and shells leave around a line of text.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

pub(crate) fn from_text(prefix: &'static str, text: &str) -> Result<Vec<u8>, KeyError> {
    let body = trim(text).strip_prefix(prefix).ok_or(KeyError::WrongKind { expected: prefix })?;
    URL_SAFE_NO_PAD.decode(body).map_err(|_| KeyError::Damaged { prefix })
}

/// Gives a tuple struct of one byte array its byte and text forms. `Debug` shows only the `public` ones.
macro_rules! text_form {
    ($name:ident, $bytes:literal, $prefix:literal, public: $public:literal) => {
        impl $name {
            /// Wraps raw bytes.
            pub fn from_bytes(bytes: [u8; $bytes]) -> Self {
                Self(bytes)
            }

            /// The raw bytes.
            pub fn as_bytes(&self) -> &[u8; $bytes] {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&$crate::transport::keys::to_text($prefix, &self.0))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                if $public { write!(f, "{self}") } else { write!(f, "{}(hidden)", $prefix) }
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::transport::KeyError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let bytes = $crate::transport::keys::from_text($prefix, text)?;
                bytes.try_into().map(Self).map_err(|_| Self::Err::Damaged { prefix: $prefix })
            }
        }
    };
}
pub(crate) use text_form;

/// The X25519 secret by which a server proves who it is. `Display` prints the secret; `Debug` does not.
#[derive(Clone)]
pub struct ServerKey([u8; 32]);
text_form!(ServerKey, 32, "krait-server-secret-1.", public: false);

impl ServerKey {
    /// Makes a new key.
    pub fn generate() -> Self {
        Self(random_bytes())
    }

    /// The half that clients may pin.
    pub fn public(&self) -> ServerPublicKey {
        ServerPublicKey(MontgomeryPoint::mul_base_clamped(self.0).to_bytes())
    }
}

/// The public half of a [`ServerKey`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ServerPublicKey([u8; 32]);
text_form!(ServerPublicKey, 32, "krait-server-public-1.", public: true);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_file_from_any_editor_reads_back() {
        let key = ServerKey::generate();
        let read: ServerKey = format!("\u{feff}\r\n\r\n  {key}\r\n\n").parse().unwrap();
        assert_eq!(read.public(), key.public());
        assert_eq!(key.public().to_string().parse(), Ok(key.public()));
    }

    #[test]
    fn a_wrong_or_damaged_key_is_named_and_no_secret_is_shown() {
        let key = ServerKey::generate();
        let text = key.to_string();
        let wrong = text.parse::<ServerPublicKey>().unwrap_err();
        assert_eq!(wrong.to_string(), "expected text that starts with `krait-server-public-1.`");
        assert!(matches!(text[..text.len() - 3].parse::<ServerKey>(), Err(KeyError::Damaged { .. })));
        assert_eq!(format!("{key:?}"), "krait-server-secret-1.(hidden)");
    }
}
