# shellcheck shell=bash
# What counting bytecodes adds to a traced call.

bench_bytecodes() {
    local launch options="file=$RUN_DIR/counted.tct,overwrite,exact,include=CallCost::call,root=CallCost::request"
    echo "One call of a method of eight instructions: the calling thread's CPU time"
    javac -Xlint:all -Werror -d "$RUN_DIR" "$HARNESS/bench/CallCost.java"
    for ((launch = 0; launch < LAUNCHES; launch++)); do
        time_calls uncounted java "-agentpath:$AGENT=$options"
        time_calls counted java "-agentpath:$AGENT=$options,bytecodes"
        "$TRACECAST" tree "$RUN_DIR/counted.tct" --format json 2>/dev/null | tr -d ' \n' >"$RUN_DIR/tree.json"
        grep -q "\"self_metrics\":{\"bytecodes\":$((8 * CALLS))}" "$RUN_DIR/tree.json" ||
            die "the trace lacks some instructions of the $CALLS calls"
    done
    show uncounted "traced" ns
    show counted "traced, with bytecodes" ns
    show_ratio "with bytecodes over without" counted uncounted
}
