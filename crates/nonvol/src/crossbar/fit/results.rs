//! The error of a fit, and its laws drawn through the measurements.

use super::Dataset;
use nonvol_crossbar::fit::{Comparison, Fit, Score, Subject};
use nonvol_device::Analog;
use nonvol_report::plot::{Axis, Mark, Series};
use nonvol_report::{Page, Plot, Report, Table, number};
use serde::Serialize;

/// The results of `nonvol crossbar fit`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The device file.
    pub output: String,
    /// The device that gave what was not measured.
    pub base: String,
    /// What each file was read as.
    pub data: Vec<Dataset>,
    /// The keys of the figures that the data gave.
    pub fitted: Vec<&'static str>,
    /// The error of each fitted law.
    pub results: Vec<Score>,
    /// What the file holds.
    pub device: Analog,
    #[serde(skip)]
    comparisons: Vec<Comparison>,
}

impl Results {
    pub(super) fn new(output: String, base: String, data: Vec<Dataset>, fit: Fit) -> Self {
        let Fit { device, fitted, scores: results, comparisons } = fit;
        Self { output, base, data, fitted, results, device, comparisons }
    }
}

fn plot(&Comparison { subject, ref overlays }: &Comparison) -> Plot {
    let (now, first) = ("conductance (µS)", "first reading (µS)");
    let (title, axes, name): (_, _, fn(f64) -> String) = match subject {
        Subject::Ramps(way) => {
            (format!("Ramps of {way} pulses"), ["pulse", now], |ramp| format!("ramp {ramp}"))
        }
        Subject::Steps(way) => {
            (format!("One {way} pulse"), [now, "change (µS)"], |share| format!("{share} quantile"))
        }
        Subject::Drift => ("Drift".into(), [first, "mean change (µS)"], number::duration),
        Subject::DriftSpread => {
            ("Spread of the drift".into(), [first, "standard deviation (µS)"], number::duration)
        }
    };
    let series = overlays.iter().enumerate().flat_map(|(colour, overlay)| {
        [
            Series::new("", Mark::Dots, colour, overlay.measured.clone()),
            Series::new(name(overlay.key), Mark::Line, colour, overlay.fitted.clone()),
        ]
    });
    Plot::lines(title, axes.map(Axis::linear), series.collect())
        .caption("Dots are measured, and lines are the fitted device.")
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let Self { output, base, device, .. } = self;
        let count = |count: usize| number::count(count as u64);
        let data = self
            .data
            .iter()
            .map(|it| vec![it.file.clone(), it.kind.into(), count(it.series), count(it.readings)]);
        let errors = self.results.iter().map(|score| {
            let [seen, unseen, baseline] =
                [score.rmse_us, score.held_out_rmse_us, score.baseline_rmse_us]
                    .map(|error| number::brief(error.unwrap_or(f64::NAN)));
            vec![score.quantity.clone(), seen, unseen, baseline, score.held_out.into()]
        });
        let [low, high] = [device.min_conductance_us, device.max_conductance_us]
            .map(|us| number::plain(us.into()));
        let title = format!("{output}: {low} to {high} µS, with RMS errors in µS");
        let header = ["quantity", "all data", "held out", "baseline", "what is held out"];
        let notes = [
            "The baseline is alike at every conductance, and is scored on what is held out.".into(),
            format!("Fitted: {}.", self.fitted.join(", ")),
            format!("The rest is assumed from {base}, and the file marks it so."),
        ];
        vec![
            Table::new("Measurements", &["file", "read as", "series", "readings"], data),
            Table::new(title, &header, errors).notes(notes),
        ]
    }

    fn page(&self) -> Page {
        Page::default().plots(self.comparisons.iter().map(plot)).tables(self.tables())
    }
}
