//! Reads the counters of a program and all its descendants from `/proc`.

use super::Counters;
use crate::Error;
use itertools::Itertools;
use nonvol_trace::record::{self, Program};
use procfs::process::{Process, Stat, all_processes};
use procfs::{Current, Meminfo, ProcResult};
use rustc_hash::FxHashMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// A process is known by its id and its start, because ids are used again.
type Identity = (i32, u64);

/// What only grows. The kernel adds a child's totals to those of the parent that waits for it.
#[derive(Clone, Copy, Default)]
struct Totals {
    parent: i32,
    /// User and system time.
    ticks: [u64; 2],
    /// Calls, bytes of storage and bytes of any kind, each read and written.
    io: [u64; 6],
}

#[derive(Default)]
struct Family {
    members: FxHashMap<Identity, Totals>,
    /// For each thread, what no parent inherits: ticks of waiting for I/O, and context switches.
    threads: FxHashMap<i32, [u64; 3]>,
    /// The latest counters from while any member had memory.
    latest: Counters,
    memory_bytes: u64,
}

fn add<const N: usize>(sums: &mut [u64; N], values: [u64; N]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

fn growth<const N: usize>(before: [u64; N], after: [u64; N]) -> [u64; N] {
    std::array::from_fn(|i| after[i].saturating_sub(before[i]))
}

/// Adds what a process holds now. It fails for one that has ended.
fn add_holdings(process: &Process, stat: &Stat, counters: &mut Counters) -> ProcResult<()> {
    let (pages, page_bytes) = (process.statm()?, procfs::page_size());
    counters.rss_bytes += pages.resident * page_bytes;
    counters.vms_bytes += pages.size * page_bytes;
    counters.shared_bytes += pages.shared * page_bytes;
    counters.text_bytes += pages.text * page_bytes;
    counters.data_bytes += pages.data * page_bytes;
    counters.num_threads += stat.num_threads as u64;
    counters.num_processes += 1;
    counters.num_fds += process.fd_count()? as u64;
    for map in process.smaps_rollup()?.memory_map_rollup {
        let bytes = |key: &str| map.extension.map.get(key).copied().unwrap_or(0);
        counters.uss_bytes +=
            bytes("Private_Clean") + bytes("Private_Dirty") + bytes("Private_Hugetlb");
        counters.pss_bytes += bytes("Pss");
        counters.swap_bytes += bytes("Swap");
    }
    Ok(())
}

impl Family {
    /// The root, the members that are still there though their parents may not be, and their
    /// descendants. Each has the little that every user may read.
    fn find(&self, root: i32) -> ProcResult<Vec<Stat>> {
        let all = all_processes()?.filter_map(|process| process.ok()?.stat().ok());
        let is_member = |stat: &Stat| {
            stat.pid == root || self.members.contains_key(&(stat.pid, stat.starttime))
        };
        let (mut family, others): (Vec<_>, Vec<_>) = all.partition(is_member);
        let mut children = others.into_iter().into_group_map_by(|stat| stat.ppid);
        let mut next = 0;
        while let Some(parent) = family.get(next) {
            family.extend(children.remove(&parent.pid).unwrap_or_default());
            next += 1;
        }
        Ok(family)
    }

    /// The CPU time and the counters of the `seconds` since the last call.
    fn sample(&mut self, root: i32, seconds: f64) -> ProcResult<(f64, Counters)> {
        let (mut members, mut threads) = (FxHashMap::default(), FxHashMap::default());
        let (mut counters, mut waits) = (Counters::default(), [0; 3]);
        for stat in self.find(root)? {
            let identity = (stat.pid, stat.starttime);
            let mut totals = self.members.get(&identity).copied().unwrap_or_default();
            totals.parent = stat.ppid;
            totals.ticks = [stat.utime + stat.cutime as u64, stat.stime + stat.cstime as u64];
            // A process may end, or become another user's, at any moment.
            if let Ok(process) = Process::new(stat.pid) {
                totals.io = process.io().map_or(totals.io, |io| {
                    [io.syscr, io.syscw, io.read_bytes, io.write_bytes, io.rchar, io.wchar]
                });
                let _ = add_holdings(&process, &stat, &mut counters);
                for task in process.tasks().into_iter().flatten().flatten() {
                    let (Ok(stat), Ok(status)) = (task.stat(), task.status()) else { continue };
                    let switches =
                        (status.voluntary_ctxt_switches, status.nonvoluntary_ctxt_switches);
                    let now = [stat.delayacct_blkio_ticks, switches.0, switches.1]
                        .map(Option::unwrap_or_default);
                    add(
                        &mut waits,
                        growth(self.threads.get(&task.tid).copied().unwrap_or_default(), now),
                    );
                    threads.insert(task.tid, now);
                }
            }
            if stat.pid == root {
                counters.cpu_num = stat.processor.unwrap_or(0) as u64;
            }
            members.insert(identity, totals);
        }

        // What a member that has gone had counted is now part of its parent's, if that is ours.
        let pids: Vec<i32> = self.members.keys().map(|&(pid, _)| pid).collect();
        let kept = self
            .members
            .iter()
            .filter(|(id, old)| members.contains_key(id) || pids.contains(&old.parent));
        let (before, after) = (sum(kept.map(|(_, totals)| totals)), sum(members.values()));
        (self.members, self.threads) = (members, threads);

        if counters.vms_bytes > 0 {
            self.latest = counters;
        }
        let in_seconds = |ticks: u64| ticks as f64 / procfs::ticks_per_second() as f64;
        let [user, system] = growth(before.ticks, after.ticks);
        let [read_count, write_count, read_bytes, write_bytes, read_chars, write_chars] =
            growth(before.io, after.io);
        let counters = Counters {
            cpu_user_s: in_seconds(user),
            cpu_system_s: in_seconds(system),
            cpu_iowait_s: in_seconds(waits[0]),
            cpu_percent: (1e3 * in_seconds(user + system) / seconds).round() / 10.0,
            memory_percent: (1e6 * self.latest.rss_bytes as f64 / self.memory_bytes as f64).round()
                / 1e4,
            read_count,
            write_count,
            read_bytes,
            write_bytes,
            read_chars,
            write_chars,
            voluntary_ctx_switches: waits[1],
            involuntary_ctx_switches: waits[2],
            ..self.latest
        };
        Ok((in_seconds(user + system), counters))
    }
}

fn sum<'a>(members: impl Iterator<Item = &'a Totals>) -> Totals {
    members.fold(Totals::default(), |mut sum, member| {
        add(&mut sum.ticks, member.ticks);
        add(&mut sum.io, member.io);
        sum
    })
}

/// Runs a program, and returns its exit status. After each interval and at the program's end,
/// `take` gets the time, the interval's CPU time and the counters.
pub(super) fn sample(
    program: &Program,
    interval: Duration,
    take: &mut dyn FnMut(f64, f64, Counters),
) -> Result<u8, Error> {
    let failed = Error::in_file("/proc".as_ref());
    let mut family = Family {
        memory_bytes: Meminfo::current().map_err(failed)?.mem_total,
        ..Default::default()
    };
    let (start, process) = (Instant::now(), record::Process::start(program, None)?);
    let (running, ended) = mpsc::channel::<()>();
    let (watcher, root) = (process.watch(move || drop(running)), process.id() as i32);
    // A program that ends within the first interval still shows the memory that it began with.
    let _ =
        Process::new(root).and_then(|root| add_holdings(&root, &root.stat()?, &mut family.latest));
    let (mut last, mut is_running) = (Duration::ZERO, true);
    while is_running {
        nonvol_interrupt::check();
        // Rows keep to the clock, unless reading them takes longer than an interval.
        let due = interval * (start.elapsed().div_duration_f64(interval) as u32 + 1);
        is_running = ended.recv_timeout(due.saturating_sub(start.elapsed()))
            == Err(RecvTimeoutError::Timeout);
        let now = start.elapsed();
        let (cpu_s, counters) = family.sample(root, (now - last).as_secs_f64()).map_err(failed)?;
        take(now.as_millis() as f64 / 1e3, cpu_s, counters);
        last = now;
    }
    let status = watcher.join().expect("waiting does not panic");
    status.map_err(Error::in_file(program.name().as_ref()))
}
