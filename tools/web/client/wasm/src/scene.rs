//! A scene in the shape that JavaScript gets. What is large goes as typed arrays, which are copies, and so stay valid.

use js_sys::{Float32Array, Uint8Array, Uint16Array, Uint32Array};
use krait_proto::client::{self, Minimap};
use serde::{Serialize, Serializer};
use wasm_bindgen::JsValue;

use crate::{ms, snake_number};

/// A typed array, which goes through as it is.
struct Typed(JsValue);

impl Typed {
    fn of<Array: for<'a> From<&'a [Item]> + Into<JsValue>, Item>(
        items: impl IntoIterator<Item = Item>,
    ) -> Self {
        Self(Array::from(&Vec::from_iter(items)).into())
    }

    fn floats(items: impl IntoIterator<Item = f32>) -> Self {
        Self::of::<Float32Array, _>(items)
    }

    fn bytes(items: impl IntoIterator<Item = u8>) -> Self {
        Self::of::<Uint8Array, _>(items)
    }

    fn points(points: impl Iterator<Item = client::Point>) -> Self {
        Self::floats(points.flat_map(|point| [point.x, point.y]))
    }
}

impl Serialize for Typed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_wasm_bindgen::preserve::serialize(&self.0, serializer)
    }
}

#[derive(Serialize)]
pub struct Point {
    x: f32,
    y: f32,
}

impl Point {
    pub fn of(client::Point { x, y }: client::Point) -> Self {
        Self { x, y }
    }
}

#[derive(Serialize)]
pub struct Identity {
    id: f64,
    player: Option<u32>,
    name: String,
}

impl Identity {
    pub fn of(who: &client::Identity) -> Self {
        Self { id: snake_number(who.id), player: who.player.map(|player| player.0), name: who.name.clone() }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scene<'a> {
    snakes: Vec<Snake>,
    pellets: Pellets,
    camera: Point,
    view_width: f32,
    view_height: f32,
    focus: Option<f64>,
    score: u32,
    respawn_in_ms: Option<f64>,
    standings: Standings,
    minimap: Typed,
    game: GameState<'a>,
    team: Option<u8>,
    held: bool,
    may_chat: bool,
}

impl<'a> Scene<'a> {
    pub fn of(scene: &'a client::Scene) -> Self {
        let is_lit = |square| scene.minimap.is_lit(square % Minimap::SIDE, square / Minimap::SIDE).into();
        Self {
            snakes: scene.snakes.iter().map(Snake::of).collect(),
            pellets: Pellets::of(&scene.pellets),
            camera: Point::of(scene.camera),
            view_width: scene.view_size[0],
            view_height: scene.view_size[1],
            focus: scene.focus.map(snake_number),
            score: scene.score,
            respawn_in_ms: scene.respawn_in.map(ms),
            standings: Standings::of(&scene.standings),
            minimap: Typed::bytes((0..Minimap::SIDE.pow(2)).map(is_lit)),
            game: GameState::of(&scene.game),
            team: scene.team.map(|team| team.0),
            held: scene.held,
            may_chat: scene.may_chat,
        }
    }
}

#[derive(Serialize)]
struct Snake {
    who: Identity,
    skin: u8,
    radius: f32,
    boosting: bool,
    ghost: bool,
    own: bool,
    piece: bool,
    head: Point,
    heading: f32,
    body: Typed,
    segments: Typed,
    team: Option<u8>,
    speed: Option<Effect>,
    shield: Option<Effect>,
    magnet: Option<Effect>,
    tag: Typed,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Effect {
    amount: u8,
    left_ms: f64,
}

impl Snake {
    fn of(snake: &client::Snake) -> Self {
        let [speed, shield, magnet] = [snake.effects.speed, snake.effects.shield, snake.effects.magnet]
            .map(|effect| effect.map(|effect| Effect { amount: effect.amount, left_ms: ms(effect.left) }));
        let &client::Snake { skin, radius, boosting, ghost, own, piece, .. } = snake;
        Self {
            who: Identity::of(&snake.who),
            skin,
            radius,
            boosting,
            ghost,
            own,
            piece,
            head: Point::of(snake.head),
            heading: snake.heading.radians(),
            body: Typed::points(snake.body.iter().copied()),
            segments: Typed::points(snake.segments.iter().copied()),
            team: snake.team.map(|team| team.0),
            speed,
            shield,
            magnet,
            tag: Typed::bytes(snake.tag),
        }
    }
}

#[derive(Serialize)]
struct Pellets {
    count: usize,
    positions: Typed,
    ids: Typed,
    radii: Typed,
    worths: Typed,
    kinds: Typed,
    swallowed: Typed,
}

impl Pellets {
    fn of(pellets: &[client::Pellet]) -> Self {
        let each = || pellets.iter();
        Self {
            count: pellets.len(),
            positions: Typed::points(each().map(|pellet| pellet.position)),
            ids: Typed::of::<Uint16Array, _>(each().map(|pellet| pellet.id.0)),
            radii: Typed::floats(each().map(|pellet| pellet.radius)),
            worths: Typed::of::<Uint16Array, _>(each().map(|pellet| pellet.worth)),
            kinds: Typed::bytes(each().map(|pellet| pellet.kind)),
            swallowed: Typed::floats(
                each().map(|pellet| pellet.swallowed.map_or(-1.0, |swallow| swallow.progress)),
            ),
        }
    }
}

#[derive(Serialize)]
struct Standings {
    leaders: Vec<Leader>,
    rank: u32,
    kills: u32,
    players: u32,
    snakes: u32,
}

#[derive(Serialize)]
struct Leader {
    who: Identity,
    score: u32,
    own: bool,
}

impl Standings {
    fn of(standings: &client::Standings) -> Self {
        let &client::Standings { rank, kills, players, snakes, .. } = standings;
        let leader = |leader: &client::Leader| Leader {
            who: Identity::of(&leader.who),
            score: leader.score,
            own: leader.own,
        };
        Self { leaders: standings.leaders.iter().map(leader).collect(), rank, kills, players, snakes }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct GameState<'a> {
    phase: &'a str,
    banner: &'a str,
    time_left_ms: Option<f64>,
    team_scores: Typed,
    friendly_collisions: bool,
    boundary: Option<Circle>,
    boundary_goal: Option<Circle>,
    zone: Option<Circle>,
    data: Typed,
}

#[derive(Serialize)]
struct Circle {
    centre: Point,
    radius: f32,
}

impl<'a> GameState<'a> {
    fn of(game: &'a client::GameState) -> Self {
        let [boundary, boundary_goal, zone] = [game.boundary, game.boundary_goal, game.zone].map(|circle| {
            circle.map(|circle| Circle { centre: Point::of(circle.centre), radius: circle.radius })
        });
        Self {
            phase: &game.phase,
            banner: &game.banner,
            time_left_ms: game.time_left.map(ms),
            team_scores: Typed::of::<Uint32Array, _>(game.team_scores.iter().copied()),
            friendly_collisions: game.friendly_collisions,
            boundary,
            boundary_goal,
            zone,
            data: Typed::bytes(game.data.iter().copied()),
        }
    }
}
