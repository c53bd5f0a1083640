//! Each kind of message, and each cause of death, that version 1 lacks.

use krait_proto::boundary::{Boundary, Circle};
use krait_proto::message::*;
use krait_proto::{PlayerId, SnakeId, Team};

use crate::frozen::assert_frozen;

#[test]
fn messages_to_the_server_keep_their_bytes() {
    let messages = [ToServer::Offer(2), ToServer::Say(Say { team_only: true, text: "på'n igjen".into() })];
    assert_frozen(include_str!("to-server.hex"), &messages, ToServer::encode, ToServer::decode);
}

#[test]
fn messages_to_a_client_keep_their_bytes() {
    let victim = Who { snake: SnakeId { slot: 70_000, generation: 300 }, player: Some(PlayerId(7)) };
    let death =
        |cause| ToClient::Obituary(Obituary { tick: 1 << 40, victim, killer: None, cause, score: 321 });
    let circle = |radius| Circle { x: 70_000, y: 300, radius };
    let line = |player, name: &str, team_only| {
        ToClient::ChatLine(ChatLine { player, name: name.into(), team_only, text: "på'n igjen".into() })
    };
    let messages = [
        ToClient::PayloadVersion(2),
        death(Cause::Boundary),
        death(Cause::Game),
        ToClient::Impact(Impact { head: Pixel { x: 70_000, y: 300 }, contact: Pixel { x: 70_010, y: 295 } }),
        ToClient::GameState(GameState::default()),
        ToClient::GameState(GameState {
            phase: "Round 1".into(),
            banner: "Blå wins".into(),
            end_tick: Some(1 << 40),
            teams: 3,
            team_scores: std::array::from_fn(|team| 30_000 * team as u32),
            friendly_collisions: true,
            boundary: Some(Boundary { from: circle(9000), to: circle(50), start_tick: 1 << 39, ticks: 7200 }),
            zone: Some(circle(400)),
            data: vec![0, 1, 255],
        }),
        ToClient::SeatState(SeatState { team: Some(Team(2)), held: true, may_chat: false }),
        ToClient::SeatState(SeatState { team: None, held: false, may_chat: true }),
        line(Some(PlayerId(7)), "Åse", true),
        line(None, "", false),
        ToClient::CauseText("ran out of time".into()),
    ];
    assert_frozen(include_str!("to-client.hex"), &messages, ToClient::encode, ToClient::decode);
}
