//! The state file, with a right checksum on any body. It is refused with a cause, or the room plays on.

use krait_proto::message::ResumeKey;
use krait_proto::transport::ServerKey;
use krait_server::internals::InMemoryRoom;
use krait_server::internals::state_file::{State, frame};

use super::room::{Game, NEAR_WRAP, PIVOT, ROYALE, SECRET_KEY, TEAMS, mode, settings};

/// A room of these settings needs under a tenth of it.
const MAX_HEAP_BYTES: u64 = 16 << 20;

fn take_up(file: &[u8], setup: u8) -> Result<InMemoryRoom, String> {
    State::decode(file)?.into_memory(&settings(setup), None, mode(setup))
}

fn save(game: &mut Game) -> Vec<u8> {
    State::of(&mut game.room, Some(&ServerKey::from_bytes(SECRET_KEY))).unwrap().encode()
}

fn join(game: &mut Game, client: u8, is_spectator: bool) {
    game.play((b'd', client, &[]));
    game.play((b'j', client + 4 * u8::from(is_spectator), &[]));
    game.play((b'p', client, &[]));
    game.play((b'w', 2, &[]));
    game.play((b'p', client, &[0, 0, 1]));
}

/// One player comes back and one is new, and then the other seats time out. What is saved after that must be taken up too.
fn play(room: InMemoryRoom, setup: u8, resume: ResumeKey) {
    let mut game = Game::around(room);
    *game.resume_key(0) = Some(resume);
    game.play((b'w', 4, &[]));
    (0..2).for_each(|client| join(&mut game, client, false));
    game.play((b'w', 31, &[]));
    take_up(&save(&mut game), setup).unwrap();
    game.play((b'W', 24, &[]));
}

/// The first byte is as for `room`, then comes the secret of a seat, and the rest is the body. Tells whether it was taken up.
pub fn run(input: &[u8]) -> bool {
    let Some((&[setup, resume @ ..], body)) = input.split_first_chunk::<17>() else { return false };
    let mut is_taken_up = false;
    let heap = allocation_counter::measure(|| match take_up(&frame(body), setup) {
        Ok(room) => {
            is_taken_up = true;
            play(room, setup, resume);
        }
        Err(cause) => assert!(!cause.is_empty() && !cause.contains(char::is_control), "{cause:?}"),
    });
    assert!(heap.bytes_max < MAX_HEAP_BYTES, "{heap:?}");
    is_taken_up
}

pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |setup, waits| {
        let mut game = Game::new(setup);
        (0..3).for_each(|client| join(&mut game, client, client == 2));
        let player = game.room.players().next().unwrap().id;
        game.room.mute(player).unwrap();
        (0..waits).for_each(|_| game.play((b'w', 31, &[])));
        let file = save(&mut game);
        [&[setup][..], &game.resume_key(0).unwrap(), &file[frame(&[]).len()..]].concat()
    };
    // By the last, the players have met a wall.
    let seeds = |setup| [0, 3, 11].map(|waits| seed(setup, waits));
    [0, PIVOT | NEAR_WRAP, TEAMS, ROYALE].into_iter().flat_map(seeds).collect()
}
