//! Cells that are stuck from the start, wear out, or follow a measured pulse response.

use nonvol_crossbar::{Crossbar, Layout, Settings};
use nonvol_device::{Analog, Curve, Device, Programming, Step, Stuck, Wear};

const CELLS: usize = 10_000;

fn array(device: &Analog, settings: Settings) -> Crossbar {
    Crossbar::new(device, Layout::dense(100, 100).unwrap(), settings, 1).unwrap()
}

fn rram(endurance: f64, spread: f32) -> Analog {
    let wear = Wear { spread, ..Wear::default() };
    Analog { endurance, wear, ..Analog::load("rram").unwrap() }
}

fn holding(crossbar: &Crossbar, conductance: f32) -> usize {
    crossbar.cells()[0].conductance_us.iter().filter(|&&held| held == conductance).count()
}

fn swing(crossbar: &mut Crossbar, writes: usize) {
    for weight in [0.5, 0.2].into_iter().cycle().take(writes) {
        crossbar.program(&[weight; CELLS]).unwrap();
    }
}

#[test]
fn a_restored_array_has_the_window_of_its_wear() {
    let device = rram(100.0, 0.0);
    let mut cells = array(&device, Settings::default()).cells().clone();
    cells.iter_mut().for_each(|side| side.conductance_us.fill(15.0));
    cells.iter_mut().for_each(|side| side.writes.fill(50));
    let layout = Layout::dense(100, 100).unwrap();
    let mut worn = Crossbar::restore(&device, layout, Settings::default(), cells, 2).unwrap();
    worn.program(&[1.0; CELLS]).unwrap();
    let [positive, negative] = worn.cells();
    assert!(positive.conductance_us.iter().all(|held| (held - 27.1).abs() < 1e-4));
    assert!((negative.conductance_us.iter().copied().fold(99.0, f32::min) - 1.725).abs() < 1e-4);
    assert_eq!((worn.counts().failed_writes, positive.pulses[0]), (CELLS as u64, 100));
}

#[test]
fn half_of_the_cells_stick_at_the_endurance_and_at_either_end() {
    let mut crossbar = array(&rram(20.0, 0.5), Settings::default());
    swing(&mut crossbar, 20);
    let stuck = crossbar.cells()[0].stuck();
    assert!((4900..5400).contains(&stuck), "{stuck}");
    let (low, high) = (holding(&crossbar, 1.0), holding(&crossbar, 30.0));
    assert!(low + high == stuck && low.abs_diff(high) < 250, "{low} {high}");
}

#[test]
fn stuck_cells_ignore_pulses_and_need_not_be_retried() {
    for name in ["rram", "pcm"] {
        let stuck = Stuck { low: 0.1, high: 0.2 };
        let device = Analog { stuck, ..Analog::load(name).unwrap() };
        let mut crossbar = array(&device, Settings { retry_failed: false, ..Settings::default() });
        swing(&mut crossbar, 3);
        let (low, high) = device.window();
        assert!(holding(&crossbar, low).abs_diff(1000) < 100, "{name}");
        assert!(holding(&crossbar, high).abs_diff(2000) < 130, "{name}");
        assert!(crossbar.take_counts().failed_writes > 8000);
        swing(&mut crossbar, 1);
        assert_eq!(crossbar.counts().pulses, 0);
    }
}

#[test]
fn identical_pulses_walk_to_the_target() {
    let step = |us| Step::Normal { mean: Curve::Constant(us), spread: Curve::Constant(0.0) };
    let programming =
        Programming::IdenticalPulses { set: step(0.5), reset: step(-1.0), most_pulses: 99 };
    let device = Analog { programming, ..Analog::load("rram").unwrap() };
    let mut crossbar = array(&device, Settings { read_noise: false, ..Settings::default() });
    let before = crossbar.cells().clone();
    crossbar.program(&[1.0; CELLS]).unwrap();
    for (side, target, step) in [(0, 30.0, 0.5), (1, 1.0, 1.0)] {
        for (start, &pulses) in
            before[side].conductance_us.iter().zip(&crossbar.cells()[side].pulses)
        {
            let needed = ((target - start).abs() - 1.0) / step;
            assert!((needed - 1e-3..needed.max(0.0) + 1.001).contains(&(pulses as f32)));
        }
    }
}

#[test]
fn writes_without_verification_are_charged_the_mean_number_of_pulses() {
    let mut crossbar = array(&Analog::load("pcm").unwrap(), Settings::default());
    swing(&mut crossbar, 1);
    assert_eq!((crossbar.counts().cell_writes, crossbar.counts().pulses), (20_000, 170_400));
}
