//! Raises the contrast of grey images by equalising their histograms.

use super::{Named, work};
use crate::{Error, Input, Measure, input::Random};
use rand::RngExt;

pub(super) const PROGRAM: Named =
    Named { name: "imghist", about: "equalises the greys of scanned slices", takes: None, run };

const SIDE: usize = 512;
const SLICES: usize = 12;

fn equalise(image: &[u8], result: &mut [u8]) {
    let mut histogram = [0; 256];
    image.iter().for_each(|&grey| histogram[usize::from(grey)] += 1);
    let mut darker = 0;
    let greys = histogram.map(|count| {
        darker += count;
        (darker * 255 / image.len()) as u8
    });
    result.iter_mut().zip(image).for_each(|(result, &grey)| *result = greys[usize::from(grey)]);
}

/// A dull slice of a body with one round organ, at a depth from 0 to 1.
fn slice(depth: f32, random: &mut Random) -> Vec<u8> {
    let pixel = |i: usize| {
        let [x, y] = [i % SIDE, i / SIDE].map(|place| 2.0 * place as f32 / SIDE as f32 - 1.0);
        let (body, organ) = (x.hypot(1.3 * y) / (0.8 + 0.15 * depth), (x - 0.3).hypot(y - 0.1));
        let tissue = if organ < 0.1 + 0.2 * depth { 130.0 } else { 110.0 - 30.0 * body };
        if body < 1.0 { tissue as u8 + random.random_range(0..3) } else { 60 }
    };
    (0..SIDE * SIDE).map(pixel).collect()
}

fn run(input: Input) -> Result<Vec<Measure>, Error> {
    let (mut random, mut result) = (input.random(), vec![0; SIDE * SIDE]);
    let (mut inversions, mut brightest) = (0, u8::MAX);
    for depth in 0..SLICES {
        let image = slice(depth as f32 / SLICES as f32, &mut random);
        work(|| equalise(&image, &mut result));
        // The darkest and the brightest that each grey became.
        let mut became = [None; 256];
        for (&old, &new) in image.iter().zip(&result) {
            let [low, high] = became[usize::from(old)].get_or_insert([new; 2]);
            (*low, *high) = (new.min(*low), new.max(*high));
        }
        let greys: Vec<u8> = became.into_iter().flatten().flatten().collect();
        inversions += greys.windows(2).filter(|pair| pair[0] > pair[1]).count();
        brightest = brightest.min(greys[greys.len() - 1]);
    }
    Ok(vec![
        Measure::count("slices", SLICES),
        Measure::faults("greys_out_of_order", inversions),
        Measure::new("brightest_grey", brightest.into()).within(255.0..=255.0),
    ])
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_grey_becomes_the_share_of_pixels_that_are_no_brighter() {
        let mut result = [0; 5];
        super::equalise(&[9, 7, 7, 8, 7], &mut result);
        assert_eq!(result, [255, 153, 153, 204, 153]);
    }
}
