//! The schemes and levellers that are compared, and the spare cells that each gets.

use super::{Options, options::too_many};
use crate::{Error, names};
use itertools::Itertools;
use nonvol_codec::schemes;
use nonvol_memory::{levellers, lifetime::Split};

/// What is compared when no scheme or leveller is named: each scheme and leveller, and whether
/// they get rotation and ECP. The baseline and the paper's rival come first, and ours last.
const LINE_UP: [(&str, &str, bool); 7] = [
    ("dcw", "none", false),
    ("dcw", "a-cache", false),
    ("dcw", "start-gap", false),
    ("wheal", "wheal", false),
    ("wheal", "wheal", true),
    ("selec", "start-gap", true),
    ("syndrome", "adaptive", true),
];
/// Unless a budget is given, the paper's scheme there gets ECP-6. Ours and its best rival get what
/// `fnw16` takes with that and rotation.
const USUAL_ECP: usize = 6;
const USUAL_BUDGET: usize = 99;

/// A scheme and a leveller, with the spare cells around them.
#[derive(Clone, Copy)]
pub(super) struct Setup {
    pub scheme: schemes::Named,
    pub leveller: levellers::Named,
    /// The scheme's spare cells, if they come from a budget, and that budget.
    pub coding: Option<usize>,
    pub budget: Option<usize>,
    pub rotate: bool,
    pub ecp: usize,
}

impl Setup {
    fn plain(scheme: schemes::Named, leveller: levellers::Named) -> Self {
        Self { scheme, leveller, coding: None, budget: None, rotate: false, ecp: 0 }
    }

    fn within(self, budget: usize) -> Option<Self> {
        let Split { coding, rotate, ecp } = Split::of(self.scheme, budget)?;
        Some(Self { coding: Some(coding), budget: Some(budget), rotate, ecp, ..self })
    }
}

impl Options {
    pub(super) fn setups(&self) -> Result<Vec<Setup>, Error> {
        too_many(self.ecp.len() + self.spare_cells.len())?;
        if self.scheme.is_empty() && self.leveller.is_empty() {
            return Ok(self.line_up());
        }
        let has_budget = !self.spare_cells.is_empty();
        let usual = if has_budget { "syndrome" } else { "dcw" };
        let (schemes, mut setups) = (names::schemes(&names::or(&self.scheme, usual))?, Vec::new());
        for &scheme in &schemes {
            // A budget asks for a long life, and no scheme has one without a leveller.
            let usual = match (has_budget, scheme.name) {
                (false, _) => "none",
                (true, "syndrome") => "adaptive",
                (true, _) => "start-gap",
            };
            for leveller in names::levellers(&names::or(&self.leveller, usual))? {
                setups.extend(self.as_asked(Setup::plain(scheme, leveller)));
                too_many(setups.len())?;
            }
        }
        if setups.is_empty() {
            let need = |&scheme| format!("{} for `{}`", Split::least(scheme), scheme.name);
            let needs = schemes.iter().map(need).join(", or ");
            return Err(Error::Usage(format!("--spare-cells must be at least {needs}")));
        }
        Ok(setups)
    }

    /// The schemes that some budget is too small for, each with the cells that it needs.
    pub(super) fn left_out(&self) -> Result<Vec<(&'static str, usize)>, Error> {
        let schemes = names::schemes(&self.scheme)?;
        let needs = schemes.into_iter().map(|scheme| (scheme.name, Split::least(scheme)));
        Ok(needs.filter(|(_, least)| self.spare_cells.iter().any(|cells| cells < least)).collect())
    }

    /// With each budget that it fits, or else with the rotation and each ECP of the options.
    fn as_asked(&self, plain: Setup) -> Vec<Setup> {
        if self.spare_cells.is_empty() {
            let with = |ecp| Setup { rotate: self.rotate, ecp, ..plain };
            return names::or(&self.ecp, 0usize).into_iter().map(with).collect();
        }
        self.spare_cells.iter().filter_map(|&budget| plain.within(budget)).collect()
    }

    fn line_up(&self) -> Vec<Setup> {
        let entries = LINE_UP.into_iter().filter_map(|(scheme, leveller, repair)| {
            Some((Setup::plain(schemes::named(scheme)?, levellers::named(leveller)?), repair))
        });
        // A user who sets rotation or correction gets the same for every pair.
        let is_set = self.rotate || !self.ecp.is_empty();
        let setups = entries.flat_map(|(plain, repair)| match self.spare_cells.iter().max() {
            _ if is_set => self.as_asked(plain),
            Some(_) if repair => self.as_asked(plain),
            Some(&budget) => plain.within(budget).map(|_| plain).into_iter().collect(),
            None if !repair => vec![plain],
            None if plain.scheme.uses_classes => {
                vec![Setup { rotate: true, ecp: USUAL_ECP, ..plain }]
            }
            None => Vec::from_iter(plain.within(USUAL_BUDGET)),
        });
        let key = |it: &Setup| {
            let coding = it.coding.filter(|_| it.scheme.adjusted.is_some());
            (it.scheme.name, it.leveller.name, coding, it.rotate, it.ecp)
        };
        setups.unique_by(key).collect()
    }
}
