//! A chip's life in strides, against a closed form and against simulating every retraining.

use nonvol_bandit::{Ageing, Life, Recovering, Training, first_stuck_cell, train, wear_out};
use nonvol_device::{Analog, Device};
use tempfile::NamedTempFile;

/// A short training on `rram` with some of its text replaced, and the file that holds that.
fn training(policy: &str, edits: &[(&str, &str)]) -> (Training, NamedTempFile) {
    let edited = |text: String, (from, to): &(&str, &str)| text.replacen(from, to, 1);
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, edits.iter().fold(Analog::BUILT_IN[0].1.into(), edited)).unwrap();
    let (device, write_policy) = (file.path().display().to_string(), policy.into());
    (Training { device, write_policy, episodes: Some(30), ..Training::default() }, file)
}

fn lives(policy: &str, endurance: f64, exact: bool, seeds: usize) -> Vec<Life> {
    let (training, _file) = training(policy, &[("= 1e6", &format!("= {endurance}"))]);
    let training = Training { seeds, ..training };
    let runs = train(&Recovering::default(), &training).unwrap();
    let ageing = Ageing { least_gain: 0.8, exact };
    wear_out(&runs, &training, ageing, &|| ()).unwrap().into_iter().map(Option::unwrap).collect()
}

/// A life in strides ends on few retrainings, so it varies by a tenth between chips.
#[test]
fn strides_give_the_life_that_every_retraining_does() {
    let (exact, strided) = (&lives("levelled", 1e3, true, 1)[0], lives("levelled", 1e6, false, 4));
    assert!(exact.samples.iter().zip(0..).all(|(sample, age)| sample.age == age));
    assert!(strided.iter().all(|life| life.samples.len() < 300 && life.stuck_cells > 0));
    let mean = strided.iter().map(|life| life.retrainings as f64).sum::<f64>() / 4.0;
    let ratio = mean / (1e3 * exact.retrainings as f64);
    assert!((0.8..1.25).contains(&ratio), "{} {mean}", exact.retrainings);
}

#[test]
fn a_levelled_chip_outlives_a_plain_one() {
    let [plain, levelled] =
        ["plain", "levelled"].map(|policy| lives(policy, 500.0, false, 1)[0].retrainings);
    assert!(levelled > 2 * plain && plain > 0, "{plain} {levelled}");
}

#[test]
fn cells_that_are_alike_and_written_once_stick_at_their_endurance() {
    let (training, _file) = training("plain", &[("{ spread = 0.5", "{ spread = 0")]);
    let training = Training { ex_situ: true, ..training };
    let runs = train(&Recovering::default(), &training).unwrap();
    assert_eq!(first_stuck_cell(&runs[0], &training).unwrap(), Some(1_000_000));
}

#[test]
fn there_is_no_life_without_wear_or_without_a_gain() {
    let usual = Training { episodes: Some(2), ..Training::default() };
    for training in [
        Training { device: "ideal".into(), ..usual.clone() },
        Training { recipe: "backprop".into(), ..usual.clone() },
        Training { select: vec![4], ..usual },
    ] {
        let runs = train(&Recovering::default(), &training).unwrap();
        assert_eq!(wear_out(&runs, &training, Ageing::default(), &|| ()).unwrap(), [None]);
    }
}
