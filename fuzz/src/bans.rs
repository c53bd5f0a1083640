//! The file of bans.

use krait_server::internals::{Subject, parse_bans};
use serde_json::json;

/// Tells whether the file was accepted.
pub fn run(input: &[u8]) -> bool {
    let bans = match parse_bans(&String::from_utf8_lossy(input)) {
        Ok(bans) => bans,
        Err(cause) => {
            assert!(!cause.is_empty() && !cause.contains(char::is_control), "{cause:?}");
            return false;
        }
    };
    assert_eq!(parse_bans(&json!({ "version": 1, "bans": bans }).to_string()).as_ref(), Ok(&bans));
    // Or else the list would show a ban that could not be lifted.
    bans.iter().for_each(|ban| assert_eq!(ban.who.to_string().parse::<Subject>(), Ok(ban.who)));
    true
}

pub fn seeds() -> Vec<Vec<u8>> {
    let ban = |who| json!({ "who": who, "name": "Ζωή", "reason": "No teaming, and no second warning", "expires_unix_s": 1_800_000_000 });
    let file = |bans| json!({ "version": 1, "bans": bans }).to_string();
    let bare = format!("\u{feff}{}\r\n", file(json!([{ "who": "::ffff:192.0.2.7" }])));
    [file(json!(["42", "192.0.2.7", "2001:db8::1"].map(ban))), bare].map(String::into_bytes).into()
}
