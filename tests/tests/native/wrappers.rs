//! What wrappers must leave as it is.

use tracecast_tests::assert_contains;

use crate::programs::{Report, STUBS, WRAPPERS, on_each};

/// The program prints the UIDs, and makes the JVM walk from a wrapped native to a longer name.
#[test]
fn wrapping_is_asked_for_and_changes_no_serial_version() {
    on_each(8, &["Wrapped"], |program| {
        let own = "Computed.closed Computed.open Declared.open Wrapped.go";
        let wrapped = "Computed.$tracecast$closed Computed.open Declared.$tracecast$open Wrapped.$tracecast$go";
        for (options, natives) in [(STUBS, own), (WRAPPERS, wrapped)] {
            let run = program.run_harmlessly(options);
            assert_contains(&run.stderr, &format!("natives {natives}\n"));
            let report = Report::of(&run.trace());
            for method in ["$Computed::open", "$Computed::closed", "$Declared::open", "::go"] {
                assert_eq!(report.calls(&format!("Wrapped{method}")), 1, "{method}");
            }
        }
    });
}
