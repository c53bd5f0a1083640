//! What a game draws. `krait_scene` fixes one instant, and the other calls copy its parts out.

mod parts;

use std::time::{Duration, Instant};

use krait_proto::client::{Minimap, Scene};

pub use parts::*;

use crate::KRAIT_MINIMAP_SIDE;
use crate::boundary::{KraitResult, Outcome, write_items, write_struct};
use crate::client::{KraitClient, with_client};
use crate::game::KraitGame;

/// The last scene in C's form. Its buffers are reused from frame to frame.
#[derive(Debug, Default)]
pub(crate) struct SceneCopy {
    /// Each with where its points start: the segments, then the body.
    snakes: Vec<(KraitSnake, usize)>,
    points: Vec<KraitPoint>,
    pellets: Vec<KraitPellet>,
    leaders: Vec<KraitLeader>,
    minimap: Minimap,
    pub game: Option<KraitGame>,
}

impl SceneCopy {
    pub fn take(&mut self, scene: &Scene) -> KraitScene {
        self.snakes.clear();
        self.points.clear();
        for snake in &scene.snakes {
            self.snakes.push((snake.into(), self.points.len()));
            self.points.extend(snake.segments.iter().chain(&snake.body).map(KraitPoint::from));
        }
        self.pellets.clear();
        self.pellets.extend(scene.pellets.iter().map(KraitPellet::from));
        self.leaders.clear();
        self.leaders.extend(scene.standings.leaders.iter().map(KraitLeader::from));
        (self.minimap, self.game) = (scene.minimap, Some(scene.into()));
        scene.into()
    }

    /// A snake's segments and its body.
    fn lines(&self, index: u32) -> Outcome<(&[KraitPoint], &[KraitPoint])> {
        let (snake, start) = pick(&self.snakes, index)?;
        let (segments, rest) = self.points[start..].split_at(snake.segment_count as usize);
        Ok((segments, &rest[..snake.body_count as usize]))
    }
}

fn pick<T: Copy>(items: &[T], index: u32) -> Outcome<T> {
    items.get(index as usize).copied().ok_or_else(|| {
        KraitResult::OutOfRange.because(format_args!("`index` is {index}, but the count is {}", items.len()))
    })
}

/// Works out what to draw in a frame that will be shown `ahead_ms` from now: 0, or up to 1,000.
/// Its parts stay as they are until the next call. Time never runs backward.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_scene(
    client: Option<&mut KraitClient>,
    ahead_ms: f32,
    scene: *mut KraitScene,
) -> KraitResult {
    with_client(client, |client| {
        if !(0.0..=1000.0).contains(&ahead_ms) {
            let message = format!("`ahead_ms` is {ahead_ms}, but must be from 0 to 1000");
            return Err(KraitResult::BadArgument.because(message));
        }
        let shown_at = Instant::now() + Duration::from_secs_f32(ahead_ms / 1000.0);
        // SAFETY: the header's contract.
        unsafe {
            write_struct(scene, "scene", || Ok(client.scene_copy.take(client.inner.scene_at(shown_at))))
        }
    })
}

/// Gives a snake of the last scene.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_snake(
    client: Option<&mut KraitClient>,
    index: u32,
    snake: *mut KraitSnake,
) -> KraitResult {
    // SAFETY: the header's contract.
    with_client(client, |client| unsafe {
        write_struct(snake, "snake", || Ok(pick(&client.scene_copy.snakes, index)?.0))
    })
}

/// Writes a snake's `segment_count` points, evenly spaced from the head, and then the tail. They slide as it
/// moves, and keep their index. Use them to draw discs and stripes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_snake_segments(
    client: Option<&mut KraitClient>,
    index: u32,
    points: *mut KraitPoint,
    capacity: usize,
) -> KraitResult {
    // SAFETY: the header's contract.
    with_client(client, |client| unsafe {
        write_items(client.scene_copy.lines(index)?.0, points, capacity, "points")
    })
}

/// Writes a snake's `body_count` points: its spine from the head to the tail, with a point on every bend and
/// pivot. Use them to draw a ribbon.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_snake_body(
    client: Option<&mut KraitClient>,
    index: u32,
    points: *mut KraitPoint,
    capacity: usize,
) -> KraitResult {
    // SAFETY: the header's contract.
    with_client(client, |client| unsafe {
        write_items(client.scene_copy.lines(index)?.1, points, capacity, "points")
    })
}

/// Gives a pellet of the last scene.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_pellet(
    client: Option<&mut KraitClient>,
    index: u32,
    pellet: *mut KraitPellet,
) -> KraitResult {
    // SAFETY: the header's contract.
    with_client(client, |client| unsafe {
        write_struct(pellet, "pellet", || pick(&client.scene_copy.pellets, index))
    })
}

/// Gives a place on the last scene's leaderboard.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_leader(
    client: Option<&mut KraitClient>,
    index: u32,
    leader: *mut KraitLeader,
) -> KraitResult {
    // SAFETY: the header's contract.
    with_client(client, |client| unsafe {
        write_struct(leader, "leader", || pick(&client.scene_copy.leaders, index))
    })
}

/// Writes the last scene's minimap: KRAIT_MINIMAP_SIDE rows of as many bytes, from the top left. A square is
/// 255 if it holds more snake than the average one, else 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_minimap(
    client: Option<&mut KraitClient>,
    squares: *mut u8,
    capacity: usize,
) -> KraitResult {
    with_client(client, |client| {
        let lit = |at| client.scene_copy.minimap.is_lit(at % KRAIT_MINIMAP_SIDE, at / KRAIT_MINIMAP_SIDE);
        let map: [u8; KRAIT_MINIMAP_SIDE.pow(2)] = std::array::from_fn(|at| if lit(at) { 255 } else { 0 });
        // SAFETY: the header's contract.
        unsafe { write_items(&map, squares, capacity, "squares") }
    })
}
