//! Stored files with their checks, and the options whose values have a syntax.
#![no_main]

const LINES: &[&str] = &[
    "replay: traces=trace.nvt scheme=dcw device=input timing",
    "crossbar mvm: weights=weights.csv inputs=weights.csv device=input no_causes",
    "bandit index: arm=input",
    "crossbar solve: case=input",
    "classify predict: traces=trace.nvt model=input",
    "bandit simulate: model=input policy=random steps=2 episodes=1",
    "bandit plan: model=input states=today.csv select=1 draws=2",
    "replay: traces=trace.nvt scheme=syndrome verify tables=input",
    "replay: traces=trace.nvt scheme=dcw cpu_freq=",
    "replay: traces=trace.nvt scheme=dcw row_size=",
    "replay: traces=trace.nvt scheme=dcw mapping=",
    "bandit simulate: policy=myopic steps=2 episodes=1 theta=",
    "bandit simulate: problem=adherence policy=myopic steps=2 episodes=1 people=",
    "bandit fit: log=log.csv output=model step=",
    "bandit fit: log=log.csv output=model rewards=",
    "bandit fit: log=log.csv output=model columns=",
    "bandit plan: model=states.json states=today.csv select=1 draws=0 quota=",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| match input {
    // A plan is read and never run, since it may name any program.
    [pick, plan @ ..] if *pick == b'a' + LINES.len() as u8 => {
        nonvol_fuzz::prepare();
        std::fs::write("input", plan).unwrap();
        let _ = nonvol::sweep::Plan::read("input".as_ref());
    }
    _ => nonvol_fuzz::one_of(LINES, input),
});
