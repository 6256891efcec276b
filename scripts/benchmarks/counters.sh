# shellcheck shell=bash
# The cost of a call whose counters are read, and what counters add to the other calls.

bench_counters() {
    local launch
    echo "One call of a small method: the calling thread's CPU time, with counters"
    "${JAVA}c" -Xlint:all -Werror -d "$RUN_DIR" "$HARNESS/bench/CallCost.java"
    local flag="-agentpath:$AGENT=file=$RUN_DIR/calls.tct,overwrite,exact,include=CallCost::call,root=CallCost::request"
    for ((launch = 0; launch < LAUNCHES; launch++)); do
        time_calls counters-none "$JAVA" "$flag"
        time_calls counters-request "$JAVA" "$flag,counters=page-faults"
    done
    # A launch reads the counters twelve million times.
    for ((launch = 0; launch < (LAUNCHES + 2) / 3; launch++)); do
        time_calls counters-phase "$JAVA" "$flag,counters=page-faults,phase=CallCost::call"
    done
    "$TRACECAST" phases "$RUN_DIR/calls.tct" --format json 2>/dev/null | grep -q '"page_faults": [0-9]' ||
        die "page faults were not counted; see docs/counters.md"
    show counters-none "traced, no counters" ns
    show counters-request "traced, in a request with counters" ns
    show counters-phase "as a phase, with one read at each end" ns
    show_ratio "in a request with counters, over none" counters-request counters-none
}
