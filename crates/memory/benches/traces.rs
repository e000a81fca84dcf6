//! The lines that a scheme encodes and decodes in a second on one core, on real traces.
//!
//! `cargo bench -p nonvol-memory --bench traces -- SCHEME TRACE…`

use nonvol_codec::{Cells, Hint, Line, schemes};
use nonvol_trace::{Op, Reader, Request};
use rustc_hash::FxHashMap;
use std::{error::Error, fs::File, hint::black_box, time::Instant};

/// The writes that are timed at once. Their cells stay in the cache, as in a controller.
const BATCH: usize = 1024;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let Some(name) = arguments.next() else { return Ok(()) };
    for path in arguments {
        let mut scheme = (schemes::named(&name).ok_or("no such scheme")?.new)();
        let (mut trace, mut writes) = (Reader::new(&path, File::open(&path)?)?, Vec::new());
        while let Some(requests) = trace.next_batch()? {
            writes.extend(requests.iter().filter(|request| request.op == Op::Write).copied());
        }
        let (mut numbers, mut memory, mut seconds) = (FxHashMap::default(), Vec::new(), [0.0; 2]);
        for batch in writes.chunks(BATCH) {
            let (mut stored, mut lines) = (Vec::with_capacity(BATCH), vec![Line::ZERO; BATCH]);
            let fetch = |write: &Request| {
                let number = *numbers.entry(write.line()).or_insert(memory.len());
                if number == memory.len() {
                    memory.push(Cells::ZERO);
                    scheme.encode(&write.old, Hint::default(), &mut memory[number]);
                }
                black_box(memory[number]);
                number
            };
            let fetched: Vec<usize> = batch.iter().map(fetch).collect();
            let start = Instant::now();
            for (write, number) in batch.iter().zip(fetched) {
                let cells = &mut memory[number];
                scheme.encode(&write.data, Hint::default(), cells);
                scheme.observe(&write.data, 0);
                scheme.follow(number as u32, &write.data);
                stored.push(*cells);
            }
            let encoded = Instant::now();
            lines.iter_mut().zip(&stored).for_each(|(line, cells)| *line = scheme.decode(cells));
            black_box(&lines);
            seconds[0] += (encoded - start).as_secs_f64();
            seconds[1] += encoded.elapsed().as_secs_f64();
            assert!(batch.iter().zip(lines).all(|(write, line)| write.data == line));
        }
        let [encoded, decoded] = seconds.map(|seconds| writes.len() as f64 / seconds / 1e6);
        println!(
            "{path}: {encoded:.2} million lines encoded a second, {decoded:.1} million decoded"
        );
    }
    Ok(())
}
