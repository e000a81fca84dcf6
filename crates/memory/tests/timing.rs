//! Timing against cycles counted by hand.

use nonvol_codec::schemes;
use nonvol_device::{Device, Digital};
use nonvol_memory::replay::{Contender, Outcome, Replay};
use nonvol_memory::timing::{Config, Organisation, Timed, Timing};
use nonvol_trace::Op;
use nonvol_trace::Reader;
use nonvol_trace::synth::{Pattern, Synth};
use std::io::Cursor;

/// What NVMain's three configs of non-volatile memories share, and what each adds.
const SHARED: &str = "CLK 400\nCPUFreq 2000\nRANKS 1\nBANKS 4\ntBURST 4\ntCCD 2\ntRP 1\ntRAS 0\n\
    tRTRS 1\ntRRDR 4\nClosePage 0\nUseRefresh false\nAddressMappingScheme R:RK:BK:CH:C\n\
    MEM_CTL FRFCFS\nWriteQueueSize 32\nHighWaterMark 32\nLowWaterMark 16\n";
const PCM: &str =
    "CHANNELS 1, ROWS 16384, COLS 1024, tRCD 48, tCAS 1, tCWD 4, tWP 60, tWR 0, tWTR 3, tRTP 3";
const STT_RAM: &str = "CHANNELS 4, ROWS 8192, COLS 512, MATHeight 2048, tRCD 14, tCAS 6, tCWD 10, tWP 14, tWR 5, tWTR 5, tRTP 5";
const RRAM: &str = "CHANNELS 4, ROWS 8192, COLS 512, MATHeight 8096, RBSize 8, tRCD 10, tCAS 6, tCWD 4, tWP 4, tWR 0, tWTR 3, tRTP 3";
/// In the PCM config, the next bank and the next row.
const BANK: u64 = 1 << 16;
const ROW: u64 = 1 << 18;

fn config(keys: &str) -> Config {
    Config::parse(&format!("{SHARED}{}", keys.replace(',', "\n"))).unwrap()
}

fn configured(keys: &str) -> Timing {
    Timing { config: Some(config(keys)), ..Timing::default() }
}

fn on(device: &str) -> Timing {
    Timing { devices: vec![Digital::load(device).unwrap()], ..Timing::default() }
}

fn run(timing: &Timing, scheme: &str, text: String) -> Result<Outcome, nonvol_memory::Error> {
    let mut trace = Reader::new("t", Cursor::new(text))?;
    let replay = Replay { timing: Some(timing), ..Replay::default() };
    replay.run(&mut trace, &[Contender::new(schemes::named(scheme).unwrap())])
}

/// Requests without data, each at a cycle of the bus, which is five of the processor.
fn text(requests: &[(u64, char, u64)]) -> String {
    requests
        .iter()
        .map(|(cycle, op, address)| format!("{} {op} {address:#x}\n", 5 * cycle))
        .collect()
}

fn timed(timing: &Timing, requests: &[(u64, char, u64)]) -> Timed {
    run(timing, "raw", text(requests)).unwrap().costs[0].timed[0].clone()
}

/// The sum of the latencies, in cycles.
fn total(timed: &Timed) -> u64 {
    let all = timed.reads.with(&timed.writes);
    (all.mean_ns().unwrap_or(0.0) * all.count() as f64 / 2.5).round() as u64
}

/// What each request adds to that sum.
fn latencies<const N: usize>(timing: &Timing, requests: [(u64, char, u64); N]) -> [u64; N] {
    let sum = |len| if len == 0 { 0 } else { total(&timed(timing, &requests[..len])) };
    std::array::from_fn(|at| sum(at + 1) - sum(at))
}

#[test]
fn an_idle_memory_has_the_latencies_of_nvmain() {
    for (keys, reads, writes) in [
        (PCM, [64, 16, 65], [127, 79, 128]),
        (STT_RAM, [35, 21, 36], [53, 39, 54]),
        (RRAM, [31, 21, 32], [33, 23, 34]),
    ] {
        for (op, expected) in [('R', reads), ('W', writes)] {
            let closed_hit_conflict = [(0, op, 0), (1000, op, 0), (2000, op, 1 << 24)];
            assert_eq!(latencies(&configured(keys), closed_hit_conflict), expected, "{op} {keys}");
        }
    }
}

#[test]
fn commands_keep_their_gaps() {
    let pcm = configured(PCM);
    // Activates are tRRDR apart, and with two ranks only the reads are, by tBURST + tRTRS.
    assert_eq!(latencies(&pcm, [0, 1, 2, 3].map(|bank| (0, 'R', bank * BANK))), [64, 68, 72, 76]);
    let ranks = configured(&format!("{PCM}, RANKS 2"));
    assert_eq!(latencies(&ranks, [(0, 'R', 0), (0, 'R', 4 * BANK)]), [64, 69]);
    // The fifth activate waits for the window of 20 cycles.
    let eight = configured(&format!("{PCM}, BANKS 8"));
    assert_eq!(latencies(&eight, [0, 1, 2, 3, 4].map(|bank| (0, 'R', bank * BANK)))[4], 84);
    // After a write at cycle 49: a write waits 64 cycles, a read 71, and a precharge 68.
    for (op, address, expected) in [('W', 0, 191), ('R', 0, 135), ('R', ROW, 181)] {
        assert_eq!(latencies(&pcm, [(0, 'W', 0), (0, op, address)])[1], expected);
    }
}

#[test]
fn hits_overtake_a_conflict_until_it_starves() {
    let mut requests = vec![(0, 'R', 0), (0, 'R', ROW)];
    requests.extend([(0, 'R', 64); 6]);
    // Four hits, the conflict, and a conflict that opens the first row for one more hit.
    assert_eq!(timed(&configured(PCM), &requests).activations, 3);
    assert_eq!(
        timed(&configured(&format!("{PCM}, StarvationThreshold 6")), &requests).activations,
        2
    );
    let in_order = timed(&configured(&format!("{PCM}, MEM_CTL FCFS")), &requests);
    assert_eq!((in_order.activations, in_order.row_hits), (3, 5));
}

#[test]
fn writes_are_parked_until_their_queue_fills() {
    let timing = configured(&format!("{PCM}, MEM_CTL FRFCFS-WQF, HighWaterMark 2, LowWaterMark 1"));
    let timed = timed(&timing, &[(0, 'W', 0), (1000, 'W', 0), (5000, 'R', BANK)]);
    // The second write sets the first going, and itself goes in the cycle after the read's pick.
    let waits = [0.5, 1.0].map(|share| timed.writes.quantile_ns(share).unwrap() / 2.5);
    assert!((waits[0] - 1127.0).abs() <= 4.0, "{waits:?}");
    assert_eq!((waits[1], timed.reads.mean_ns()), (4080.0, Some(64.0 * 2.5)));
}

#[test]
fn a_closed_page_has_neither_hits_nor_conflicts() {
    let requests = [(0, 'R', 0), (1000, 'R', 0), (2000, 'R', ROW)];
    assert_eq!(latencies(&configured(&format!("{PCM}, ClosePage 2")), requests), [64; 3]);
}

#[test]
fn a_refresh_closes_rows_and_holds_up_reads_even_after_a_year() {
    let dram = on("dram");
    // A refresh is due every 3,120 cycles. It closes a row in 5, and takes 64.
    let year = 4_000_000_000_000 / 10 * 3120;
    let requests = [(0, 'R', 0), (1000, 'R', 0), (3120, 'R', 0), (year + 10, 'R', 0)];
    // A program that waits for its reads is 25 cycles late for the third.
    assert_eq!(latencies(&dram, requests[..3].try_into().unwrap()), [15, 10, 5 + 64 - 25 + 14]);
    let open_loop = Timing { reads_in_flight: Some(0), ..dram };
    assert_eq!(latencies(&open_loop, requests), [15, 10, 5 + 64 + 14, 64 - 10 + 14]);
    assert_eq!(timed(&open_loop, &requests).refreshes, 8 * (year / 3120));
}

fn write_cycles(device: &str, scheme: &str, old: &str, new: &str) -> u64 {
    let line = |bytes: &str| format!("{bytes:0<128}");
    let text = format!("NVMV1\n0 W 0x0 {} {} 0\n", line(new), line(old));
    total(&run(&on(device), scheme, text).unwrap().costs[0].timed[0])
}

#[test]
fn a_write_takes_as_long_as_the_cells_that_change() {
    let ones = |bytes| "ff".repeat(bytes);
    // 1 + tRCD 22 + tCWD 5 + tBURST 4, then rounds of 64 cells: 60 cycles to SET and 16 to RESET.
    for (old, new, pulses) in [
        (ones(3), ones(3), 0),
        (ones(1), String::new(), 16),
        (String::new(), ones(8), 60),
        (String::new(), ones(8) + "01", 120),
        ("00".to_owned() + &ones(7), ones(1), 60),
        ("00".to_owned() + &ones(8), ones(1), 76),
    ] {
        assert_eq!(write_cycles("pcm", "dcw", &old, &new), 32 + pulses, "{old} to {new}");
    }
    // `raw` reads nothing first, and programs all cells. Flip-N-Write encodes for one cycle.
    assert_eq!(write_cycles("pcm", "raw", "", &ones(8)), 10 + 60 + 7 * 16);
    assert_eq!(write_cycles("pcm", "dcw", "", &ones(64)), 32 + 8 * 60);
    assert_eq!(write_cycles("pcm", "fnw32", "", &ones(64)), 32 + 1 + 60);
    assert_eq!(total(&timed(&on("pcm"), &[(0, 'W', 0)])), 10 + 8 * 60);
}

#[test]
fn each_level_of_a_two_bit_cell_has_its_own_time_and_energy() {
    // 1 + tRCD 48 + tCWD 5 + tBURST 4, then the level's pulses.
    for (old, new, pulses) in
        [("03", "00", 40), ("00", "01", 460), ("03", "02", 340), ("00", "03", 100)]
    {
        assert_eq!(write_cycles("pcm-mlc", "dcw", old, new), 58 + pulses, "{old} to {new}");
    }
    let (timing, zeros) = (on("pcm-mlc"), "0".repeat(124));
    let text = format!("NVMV1\n0 W 0x0 e405{zeros} 1b01{zeros} 0\n");
    let cost = &run(&timing, "dcw", text).unwrap().costs[0];
    assert_eq!((cost.levels, cost.flips()), ([1, 2, 1, 1], 9));
    let energies = cost.energies(&timing.devices[0]);
    assert!((energies.write.0 - (54.3 + 2.0 * 765.4 + 562.2 + 155.9)).abs() < 1e-9);
    assert_eq!(energies.compare.0, 256.0 * 4.94);
}

#[test]
fn decoding_delays_reads() {
    let text = format!("0 R 0x0 {} 0\n", "0".repeat(128));
    let cycles = |scheme| total(&run(&on("pcm"), scheme, text.clone()).unwrap().costs[0].timed[0]);
    assert_eq!(["dcw", "fnw32", "fpc"].map(cycles), [32, 33, 36]);
}

#[test]
fn the_program_is_late_by_the_reads_that_it_waits_for() {
    // Two rows of 2 KiB, in two banks, and then a hit.
    let requests = [(0, 'R', 0), (0, 'R', 2048), (100, 'R', 0)];
    let delay = |reads| {
        let timed = timed(&Timing { reads_in_flight: Some(reads), ..on("pcm") }, &requests);
        assert_eq!(timed.program_ns, 250.0);
        timed.added_delay_ns / 2.5
    };
    assert_eq!([1, 2, 3, 0].map(delay), [32.0 + 32.0 + 10.0, 32.0 + 10.0, 10.0, 0.0]);
}

#[test]
fn a_stream_of_reads_fills_the_bus_of_every_channel() {
    let stream: Vec<_> = (0..20_000).map(|line| (0, 'R', 64 * line)).collect();
    for channels in [1, 2] {
        let organisation = Organisation { channels, row_lines: 16, ..Organisation::default() };
        let timed =
            timed(&Timing { organisation, reads_in_flight: Some(0), ..on("stt-ram") }, &stream);
        let share = 20_000.0 * 64.0 / timed.duration_ns / (6.4 * f64::from(channels));
        assert!((0.99..=1.0).contains(&share), "{share}");
    }
}

#[test]
fn every_request_completes_under_any_controller() {
    let synth = Synth {
        pattern: Pattern::Zipf { exponent: 0.8 },
        lines: 1 << 20,
        write_share: 0.4,
        gap: 3,
        seed: 1,
    };
    let letter = |op| if op == Op::Write { 'W' } else { 'R' };
    let requests: Vec<_> =
        synth.requests().take(1500).map(|it| (it.cycle, letter(it.op), it.address)).collect();
    for controller in ["FCFS", "FRFCFS", "FRFCFS-WQF", "PerfectMemory"] {
        for keys in [
            "ClosePage 1, RANKS 4, BANKS 32, CHANNELS 2, COLS 4",
            "QueueSize 1, ReadQueueSize 1, WriteQueueSize 1, tRCD 0, tBURST 0, tCAS 0, tRP 0",
            "UseRefresh true, BanksPerRefresh 1, tREFW 1000000, MATHeight 1024, RANKS 2",
        ] {
            for reads in [0, 1, 5] {
                let timing = configured(&format!("{PCM}, MEM_CTL {controller}, {keys}"));
                let timed = timed(&Timing { reads_in_flight: Some(reads), ..timing }, &requests);
                assert_eq!((timed.reads.count(), timed.writes.count()), (900, 600));
                assert!(
                    controller == "PerfectMemory" || timed.row_hits + timed.activations == 1500
                );
            }
        }
    }
}

#[test]
fn a_clock_may_fall_back_only_after_a_header() {
    let error = run(&on("pcm"), "raw", "# a note\n50 R 0x0\n49 R 0x0\n".into()).unwrap_err();
    assert!(
        error.to_string().starts_with("t:3: the clock runs backwards, from 50 to 49"),
        "{error}"
    );
    let joined = run(&on("pcm"), "raw", "NVMV0\n50 R 0x0\n550 R 0x0\n".repeat(3)).unwrap();
    assert_eq!(joined.costs[0].timed[0].program_ns, 3.0 * 250.0);
    assert!(run(&on("dram"), "raw", format!("0 R 0x0\n{} R 0x0\n", u64::MAX)).is_err());
}

#[test]
fn a_config_drops_high_address_bits_and_counts_the_lines_that_then_meet() {
    let requests =
        [(0, 'R', 0), (500, 'W', 1 << 32), (1000, 'R', 3 << 32), (1500, 'R', 64 + (1 << 32))];
    let outcome = run(&configured(PCM), "raw", text(&requests)).unwrap();
    assert_eq!((outcome.capacity, outcome.aliased_lines), (Some(1 << 32), Some(3)));
    assert_eq!(outcome.costs[0].timed[0].row_hits, 3);
}

#[test]
fn a_configs_energies_are_charged_by_event() {
    let keys = format!(
        "{PCM}, EnergyModel energy, Erd 1, Eopenrd 0.1, Ewr 2, Eset 0.01, Ereset 0.02, Eactstdby 0.5, Eprestdby 0.25"
    );
    let zeros = "0".repeat(126);
    let text = format!("0 W 0x0 07{zeros} 0\n5000 W 0x0 01{zeros} 0\n10000 R 0x0 00{zeros} 0\n");
    let cost = &run(&configured(&keys), "dcw", text).unwrap().costs[0];
    let energies = cost.configured_energies(&config(&keys), &cost.timed[0]);
    // The row opens in cycle 1, and the read ends in cycle 2,016.
    assert_eq!(
        [energies.read, energies.write, energies.background].map(|energy| energy.0.round()),
        [1100.0, 4000.0 + 30.0 + 40.0, 250.0 + 2015.0 * 500.0]
    );
}

#[test]
fn a_config_reads_as_its_author_meant() {
    let requests = [(0, 'R', 0), (1000, 'W', ROW)];
    let clean = format!("{SHARED}{}\n", PCM.replace(", ", "\n"));
    for untidy in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', " ; tRCD 1\r"),
        clean.replace(' ', "\t"),
        clean.replace(' ', " = "),
        format!("tRCD 7\n; tRCD 8\n\n{clean}"),
        clean.replace("tRCD 48", "tRCD 118ns").replace("tWP 60", "tWP 0.15 us"),
    ] {
        let timing = Timing { config: Some(Config::parse(&untidy).unwrap()), ..Timing::default() };
        assert_eq!(latencies(&timing, requests), [64, 128], "{untidy}");
    }
}

#[test]
fn keys_that_are_not_followed_are_named() {
    assert_eq!(config(&format!("{PCM}, WritePausing false, PrintGraphs true")).notes, []);
    let notes =
        config("RBsize 4, Ewrpb = 0.1, WritePausing true, tFAW 5, UniformWrites false").notes;
    let named: Vec<_> = notes.iter().map(|note| (&*note.key, note.line.unwrap())).collect();
    assert_eq!(
        named,
        [("RBsize", 18), ("Ewrpb", 19), ("WritePausing", 20), ("tFAW", 21), ("UniformWrites", 22)]
    );
    assert!(notes[0].text.contains("`RBSize`"));
}

#[test]
fn a_faulty_config_names_its_line() {
    for (line, cause) in [
        ("tRCD fast", "`tRCD` must be a time"),
        ("tRCD -1", "`tRCD` must be a time"),
        ("tRCD", "`tRCD` must be a time"),
        ("BANKS 0", "`BANKS` must be a whole number"),
        ("BANKS 128", "`BANKS` × RANKS must be"),
        ("MATHeight 1", "`MATHeight` makes more"),
        ("CPUFreq 0", "`CPUFreq` must be a frequency"),
        ("UseRefresh yes", "`UseRefresh` must be one of true, false"),
        ("tREFW 64us", "`tREFW` asks for a refresh"),
        ("AddressMappingScheme R:R", "`AddressMappingScheme` must list"),
        ("MEM_CTL DRC", "`MEM_CTL` is `DRC`, a DRAM cache"),
        ("MEM_CTL FRFCS", "`MEM_CTL` must be one of"),
        ("CONFIG_CHANNEL0 a.config", "`CONFIG_CHANNEL0` makes a hybrid"),
    ] {
        let message = Config::parse(&format!("CLK 400\r\n{line}")).unwrap_err().to_string();
        assert!(message.starts_with(&format!("line 2: {cause}")), "{message}");
    }
    assert!(Config::parse("1 R 0x40").unwrap_err().cause.contains("not an NVMain config"));
}
