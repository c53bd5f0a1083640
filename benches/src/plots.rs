//! Tick time against snakes and against clients.

use std::path::Path;

use plotters::prelude::*;

use crate::measurements::Measurements;
use crate::workloads::{SWEPT_CLIENTS, SWEPT_SNAKES};

const BUDGET_MS: f64 = 1000.0 / 60.0;
const COLOURS: [RGBColor; 2] = [RGBColor(0, 114, 178), RGBColor(230, 140, 0)];

/// A label, and milliseconds against a count.
/// The count is a float, because plotters never finishes an integer axis that has no light lines.
type Line = (&'static str, Vec<(f64, f64)>);

pub fn draw(figures: &Measurements, folder: &Path) -> anyhow::Result<()> {
    let points = |counts: &[u32], name: &dyn Fn(u32) -> String| -> Vec<(f64, f64)> {
        counts
            .iter()
            .filter_map(|&count| Some((count.into(), figures.median(&name(count))? / 1000.0)))
            .collect()
    };
    let by_snakes = [("median, 1 thread", 1), ("median, 2 threads", 2)].map(|(label, threads)| {
        (label, points(&SWEPT_SNAKES, &|snakes| format!("snakes-{snakes}-threads-{threads}.tick_us.p50")))
    });
    let by_clients = [("median, 1 thread", "p50"), ("99th percentile", "p99")].map(|(label, percentile)| {
        (label, points(&SWEPT_CLIENTS, &|clients| format!("clients-{clients}.report.tick_us.{percentile}")))
    });
    plot(&folder.join("tick-by-snakes.svg"), "snakes", by_snakes)?;
    plot(&folder.join("tick-by-clients.svg"), "clients", by_clients)
}

fn plot(path: &Path, counted: &str, lines: [Line; 2]) -> anyhow::Result<()> {
    let points = || lines.iter().flat_map(|(_, points)| points);
    let Some(most) = points().map(|&(count, _)| count).reduce(f64::max) else {
        anyhow::bail!("the plots need the sweeps, which did not run")
    };
    let top_ms = 1.1 * points().fold(BUDGET_MS, |top, &(_, ms)| top.max(ms));
    let page = SVGBackend::new(path, (640, 340)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page);
    chart.margin(12).margin_right(30).x_label_area_size(44).y_label_area_size(52);
    let mut chart = chart.build_cartesian_2d(0.0..most, 0.0..top_ms)?;
    let font = ("sans-serif", 15);
    chart
        .configure_mesh()
        .max_light_lines(0)
        .x_labels(6)
        .x_label_formatter(&|count| format!("{count:.0}"))
        .x_desc(counted)
        .y_desc("tick, ms")
        .label_style(font)
        .draw()?;

    let budget = ("budget at 60 Hz", vec![(0.0, BUDGET_MS), (most, BUDGET_MS)]);
    for ((label, points), colour) in lines.into_iter().zip(COLOURS).chain([(budget, RGBColor(150, 150, 150))])
    {
        let style = colour.filled().stroke_width(2);
        let series = chart.draw_series(LineSeries::new(points, style).point_size(3))?;
        series.label(label).legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::MiddleLeft).background_style(WHITE).label_font(font).draw()?;
    Ok(page.present()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sweeps_are_drawn_and_without_them_the_cause_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let mut figures = Measurements::default();
        assert!(draw(&figures, folder.path()).unwrap_err().to_string().contains("sweeps"));

        figures.add("snakes-100000-threads-1.tick_us.p50", &17_000.into());
        figures.add("clients-4000.report.tick_us.p50", &14_000.into());
        draw(&figures, folder.path()).unwrap();
        for (file, last_label) in [("tick-by-snakes.svg", "100000"), ("tick-by-clients.svg", "4000")] {
            let svg = std::fs::read_to_string(folder.path().join(file)).unwrap();
            assert!(svg.lines().any(|line| line == last_label), "{svg}");
        }
    }
}
