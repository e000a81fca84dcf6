//! `nonvol bandit index`: an arm's exact Whittle indices, or the proof that it has none.

use crate::{Command, Error, input, progress};
use nonvol_bandit::{Arm, Whittle, Witness, whittle_indices};
use nonvol_report::plot::{Axis, Mark, Series};
use nonvol_report::{Page, Plot, Report, Table, number};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The options of `nonvol bandit index`.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Options {
    /// A JSON object with discount, P0 and R0 for a rest, and P1 and R1 for a play, or - for
    /// standard input
    #[arg(value_name = "ARM.json")]
    pub arm: PathBuf,
    /// Weight of each step's reward against the one before; 1 is the long-run average [default:
    /// the file's]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub discount: Option<f64>,
}

/// The results of `nonvol bandit index`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The file, as it was named.
    pub arm: String,
    /// The number of states.
    pub states: usize,
    /// The discount.
    pub discount: f64,
    /// The answer.
    #[serde(flatten)]
    pub whittle: Whittle,
    /// The indices again as rows, if there are any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<Record>,
}

/// One state's index.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Record {
    /// The state, from 0.
    pub state: usize,
    /// The least subsidy at which rest is optimal there.
    pub index: f64,
}

/// Solves the arm. One that is not indexable is an answer, and not an error.
pub fn run(options: &Options) -> Result<Results, Error> {
    let arm = input::parse(&options.arm, super::LONGEST_FILE, Arm::parse)?;
    let discount = options.discount.unwrap_or(arm.discount());
    let arm = arm.with_discount(discount)?;
    let _spinner = progress::spinner("Solving");
    let whittle = whittle_indices(&arm).map_err(Error::in_file(&options.arm))?;
    let indices = whittle.indices.iter().flatten().enumerate();
    Ok(Results {
        arm: options.arm.display().to_string(),
        states: arm.states(),
        discount,
        results: indices.map(|(state, &index)| Record { state, index }).collect(),
        whittle,
    })
}

impl Command for Options {
    const NAME: &str = "bandit index";
    type Results = Results;

    fn run(&self) -> Result<Results, Error> {
        run(self)
    }

    fn inputs(&self) -> Vec<&Path> {
        vec![&self.arm]
    }
}

impl Report for Results {
    fn tables(&self) -> Vec<Table> {
        let Self { arm, states, discount, .. } = self;
        let title = format!("{arm}: a {states}-state arm, discount {discount}");
        if let Some(Witness { state, rests_at, plays_at }) = self.whittle.witness {
            let [rests_at, plays_at] = [rests_at, plays_at].map(|at| number::decimals(at, 6));
            return vec![Table::text(title + ", not indexable").notes([
                format!("In state {state}, rest is optimal when a rest is paid {rests_at},"),
                format!("but play is better again when it is paid {plays_at}."),
            ])];
        }
        let row = |row: &Record| vec![row.state.to_string(), number::decimals(row.index, 6)];
        vec![Table::new(title + ", indexable", &["state", "index"], self.results.iter().map(row))]
    }

    fn page(&self) -> Page {
        let points = self.results.iter().map(|row| (row.state as f64, row.index));
        let axes = [Axis::whole("state"), Axis::linear("index")];
        let plot =
            Plot::lines("Whittle indices", axes, vec![Series::new("", Mark::Dots, 0, points)]);
        Page::default().plots([plot]).tables(self.tables())
    }
}
