//! Rebuilds a CT slice from its projections by filtered back-projection.

use super::{Named, work};
use crate::{Error, Input, Measure, beats::moments};
use rand::RngExt;
use std::f32::consts::PI;

pub(super) const PROGRAM: Named =
    Named { name: "iradon", about: "rebuilds a CT slice from projections", takes: None, run };

const SIDE: usize = 256;
const VIEWS: usize = 180;
/// The views that are added in one sweep of the slice, as the scanner delivers them.
const VIEWS_AT_ONCE: usize = 12;
/// Enough detectors to see the slice's corners.
const DETECTORS: usize = 367;
const MIDDLE: f32 = (DETECTORS / 2) as f32;

type View = [f32; DETECTORS];

/// A disc's centre and radius in pixels, and the density that it adds.
struct Disc {
    x: f32,
    y: f32,
    radius: f32,
    density: f32,
}

/// The sine and cosine of a view's angle.
fn direction(view: usize) -> (f32, f32) {
    (PI * view as f32 / VIEWS as f32).sin_cos()
}

/// A pixel's coordinates from the middle of the slice.
fn place(pixel: usize) -> [f32; 2] {
    [pixel % SIDE, pixel / SIDE].map(|index| index as f32 - (SIDE - 1) as f32 / 2.0)
}

/// The exact line integrals: each disc adds its chord.
fn project(discs: &[Disc], view: usize) -> View {
    let (sin, cos) = direction(view);
    std::array::from_fn(|detector| {
        let chord = |disc: &Disc| {
            let offset = detector as f32 - MIDDLE - disc.x * cos - disc.y * sin;
            2.0 * disc.density * (disc.radius.powi(2) - offset.powi(2)).max(0.0).sqrt()
        };
        discs.iter().map(chord).sum()
    })
}

/// The ramp filter in space (Ram-Lak): 1/4 at 0, and −1/(πn)² at odd distances n.
fn ramp(view: &View) -> View {
    std::array::from_fn(|centre| {
        let odd = (1 - centre % 2..DETECTORS).step_by(2);
        let tails = odd.map(|other| view[other] / (PI * other.abs_diff(centre) as f32).powi(2));
        view[centre] / 4.0 - tails.sum::<f32>()
    })
}

fn rebuild(views: &[View]) -> Vec<f32> {
    let mut slice = vec![0.0; SIDE * SIDE];
    for first in (0..VIEWS).step_by(VIEWS_AT_ONCE) {
        let filtered: Vec<_> =
            (first..first + VIEWS_AT_ONCE).map(|i| (direction(i), ramp(&views[i]))).collect();
        for (pixel, density) in slice.iter_mut().enumerate() {
            let [x, y] = place(pixel);
            let rays = filtered.iter().map(|((sin, cos), view)| {
                let at = MIDDLE + x * cos + y * sin;
                let (left, right) = (view[at as usize], view[at as usize + 1]);
                left + (right - left) * (at - at as usize as f32)
            });
            *density += rays.sum::<f32>() * PI / VIEWS as f32;
        }
    }
    slice
}

fn run(input: Input) -> Result<Vec<Measure>, Error> {
    let mut random = input.random();
    let (x, y) = (random.random_range(30.0..55.0), random.random_range(-40.0..40.0));
    let discs = [
        Disc { x: 0.0, y: 0.0, radius: 110.0, density: 1.0 },
        Disc { x, y, radius: 20.0, density: 0.5 },
    ];
    let views: Vec<_> = (0..VIEWS).map(|view| project(&discs, view)).collect();
    let slice = work(|| rebuild(&views));
    let density_near = |name, [x, y]: [f32; 2], truth: f64| {
        let is_near = |[px, py]: [f32; 2]| (px - x).hypot(py - y) < 15.0;
        let near = (0..slice.len()).filter(|&pixel| is_near(place(pixel)));
        let (mean, _) = moments(&near.map(|pixel| slice[pixel]).collect::<Vec<_>>());
        Measure::new(name, mean).within(0.98 * truth..=1.02 * truth)
    };
    Ok(vec![
        density_near("body_density", [-x, -y], 1.0),
        density_near("organ_density", [x, y], 1.5),
    ])
}
