//! The window, its frame loop and screenshots.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{panic, process, thread};

use anyhow::{Context, anyhow};
use krait_proto::client::Scene;
use macroquad::prelude::*;

use crate::draw::Canvas;
use crate::input::{Input, InputReader};

/// Where the display does not pace frames, this does.
const SHORTEST_FRAME: Duration = Duration::from_millis(4);
/// The window's first size, on a display with a scale of 1.
const FIRST_SIZE: Vec2 = vec2(1280.0, 720.0);

/// What the window shows.
pub trait Screen {
    /// Acts on one frame's input, and draws that frame.
    fn frame(&mut self, input: &Input, canvas: &mut Canvas) -> anyhow::Result<()>;

    /// Closes a list that is open over the game. Tells whether there was one.
    fn dismiss(&mut self) -> bool;

    /// The scene that was drawn last.
    fn scene(&self) -> &Scene;
}

#[derive(Debug)]
pub struct Screenshot {
    pub file: PathBuf,
    pub after: Duration,
}

/// Runs until the window is closed or the screenshot is taken.
pub fn open(screen: impl Screen + 'static, screenshot: Option<Screenshot>) {
    let conf = Conf {
        window_title: "krait".into(),
        window_width: FIRST_SIZE.x as i32,
        window_height: FIRST_SIZE.y as i32,
        high_dpi: true,
        ..Conf::default()
    };
    // The window library panics when there is no display or no OpenGL.
    panic::set_hook(Box::new(|info| {
        fail(&anyhow!("cannot open a window: {}", info.payload_as_str().unwrap_or("no display")))
    }));
    macroquad::Window::from_config(conf, async {
        drop(panic::take_hook());
        // On some systems the window's loop never returns, so a failure cannot go back to `main`.
        if let Err(error) = run(screen, screenshot).await {
            fail(&error);
        }
    });
}

pub fn fail(error: &anyhow::Error) -> ! {
    eprintln!("error: {error:#}");
    process::exit(1)
}

async fn run(mut screen: impl Screen, screenshot: Option<Screenshot>) -> anyhow::Result<()> {
    // Closing the window must come through here, so that dropping the screen tells the server goodbye.
    prevent_quit();
    // X11 takes the first size in the display's pixels, which would halve the window and its text at a scale of 2.
    if screen_dpi_scale() > 1.0 && screen_width() < FIRST_SIZE.x {
        request_new_screen_size(FIRST_SIZE.x, FIRST_SIZE.y);
    }
    let mut input_reader = InputReader::new();
    let mut canvas = Canvas::new().context("cannot set up drawing")?;
    let (opened, mut fullscreen) = (Instant::now(), false);
    loop {
        let began = Instant::now();
        let input = input_reader.next_frame(opened.elapsed());
        if is_quit_requested() || (input.pressed(&[KeyCode::Escape]) && !screen.dismiss()) {
            return Ok(());
        }
        if input.pressed(&[KeyCode::F11]) {
            fullscreen = !fullscreen;
            set_fullscreen(fullscreen);
        }
        canvas.begin(input.window)?;
        screen.frame(input, &mut canvas)?;
        if let Some(Screenshot { file, .. }) = screenshot.as_ref().filter(|shot| input.now >= shot.after) {
            save(file).with_context(|| format!("cannot write the screenshot {}", file.display()))?;
            println!("{}", describe(screen.scene()));
            return Ok(());
        }
        thread::sleep(SHORTEST_FRAME.saturating_sub(began.elapsed()));
        next_frame().await;
    }
}

fn save(file: &Path) -> anyhow::Result<()> {
    let Image { bytes, width, height } = get_screen_data();
    let picture =
        image::RgbaImage::from_raw(width.into(), height.into(), bytes).context("the window is empty")?;
    // OpenGL's rows run upward, and the alpha that blending left behind means nothing.
    let picture = image::DynamicImage::from(picture).flipv().into_rgb8();
    Ok(picture.save_with_format(file, image::ImageFormat::Png)?)
}

/// One line for scripts.
fn describe(scene: &Scene) -> String {
    let mut line = format!("snakes={} pellets={}", scene.snakes.len(), scene.pellets.len());
    if let Some(snake) = scene.focus.and_then(|id| scene.snake(id)) {
        let degrees = snake.heading.radians().to_degrees().round() % 360.0;
        line += &format!(" own={} x={:.0} y={:.0} heading={degrees}", snake.own, snake.head.x, snake.head.y);
    }
    line
}
