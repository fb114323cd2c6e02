//! Line and bar plots, as SVG.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

/// Told apart by colour-blind readers too.
const COLOURS: [RGBColor; 4] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
];
const PANEL: (u32, u32) = (720, 420);

pub struct Curve<'a> {
    pub name: &'a str,
    /// Finite, in order of the first value.
    pub points: Vec<(f64, f64)>,
}

/// `axes` names the horizontal axis, which counts something, and the vertical one.
pub fn line_plot(title: &str, axes: [&str; 2], curves: &[Curve<'_>]) -> String {
    line_plots(axes, &[(title, curves)])
}

/// Several plots side by side, each with its title.
pub fn line_plots(axes: [&str; 2], panels: &[(&str, &[Curve<'_>])]) -> String {
    let mut svg = String::new();
    let size = (PANEL.0 * panels.len() as u32, PANEL.1);
    let whole = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    for (area, (title, curves)) in whole
        .split_evenly((1, panels.len()))
        .into_iter()
        .zip(panels)
    {
        draw(&area, title, axes, curves).expect("drawing into a string cannot fail");
    }
    // Dropping it closes the picture.
    drop(whole);
    svg
}

fn draw(
    area: &DrawingArea<SVGBackend<'_>, Shift>,
    title: &str,
    [across, up]: [&str; 2],
    curves: &[Curve<'_>],
) -> Result<(), Box<dyn std::error::Error>> {
    let points = || curves.iter().flat_map(|curve| &curve.points);
    let last = points().map(|it| it.0).fold(1.0, f64::max);
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(area)
        .caption(title, ("sans-serif", 20))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(60)
        .build_cartesian_2d(0.0..last, around(points().map(|it| it.1)))?;
    (chart.configure_mesh().x_desc(across).y_desc(up))
        .label_style(("sans-serif", 15))
        .x_labels((last as usize + 1).min(10))
        .x_label_formatter(&|count| format!("{count:.0}"))
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.1))
        .draw()?;
    let drawn = curves.iter().zip(COLOURS.iter().cycle());
    for (curve, &colour) in drawn.filter(|(curve, _)| !curve.points.is_empty()) {
        let style = colour.filled().stroke_width(2);
        let dots = if curve.points.len() <= 40 { 3 } else { 0 };
        chart
            .draw_series(LineSeries::new(curve.points.iter().copied(), style).point_size(dots))?
            .label(curve.name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
    }
    (chart
        .configure_series_labels()
        .label_font(("sans-serif", 15)))
    .position(SeriesLabelPosition::UpperRight)
    .background_style(WHITE.mix(0.8))
    .draw()?;
    Ok(())
}

pub struct Bar<'a> {
    pub name: &'a str,
    pub value: f64,
    pub range: Option<[f64; 2]>,
}

/// Rows of panels, each with its title. All panels have the same bars' names.
pub fn bar_plots(rows: &[Vec<(String, Vec<Bar<'_>>)>]) -> String {
    let (mut svg, columns, bars) = (String::new(), rows[0].len(), &rows[0][0].1);
    let longest = bars.iter().map(|it| it.name.chars().count() as u32).max();
    let labels = 20 + 8 * longest.unwrap_or(0);
    let size = (
        (labels + 300) * columns as u32,
        (90 + 28 * bars.len() as u32) * rows.len() as u32,
    );
    let whole = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    for (area, (title, bars)) in
        (whole.split_evenly((rows.len(), columns)).into_iter()).zip(rows.iter().flatten())
    {
        draw_bars(&area, title, bars, labels).expect("drawing into a string cannot fail");
    }
    drop(whole);
    svg
}

fn draw_bars(
    area: &DrawingArea<SVGBackend<'_>, Shift>,
    title: &str,
    bars: &[Bar<'_>],
    labels: u32,
) -> Result<(), Box<dyn std::error::Error>> {
    let longest = (bars.iter().map(|it| it.range.map_or(it.value, |it| it[1]))).fold(1.0, f64::max);
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(area)
        .caption(title, ("sans-serif", 16))
        .margin(12)
        .x_label_area_size(28)
        .y_label_area_size(labels)
        .build_cartesian_2d(0.0..1.05 * longest, bars.len() as f64 - 0.5..-0.5)?;
    let name = |at: &f64| {
        let bar = bars
            .get(at.round() as usize)
            .filter(|_| (at - at.round()).abs() < 1e-6);
        bar.map_or(String::new(), |it| it.name.to_owned())
    };
    (chart.configure_mesh().disable_y_mesh().max_light_lines(0))
        .label_style(("sans-serif", 14))
        .x_labels(6)
        .y_labels(bars.len() + 1)
        .y_label_formatter(&name)
        .bold_line_style(BLACK.mix(0.1))
        .draw()?;
    let placed = || bars.iter().enumerate().map(|(at, bar)| (at as f64, bar));
    let fill = COLOURS[0].mix(0.6).filled();
    chart.draw_series(
        placed().map(|(at, bar)| Rectangle::new([(0.0, at - 0.35), (bar.value, at + 0.35)], fill)),
    )?;
    let whiskers = placed().filter_map(|(at, bar)| Some(bar.range?.map(|end| (end, at))));
    chart.draw_series(whiskers.map(|ends| PathElement::new(ends, BLACK.stroke_width(2))))?;
    Ok(())
}

/// A range with a little room beyond `values`, which is never empty.
fn around(values: impl Iterator<Item = f64> + Clone) -> Range<f64> {
    let low = values.clone().reduce(f64::min).unwrap_or(0.0);
    let high = values.reduce(f64::max).unwrap_or(1.0);
    let room = (0.05 * (high - low)).max(1e-3 * high.abs().max(1.0));
    low - room..high + room
}
