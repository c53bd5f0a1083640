//! Lines of text: placing, shortening and wrapping them.

use macroquad::prelude::*;

use super::Canvas;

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
        let (start, size) =
            ((at + vec2(-width * style.anchor, style.size * 0.36)) * self.zoom, self.font_size(style));
        gl_use_default_material();
        if style.shadow {
            let pixel = 1.0 / screen_dpi_scale();
            let drop = (style.size * self.zoom / 16.0 / pixel).round().max(1.0) * pixel;
            self.lettering.set(&text, size, Some((start + drop, BLACK.with_alpha(style.colour.a * 0.8))));
        }
        self.lettering.set(&text, size, Some((start, style.colour)));
        width
    }

    /// Breaks a text into lines of at most `width`.
    pub fn wrap(&mut self, text: &str, style: TextStyle, width: f32) -> String {
        break_lines(text, |line| self.full_width(line, style) <= width)
    }

    fn font_size(&self, style: TextStyle) -> u16 {
        (style.size * self.zoom).round() as u16
    }

    fn full_width(&mut self, text: &str, style: TextStyle) -> f32 {
        let size = self.font_size(style);
        self.lettering.set(text, size, None) / self.zoom
    }
}

/// It breaks at a space or, as in Chinese, between letters where a line has none.
fn break_lines(mut text: &str, mut fits: impl FnMut(&str) -> bool) -> String {
    let mut lines = Vec::new();
    while !text.is_empty() && !fits(text) {
        let ends: Vec<usize> = text.char_indices().map(|(at, letter)| at + letter.len_utf8()).collect();
        let most = ends[ends.partition_point(|&end| fits(text[..end].trim_end())).saturating_sub(1)];
        let end = text[..most].rfind(' ').filter(|&at| at > 0).unwrap_or(most);
        lines.push(text[..end].trim_end());
        text = text[end..].trim_start();
    }
    lines.extend((!text.is_empty()).then_some(text));
    lines.join("\n")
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

    #[test]
    fn lines_break_at_spaces_or_else_between_letters() {
        let wrap = |text, letters| break_lines(text, |line| line.chars().count() <= letters);
        assert_eq!(wrap("one two three  four", 7), "one two\nthree\nfour");
        assert_eq!(wrap("今日はいい天気 ね", 3), "今日は\nいい天\n気 ね");
        assert_eq!([wrap("ab", 0), wrap("", 0), wrap("ab ", 3)], ["a\nb", "", "ab "]);
    }
}
