//! `krait-proto`'s [`Session`](krait_proto::client::Session), for JavaScript. `../src/types.ts` describes what it gives.

mod event;
mod scene;

use std::time::Duration;

use krait_proto::client::{self, Audience, MAX_DATAGRAM_BYTES, Options, SKINS, Status};
use krait_proto::{Heading, Role, SnakeId, Steering, Team};
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;

/// Times are in milliseconds, as `performance.now()` gives them.
#[wasm_bindgen]
pub struct Session(Box<client::Session>);

fn time(ms: f64) -> Duration {
    Duration::try_from_secs_f64(ms / 1e3).unwrap_or_default()
}

fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// A snake's id as one number, which JavaScript can compare.
fn snake_number(id: SnakeId) -> f64 {
    f64::from(id.slot) * 65536.0 + f64::from(id.generation)
}

fn to_js(value: &impl Serialize) -> JsValue {
    value
        .serialize(&Serializer::new().serialize_missing_as_null(true))
        .expect("every number fits in a double")
}

#[allow(missing_docs, reason = "each is the method of that name in krait-proto")]
#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(constructor)]
    #[allow(clippy::too_many_arguments, reason = "only the package's own wrapper calls it")]
    pub fn new(
        name: &str,
        skin: f64,
        spectate: bool,
        token: Option<String>,
        server_key: Option<String>,
        verify: bool,
        timeout_ms: f64,
        now: f64,
    ) -> Result<Self, JsError> {
        if !(0.0..SKINS.into()).contains(&skin) {
            return Err(JsError::new(&format!("a skin is a number from 0 to {}", SKINS - 1)));
        }
        let mut options = Options::named(name.parse()?);
        options.role = if spectate { Role::Spectator } else { Role::Player };
        options.server_key = server_key.map(|key| key.parse()).transpose()?;
        (options.skin, options.token, options.verify, options.timeout) =
            (skin as u8, token, verify, time(timeout_ms));
        Ok(Self(Box::new(client::Session::new(options, time(now)))))
    }

    pub fn receive(&mut self, now: f64, mut datagram: Vec<u8>) {
        self.0.receive(time(now), &mut datagram);
    }

    pub fn transmit(&mut self, now: f64) -> Option<Vec<u8>> {
        let mut datagram = [0; MAX_DATAGRAM_BYTES];
        self.0.transmit(time(now), &mut datagram).map(|length| datagram[..length].to_vec())
    }

    pub fn next_transmit_at(&self) -> Option<f64> {
        self.0.next_transmit_at().map(ms)
    }

    pub fn steer(&mut self, radians: f32, boost: bool) {
        self.0.steer(Steering::new(Heading::from_radians(radians), boost));
    }

    pub fn respawn(&mut self) {
        self.0.respawn();
    }

    pub fn follow(&mut self, snake: Option<f64>) {
        let id =
            |number: f64| SnakeId { slot: (number / 65536.0) as u32, generation: (number % 65536.0) as u16 };
        self.0.follow(snake.map(id));
    }

    pub fn send_custom(&mut self, message: &[u8]) -> Result<(), JsError> {
        Ok(self.0.send_custom(message)?)
    }

    pub fn say(&mut self, text: &str, team_only: bool) -> Result<(), JsError> {
        Ok(self.0.say(if team_only { Audience::Team } else { Audience::Room }, text)?)
    }

    pub fn leave(&mut self) {
        self.0.leave();
    }

    pub fn next_event(&mut self) -> JsValue {
        let reason = self.0.reconnect_reason();
        to_js(&std::iter::from_fn(|| self.0.next_event()).find_map(|event| event::Event::of(event, reason)))
    }

    /// Whether the room said so, when the client last began to reconnect.
    pub fn is_restart(&self) -> bool {
        self.0.reconnect_reason() == Some(krait_proto::client::Reason::Restarting)
    }

    pub fn scene(&mut self, now: f64) -> JsValue {
        to_js(&scene::Scene::of(self.0.scene(time(now))))
    }

    pub fn status(&self) -> String {
        let name = match self.0.status() {
            Status::Connecting => "connecting",
            Status::Joined => "joined",
            Status::Reconnecting => "reconnecting",
            _ => "closed",
        };
        name.into()
    }

    pub fn rules(&self) -> JsValue {
        #[derive(Serialize)]
        struct Rules<'a> {
            world: u32,
            steering: krait_proto::SteeringMode,
            others: &'a krait_proto::Rules,
        }
        to_js(&self.0.rules().map(|rules| Rules {
            world: rules.world,
            steering: rules.steering,
            others: rules,
        }))
    }

    pub fn player(&self) -> Option<u32> {
        self.0.player().map(|player| player.0)
    }

    pub fn is_spectator(&self) -> bool {
        self.0.role() == Some(Role::Spectator)
    }

    pub fn server_key(&self) -> Option<String> {
        self.0.server_key().map(|key| key.to_string())
    }

    pub fn stats(&self) -> JsValue {
        to_js(&event::Stats::of(self.0.stats()))
    }
}

/// Each team's name and colour.
#[wasm_bindgen]
pub fn teams() -> JsValue {
    #[derive(Serialize)]
    struct Look {
        name: &'static str,
        colour: u32,
    }
    to_js(&Vec::from_iter(
        (0..Team::COUNT).map(Team).map(|team| Look { name: team.name(), colour: team.colour() }),
    ))
}
