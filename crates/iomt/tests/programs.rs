//! The programs on generated signals, and the reader on records written by hand.

use nonvol_iomt::wfdb::{Beat, Record};
use nonvol_iomt::{Error, Input, Measure, programs};
use std::fs;

fn open(header: &str, signals: &[u8], annotations: Option<&[u16]>) -> Result<Record, Error> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("r.hea"), header).unwrap();
    fs::write(folder.path().join("r.dat"), signals).unwrap();
    if let Some(words) = annotations {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        fs::write(folder.path().join("r.atr"), bytes).unwrap();
    }
    Record::open(&folder.path().join("r"))
}

fn run(name: &str, record: &Record) -> Result<Vec<Measure>, Error> {
    let program = programs::ALL.iter().find(|program| program.name == name).unwrap();
    (program.run)(Input { record: Some(record), seed: 0 })
}

fn values(name: &str, record: &Record) -> Vec<f64> {
    run(name, record).unwrap().iter().map(|measure| measure.value).collect()
}

#[test]
fn every_program_passes_its_checks() {
    for (program, seed) in programs::ALL.iter().flat_map(|program| [(program, 0), (program, 7)]) {
        let measures = (program.run)(Input { record: None, seed }).unwrap();
        assert!(measures.iter().any(|measure| measure.expected.is_some()), "{}", program.name);
        assert!(measures.iter().all(Measure::passed), "{}: {measures:?}", program.name);
    }
}

#[test]
fn both_formats_give_signed_interleaved_samples() {
    let header = "# note\r\nr 2 360 2\r\n\r\nr.dat 212 200 11 1024 291 290 0 lead II\n\
                  r.dat 212 10(-5)/mmHg 12 0 -2048 65535 0 ABP\n# 69 M";
    let record = open(header, &[0x23, 0x81, 0x00, 0xff, 0x7f, 0xff], None).unwrap();
    let (ecg, pressure) = (record.ecg().unwrap(), record.pressure().unwrap());
    assert_eq!((&ecg.samples[..], &ecg.label[..]), (&[0x123, -1][..], "lead II"));
    assert_eq!((pressure.samples.clone(), pressure.bridged()), (vec![-2048, 2047], vec![2047; 2]));
    assert_eq!((ecg.value_of(1224.0), pressure.value_of(95.0), record.rate), (1.0, 10.0, 360.0));

    let odd = open("r 1\nr.dat 212", &[1, 0, 2, 0xfe, 0x0f], None).unwrap();
    assert_eq!((&odd.signals[0].samples[..], odd.rate), (&[1, 2, -2][..], 250.0));
    let wide = open("r 1 500/1000(3)\nr.dat 16x1:0+1", &[9, 0x34, 0x12, 0xfe, 0xff], None).unwrap();
    assert_eq!(wide.signals[0].samples, [0x1234, -2]);
}

#[test]
fn annotations_keep_time_across_notes_attributes_and_skips() {
    let words = [
        [28 << 10 | 18, 63 << 10 | 3, 0x4e28, 0].as_slice(),
        &[1 << 10 | 82, 61 << 10 | 5, 1 << 10],
        &[59 << 10, 1, 64, 5 << 10 | 100, 0],
    ];
    let record = open("r 0 100", &[], Some(&words.concat())).unwrap();
    let expected = [Beat { time: 1.0, is_normal: true }, Beat { time: 658.0, is_normal: false }];
    assert_eq!(record.beats.unwrap(), expected);
}

#[test]
fn variability_leaves_out_the_intervals_of_an_early_beat() {
    let beats = [(1, 10), (1, 800), (1, 830), (5, 500), (1, 999), (1, 770), (1, 810), (0, 0)];
    let record = open("r 0 1000", &[], Some(&beats.map(|(code, step)| code << 10 | step))).unwrap();
    let expected = [4.0, 802.5, 25.0, f64::sqrt((900.0 + 1600.0) / 2.0)];
    for (found, expected) in values("hrv", &record).into_iter().zip(expected) {
        assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
    }
}

#[test]
fn beats_are_detected_when_a_record_has_no_annotations() {
    // Six minutes at 60 bpm and 128 Hz, in spikes that shrink to a quarter halfway.
    let spike = |i: i32| (3 - (i % 128 - 64).abs()).max(0) * if i < 180 * 128 { 400 } else { 100 };
    let bytes: Vec<u8> = (0..360 * 128).flat_map(|i| (spike(i) as i16).to_le_bytes()).collect();
    let record = open("r 1 128\nr.dat 16", &bytes, None).unwrap();
    let found = values("sqrs", &record)[0];
    assert!((354.0..=360.0).contains(&found), "{found}");
    assert!((values("hrv", &record)[1] - 1000.0).abs() < 20.0);
    assert_eq!(values("wabp", &record)[0], found);
}

#[test]
fn faults_name_their_file_and_cause() {
    let refused = |header, annotations, message| {
        let error = open(header, &[1, 0, 2, 0], annotations).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    };
    refused("", None, "r.hea:1: the header is empty");
    refused("r/3 2 360", None, "r.hea:1: the record has several segments");
    refused("r 1 fast", None, "r.hea:1: `fast` is not a valid sampling rate");
    refused("r 1 nan", None, "the sampling rate must be");
    refused("#\nr 2 360\nr.dat 16", None, "r.hea:2: this line gives 2 signals, but 1 follow");
    refused("r 1\n\nr.dat 80", None, "r.hea:3: format 80 is not supported");
    refused("r 1\nr.dat 16x4", None, "r.hea:2: signals that are skewed or have a rate");
    refused("r 1\nother.dat 16", None, "other.dat: ");
    refused("r 1 360 99999999999\nr.dat 16", None, "r.dat: the file is cut off: it holds 2 of");
    refused("r 1 360 2\nr.dat 16 200 12 0 1 4", None, "r.dat: signal 0 has the checksum 3");
    refused("r 0", Some(&[1 << 10 | 5]), "r.atr: the file is cut off");
    refused("r 0", Some(&[59 << 10, 0xffff, 0, 1 << 10, 0]), "r.atr: the beat at sample -65536");
    refused("r 0", Some(&[59 << 10, 0x7fff, 0, 1 << 10, 0]), "lasts over 31 days");
}

#[test]
fn a_record_that_is_too_short_never_panics() {
    let beats = [1 << 10 | 1, 1 << 10 | 1, 1 << 10 | 1, 0];
    let annotated = open("r 0 360", &[], Some(&beats)).unwrap();
    let tiny = open("r 1 360\nr.dat 16", &[1, 0], None).unwrap();
    let refused = |record| {
        let names = programs::ALL.iter().filter(|program| program.takes.is_some());
        names
            .map(|program| program.name)
            .filter(|name| run(name, record).is_err())
            .collect::<Vec<_>>()
    };
    assert_eq!(refused(&annotated), ["sqrs", "activity", "apdet", "aes", "lzw"]);
    assert_eq!(refused(&tiny), ["wabp", "hrv", "activity", "apdet"]);
}
