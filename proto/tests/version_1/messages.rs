//! Each kind of message, and inputs. A file has one of them to a line.

use krait_proto::bits::BitWriter;
use krait_proto::input::{self, Input};
use krait_proto::message::*;
use krait_proto::{Heading, PelletId, PlayerId, Rules, SnakeId, Steering, SteeringMode};

use crate::frozen::{assert_frozen, frozen};

const SNAKE: SnakeId = SnakeId { slot: 70_000, generation: 300 };
const PLAYER: Who = Who { snake: SNAKE, player: Some(PlayerId(7)) };
const BOT: Who = Who { snake: SnakeId { slot: 1, generation: 2 }, player: None };

#[test]
fn messages_to_the_server_keep_their_bytes() {
    let (name, token, resume) = ("Åse".into(), b"token".into(), Some([9; 16]));
    let messages = [
        ToServer::Join(Join::default()),
        ToServer::Join(Join { name, skin: 63, role: Role::Spectator, verify: true, token, resume }),
        ToServer::Respawn(()),
        ToServer::WhoIs(PlayerId(100_000)),
        ToServer::Follow(Some(SNAKE)),
        ToServer::Follow(None),
        ToServer::Custom(vec![0, 1, 255]),
    ];
    assert_frozen(include_str!("to-server.hex"), &messages, ToServer::encode, ToServer::decode);
}

#[test]
fn messages_to_a_client_keep_their_bytes() {
    let (mut rules, player) = (Rules::default(), PlayerId(7));
    (rules.world, rules.steering) = (123_456, SteeringMode::Pivot);
    let mut standings = Standings { rank: 3, kills: 4, players: 500, snakes: 100_000, ..Default::default() };
    standings.leaders[0] = Some(Leader { who: PLAYER, score: 99_999 });
    standings.leaders[1] = Some(Leader { who: BOT, score: 12 });
    let death = |cause, killer| {
        ToClient::Obituary(Obituary { tick: 1 << 40, victim: PLAYER, killer, cause, score: 321 })
    };
    let messages = [
        ToClient::Welcome(Welcome {
            player, name: "Åse".into(), role: Role::Player, rules, resume: [9; 16]
        }),
        death(Cause::Wall, None),
        death(Cause::Body, Some(BOT)),
        death(Cause::HeadOn, Some(BOT)),
        death(Cause::OwnBody, None),
        death(Cause::Left, None),
        ToClient::PlayerName(PlayerName { player, name: "Åse".into() }),
        ToClient::Standings(standings),
        ToClient::Minimap(Minimap(std::array::from_fn(|index| index as u8))),
        ToClient::Custom(vec![0, 1, 255]),
    ];
    assert_frozen(include_str!("to-client.hex"), &messages, ToClient::encode, ToClient::decode);
}

#[test]
fn inputs_keep_their_bytes_and_what_follows_them_is_skipped() {
    let inputs = [(0, false, None), (40_000, true, None), (40_000, false, Some(PelletId(513)))]
        .map(|(heading, boost, claim)| Input { steering: Steering::new(Heading(heading), boost), claim });
    let mut bits = BitWriter::default();
    input::encode(&mut bits, 65_535, inputs.into_iter());
    let payload = frozen(include_str!("inputs.hex"), 1).remove(0);
    assert_eq!(bits.finish(), payload);

    for later_fields in [&[][..], &[0xff; 3]] {
        let mut read = Vec::new();
        input::decode(&[&payload, later_fields].concat(), 65_530, |tick, input| read.push((tick, input)))
            .unwrap();
        assert_eq!(read, (65_535..).zip(inputs).collect::<Vec<_>>());
    }
}
