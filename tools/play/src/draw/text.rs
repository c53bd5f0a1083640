//! Text, in DejaVu Sans Bold, which has Latin, Greek and Cyrillic.

use std::collections::HashSet;

use macroquad::prelude::*;

use super::Canvas;

/// macroquad keeps every glyph that it has drawn, and other players choose the names. Past this many, the
/// cache starts afresh. A busy room needs a few hundred.
const MAX_GLYPHS: usize = 4096;

pub(super) struct Lettering {
    font: Font,
    cached: HashSet<(char, u16)>,
}

impl Lettering {
    pub fn new() -> Result<Self, macroquad::Error> {
        Ok(Self { font: load_ttf_font_from_bytes(dejavu::sans::bold())?, cached: HashSet::new() })
    }

    /// Call it between frames.
    pub fn trim(&mut self) -> Result<(), macroquad::Error> {
        if self.cached.len() > MAX_GLYPHS {
            *self = Self::new()?;
        }
        Ok(())
    }
}

/// How a line of text is set. Sizes are in layout units.
#[derive(Clone, Copy, Debug)]
pub struct TextStyle {
    size: f32,
    colour: Color,
    /// The share of the line that lies left of its place.
    anchor: f32,
    shadow: bool,
    max_width: f32,
}

impl TextStyle {
    pub const fn new(size: f32, colour: Color) -> Self {
        Self { size, colour, anchor: 0.0, shadow: false, max_width: f32::INFINITY }
    }

    pub const fn centred(self) -> Self {
        Self { anchor: 0.5, ..self }
    }

    pub const fn right(self) -> Self {
        Self { anchor: 1.0, ..self }
    }

    pub const fn shadowed(self) -> Self {
        Self { shadow: true, ..self }
    }

    /// A longer line ends in an ellipsis.
    pub const fn within(self, max_width: f32) -> Self {
        Self { max_width, ..self }
    }

    pub fn faded(self, opacity: f32) -> Self {
        Self { colour: self.colour.with_alpha(self.colour.a * opacity), ..self }
    }
}

impl Canvas {
    /// The width that [`write`](Self::write) will take, at most.
    pub fn measure(&mut self, text: &str, style: TextStyle) -> f32 {
        self.full_width(text, style).min(style.max_width)
    }

    /// Writes one line whose middle is at the height of `at`, and gives its width.
    pub fn write(&mut self, text: &str, at: Vec2, style: TextStyle) -> f32 {
        let text = shorten(text, |text| self.full_width(text, style) <= style.max_width);
        let width = self.full_width(&text, style);
        let start = ((at + vec2(-width * style.anchor, style.size * 0.36)) * self.zoom).round();
        let params = |color| TextParams {
            font: Some(&self.lettering.font),
            font_size: self.font_size(style),
            color,
            ..TextParams::default()
        };
        gl_use_default_material();
        if style.shadow {
            let drop = (style.size * self.zoom / 16.0).round().max(1.0);
            draw_text_ex(
                &text,
                start.x + drop,
                start.y + drop,
                params(BLACK.with_alpha(style.colour.a * 0.8)),
            );
        }
        draw_text_ex(&text, start.x, start.y, params(style.colour));
        width
    }

    /// Breaks a text into lines of at most `width`.
    pub fn wrap(&self, text: &str, style: TextStyle, width: f32) -> String {
        wrap_text(text, Some(&self.lettering.font), self.font_size(style), 1.0, width * self.zoom)
    }

    fn font_size(&self, style: TextStyle) -> u16 {
        (style.size * self.zoom).round() as u16
    }

    fn full_width(&mut self, text: &str, style: TextStyle) -> f32 {
        let size = self.font_size(style);
        self.lettering.cached.extend(text.chars().map(|letter| (letter, size)));
        measure_text(text, Some(&self.lettering.font), size, 1.0).width / self.zoom
    }
}

fn shorten(text: &str, mut fits: impl FnMut(&str) -> bool) -> String {
    let cuts = text.char_indices().rev().map(|(end, _)| format!("{}…", text[..end].trim_end()));
    std::iter::once(text.to_owned()).chain(cuts).find(|text| fits(text)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_is_cut_between_letters() {
        let cut = |letters: usize| shorten("Ζωή змея", |text| text.chars().count() <= letters);
        assert_eq!([8, 7, 5, 0].map(cut), ["Ζωή змея", "Ζωή зм…", "Ζωή…", ""]);
    }
}
