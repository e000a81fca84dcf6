//! The options for the memory's controller that `replay` and `lifetime` share.

use crate::{Bytes, Error, input, names};
use nonvol_codec::schemes::Settings;
use nonvol_memory::workload::{Classes, Model};
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// The memory that schemes and levellers work on, and what they have learned.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Controller {
    /// Size of the memory, such as 16MiB [default: the least power of two that holds the trace]
    #[arg(long, value_name = "SIZE")]
    pub capacity: Option<Bytes>,
    /// Writes between a leveller's steps [default: the leveller's own]
    #[arg(long, value_name = "WRITES")]
    pub interval: Option<u64>,
    /// Where wheal and adaptive get their classes: predicted, or the ablations single and oracle
    /// [default: predicted]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub classes: Vec<String>,
    /// A model from `classify train`, in place of the built-in one
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// Tables from `syndrome train`, in place of the built-in ones
    #[arg(long, value_name = "FILE")]
    pub tables: Option<PathBuf>,
}

impl Controller {
    /// Checks the options, and gives the sources of classes and an adjustable scheme's settings.
    pub(crate) fn check(&self) -> Result<(Vec<Classes>, Settings), Error> {
        let is_usual = |writes| (1..1 << 40).contains(&writes);
        Error::unless(self.interval.is_none_or(is_usual), "interval", "from 1 to 1e12")?;
        Ok((names::classes(&self.classes)?, input::settings(self.tables.as_deref())?))
    }

    pub(crate) fn capacity(&self) -> Option<u64> {
        self.capacity.map(|bytes| bytes.0)
    }

    /// The model in the file, if one is named.
    pub(crate) fn model(&self) -> Result<Option<Model>, Error> {
        input::model(self.model.as_deref())
    }

    /// The files that a command on these traces and devices may read.
    pub(crate) fn files<'a>(
        &'a self,
        traces: &'a [PathBuf],
        devices: &'a [String],
    ) -> Vec<&'a Path> {
        input::files(traces, &self.model, devices)
            .into_iter()
            .chain(self.tables.as_deref())
            .collect()
    }
}
