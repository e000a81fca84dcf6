//! The traces of other simulators, and made-up ones.

use nonvol_trace::synth::{Pattern, Synth};
use nonvol_trace::{Dialect, Error, Op, Reader};
use std::io::{Cursor, Write};

use Op::{Read as R, Write as W};

type Requests = Vec<(u64, Op, u64)>;

fn read(bytes: impl Into<Vec<u8>>, dialect: Option<Dialect>) -> Result<(Requests, Reader), Error> {
    let (mut reader, mut all) =
        (Reader::in_dialect("t", Cursor::new(bytes.into()), dialect)?, Vec::new());
    while let Some(requests) = reader.next_batch()? {
        all.extend(requests.iter().map(|request| (request.cycle, request.op, request.address)));
    }
    Ok((all, reader))
}

fn refusal(bytes: impl Into<Vec<u8>>) -> String {
    read(bytes, None).err().expect("the trace should be refused").to_string()
}

#[test]
fn each_dialect_is_recognised_however_it_is_saved() {
    for (text, name, expected) in [
        ("0xab0 R\n1000 W\n0x40\n", "ramulator", vec![(0, R, 0xab0), (0, W, 0x1000), (0, R, 0x40)]),
        ("0 100\n9 200 300\n", "ramulator-cpu", vec![(1, R, 100), (11, R, 200), (11, W, 300)]),
        ("3 0x100 W\n0 200 R\n", "ramulator-cpu", vec![(4, W, 0x100), (5, R, 200)]),
        ("LD 100\nST 0x100\n", "ramulator2", vec![(0, R, 100), (0, W, 0x100)]),
        ("100 READ 7\n0xF0 WRITE 9\n", "dramsim3", vec![(7, R, 0x100), (9, W, 0xf0)]),
        (
            "0x1 IFETCH 1\n2 P_MEM_WR 2\n3 BOFF 3\n",
            "dramsim3",
            vec![(1, R, 1), (2, W, 2), (3, W, 3)],
        ),
        ("10 R 20\nc0 W 30\n", "dramsim3", vec![(20, R, 0x10), (30, W, 0xc0)]),
        ("10 R 20\n30 W c0\n", "nvmain-v0", vec![(10, R, 0x20), (30, W, 0xc0)]),
    ] {
        for saved in [
            text.into(),
            text.to_lowercase(),
            text.to_uppercase(),
            text.replace('\n', "\r\n").replace(' ', " \t "),
            format!("\u{feff}# a title\n\n{}", text.trim_end()),
        ] {
            let (requests, reader) = read(saved.clone(), None).unwrap();
            assert_eq!((reader.format_name(), &requests), (name, &expected), "{saved}");
            assert!(!reader.format().has_data);
        }
    }
}

#[test]
fn lines_that_two_dialects_share_need_a_format() {
    let text = "10 R 20\n30 W 40\n";
    assert!(refusal(text).contains("`--format nvmain` or `--format dramsim3`"));
    assert_eq!(read(text, Some(Dialect::Nvmain)).unwrap().0[1], (30, W, 0x40));
    assert_eq!(read(text, Some(Dialect::Dramsim3)).unwrap().0[1], (40, W, 0x30));
}

#[test]
fn faults_name_the_line_and_the_format() {
    for (text, message) in [
        (
            "0x40 R\n0x80 X\n",
            "t:2: unknown operation `X`; it must be R or W (read as format ramulator)",
        ),
        ("0 64\n1\n", "t:2: the address is missing (read as format ramulator-cpu)"),
        ("0 64\n18446744073709551615 64\n", "t:2: the instructions exceed 64 bits"),
        ("LD 1\nLD 2 3\n", "t:2: unexpected `3`"),
        ("0x0 READ 1\n0x0 2 3\n", "t:2: the operation `2` is not a word"),
        ("0x0 READ 1\n0x0 READ\n", "t:2: the cycle is missing"),
        ("R 0,1,2,100,32\n", "t:1: this form of Ramulator 2 holds a device's coordinates"),
    ] {
        assert!(refusal(text).starts_with(message), "{}", refusal(text));
    }
}

/// A message whose fields are all numbers, after its length.
fn message(fields: &[(u8, u64)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &(tag, mut value) in fields {
        bytes.push(tag << 3);
        while value >= 0x80 {
            bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        bytes.push(value as u8);
    }
    [vec![bytes.len() as u8], bytes].concat()
}

/// Packets of a tick, a command, an address and a size, at 10^12 ticks a second.
fn gem5(packets: impl IntoIterator<Item = [u64; 4]>) -> Vec<u8> {
    let header = b"gem5\x0c\x0a\x03mon\x18\x80\xa0\x94\xa5\x8d\x1d".to_vec();
    let packet = |[tick, command, at, size]: [u64; 4]| {
        message(&[(1, tick), (2, command), (3, at), (4, size), (7, !0)])
    };
    header.into_iter().chain(packets.into_iter().flat_map(packet)).collect()
}

#[test]
fn gem5_packets_become_lines_at_two_gigahertz() {
    let packets = [[0, 1, 0, 8], [1000, 7, 0xa40, 64], [1500, 10, 0, 64], [2000, 25, 0x80, 128]];
    let (requests, reader) = read(gem5(packets), None).unwrap();
    assert_eq!(requests, [(0, R, 0), (2, W, 0xa40), (4, R, 0x80), (4, R, 0xc0)]);
    assert_eq!((reader.format_name(), reader.summary().skipped), ("gem5", 1));

    let mut archive = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    archive.write_all(&gem5((0..50_000).map(|i| [500 * i, 4, 64 * i, 64]))).unwrap();
    let expected: Requests = (0..50_000).map(|i| (i, W, 64 * i)).collect();
    assert_eq!(read(archive.finish().unwrap(), None).unwrap().0, expected);
}

#[test]
fn a_faulty_gem5_trace_names_its_packet() {
    let whole = gem5([[9, 1, 0, 64], [8, 4, 0, 64]]);
    assert!(refusal(&whole[..whole.len() - 1]).starts_with("t:2: the gem5 packet is cut off"));
    assert!(refusal(gem5([[0, 6, 0, 64]])).contains("older gem5"));
    assert!(refusal(gem5([[0, 1, 0, 1 << 30]])).contains("the limit is 65536"));
    assert!(refusal(gem5([])).contains("no requests"));
    assert!(refusal(*b"gem5\0").contains("no ticks per second"));
    assert_eq!(read(whole, None).unwrap().1.check_clock().unwrap_err().line, 2);
}

#[test]
fn made_up_traces_have_their_patterns() {
    let writes = |pattern| {
        let mut counts = [0u32; 100];
        let requests = Synth { pattern, lines: 100, write_share: 0.25, gap: 1, seed: 0 }.requests();
        requests
            .take(400_000)
            .filter(|it| it.op == W)
            .for_each(|it| counts[it.line() as usize] += 1);
        counts.sort_unstable_by(|a, b| b.cmp(a));
        counts
    };
    assert_eq!(writes(Pattern::Stream), [1000; 100]);
    assert_eq!(writes(Pattern::Hammer)[..2], [100_000, 0]);
    assert!(writes(Pattern::Uniform).iter().all(|count| count.abs_diff(1000) < 130));
    let harmonic: f64 = (1..=100).map(|rank| 1.0 / f64::from(rank)).sum();
    for (rank, count) in (1..).zip(writes(Pattern::Zipf { exponent: 1.0 })) {
        let expected = 1e5 / f64::from(rank) / harmonic;
        assert!((f64::from(count) - expected).abs() < 4.0 * expected.sqrt(), "{rank}: {count}");
    }
}
