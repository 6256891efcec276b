//! Any bytes give an error or a class, and the splicer can read every class that it writes.

#![no_main]
#![forbid(unsafe_code)]

use std::hint::black_box;

use tracecast_classfile::{
    CallProbe, ClassFile, Gate, Options, ParameterNames, Plan, decode_name, reassemble,
    rename_class, rewrite,
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = ClassFile::parse(bytes) else { return };
    inspect(&class);
    let _ = black_box((reassemble(&class), rename_class(bytes, "java", "renamed")));

    // The minor version means nothing to the splicer, so it is free to choose the plans.
    let choice = usize::from(bytes[5]);
    let plans: Vec<_> = (choice..).take(class.methods().len()).map(plan).collect();
    let options = Options { probe_class: "Probe", allow_huge: bytes[4] % 2 == 1 };
    if let Some(probed) = rewrite(&class, &options, &plans).ok().and_then(|result| result.bytes) {
        let again = ClassFile::parse(&probed).expect("the output is no class");
        assert_eq!(again.methods().len(), class.methods().len());
        if reassemble(&class).is_ok_and(|copy| copy.skipped.is_empty()) {
            reassemble(&again).expect("the output has damage that the input had not");
        }
    }
});

fn inspect(class: &ClassFile) {
    black_box((decode_name(class.name()), class.interfaces().count(), class.mentions(b"Code")));
    let _ = black_box((class.annotations(), ParameterNames::of(class).restore(class)));
    for method in class.methods() {
        black_box((class.is_trivial(method), class.uses_monitors(method)));
        black_box((class.calls(method).count(), class.method_annotations(method)));
    }
}

fn plan(choice: usize) -> Plan {
    let method = (choice * 1_000) as i32;
    let call = match choice % 3 {
        0 => Some(CallProbe::Timed { method }),
        1 => Some(CallProbe::Hook { method, gate: Gate::Always, arguments: [Some(1), Some(0)] }),
        _ => None,
    };
    let [monitors, waits, bytecodes] = [5, 7, 2].map(|period| !choice.is_multiple_of(period));
    Plan { call, monitors, waits, bytecodes }
}
