//! Turns a trace's requests into numbered, classified writes.

use crate::workload::{Class, Classes, Forecast, Model, Sample, Sampler, Sampling};
use crate::{Error, address_map::AddressMap};
use bytemuck::{Pod, Zeroable};
use nonvol_codec::{Line, Scheme};
use nonvol_trace::{Op, Reader, Request};

/// The stores in a batch when no epochs divide the trace.
const BATCH: usize = 2048;
/// The most accesses in a batch.
const ACCESSES: usize = 8192;

/// Data for one line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Store {
    pub data: Line,
    /// The line's id in the [`AddressMap`].
    pub line: u32,
    pub role: u8,
    pub forecast: Forecast,
}

impl Store {
    /// The line's old data, which comes just before its first write and is never counted.
    pub const PRELOAD: u8 = 0;
    /// One of the program's writes.
    pub const WRITE: u8 = 1;
    /// One of the program's writes, after which the timer ticks.
    pub const LAST_OF_EPOCH: u8 = 2;
    /// A write that brings back the line's old data for another run of the program.
    pub const RESTORE: u8 = 3;

    /// Lets a scheme learn from this write, once it is stored.
    #[inline(always)]
    pub fn teach(&self, scheme: &mut dyn Scheme, classes: Classes) {
        scheme.observe(&self.data, self.forecast.class(classes) as u8);
        scheme.follow(self.line, &self.data);
        if self.role == Self::LAST_OF_EPOCH {
            scheme.end_epoch();
        }
    }
}

/// When a request came, and for which line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Access {
    pub cycle: u64,
    pub place: u32,
    /// The stores that it made: none for a read, and two for a line's first write.
    pub stores: u32,
}

/// A page that was written in an epoch, and its class for the next.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Classified {
    pub page: u32,
    pub forecast: Forecast,
    padding: u8,
}

impl Classified {
    pub fn all(samples: &[Sample]) -> Vec<Self> {
        samples.iter().map(|it| Self { page: it.page, forecast: it.forecast, padding: 0 }).collect()
    }

    /// Each page with its class from one source.
    pub fn classes(pages: &[Self], classes: Classes) -> Vec<(u32, Class)> {
        pages.iter().map(|it| (it.page, it.forecast.class(classes))).collect()
    }
}

/// How closely the controller watches. Each level includes those above it.
#[derive(Clone, Copy)]
pub(crate) enum Watch<'a> {
    Writes,
    /// Reads give pages their numbers too.
    Pages,
    /// Each batch is one epoch, and brings samples.
    Samples(Sampling),
    /// Samples and stores carry their classes.
    Classes(&'a Model),
}

pub(crate) struct Batch<'a> {
    pub stores: &'a [Store],
    /// If the controller keeps times, the requests since the last batch. Those of a long epoch come
    /// ahead of their stores, in batches that have none.
    pub accesses: &'a [Access],
    /// The pages written in the epoch before these stores, with how they fared during them.
    pub samples: &'a [Sample],
    /// The writes before these stores.
    pub start: u64,
    /// Whether the stores are a whole epoch. The end of the trace cuts the last one short.
    pub whole: bool,
    pub map: &'a AddressMap,
}

pub(crate) struct Controller<'a> {
    watch: Watch<'a>,
    pub map: AddressMap,
    sampler: Option<Sampler>,
    /// An epoch is held back until it ends, because only then is each page's true class known.
    stores: Vec<Store>,
    forecasts: Vec<Forecast>,
    keeps_times: bool,
    accesses: Vec<Access>,
    writes: u64,
    delivered: u64,
    warmup: u64,
    /// The reads that came after the first `warmup` writes.
    pub reads: u64,
}

impl<'a> Controller<'a> {
    pub fn new(watch: Watch<'a>, warmup: u64) -> Self {
        let sampler = match watch {
            Watch::Writes | Watch::Pages => None,
            Watch::Samples(sampling) => Some(Sampler::new(sampling)),
            Watch::Classes(model) => Some(Sampler::new(model.sampling)),
        };
        let (map, stores, forecasts, accesses) = Default::default();
        let (writes, delivered, reads, keeps_times) = Default::default();
        Self {
            watch,
            map,
            sampler,
            stores,
            forecasts,
            keeps_times,
            accesses,
            writes,
            delivered,
            warmup,
            reads,
        }
    }

    /// Makes batches carry their accesses, and refuses a clock that runs backwards.
    pub fn keep_times(&mut self) {
        self.keeps_times = true;
    }

    /// Passes the whole trace to `sink`.
    pub fn run(
        &mut self,
        trace: &mut Reader,
        mut sink: impl FnMut(Batch) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let name = trace.name().to_owned();
        while let Some(requests) = trace.next_batch()? {
            for request in requests {
                let too_large = || Error::unsuitable(&name, "the trace touches more than 64 GiB");
                let complete = self.accept(request).ok_or_else(too_large)?;
                let full = self.accesses.len() == ACCESSES;
                if complete || full && self.sampler.is_none() {
                    self.deliver(true, &mut sink)?;
                } else if full {
                    let (accesses, start, map) = (&self.accesses, self.delivered, &self.map);
                    sink(Batch { stores: &[], accesses, samples: &[], start, whole: false, map })?;
                    self.accesses.clear();
                }
            }
            if self.keeps_times {
                trace.check_clock()?;
            }
        }
        if !self.stores.is_empty() {
            self.deliver(false, &mut sink)?;
        }
        // The last epoch's samples, after which nothing happens.
        self.deliver(false, &mut sink)
    }

    /// Takes a request, and says whether that completes a batch.
    #[inline]
    fn accept(&mut self, request: &Request) -> Option<bool> {
        if request.op == Op::Read {
            self.reads += u64::from(self.writes >= self.warmup);
            if !matches!(self.watch, Watch::Writes) {
                let place = self.map.touch(request.line())?;
                self.sampler.iter_mut().for_each(|sampler| sampler.read(place));
                self.note(request, place, 0);
            }
            return Some(false);
        }
        let place = self.map.touch(request.line())?;
        let (line, first) = self.map.write(place);
        let store = |data, role| Store { data, line, role, forecast: Forecast::UNSEEN };
        if first {
            self.stores.push(store(request.old, Store::PRELOAD));
        }
        self.stores.push(store(request.data, Store::WRITE));
        self.writes += 1;
        self.note(request, place, 1 + u32::from(first));
        Some(match &mut self.sampler {
            Some(sampler) => sampler.write(place, line, request),
            None => self.stores.len() >= BATCH,
        })
    }

    #[inline]
    fn note(&mut self, request: &Request, place: u32, stores: u32) {
        if self.keeps_times {
            self.accesses.push(Access { cycle: request.cycle, place, stores });
        }
    }

    fn deliver(
        &mut self,
        whole: bool,
        sink: &mut impl FnMut(Batch) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut samples = Vec::new();
        if let Some(sampler) = &mut self.sampler {
            samples = sampler.end_epoch();
            if let Some(last) = self.stores.last_mut() {
                last.role = Store::LAST_OF_EPOCH;
            }
        }
        if let Watch::Classes(model) = self.watch {
            model.forecast(&mut samples);
            self.forecasts.resize(self.map.pages(), Forecast::UNSEEN);
            samples
                .iter()
                .for_each(|sample| self.forecasts[sample.page as usize] = sample.forecast);
            for store in &mut self.stores {
                store.forecast = self.forecasts[self.map.page(store.line) as usize];
            }
            samples
                .iter()
                .for_each(|sample| self.forecasts[sample.page as usize] = Forecast::UNSEEN);
        }
        sink(Batch {
            stores: &self.stores,
            accesses: &self.accesses,
            samples: &samples,
            start: self.delivered,
            whole,
            map: &self.map,
        })?;
        self.stores.clear();
        self.accesses.clear();
        self.delivered = self.writes;
        Ok(())
    }

    /// The bytes that classifying takes: the model, and the statistics of each page.
    pub fn classifier_bytes(&self) -> u64 {
        match self.watch {
            Watch::Classes(model) => {
                (model.bytes() + self.map.pages() * Sampler::PAGE_BYTES) as u64
            }
            _ => 0,
        }
    }
}
