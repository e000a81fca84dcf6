//! Runs a program in our place: signals meant for us go to it, and we outlive it.

use super::{Error, Program};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::{Handle, SignalsInfo, exfiltrator::WithRawSiginfo};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::{io, thread, thread::JoinHandle};

/// The `si_code` of a signal from the terminal, which the program has had too.
const SI_KERNEL: i32 = 0x80;

/// The signals that we catch. A handler cannot be removed, so while no program runs it does what
/// the signal did before.
struct Caught {
    signals: Vec<i32>,
    idle: Arc<AtomicBool>,
    programs: Mutex<usize>,
}

static CAUGHT: LazyLock<Caught> = LazyLock::new(|| {
    let status = procfs::process::Process::myself().and_then(|us| us.status());
    let (ignored, handled) = status.map_or((0, 0), |status| (status.sigign, status.sigcgt));
    let holds = |mask: u64, signal: i32| mask >> (signal - 1) & 1 == 1;
    // What is ignored, as under nohup, stays so for the program.
    let mut signals = vec![SIGHUP, SIGINT, SIGQUIT, SIGTERM];
    signals.retain(|&signal| !holds(ignored, signal));
    let idle = Arc::new(AtomicBool::new(true));
    for &signal in signals.iter().filter(|&&signal| !holds(handled, signal)) {
        signal_hook::flag::register_conditional_default(signal, idle.clone())
            .expect("these signals can be caught");
    }
    Caught { signals, idle, programs: Mutex::new(0) }
});

impl Caught {
    fn count(&self, change: isize) {
        let mut programs = self.programs.lock().expect("nothing panics under this lock");
        *programs = programs.saturating_add_signed(change);
        self.idle.store(*programs == 0, Ordering::SeqCst);
    }
}

/// A running program. Dropping this waits for it. Until then its process id stays its own, even
/// after it has ended, and Ctrl-C does not end us.
pub struct Process {
    child: Child,
    signals: Handle,
    forwarder: Option<JoinHandle<()>>,
}

impl Process {
    /// Starts a program, as the last arguments of `wrapper` if there is one.
    pub fn start(program: &Program, wrapper: Option<Command>) -> Result<Self, Error> {
        let (name, arguments) =
            program.words.split_first().ok_or_else(|| Error::Failed("name a program".into()))?;
        let failed = Error::about(name);
        if which::which(name).is_err() {
            let is_here = std::fs::metadata(name).is_ok();
            return Err(failed(io::Error::other(match name.as_encoded_bytes().contains(&b'/') {
                true if is_here => "this is not a program that you may run",
                false if is_here => "no such program on the PATH; put ./ before one in this folder",
                _ => "no such program",
            })));
        }
        let mut command = wrapper.map_or_else(
            || Command::new(name),
            |mut wrapper| {
                wrapper.arg(name);
                wrapper
            },
        );
        if program.output_aside {
            command.stdout(io::stderr());
        }

        let mut signals = SignalsInfo::<WithRawSiginfo>::new(&CAUGHT.signals).map_err(&failed)?;
        CAUGHT.count(1);
        let child = command.args(arguments).spawn();
        let child = child.inspect_err(|_| CAUGHT.count(-1)).map_err(&failed)?;
        let (pid, handle) = (Pid::from_child(&child), signals.handle());
        let forwarder = thread::spawn(move || {
            let ours = signals.forever().filter(|info| info.si_code != SI_KERNEL);
            for signal in ours.filter_map(|info| Signal::from_named_raw(info.si_signo)) {
                let _ = kill_process(pid, signal);
            }
        });
        Ok(Self { child, signals: handle, forwarder: Some(forwarder) })
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Asks it to end.
    pub fn terminate(&self) {
        let _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
    }

    /// Waits for its end on another thread, and then calls `then`. The thread returns the exit
    /// status, or 128 plus the signal that ended it.
    pub fn watch(&self, then: impl FnOnce() + Send + 'static) -> JoinHandle<io::Result<u8>> {
        let pid = Pid::from_child(&self.child);
        thread::spawn(move || {
            let wait = || waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
            let ended = rustix::io::retry_on_intr(wait);
            then();
            let status = ended?.and_then(|ended| {
                ended.exit_status().or(ended.terminating_signal().map(|signal| 128 + signal))
            });
            Ok(status.ok_or(io::ErrorKind::InvalidData)? as u8)
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Work that is interrupted does not wait for the program to finish by itself.
        if thread::panicking() {
            self.terminate();
        }
        let _ = self.watch(|| ()).join();
        CAUGHT.count(-1);
        self.signals.close();
        self.forwarder.take().map(JoinHandle::join);
        let _ = self.child.wait();
    }
}
