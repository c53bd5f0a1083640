//! Line plots, as SVG for a page that has `report.css`.

use maud::{Markup, html};

/// The frame of the lines, within a picture of 520 by 250.
const LEFT: f64 = 56.0;
const RIGHT: f64 = 500.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 204.0;

/// A named line, by rising x.
pub type Line<'a> = (&'a str, Vec<(f64, f64)>);

/// An axis from zero, with marks at even steps.
pub struct Axis<'a> {
    title: &'a str,
    step: f64,
    labels: Vec<String>,
}

impl<'a> Axis<'a> {
    /// One mark at each whole number.
    pub fn labelled(title: &'a str, labels: &[&str]) -> Self {
        Self { title, step: 1.0, labels: labels.iter().map(|&label| label.into()).collect() }
    }

    /// Up to six marks at round numbers, which reach at least to `most`.
    pub fn reaching(title: &'a str, most: f64) -> Self {
        let most = if most > 0.0 { most } else { 1.0 };
        let power = 10_f64.powf((most / 5.0).log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|n| n * power * 5.0 >= most).unwrap_or(10.0);
        let decimals = (-step.log10()).ceil().max(0.0) as usize;
        let label = |mark: u32| format!("{:.decimals$}", f64::from(mark) * step);
        Self { title, step, labels: (0..=(most / step).ceil() as u32).map(label).collect() }
    }

    /// Where `value` lies in a picture in which the axis runs `from` one place `to` another.
    fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        let share = value / (self.step * (self.labels.len() - 1) as f64);
        ((from + (to - from) * share) * 10.0).round() / 10.0
    }

    fn marks(&self, from: f64, to: f64) -> impl Iterator<Item = (f64, &String)> {
        (0..).map(move |mark| self.place(f64::from(mark) * self.step, from, to)).zip(&self.labels)
    }
}

pub fn plot(title: &str, across: &Axis, unit: &str, lines: &[Line]) -> Markup {
    let values = lines.iter().flat_map(|(_, points)| points).map(|&(_, y)| y);
    let up = Axis::reaching(unit, 1.05 * values.fold(0.0, f64::max));
    let place =
        |&(x, y): &(f64, f64)| format!("{},{} ", across.place(x, LEFT, RIGHT), up.place(y, BOTTOM, TOP));
    html! {
        figure {
            figcaption {
                h2 { (title) }
                @for (index, (name, _)) in lines.iter().enumerate().filter(|_| lines.len() > 1) {
                    span class={ "line" (index) } { (name) }
                }
            }
            svg viewBox="0 0 520 250" role="img" aria-label=(title) {
                @for (y, label) in up.marks(BOTTOM, TOP) {
                    line x1=(LEFT) x2=(RIGHT) y1=(y) y2=(y) {}
                    text.up x=(LEFT - 6.0) y=(y + 4.0) { (label) }
                }
                @for (x, label) in across.marks(LEFT, RIGHT) {
                    text x=(x) y=(BOTTOM + 18.0) { (label) }
                }
                text x=(LEFT.midpoint(RIGHT)) y=(BOTTOM + 38.0) { (across.title) }
                text transform="rotate(-90)" x=(-TOP.midpoint(BOTTOM)) y="11" { (up.title) }
                @for (index, (_, points)) in lines.iter().enumerate() {
                    // The first point goes twice, so that a line of one point shows as a dot.
                    @let points: String = points.first().into_iter().chain(points).map(place).collect();
                    polyline class={ "line" (index) } points=(points) {}
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_round_and_cover_the_values() {
        let labels = |most: f64| Axis::reaching("", most).labels.join(" ");
        assert_eq!(labels(21.0), "0 5 10 15 20 25");
        assert_eq!(labels(4000.0), "0 1000 2000 3000 4000");
        assert_eq!(labels(0.07), "0.00 0.02 0.04 0.06 0.08");
        assert_eq!(labels(0.0), "0.0 0.2 0.4 0.6 0.8 1.0");
    }
}
