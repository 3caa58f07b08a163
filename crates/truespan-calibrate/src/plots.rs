//! `reliability.svg` and `precision.svg`.

use std::io;
use std::ops::Range;

use plotters::prelude::*;
use truespan_judge::calibration::{Judged, LEAST_ANSWERED, Quality, precision_curve, reliability};

use crate::folder::CalibratedFolder;
use truespan_core::Result;

const BEFORE: RGBColor = RGBColor(213, 94, 0);
const AFTER: RGBColor = RGBColor(0, 114, 178);
const GUIDE: RGBColor = RGBColor(130, 130, 130);
const CURVE_POINTS: usize = 300;

struct Line {
    label: String,
    colour: RGBColor,
    points: Vec<(f64, f64)>,
    dot_size: u32,
}

struct Plot {
    title: &'static str,
    axes: [&'static str; 2],
    heights: Range<f64>,
    legend: SeriesLabelPosition,
    lines: Vec<Line>,
}

pub(crate) fn write(
    folder: &CalibratedFolder<'_>,
    before: &[Judged],
    after: &[Judged],
    target: Option<f64>,
) -> Result<()> {
    let plots = [
        ("reliability.svg", reliability_plot(before, after)),
        ("precision.svg", precision_plot(before, after, target)),
    ];
    plots.into_iter().try_for_each(|(name, plot)| {
        folder.file(name)?.write(|out| {
            let mut svg = String::new();
            plot.draw(&mut svg).map_err(io::Error::other)?;
            out.write_all(svg.as_bytes())
        })
    })
}

fn reliability_plot(before: &[Judged], after: &[Judged]) -> Plot {
    let line = |name: &str, colour, rows: &[Judged]| Line {
        label: format!("{name}: error {:.3}", Quality::of(rows).ece),
        colour,
        points: reliability(rows).iter().map(|bin| (bin.confidence, bin.accuracy)).collect(),
        dot_size: 4,
    };
    let ideal =
        Line { label: "ideal".into(), colour: GUIDE, points: vec![(0.0, 0.0), (1.0, 1.0)], dot_size: 0 };
    Plot {
        title: "Reliability on held-out articles",
        axes: ["confidence of the best span", "spans that are right"],
        heights: 0.0..1.0,
        legend: SeriesLabelPosition::UpperLeft,
        lines: vec![ideal, line("before", BEFORE, before), line("calibrated", AFTER, after)],
    }
}

fn precision_plot(before: &[Judged], after: &[Judged], target: Option<f64>) -> Plot {
    let curve = |label: &str, colour, rows: &[Judged]| {
        let points = precision_curve(rows).into_iter().filter(|&(answered, _)| answered >= LEAST_ANSWERED);
        let points = points.rev().step_by(rows.len().div_ceil(CURVE_POINTS));
        let points = points.map(|(answered, precision)| (answered as f64 / rows.len() as f64, precision));
        Line { label: label.into(), colour, points: points.collect(), dot_size: 0 }
    };
    let mut lines = vec![curve("before", BEFORE, before), curve("calibrated", AFTER, after)];
    lines.extend(target.map(|target| Line {
        label: "target".into(),
        colour: GUIDE,
        points: vec![(0.0, target), (1.0, target)],
        dot_size: 0,
    }));
    let Quality { coverage, precision, .. } = Quality::of(after);
    lines.extend(precision.map(|precision| Line {
        label: format!("in service: {:.1}% right, {:.1}% answered", 100.0 * precision, 100.0 * coverage),
        colour: BLACK,
        points: vec![(coverage, precision)],
        dot_size: 6,
    }));
    let lowest = lines.iter().flat_map(|line| &line.points).map(|point| point.1).fold(0.9, f64::min);
    Plot {
        title: "Precision against coverage",
        axes: ["questions answered", "answers that are right"],
        heights: (10.0 * lowest).floor() / 10.0..1.0,
        legend: SeriesLabelPosition::LowerLeft,
        lines,
    }
}

impl Plot {
    fn draw(self, svg: &mut String) -> Result<(), DrawingAreaErrorKind<io::Error>> {
        let page = SVGBackend::with_string(svg, (640, 540)).into_drawing_area();
        page.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&page)
            .caption(self.title, ("sans-serif", 24))
            .margin(24)
            .x_label_area_size(48)
            .y_label_area_size(68)
            .build_cartesian_2d(0.0..1.0, self.heights)?;
        let percent = |share: &f64| format!("{:.0}%", 100.0 * share);
        chart
            .configure_mesh()
            .max_light_lines(1)
            .light_line_style(TRANSPARENT)
            .label_style(("sans-serif", 17))
            .x_label_formatter(&percent)
            .y_label_formatter(&percent)
            .x_desc(self.axes[0])
            .y_desc(self.axes[1])
            .draw()?;
        for Line { label, colour, points, dot_size } in self.lines {
            let series = LineSeries::new(points, colour.filled().stroke_width(2)).point_size(dot_size);
            chart
                .draw_series(series)?
                .label(label)
                .legend(move |(x, y)| Circle::new((x + 8, y), 5, colour.filled()));
        }
        let mut legend = chart.configure_series_labels();
        legend
            .position(self.legend)
            .label_font(("sans-serif", 17))
            .background_style(WHITE.mix(0.9))
            .draw()?;
        page.present()
    }
}
