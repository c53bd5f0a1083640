//! Where the scene looks, and how much it sees.

use std::borrow::Borrow;

use super::SceneInput;
use crate::SnakeId;
use crate::client::{Point, Scene};
use crate::geometry::Vec2;
use crate::snapshot::View;

/// What is left of a glide, or of a change of size, fades to a third in this long.
const GLIDE_S: f32 = 0.2;
const ZOOM_S: f32 = 0.6;

#[derive(Debug, Default)]
pub(super) struct Camera {
    /// The snake whose head was followed in the last scene.
    followed: Option<SnakeId>,
    /// From that head to the camera.
    glide: Vec2,
}

impl Camera {
    pub fn aim(&mut self, input: &SceneInput<impl Borrow<View>>, scene: &mut Scene) {
        let header = &input.newest().header;
        let followed = header.focus.and_then(|id| scene.snake(id));
        let target = followed.map(|snake| snake.head.vector()).unwrap_or_else(|| {
            let (past, (next, share)) = (&input.past().header, input.next());
            match past.focus == header.focus {
                true => past.centre.as_vec2().lerp(next.header.centre.as_vec2(), share),
                false => header.centre.as_vec2(),
            }
        });
        let followed = followed.map(|snake| snake.who.id);
        let size = Vec2::from(input.rules.view_size(header.view_segments));

        if (followed, header.focus) != (self.followed, scene.focus) {
            self.glide = scene.camera.vector() - target;
        }
        self.glide *= (-input.elapsed_s / GLIDE_S).exp();
        // The server sends nothing of the way between two places that are far apart.
        if input.last_tick.is_none() || self.glide.abs().cmpgt(size / 2.0).any() {
            self.glide = Vec2::ZERO;
            scene.view_size = size.into();
        }
        (self.followed, scene.focus) = (followed, header.focus);
        scene.camera = Point::at(target + self.glide);
        scene.view_size = size.lerp(scene.view_size.into(), (-input.elapsed_s / ZOOM_S).exp()).into();
    }
}
