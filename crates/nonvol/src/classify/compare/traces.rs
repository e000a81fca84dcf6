//! Samples from traces: a page in an epoch, with its class in the next.

use super::programs::{self, Numbering};
use super::{Gathered, Options};
use crate::classify::{in_all, sampling, train};
use crate::{Error, input::Source};
use nonvol_memory::workload::{Class, Examples, FEATURES};

pub(super) fn gather(sources: &[Source], options: &Options) -> Result<Gathered, Error> {
    if options.is_for_tables() {
        return Err(Error::Usage("--label, --group and --exclude need a table".into()));
    }
    let usual = train::Options::default();
    let epoch = options.epoch.unwrap_or(usual.epoch);
    let sampling = sampling(epoch, options.device.as_ref().unwrap_or(&usual.device))?;
    let inputs: Vec<String> = sources.iter().map(|source| source.name()).collect();
    let names = programs::of_inputs(&inputs, &options.same)?;
    let all = Source::read_all(sources, "Reading", usize::MAX, |source, trace| {
        Ok(Examples::gather(trace, source.short_name(), sampling, options.seed)?)
    })?;

    let (mut programs, mut traces, mut notes) = (Numbering::default(), Vec::new(), Vec::new());
    for ((examples, name), input) in all.into_iter().zip(names).zip(&inputs) {
        match examples.count() {
            0 => notes.push(format!("{input} is left out, since it is shorter than two epochs.")),
            _ => traces.push((examples, programs.number(&name))),
        }
    }
    Ok(Gathered {
        samples: Examples::pool(&traces).map_err(|cause| in_all(inputs.clone(), cause))?,
        inputs,
        features: FEATURES.map(String::from).into(),
        classes: Class::ALL.map(|class| class.name().into()).into(),
        programs: programs.names,
        epoch: Some(epoch),
        notes,
    })
}
