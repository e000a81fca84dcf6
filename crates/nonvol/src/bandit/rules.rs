//! The options that hold a plan to cool-downs, floors and quotas.

use super::reading::pairs;
use crate::Error;
use nonvol_bandit::Quota;
use serde::Deserialize;

/// What a plan must keep to.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default)]
pub struct Rules {
    /// Bar an arm for this many steps after a play
    #[arg(long, value_name = "K", help_heading = "Rules")]
    pub cool_down: Option<u32>,
    /// Play every arm at least once in any L steps
    #[arg(long, value_name = "L", help_heading = "Rules")]
    pub every: Option<u32>,
    /// Play every arm with at least this chance at each step, by making some steps a lottery
    #[arg(long, value_name = "X", help_heading = "Rules", allow_negative_numbers = true)]
    pub chance_floor: Option<f64>,
    /// Give these groups at least so many plays at each step
    #[arg(long, value_name = "GROUP=N,…", value_delimiter = ',', help_heading = "Rules")]
    pub quota: Vec<String>,
    /// Give these groups at most so many plays at each step
    #[arg(long, value_name = "GROUP=N,…", value_delimiter = ',', help_heading = "Rules")]
    pub cap: Vec<String>,
}

impl Rules {
    pub(super) fn checked(&self) -> Result<nonvol_bandit::Rules, Error> {
        let floor = |(group, least)| Quota { group, least, most: usize::MAX };
        let mut quotas: Vec<_> = pairs("quota", &self.quota)?.into_iter().map(floor).collect();
        for (group, most) in pairs("cap", &self.cap)? {
            let is_same =
                |it: &&mut Quota| it.group.trim().to_lowercase() == group.trim().to_lowercase();
            match quotas.iter_mut().find(is_same) {
                Some(quota) => quota.most = quota.most.min(most),
                None => quotas.push(Quota { group, least: 0, most }),
            }
        }
        Ok(nonvol_bandit::Rules {
            cool_down: self.cool_down.unwrap_or(0),
            every: self.every,
            chance_floor: self.chance_floor.unwrap_or(0.0),
            quotas,
        })
    }
}
