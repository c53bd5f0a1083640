//! Line plots, as SVG for a page that has `report.css`.

use maud::{Markup, PreEscaped, html};
use plotters::prelude::*;

/// These show on a light page and on a dark one.
const COLOURS: [RGBColor; 3] = [RGBColor(31, 131, 201), RGBColor(217, 115, 13), RGBColor(0, 158, 115)];
const INK: RGBColor = RGBColor(122, 132, 143);
/// Small, so that a phone shows the labels at nearly their own size.
const SIZE: (u32, u32) = (380, 220);
/// A line of up to this many points has a dot at each.
const MOST_DOTS: usize = 20;

/// A named line, by rising x.
pub type Line<'a> = (&'a str, Vec<(f64, f64)>);

/// What a plot's x counts, from zero.
pub struct Axis {
    pub title: &'static str,
    pub label: fn(&f64) -> String,
}

impl Axis {
    pub fn of(title: &'static str) -> Self {
        Self { title, label: plain }
    }
}

/// An axis label, without the rounding error that adding up steps leaves.
fn plain(value: &f64) -> String {
    (*value as f32).to_string()
}

pub fn plot(title: &str, across: &Axis, unit: &str, lines: &[Line]) -> Markup {
    let mut picture = String::new();
    draw(&mut picture, across, unit, lines).expect("drawing into memory cannot fail");
    html! {
        figure role="img" aria-label=(title) {
            figcaption {
                h2 { (title) }
                @for ((name, _), RGBColor(red, green, blue)) in lines.iter().zip(COLOURS).filter(|_| lines.len() > 1) {
                    span style={ "color: rgb(" (red) " " (green) " " (blue) ")" } { (name) }
                }
            }
            (PreEscaped(picture))
        }
    }
}

fn draw(picture: &mut String, across: &Axis, unit: &str, lines: &[Line]) -> anyhow::Result<()> {
    let range = |part: fn(&(f64, f64)) -> f64| {
        let values = lines.iter().flat_map(|(_, points)| points).map(part);
        0.0..values.filter(|&value| value > 0.0).reduce(f64::max).unwrap_or(1.0)
    };
    let page = SVGBackend::with_string(picture, SIZE).into_drawing_area();
    let mut chart = ChartBuilder::on(&page);
    chart.margin_top(10).margin_right(18).x_label_area_size(42).y_label_area_size(58);
    let mut chart = chart.build_cartesian_2d(range(|point| point.0), range(|point| 1.1 * point.1))?;
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0).bold_line_style(INK.mix(0.25)).axis_style(INK).label_style((
        "sans-serif",
        16,
        &INK,
    ));
    mesh.x_desc(across.title).x_labels(6).x_label_formatter(&across.label);
    mesh.y_desc(unit).y_labels(6).y_label_formatter(&plain).draw()?;
    // The first line goes on top.
    for ((_, points), colour) in lines.iter().zip(COLOURS).rev() {
        let line = LineSeries::new(points.iter().copied(), colour.filled().stroke_width(2));
        chart.draw_series(line.point_size(if points.len() <= MOST_DOTS { 3 } else { 0 }))?;
    }
    Ok(page.present()?)
}
