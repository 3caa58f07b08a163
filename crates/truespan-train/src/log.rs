//! What a run measured at each step: `metrics.jsonl` and `loss.svg`.

use std::io::{self, Write};

use indexmap::{IndexMap, IndexSet};
use plotters::prelude::*;
use serde::{Deserialize, Serialize};

/// Points on a line. Each is a mean over its share of the steps.
const POINTS: usize = 60;
const COLOURS: [RGBColor; 3] = [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 140, 100)];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub step: usize,
    pub seconds: f64,
    pub learning_rate: f64,
    pub tokens: usize,
    pub loss: f32,
    pub terms: IndexMap<String, f32>,
    pub gradient_norm: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_out_f1: Option<f64>,
}

pub(super) fn write_lines(log: &[Entry], out: &mut dyn Write) -> io::Result<()> {
    log.iter().try_for_each(|entry| writeln!(out, "{}", serde_json::to_string(entry)?))
}

/// A panel for each term of the loss, since their scales differ, and one for held-out F1.
pub(super) fn write_plot(log: &[Entry], out: &mut dyn Write) -> io::Result<()> {
    let line = |name: &String| {
        let mean = |part: &[Entry]| {
            let sum: f32 = part.iter().filter_map(|entry| entry.terms.get(name)).sum();
            (part[part.len() / 2].step, f64::from(sum) / part.len() as f64)
        };
        (format!("{name} loss"), log.chunks(log.len().div_ceil(POINTS)).map(mean).collect())
    };
    let terms: IndexSet<_> = log.iter().flat_map(|entry| entry.terms.keys()).collect();
    let mut panels: Vec<(String, Vec<(usize, f64)>)> = terms.into_iter().map(line).collect();
    let scores: Vec<_> = log.iter().filter_map(|entry| Some((entry.step, entry.held_out_f1?))).collect();
    panels.extend((!scores.is_empty()).then(|| ("held-out F1".into(), scores)));
    let mut svg = String::new();
    draw(&mut svg, &panels, log.len()).map_err(io::Error::other)?;
    out.write_all(svg.as_bytes())
}

fn draw(
    svg: &mut String,
    panels: &[(String, Vec<(usize, f64)>)],
    steps: usize,
) -> Result<(), DrawingAreaErrorKind<io::Error>> {
    let count = panels.len().max(1);
    let page = SVGBackend::with_string(svg, (760, 220 * count as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    for ((area, (title, points)), colour) in
        page.split_evenly((count, 1)).iter().zip(panels).zip(COLOURS.iter().cycle())
    {
        let values = || points.iter().map(|point| point.1);
        let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(0.0, f64::max));
        let margin = (0.15 * (high - low)).max(0.01 * high).max(1e-6);
        let mut chart = ChartBuilder::on(area)
            .caption(title, ("sans-serif", 20))
            .margin(12)
            .x_label_area_size(36)
            .y_label_area_size(56)
            .build_cartesian_2d(0..steps + 1, (low - margin).max(0.0)..high + margin)?;
        chart
            .configure_mesh()
            .max_light_lines(1)
            .light_line_style(TRANSPARENT)
            .y_labels(5)
            .label_style(("sans-serif", 15))
            .x_desc("step")
            .draw()?;
        chart.draw_series(
            LineSeries::new(points.iter().copied(), colour.filled().stroke_width(2)).point_size(2),
        )?;
    }
    page.present()
}
