//! Where each letter's glyph comes from: DejaVu Sans Bold, or else the system's fonts. Lengths are in the window's pixels.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use ab_glyph::{Font as _, FontRef};
use krait_proto::text::{is_gap, is_visible};
use macroquad::prelude::{
    Color, DrawTextureParams, Font, TextParams, Texture2D, Vec2, draw_text_ex, draw_texture_ex,
    load_ttf_font_from_bytes, measure_text, screen_dpi_scale,
};

use super::system_fonts::{Picture, SystemFonts};

/// Every glyph that has been drawn is kept, and other players choose the names. Past this many, a cache starts
/// afresh. A busy room needs a few hundred.
const MAX_GLYPHS: usize = 4096;
/// Letters that wait for the system's fonts. Any more are asked for again in a later frame.
const MAX_WAITING: usize = 256;

/// A letter, and the font's size in the display's pixels.
type Key = (char, u16);

/// What the system's fonts have for a letter.
enum Fallback {
    Awaited,
    Missing,
    Found { texture: Texture2D, offset: Vec2, advance: f32 },
}

pub(super) struct Lettering {
    font: Font,
    /// The same font, since macroquad does not tell which letters one has.
    coverage: FontRef<'static>,
    cached: HashSet<Key>,
    fallbacks: HashMap<Key, Fallback>,
    requests: SyncSender<Key>,
    answers: Receiver<(Key, Option<Picture>)>,
}

impl Lettering {
    pub fn new() -> Result<Self, macroquad::Error> {
        let ((requests, asked), (answer, answers)) =
            (mpsc::sync_channel::<Key>(MAX_WAITING), mpsc::sync_channel(MAX_WAITING));
        // A search reads files, and must not hold up a frame.
        thread::spawn(move || {
            let mut fonts = LazyCell::new(SystemFonts::load);
            asked.iter().try_for_each(|key| answer.send((key, fonts.picture(key.0, key.1.into()))).ok())
        });
        Ok(Self {
            font: load_ttf_font_from_bytes(dejavu::sans::bold())?,
            coverage: FontRef::try_from_slice(dejavu::sans::bold()).expect("DejaVu is a font"),
            cached: HashSet::new(),
            fallbacks: HashMap::new(),
            requests,
            answers,
        })
    }

    /// Call it between frames.
    pub fn update(&mut self) -> Result<(), macroquad::Error> {
        if self.cached.len() > MAX_GLYPHS {
            self.font = load_ttf_font_from_bytes(dejavu::sans::bold())?;
            self.cached.clear();
        }
        if self.fallbacks.len() > MAX_GLYPHS {
            self.fallbacks.clear();
        }
        for (key, picture) in self.answers.try_iter().take(MAX_WAITING) {
            let found = picture.map(|Picture { pixels, size: [width, height], offset, advance }| {
                let texture = Texture2D::from_rgba8(width, height, &pixels);
                Fallback::Found { texture, offset: offset.into(), advance }
            });
            self.fallbacks.insert(key, found.unwrap_or(Fallback::Missing));
        }
        Ok(())
    }

    /// Gives a line's width. With a `pen`, which is the start of its baseline and a colour, it also draws the line.
    pub fn set(&mut self, mut text: &str, size: u16, pen: Option<(Vec2, Color)>) -> f32 {
        let mut width = 0.0;
        while !text.is_empty() {
            let pen = pen.map(|(start, colour)| (on_a_pixel(start + Vec2::X * width), colour));
            let lacked = text.char_indices().find(|&(_, letter)| self.coverage.glyph_id(letter).0 == 0);
            let (end, advance) = match lacked {
                Some((0, letter)) => (letter.len_utf8(), self.set_fallback(letter, size, pen)),
                _ => {
                    let end = lacked.map_or(text.len(), |(at, _)| at);
                    (end, self.set_own(&text[..end], size, pen))
                }
            };
            (text, width) = (&text[end..], width + advance);
        }
        width
    }

    fn set_own(&mut self, text: &str, size: u16, pen: Option<(Vec2, Color)>) -> f32 {
        let em = in_display_pixels(size);
        self.cached.extend(text.chars().map(|letter| (letter, em)));
        if let Some((at, color)) = pen {
            let params =
                TextParams { font: Some(&self.font), font_size: size, color, ..TextParams::default() };
            draw_text_ex(text, at.x, at.y, params);
        }
        measure_text(text, Some(&self.font), size, 1.0).width
    }

    fn set_fallback(&mut self, letter: char, size: u16, pen: Option<(Vec2, Color)>) -> f32 {
        if is_gap(letter) {
            return f32::from(size) / 2.0;
        }
        let (key, scale) = ((letter, in_display_pixels(size)), screen_dpi_scale());
        if !self.fallbacks.contains_key(&key) && self.requests.try_send(key).is_ok() {
            self.fallbacks.insert(key, Fallback::Awaited);
        }
        match self.fallbacks.get(&key) {
            Some(Fallback::Found { texture, offset, advance }) => {
                if let Some((at, colour)) = pen {
                    let (corner, dest_size) = (at + *offset / scale, Some(texture.size() / scale));
                    let params = DrawTextureParams { dest_size, ..DrawTextureParams::default() };
                    draw_texture_ex(texture, corner.x, corner.y, colour, params);
                }
                advance / scale
            }
            // Such as a joiner, or an emoji's tag.
            _ if !is_visible(letter) => 0.0,
            // DejaVu draws a box.
            Some(Fallback::Missing) => self.set_own(letter.encode_utf8(&mut [0; 4]), size, pen),
            Some(Fallback::Awaited) | None => size.into(),
        }
    }
}

/// It rounds as macroquad does.
fn in_display_pixels(size: u16) -> u16 {
    (f32::from(size) * screen_dpi_scale()).ceil() as u16
}

/// A glyph that starts between two of the display's pixels is blurred.
fn on_a_pixel(at: Vec2) -> Vec2 {
    (at * screen_dpi_scale()).round() / screen_dpi_scale()
}
