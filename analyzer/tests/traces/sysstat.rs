//! `mpstat` and `iostat`, as sysstat 12.6 printed them on two cores. A file is named for its command.

use std::path::{Path, PathBuf};

use tracecast_analyzer::analysis::model::{read_iostat, read_mpstat};

use crate::script::*;

fn printed(command: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/traces/sysstat/{command}.txt"))
}

fn cpu(command: &str, cores: Option<u32>) -> String {
    let load = read_mpstat(&printed(command), cores);
    load.map_or_else(|error| error.to_string(), |(cores, busy)| format!("{cores} {busy:.3}"))
}

fn disk(path: &Path) -> String {
    let load = read_iostat(path).map(|it| format!("{:.2} {:.3}", it.operations, it.utilization));
    load.unwrap_or_else(|error| error.to_string())
}

#[test]
fn the_report_since_boot_is_no_measurement() {
    let twice = Saved::of(b"");
    let twice = twice.write("io", std::fs::read(printed("iostat-x")).unwrap().repeat(2));
    for said in [cpu("mpstat", None), disk(&printed("iostat-x")), disk(&twice)] {
        assert_has(&said, "has only the means since the machine started; save all that");
    }
    assert_eq!(disk(&printed("iostat-xy-1-1")), "470.00 0.020");
}

#[test]
fn some_of_the_cores_are_not_taken_for_the_machine() {
    assert_has(&cpu("mpstat-P0-1-2", None), "lists only 1 of the machine's cores");
    assert_has(&cpu("mpstat-P0-1-2", Some(2)), "lists only 1 of the machine's cores");
    assert_eq!(cpu("mpstat-P0-1-2", Some(1)), "1 0.980");
}

#[test]
fn every_layout_is_read() {
    assert_eq!(cpu("mpstat-1-2", None), "2 0.980");
    assert_eq!(cpu("mpstat-1-2", Some(4)), "4 0.490");
    assert_eq!(cpu("mpstat-T-PALL-1-1", None), "2 0.985");
    assert_eq!(cpu("mpstat-A-1-1", None), "2 0.986");
    for (command, expected) in [
        ("iostat-x-1-2", "410.00 0.020"),
        ("iostat-xh-1-2", "386.14 0.016"),
        ("iostat-xs-1-2", "415.00 0.016"),
        ("iostat-x-pretty-1-2", "470.00 0.020"),
    ] {
        assert_eq!(disk(&printed(command)), expected, "{command}");
    }
}

#[test]
fn the_command_makes_no_model_of_the_means_since_boot() {
    let mut script = Script::new();
    for index in 0..500 {
        script.request("buy", f64::from(index) * 2e3, &format!("r{{ c99 {EXECUTE} w500 }} }}"));
    }
    let saved = script.save();
    saved.write("mp.txt", std::fs::read(printed("mpstat")).unwrap());
    assert_has(&saved.complaint("model t.tct --database-mpstat mp.txt", 1), "only the means since");
}
