# shellcheck shell=bash
# What counting bytecodes adds to a traced call.

bench_bytecodes() {
    local launch
    echo "One call of a method of eight instructions: the calling thread's CPU time"
    compile_bench "${JAVA}c" CallCost
    for ((launch = 0; launch < LAUNCHES; launch++)); do
        time_calls uncounted "$JAVA" "$(tracing_calls)"
        require_all_calls
        time_calls counted "$JAVA" "$(tracing_calls bytecodes)"
        require_all_calls
        grep -q "\"self_metrics\":{\"bytecodes\":$((8 * CALLS))}" "$RUN_DIR/tree.json" ||
            die "the trace lacks some instructions of the $CALLS calls"
    done
    show uncounted "traced" ns
    show counted "traced, with bytecodes" ns
    show_ratio "with bytecodes over without" counted uncounted
}
