//! The options that describe a bandit problem.

use crate::{Error, names};
use itertools::Itertools;
use nonvol_bandit::{Error as Fault, Recovering, Scenario};
use serde::Deserialize;
use std::str::FromStr;

/// The arms, and how they are played.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default)]
pub struct Problem {
    /// The kind of arm: recovering (contents), deadline (charging cars), wireless (downloads) or
    /// adherence (health calls) [default: recovering]
    #[arg(long, value_name = "NAME")]
    pub problem: Option<String>,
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
    /// Weight of each step's reward against the one before [default: 0.95 for adherence, else 0.99]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    pub discount: Option<f64>,
    /// For recovering: standard starts arms at z = 1 and a play returns them there; paper-fit has
    /// 20 and 2 [default: standard]
    #[arg(long, value_name = "NAME")]
    pub convention: Option<String>,
}

impl Problem {
    /// The arms of `base`, with whatever these options change.
    pub(super) fn over(&self, base: &Scenario) -> Result<Scenario, Error> {
        let named: Option<Scenario> = self.problem.as_deref().map(str::parse).transpose()?;
        let named = named.filter(|named| named.name() != base.name());
        let mut scenario = named.unwrap_or_else(|| base.clone());
        self.refuse_strangers(scenario.name())?;
        let (arms, discount) = match &mut scenario {
            Scenario::Recovering(it) => {
                if self.clicks && !it.clicks {
                    (it.clicks, it.theta) = (true, Recovering::with_clicks().theta);
                }
                let convention = self.convention.as_deref().map(str::parse).transpose()?;
                it.convention = convention.unwrap_or(it.convention);
                replace_classes(&mut it.theta, parse_all(&self.theta)?, &mut it.arms);
                (&mut it.arms, &mut it.discount)
            }
            Scenario::Deadline(it) => (&mut it.arms, &mut it.discount),
            Scenario::Wireless(it) => {
                replace_classes(&mut it.channels, self.channels.clone(), &mut it.arms);
                (&mut it.arms, &mut it.discount)
            }
            Scenario::Adherence(it) => {
                replace_classes(&mut it.people, parse_all(&self.people)?, &mut it.arms);
                (&mut it.arms, &mut it.discount)
            }
            Scenario::Given(it) => {
                let arms = it.members.len();
                Error::unless(self.arms.is_none_or(|asked| asked == arms), "arms", arms)?;
                for class in &mut it.classes {
                    class.discount = self.discount.unwrap_or(class.discount);
                }
                return Ok(scenario);
            }
        };
        (*arms, *discount) = (self.arms.unwrap_or(*arms), self.discount.unwrap_or(*discount));
        Ok(scenario)
    }

    /// Refuses the options of other problems than this one.
    fn refuse_strangers(&self, problem: &str) -> Result<(), Error> {
        let options = [
            ("theta", !self.theta.is_empty(), "recovering"),
            ("convention", self.convention.is_some(), "recovering"),
            ("clicks", self.clicks, "recovering"),
            ("channels", !self.channels.is_empty(), "wireless"),
            ("people", !self.people.is_empty(), "adherence"),
        ];
        match options.into_iter().find(|&(_, is_given, owner)| is_given && owner != problem) {
            Some((option, _, owner)) => Err(Error::Usage(format!(
                "--{option} belongs to --problem {owner}, and these are {problem} arms"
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
