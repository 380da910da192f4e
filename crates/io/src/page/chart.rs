//! One kind of chart, as SVG. Its legend is left to the page.

use std::ops::Range;

use plotters::prelude::*;
use serde::Serialize;

/// As wide as a phone, where its labels then keep their size.
const SIZE: (u32, u32) = (350, 240);
/// Told apart with any common colour blindness, as far as the first seven.
const COLOURS: [u32; 11] = [
    0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x222222, 0x882255, 0x999933,
    0x332288, 0x999999,
];
/// With more points than this, a line needs no marks.
const MOST_MARKS: usize = 40;

type Point = (f64, f64);

pub(super) struct Series<'a> {
    pub name: &'a str,
    pub points: Vec<Point>,
    /// Intervals, each as its two ends.
    pub whiskers: Vec<[Point; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Lines,
    Dots,
    /// Dots whose `x` is the common logarithm of what the axis shows.
    LogDots,
}

#[derive(Serialize)]
pub(super) struct Chart<'a> {
    title: String,
    svg: String,
    /// Each series' name and colour.
    legend: Vec<(&'a str, String)>,
}

impl<'a> Chart<'a> {
    /// `None` if there is no point to draw.
    pub fn new(title: String, axes: [&str; 2], style: Style, all: &[Series<'a>]) -> Option<Self> {
        let coloured = all.iter().zip(COLOURS.into_iter().cycle());
        let coloured: Vec<_> = coloured.filter(|(series, _)| !series.points.is_empty()).collect();
        let points =
            all.iter().flat_map(|one| one.points.iter().chain(one.whiskers.as_flattened()));
        let (x, y) = (span(points.clone().map(|at| at.0))?, span(points.map(|at| at.1))?);
        let mut svg = String::new();
        draw(&mut svg, [x, y], axes, style, &coloured).expect("drawing into memory does not fail");
        let legend = coloured.iter().map(|(series, rgb)| (series.name, format!("#{rgb:06x}")));
        Some(Self { title, svg, legend: legend.collect() })
    }
}

/// A range that holds `values` with some room, even if they are all equal.
fn span(values: impl Iterator<Item = f64> + Clone) -> Option<Range<f64>> {
    let (low, high) = (values.clone().reduce(f64::min)?, values.reduce(f64::max)?);
    let room = (0.05 * (high - low)).max(0.01 * high.abs()).max(1e-3);
    Some(low - room..high + room)
}

fn draw(
    svg: &mut String,
    [x, y]: [Range<f64>; 2],
    [across, up]: [&str; 2],
    style: Style,
    all: &[(&Series, u32)],
) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
    let logarithmic = style == Style::LogDots;
    let x = if logarithmic { x.start.floor()..x.end.ceil() } else { x };
    let marks = if logarithmic { (x.end - x.start) as usize + 1 } else { 5 };
    let number = |value: &f64| ((value * 1e6).round() / 1e6 + 0.0).to_string();
    let area = SVGBackend::with_string(svg, SIZE).into_drawing_area();
    let mut chart = ChartBuilder::on(&area)
        .margin(10)
        .margin_right(16)
        .x_label_area_size(40)
        .y_label_area_size(64)
        .build_cartesian_2d(x, y)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.08))
        .label_style(("sans-serif", 17))
        .x_labels(marks)
        .y_labels(7)
        .x_label_formatter(&|x| number(&if logarithmic { 10f64.powf(*x) } else { *x }))
        .y_label_formatter(&number)
        .x_desc(across)
        .y_desc(up)
        .draw()?;
    for (Series { points, whiskers, .. }, rgb) in all {
        let [_, red, green, blue] = rgb.to_be_bytes();
        let colour = RGBColor(red, green, blue);
        let line = (style == Style::Lines).then_some(&points[..]);
        let paths = line.into_iter().chain(whiskers.iter().map(|ends| &ends[..]));
        chart.draw_series(paths.map(|path| PathElement::new(path, colour.stroke_width(2))))?;
        if line.is_none() || points.len() <= MOST_MARKS {
            let radius = if line.is_some() { 3 } else { 5 };
            chart.draw_series(points.iter().map(|&at| Circle::new(at, radius, colour.filled())))?;
        }
    }
    area.present()
}
