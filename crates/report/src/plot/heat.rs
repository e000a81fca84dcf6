//! Grids of colours.

use super::Figure;
use super::axis::{Axis, extent};
use super::canvas::{Frame, INK, colour, css};
use plotters::prelude::*;
use plotters::style::colors::colormaps::{ColorMap, DerivedColorMap};
use serde::Serialize;

/// From little to much, growing darker.
const RISING: [RGBColor; 4] =
    [RGBColor(255, 237, 160), RGBColor(253, 160, 70), RGBColor(205, 50, 45), RGBColor(70, 10, 60)];
/// For values of both signs, with white at zero.
const SIGNED: [RGBColor; 3] = [RGBColor(20, 85, 165), WHITE, RGBColor(180, 25, 40)];

/// The key to the colours.
#[derive(Serialize)]
pub(super) struct Ramp {
    label: String,
    low: String,
    high: String,
    colours: Vec<String>,
}

pub(super) fn draw([x, y]: &[Axis; 2], scale: &Axis, rows: &[Vec<Option<f64>>]) -> Option<Figure> {
    let values = rows.iter().flatten().flatten().chain(scale.span.iter().flatten()).copied();
    let (least, most) = extent(values.filter(|&value| scale.place(value).is_some()))?;
    let reach = most.max(-least);
    let (low, high, stops) =
        if least < 0.0 { (-reach, reach, &SIGNED[..]) } else { (least, most, &RISING[..]) };
    let (from, to, map) = (scale.place(low)?, scale.place(high)?, DerivedColorMap::new(stops));
    let shade = |value: &Option<f64>| {
        let place = scale.place((*value)?)?;
        Some(if from < to { map.get_color_normalized(place, from, to) } else { colour(0) })
    };
    let (right, bottom) = (rows.iter().map(Vec::len).max()? as f64 - 0.5, rows.len() as f64 - 0.5);
    let height = (26 * rows.len() as u32).clamp(52, 371);
    let frame =
        Frame { x: (x, -0.5..right), y: (y, bottom..-0.5), height, margin: 16, grid: [false; 2] };
    let svg = frame.svg(|chart| {
        let corners = [(-0.5, -0.5), (right, bottom)];
        chart.draw_series([Rectangle::new(corners, INK.mix(0.1).filled())])?;
        for (row, values) in rows.iter().enumerate() {
            let (shades, row): (Vec<_>, _) = (values.iter().map(shade).collect(), row as f64);
            // Equal neighbours share a rectangle, which keeps the page small.
            let mut left = -0.5;
            chart.draw_series(shades.chunk_by(PartialEq::eq).filter_map(|run| {
                let corners = [(left, row - 0.5), (left + run.len() as f64, row + 0.5)];
                left = corners[1].0;
                Some(Rectangle::new(corners, run[0]?.filled()))
            }))?;
        }
        Ok(())
    });
    let stops = if from < to { stops.to_vec() } else { vec![colour(0); 2] };
    let ramp = (!scale.label.is_empty()).then(|| Ramp {
        label: scale.label.clone(),
        low: (scale.spell)(low),
        high: (scale.spell)(high),
        colours: stops.into_iter().map(css).collect(),
    });
    Some(Figure { svg, is_grid: true, ramp, ..Figure::default() })
}
