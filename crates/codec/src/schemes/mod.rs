//! The schemes, one to a file.

pub(crate) mod bdi;
mod cafo;
mod dcw;
mod dfpc;
mod flip_n_write;
mod flipmin;
mod fpc;
mod raw;
mod selec;
mod wheal;

pub use {
    bdi::Bdi, cafo::Cafo, dcw::Dcw, dfpc::Dfpc, flip_n_write::FlipNWrite, flipmin::FlipMin,
    fpc::Fpc, raw::Raw, selec::Selec, wheal::Wheal,
};

pub use crate::syndrome::Syndrome;
#[cfg(feature = "std")]
use crate::{Scheme, syndrome::Tables};

/// What an adjustable scheme takes in place of its defaults.
#[cfg(feature = "std")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// Its spare cells, within [`Syndrome::SPARE_CELLS`].
    pub spare_cells: Option<usize>,
    /// Its trained tables.
    pub tables: Option<&'static Tables>,
}

/// A scheme under its name.
#[cfg(feature = "std")]
#[derive(Clone, Copy, Debug)]
pub struct Named {
    /// The name in commands and results.
    pub name: &'static str,
    /// Whether it needs each write's workload class, and the ticks of the controller's timer.
    pub uses_classes: bool,
    /// Makes the scheme, with nothing learned yet.
    pub new: fn() -> Box<dyn Scheme>,
    /// Makes it with other settings, if it has any.
    pub adjusted: Option<fn(Settings) -> Box<dyn Scheme>>,
}

#[cfg(feature = "std")]
impl Named {
    /// The entry for a scheme that does not use classes.
    pub const fn of<S: Scheme + Default + 'static>(name: &'static str) -> Self {
        Self { name, uses_classes: false, new: || Box::new(S::default()), adjusted: None }
    }
}

#[cfg(feature = "std")]
fn syndrome(Settings { spare_cells, tables }: Settings) -> Box<dyn Scheme> {
    let tables = tables.cloned().unwrap_or_else(Tables::built_in);
    Box::new(Syndrome::new(&tables, spare_cells.unwrap_or(Syndrome::USUAL_SPARE_CELLS)))
}

/// Every built-in scheme.
#[cfg(feature = "std")]
pub const ALL: &[Named] = &[
    Named::of::<Raw>("raw"),
    Named::of::<Dcw>("dcw"),
    Named::of::<FlipNWrite<8>>("fnw8"),
    Named::of::<FlipNWrite<16>>("fnw16"),
    Named::of::<FlipNWrite<32>>("fnw32"),
    Named::of::<FlipNWrite<64>>("fnw64"),
    Named::of::<FlipMin>("flipmin"),
    Named::of::<Cafo>("cafo"),
    Named::of::<Fpc>("fpc"),
    Named::of::<Bdi>("bdi"),
    Named::of::<Dfpc>("dfpc"),
    Named::of::<Selec>("selec"),
    Named { uses_classes: true, ..Named::of::<Wheal>("wheal") },
    Named { adjusted: Some(syndrome), ..Named::of::<Syndrome>("syndrome") },
];

/// The built-in scheme with this name.
#[cfg(feature = "std")]
pub fn named(name: &str) -> Option<Named> {
    ALL.iter().find(|scheme| scheme.name == name).copied()
}
