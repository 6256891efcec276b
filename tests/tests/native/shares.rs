//! The share of native CPU time: planted, and in real libraries.

use tracecast_tests::{library, number, on_each_jdk};

use crate::programs::{Report, STUBS, WRAPPERS, can_run, on_each, program};

#[test]
fn a_planted_share_of_30_percent_is_found() {
    on_each(8, &["Share"], |program| {
        let report = Report::of(&program.unchecked().agent(STUBS).run().trace());
        let share = report.0["native_cpu_share"].as_f64().unwrap();
        println!("native share: {share:.4}");
        assert!((0.27..=0.33).contains(&share), "{:#}", report.0);
        let sleep = report.native("Share::sleep");
        assert!(number(sleep, "wall_ns") >= 100_000_000 && number(sleep, "cpu_ns") < 50_000_000);
    });
}

#[test]
fn the_jdks_zlib_and_files_are_counted() {
    on_each(8, &["RealLibraries", "zip"], |program| {
        let report = Report::of(&program.trace(STUBS));
        let costliest = &report.0["methods"][0];
        let name = costliest["method"].as_str().unwrap();
        assert!(name.starts_with("java.util.zip.Deflater::deflateBytes"), "{costliest}");
        assert_eq!(costliest["calls"], 20);
        assert_eq!(costliest["callers"][0]["caller"], "java.util.zip.Deflater::deflate");
        // Twenty to the file, and the line that is printed in one or two parts.
        assert!((21..=22).contains(&report.calls("java.io.FileOutputStream::writeBytes")));
        // It is bound while the JVM starts, when it cannot be asked for its name.
        assert!(report.calls("java.io.FileInputStream::open0") > 0);
    });
}

#[test]
fn sqlite_is_counted_through_stubs_and_through_wrappers() {
    if !can_run() {
        return;
    }
    on_each_jdk(8, |jdk| {
        let program = program(jdk, &["RealLibraries", "query"]).unchecked();
        let program = program.class_path([library("sqlite-jdbc")]).flags(["-Dorg.sqlite.tmpdir=."]);
        for options in [STUBS, WRAPPERS] {
            let trace = program.trace(options);
            let (report, tree) = (Report::of(&trace), trace.tree());
            for method in ["bind_double", "column_double"] {
                let method = format!("org.sqlite.core.NativeDB::{method}");
                assert_eq!((report.calls(&method), tree.calls(&method)), (500, 500), "{method}");
            }
            assert!(number(report.native("org.sqlite.core.NativeDB::step"), "cpu_ns") > 0);
        }
    });
}
