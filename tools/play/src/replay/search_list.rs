//! A list of snakes or deaths that typing narrows down.

use krait_proto::SnakeId;
use macroquad::prelude::*;

use crate::draw::{Canvas, TextStyle};
use crate::format;
use crate::hud::{self, ACCENT, BRIGHT, LABEL, MUTED};
use crate::input::Input;

const ROWS: usize = 14;
const ROW_HEIGHT: f32 = 25.0;
/// Two names and what stands between them.
const MAX_QUERY_CHARS: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Snake(SnakeId),
    /// An index into the recording's deaths.
    Death(usize),
}

#[derive(Debug)]
pub struct Entry {
    /// A rank or a time.
    pub place: String,
    pub text: String,
    pub score: u32,
    pub choice: Choice,
}

#[derive(Debug)]
pub struct SearchList {
    title: &'static str,
    entries: Vec<Entry>,
    query: String,
    /// Indices into `entries`.
    matches: Vec<usize>,
    /// An index into `matches`.
    selected: usize,
}

impl SearchList {
    pub fn new(title: &'static str, entries: Vec<Entry>, selected: usize) -> Self {
        Self { title, matches: (0..entries.len()).collect(), entries, query: String::new(), selected }
    }

    /// Gives the entry that Enter chose.
    pub fn handle_input(&mut self, input: &Input) -> Option<Choice> {
        let before = self.query.clone();
        for &letter in &input.typed {
            match letter {
                Input::ERASE => _ = self.query.pop(),
                _ if self.query.chars().count() < MAX_QUERY_CHARS => self.query.push(letter),
                _ => {}
            }
        }
        if self.query != before {
            let query = self.query.to_lowercase();
            let is_match = |&index: &usize| self.entries[index].text.to_lowercase().contains(&query);
            (self.matches, self.selected) = ((0..self.entries.len()).filter(is_match).collect(), 0);
        }
        let pages = input.steps(&[KeyCode::PageUp], &[KeyCode::PageDown]);
        let rows = input.steps(&[KeyCode::Up], &[KeyCode::Down]) + input.scrolled + pages * ROWS as i32;
        self.selected =
            self.selected.saturating_add_signed(rows as isize).min(self.matches.len().saturating_sub(1));
        let chosen =
            self.matches.get(self.selected).filter(|_| input.pressed(&[KeyCode::Enter, KeyCode::KpEnter]));
        chosen.map(|&index| self.entries[index].choice)
    }

    /// Gives the entry under `click`.
    pub fn draw(&self, canvas: &mut Canvas, click: Option<Vec2>) -> Option<Choice> {
        let height = 110.0 + ROW_HEIGHT * ROWS as f32;
        let area = hud::cards::card(canvas, -height / 2.0 - 20.0, vec2(560.0, height), 1.2);
        let (left, right) = (area.x + 20.0, area.right() - 20.0);
        canvas.write(self.title, vec2(left, area.y + 20.0), LABEL);
        canvas.write(&format::count(self.matches.len() as u32), vec2(right, area.y + 20.0), LABEL.right());
        let (query, colour) = match self.query.as_str() {
            "" => ("Type a name".into(), MUTED.with_alpha(0.6)),
            query => (format!("{query}_"), ACCENT),
        };
        canvas.write(&query, vec2(left, area.y + 48.0), TextStyle::new(17.0, colour).within(right - left));
        let footer = vec2(area.center().x, area.bottom() - 19.0);
        canvas.write("↑ ↓ and Enter, or click  ·  Esc to close", footer, LABEL.centred());

        let first = self.selected.saturating_sub(ROWS / 2).min(self.matches.len().saturating_sub(ROWS));
        let mut clicked = None;
        for (line, &index) in self.matches[first..].iter().take(ROWS).enumerate() {
            let row =
                Rect::new(area.x + 8.0, area.y + 72.0 + ROW_HEIGHT * line as f32, area.w - 16.0, ROW_HEIGHT);
            if first + line == self.selected {
                canvas.rounded_rect(row, 6.0, ACCENT.with_alpha(0.18));
            }
            let (entry, y, aside) =
                (&self.entries[index], row.center().y, TextStyle::new(13.0, MUTED).right());
            canvas.write(&entry.place, vec2(left + 50.0, y), aside);
            canvas.write(&entry.text, vec2(left + 64.0, y), TextStyle::new(13.0, BRIGHT).within(390.0));
            canvas.write(&format::count(entry.score), vec2(right, y), aside);
            clicked = clicked.or(canvas.is_hit(row, click).then_some(entry.choice));
        }
        clicked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(typed: &str, scrolled: i32) -> Option<Choice> {
        let entry = |(index, text): (usize, &str)| Entry {
            place: String::new(),
            text: text.into(),
            score: 0,
            choice: Choice::Death(index),
        };
        let entries = ["Ada", "Змея", "Adder bot 1"].into_iter().enumerate().map(entry).collect();
        let presses = vec![KeyCode::Enter];
        SearchList::new("", entries, 0).handle_input(&Input {
            typed: typed.chars().collect(),
            scrolled,
            presses,
            ..Input::default()
        })
    }

    #[test]
    fn typing_narrows_the_list_in_any_case_and_script() {
        assert_eq!(
            [choose("зМ", 0), choose("ad", 1), choose("zz", 0)],
            [Some(1), Some(2), None].map(|it| it.map(Choice::Death))
        );
        assert_eq!(choose(&format!("botя{}", Input::ERASE), 0), Some(Choice::Death(2)));
    }

    #[test]
    fn the_selection_stays_in_the_list() {
        assert_eq!([choose("", -9), choose("", 9)], [0, 2].map(|index| Some(Choice::Death(index))));
    }
}
