//! Cost against world size, as an SVG.

use std::error::Error;

use plotters::{coord::Shift, prelude::*};

use crate::contest::{Contender, Figure, Samples};

const PANELS: [(Figure, &str); 4] = [
    (Figure::HostTick, "Host tick, a tenth moving (µs)"),
    (Figure::IdleTick, "Host tick, nothing changed (µs)"),
    (Figure::ClientApply, "Client applying a tick (µs)"),
    (Figure::TickBytes, "Bytes per tick and client"),
];

/// Told apart by people with any common colour blindness.
const COLOURS: [RGBColor; 4] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

const FONT: (&str, u32) = ("sans-serif", 15);
const LEGEND_HEIGHT: u32 = 40;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Outcome = Result<(), Box<dyn Error>>;

/// `results` has each size of world, smallest first, with each contender's samples.
pub fn draw(path: &str, contenders: &[Contender], results: &[(usize, Vec<Samples>)]) -> Outcome {
    let page = SVGBackend::new(path, (860, 640)).into_drawing_area();
    page.fill(&WHITE)?;
    let (legend, panels) = page.split_vertically(LEGEND_HEIGHT);
    let places = legend.split_evenly((1, contenders.len()));
    for ((place, contender), colour) in places.iter().zip(contenders).zip(COLOURS) {
        place.draw(&Circle::new((40, 20), 5, colour.filled()))?;
        place.draw(&Text::new(contender.name, (52, 14), FONT))?;
    }
    for (panel, (figure, title)) in panels.split_evenly((2, 2)).iter().zip(PANELS) {
        let line = |contender: usize| {
            let point = |(size, samples): &(usize, Vec<Samples>)| {
                (*size as f64, samples[contender].median(figure))
            };
            results.iter().map(point).collect()
        };
        draw_panel(panel, title, (0..contenders.len()).map(line).collect())?;
    }
    Ok(page.present()?)
}

fn draw_panel(panel: &Area<'_>, title: &str, lines: Vec<Vec<(f64, f64)>>) -> Outcome {
    let points = || lines.iter().flatten();
    let sizes = span(points().map(|point| point.0), 1.3);
    let costs = span(points().map(|point| point.1), 2.0);
    let mut chart = ChartBuilder::on(panel)
        .caption(title, ("sans-serif", 18))
        .margin(12)
        .x_label_area_size(40)
        .y_label_area_size(64)
        .build_cartesian_2d(sizes.log_scale(), costs.log_scale())?;
    let whole = |value: &f64| format!("{value:.0}");
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(FONT)
        .x_desc("units")
        .x_label_formatter(&whole)
        .y_label_formatter(&whole)
        .draw()?;
    for (line, colour) in lines.into_iter().zip(COLOURS) {
        chart.draw_series(LineSeries::new(line, colour.filled().stroke_width(2)).point_size(3))?;
    }
    Ok(())
}

/// From the least of `values` to the greatest, widened by a factor of `margin`.
fn span(values: impl Iterator<Item = f64> + Clone, margin: f64) -> std::ops::Range<f64> {
    values.clone().fold(f64::MAX, f64::min) / margin..values.fold(0.0, f64::max) * margin
}
