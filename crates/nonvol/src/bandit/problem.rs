//! The options that describe a bandit problem.

use super::fitted;
use crate::{Error, names};
use itertools::Either::{self, Left, Right};
use itertools::Itertools;
use nonvol_bandit::{Arm, ArmFile, Error as Fault, Fit, Given, Member, Planning, Recovering};
use nonvol_bandit::{Model, Roster, Scenario};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// What messages call the arms of a model from `bandit fit`.
const FITTED: &str = "fitted";

/// The arms, and how they are played.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default)]
pub struct Problem {
    /// The kind of arm: recovering (contents), deadline (charging cars), wireless (downloads) or
    /// adherence (health calls). Or your own: a model from `bandit fit`, or a list of ARM.json
    /// files that the arms take in turn [default: recovering]
    #[arg(long, value_name = "NAME|FILES")]
    pub problem: Option<String>,
    /// For fitted arms: a table of their first states, as for `bandit plan` [default: as the log
    /// left them]
    #[arg(long, value_name = "FILE")]
    pub states: Option<PathBuf>,
    /// Columns of that table that have other headings
    #[arg(long, value_name = "ROLE=HEADING,…", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// Arms to choose from [default: 4, or one for each class that is listed]
    #[arg(long, value_name = "N")]
    pub arms: Option<usize>,
    /// Arms played at each step, M [default: 1]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub select: Vec<usize>,
    /// For recovering: θ0:θ1 for each class of arm, taken in turn. A play after z steps pays
    /// θ0·(1 − exp(−θ1·z)) [default: 10:0.2,8.5:0.4,7:0.6,5.5:0.8]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub theta: Vec<String>,
    /// For recovering: learners see each reward as a draw of 0 or 1 with that mean. No θ0 may be
    /// above 1, and the default ones are divided by 10
    #[arg(long)]
    pub clicks: bool,
    /// For wireless: the chance of a good channel for each class of arm [default: 0.75,0.1]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_negative_numbers = true)]
    pub channels: Vec<f64>,
    /// For adherence: p0:p1:q0:q1 for each class of arm. A person who has lapsed (0) or adheres (1)
    /// adheres next with chance p, or q after a call [default: 0.1:0.7:0.6:0.95 and three more]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub people: Vec<String>,
    /// Steps in a scored episode [default: 300 for deadline and wireless, 20 for up to four
    /// recovering arms, else 100]
    #[arg(long, value_name = "N")]
    pub steps: Option<usize>,
    /// Weight of each step's reward against the one before; 1 is the long-run average
    /// [default: 0.95 for adherence, that of an ARM.json, or else 0.99]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub discount: Option<f64>,
    /// For recovering: standard starts arms at z = 1 and a play returns them there; paper-fit has
    /// 20 and 2 [default: standard]
    #[arg(long, value_name = "NAME")]
    pub convention: Option<String>,
}

/// What `--problem` names.
pub(super) enum Source {
    Unnamed,
    BuiltIn(Scenario),
    Files(Vec<ArmFile>),
    Fitted(Box<Fit>),
}

impl Problem {
    fn files(&self) -> impl Iterator<Item = &Path> {
        let is_file = |name: &&str| {
            name.parse::<Scenario>().is_err()
                && (name.contains(['.', '/']) || Path::new(name).exists())
        };
        let list = self.problem.as_deref().filter(is_file);
        list.into_iter().flat_map(|list| list.split(',')).map(|name| Path::new(name.trim()))
    }

    /// The files that these options name.
    pub(super) fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.files().chain(self.states.as_deref())
    }

    /// What `--problem` or a fitted `--model` names, and the model if it is a trained one.
    pub(super) fn source(&self, model: Option<&Path>) -> Result<(Source, Option<Model>), Error> {
        match model.map(|path| fitted::fit_or(path, Model::parse)).transpose()? {
            Some(Left(fit)) if self.problem.is_none() => Ok((Source::Fitted(fit.into()), None)),
            Some(Left(_)) => {
                Err(Error::Usage("--model names fitted arms, so leave out --problem".into()))
            }
            trained => Ok((self.named()?, trained.and_then(Either::right))),
        }
    }

    fn named(&self) -> Result<Source, Error> {
        let mut classes = Vec::new();
        for path in self.files() {
            match fitted::fit_or(path, Arm::parse)? {
                Left(fit) if self.files().count() == 1 => return Ok(Source::Fitted(fit.into())),
                Left(_) => return Err(Error::Usage("--problem takes a fitted model alone".into())),
                Right(arm) => classes.push(ArmFile::from(&arm)),
            }
        }
        Ok(match &self.problem {
            None => Source::Unnamed,
            Some(name) if classes.is_empty() => Source::BuiltIn(name.parse()?),
            Some(_) => Source::Files(classes),
        })
    }

    /// A fit's arms, and their discount.
    pub(super) fn roster(&self, fit: &Fit) -> Result<(Roster, f64), Error> {
        self.refuse_strangers(FITTED)?;
        Error::unless(
            self.arms.is_none(),
            "arms",
            "left out for fitted arms; list them with --states",
        )?;
        let roster = fitted::roster(fit, self.states.as_deref(), &self.columns, 1)?;
        Ok((roster, self.discount.unwrap_or(Planning::new(1).discount)))
    }

    /// The arms of a source, or else of `base`, with whatever these options change.
    pub(super) fn scenario(&self, source: Source, base: &Scenario) -> Result<Scenario, Error> {
        let mut scenario = match source {
            Source::BuiltIn(named) if named.name() != base.name() => named,
            Source::BuiltIn(_) | Source::Unnamed => base.clone(),
            Source::Files(classes) => {
                let arms = self.arms.unwrap_or(if classes.len() > 1 { classes.len() } else { 4 });
                Error::unless(arms <= 1_000_000, "arms", "at most a million")?;
                let members = (0..arms).map(|arm| Member { class: arm % classes.len(), start: 0 });
                Scenario::Given(Given { members: members.collect(), classes, ..Given::default() })
            }
            Source::Fitted(fit) => {
                let (roster, discount) = self.roster(&fit)?;
                return Ok(Scenario::Given(roster.given(&fit, discount)?));
            }
        };
        self.refuse_strangers(scenario.name())?;
        match &mut scenario {
            Scenario::Recovering(it) => {
                if self.clicks && !it.clicks {
                    (it.clicks, it.theta) = (true, Recovering::with_clicks().theta);
                }
                let convention = self.convention.as_deref().map(str::parse).transpose()?;
                it.convention = convention.unwrap_or(it.convention);
                replace_classes(&mut it.theta, parse_all(&self.theta)?, &mut it.arms);
            }
            Scenario::Wireless(it) => {
                replace_classes(&mut it.channels, self.channels.clone(), &mut it.arms);
            }
            Scenario::Adherence(it) => {
                replace_classes(&mut it.people, parse_all(&self.people)?, &mut it.arms);
            }
            _ => {}
        }
        if let Some(arms) = self.arms {
            scenario.set_arms(arms);
            Error::unless(scenario.arms() == arms, "arms", scenario.arms())?;
        }
        if let Some(discount) = self.discount {
            scenario.set_discount(discount);
        }
        Ok(scenario)
    }

    /// Refuses the options of other problems than this one.
    fn refuse_strangers(&self, problem: &str) -> Result<(), Error> {
        let options = [
            ("theta", !self.theta.is_empty(), "recovering"),
            ("convention", self.convention.is_some(), "recovering"),
            ("clicks", self.clicks, "recovering"),
            ("channels", !self.channels.is_empty(), "wireless"),
            ("states", self.states.is_some(), FITTED),
            ("columns", !self.columns.is_empty(), FITTED),
            ("people", !self.people.is_empty(), "adherence"),
        ];
        match options.into_iter().find(|&(_, is_given, owner)| is_given && owner != problem) {
            Some((option, _, owner)) => Err(Error::Usage(format!(
                "--{option} belongs to {owner} arms, and these are {problem} arms"
            ))),
            None => Ok(()),
        }
    }

    /// Each M, once.
    pub(super) fn selects(&self) -> Vec<usize> {
        names::or(&self.select, 1usize).into_iter().unique().collect()
    }

    pub(super) fn steps(&self, scenario: &Scenario) -> usize {
        self.steps.unwrap_or(scenario.usual_steps())
    }
}

fn parse_all<T: FromStr<Err = Fault>>(texts: &[String]) -> Result<Vec<T>, Fault> {
    texts.iter().map(|text| text.parse()).collect()
}

/// Takes the classes that were listed, if any, with one arm for each.
fn replace_classes<T: PartialEq>(classes: &mut Vec<T>, listed: Vec<T>, arms: &mut usize) {
    if !listed.is_empty() && listed != *classes {
        (*arms, *classes) = (listed.len(), listed);
    }
}
