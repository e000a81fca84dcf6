//! The keys of NVMain that a timeline does not follow.

use super::{ConfigError, keys::Keys};

/// Each key, the value at which it changes nothing, and what happens in its place.
const NAMED: &[(&str, &str, &str)] = &[
    ("AddHook", "", "no hook runs"),
    ("BankType", "DDR3", "banks are plain ones"),
    ("RankType", "StandardRank", "ranks are plain ones"),
    ("Decoder", "Default", "addresses follow AddressMappingScheme alone"),
    ("QueueModel", "PerBank", "each bank has its own queue of commands"),
    ("DataEncoder", "default", "--scheme chooses the encoder"),
    ("EnduranceModel", "NullModel", "`nonvol lifetime` finds the wear"),
    ("MemoryPrefetcher", "none", "nothing is prefetched"),
    ("WritePausing", "false", "writes are never paused or cancelled"),
    ("WriteMode", "WriteThrough", "each write goes straight to the cells"),
    ("UsePrecharge", "true", "a conflict always costs a precharge"),
    ("DelayedRefreshThreshold", "1", "refreshes are never put off"),
];

/// Keys that change no time or energy in NVMain, or do so only through a key above. They set what
/// it prints, or parts that it never uses, such as power-down.
const WITHOUT_EFFECT: &str = "\
    CTL_DUMP DRAMPower2XML DeadlockTimer DebugClasses DebugLog EchoPostTrace EchoPreTrace \
    EnableDebug PeriodicStatsInterval PostTraceFile PostTracePerChannel PostTracePerRank \
    PostTraceWriter PreTraceFile PreTraceWriter PrintAllDevices PrintConfig PrintGraphs \
    PrintPreTrace StatsFile TraceReader VisLineLength IgnoreData \
    UseLowPower PowerDownMode InitPD tPD tXP tXPDLL tXS tXSDLL tRDPDEN tWRPDEN tWRAPDEN \
    Epda Epdpf Epdps EIDD1 EIDD2P0 EIDD2P1 EIDD2NT EIDD3P EIDD6 \
    tCMD tRRDW StaggerRefresh MATWidth RanksPerDIMM Rtt_cont Rtt_nom Rtt_wr VDDQ VSSQ \
    EnduranceDist EnduranceDistMean EnduranceDistVariance FlipNWriteGranularity \
    PrefetchBufferSize PauseMode PauseThreshold MaxCancellations WPVariance WPMaxVariance \
    tRDB CachedRowCount CachedRowSize CachedRowsReadOnly";

/// Refuses a memory of another kind altogether, and names the smaller differences.
pub(super) fn check(keys: &mut Keys) -> Result<(), ConfigError> {
    if let Some(key) = keys.starting("CONFIG_CHANNEL") {
        let cause = "makes a hybrid memory, which nonvol does not model; give one channel's config";
        return Err(keys.refuse(key, cause));
    }
    if let Some(name @ ("DRC" | "PredictorDRC" | "LH_Cache" | "LO_Cache")) = keys.text("MEM_CTL") {
        let cause = format!("is `{name}`, a DRAM cache, which nonvol does not model");
        return Err(keys.refuse("MEM_CTL", cause));
    }
    for &(key, neutral, instead) in NAMED {
        if let Some(value) = keys.text(key).filter(|value| !value.eq_ignore_ascii_case(neutral)) {
            keys.note(key, format!("is {value:.40}, which is not modelled: {instead}"));
        }
    }
    for key in WITHOUT_EFFECT.split_whitespace() {
        keys.text(key);
    }
    Ok(())
}
