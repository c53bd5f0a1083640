//! Lines of chat, from a hostile client to a real room and from a hostile server to a real client. Those two targets
//! check what is passed on and shown.

use std::sync::LazyLock;

use krait_proto::message::{ChatLine, Codec, Say, ToClient, ToServer};
use krait_proto::{PlayerId, Role};

use super::room::{Game, HONEST_CLIENT, TEAMS};
use super::{client, script};

/// What a room says until its client has joined.
static WELCOME: LazyLock<Vec<u8>> = LazyLock::new(|| client::record(TEAMS, Role::Player, 0, 2));

fn say(argument: u8, bytes: &[u8]) -> Vec<u8> {
    let say = Say { team_only: argument % 2 == 1, text: String::from_utf8_lossy(bytes).into() };
    ToServer::Say(say).encode(&mut Codec::default()).to_vec()
}

/// The argument is also the length of the speaker's name.
fn line(argument: u8, bytes: &[u8]) -> Vec<u8> {
    let (name, text) = bytes.split_at(bytes.len().min(argument.into()));
    let [name, text] = [name, text].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    let player = argument.checked_sub(1).map(|id| PlayerId(id.into()));
    ToClient::ChatLine(ChatLine { player, name, team_only: argument % 2 == 1, text })
        .encode(&mut Codec::default())
        .to_vec()
}

/// `u` sends a text up to the room and `d` one down to the client. `U` and `D` send a whole message, and `w` waits.
/// Tells whether the room passed a line on.
pub fn run(input: &[u8]) -> bool {
    let (mut game, mut to_client) = (Game::new(HONEST_CLIENT | TEAMS), WELCOME.clone());
    [b'd', b'j', b'p', b'w'].into_iter().for_each(|letter| game.play((letter, 0, &[])));
    for (letter, argument, bytes) in script::steps(input) {
        let message = match letter {
            b'u' => say(argument, bytes),
            b'd' => line(argument, bytes),
            _ => bytes.to_vec(),
        };
        // A payload with no inputs in it, which lets the room start on snapshots and on the lines that go with them.
        let (up, down) =
            ([(b'm', 0, &message[..]), (b'p', 0, &[0, 0, 1])], [(b'm', 0, &message[..]), (b'p', 0, &[])]);
        match letter {
            b'u' | b'U' => up.into_iter().for_each(|step| game.play(step)),
            b'd' | b'D' => to_client.extend(script::write(&down)),
            b'w' => game.play((b'w', argument, &[])),
            _ => {}
        }
    }
    game.play((b'w', 7, &[]));
    game.check_honest_client();
    client::run(&to_client);
    game.lines > 0
}

pub fn seeds() -> Vec<Vec<u8>> {
    let long = "🐍".repeat(90);
    let texts =
        ["Ada gg", "<b>Ζωή</b>\u{1b}[2J\r\n\u{202e}e\u{301}\u{2028}", " \t", &long].map(str::as_bytes);
    let seed = |text| {
        let (up, down) = (say(0, text), line(3, text));
        script::write(&[(b'U', 0, &up), (b'D', 0, &down), (b'w', 5, &[]), (b'u', 1, text), (b'd', 3, text)])
    };
    texts.map(seed).into()
}
