//! Tables, through each command that reads rows.
#![no_main]

const LINES: &[&str] = &[
    "bandit fit: log=input output=model",
    "bandit fit: log=input output=model events",
    "bandit fit: log=input output=model step=1mo zone=Europe/Paris dates=mdy",
    "bandit plan: model=states.json states=input select=1 draws=0",
    "bandit plan: model=events.json states=input select=1 draws=0 cool_down=2",
    "bandit replay: log=input select=1 policy=myopic step=1w",
    "classify compare: inputs=input label=class model=bayes budget=8",
    "classify compare: inputs=input exclude=x model=last",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| nonvol_fuzz::one_of(LINES, input));
