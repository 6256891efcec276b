# shellcheck shell=bash
# The cost of a call whose counters are read, and what counters add to the other calls.

bench_counters() {
    local launch
    echo "One call of a small method: the calling thread's CPU time, with counters"
    compile_bench "${JAVA}c" CallCost
    for ((launch = 0; launch < LAUNCHES; launch++)); do
        time_calls counters-none "$JAVA" "$(tracing_calls)"
        require_all_calls
        time_calls counters-request "$JAVA" "$(tracing_calls counters=page-faults)"
        require_all_calls
        _require_page_faults summary
        time_calls counters-phase "$JAVA" "$(tracing_calls counters=page-faults,phase=Traced::call)"
        require_all_calls
        _require_page_faults phases
    done
    show counters-none "traced, no counters" ns
    show counters-request "traced, in a request with counters" ns
    show counters-phase "as a phase, with one read at each end" ns
    show_ratio "in a request with counters, over none" counters-request counters-none
}

# _require_page_faults COMMAND: which must find that counter in the last trace.
_require_page_faults() {
    "$TRACECAST" "$1" "$RUN_DIR/calls.tct" --format json >"$RUN_DIR/counters.json" 2>"$RUN_DIR/counters.log" || true
    grep -q '"page_faults": [0-9]' "$RUN_DIR/counters.json" ||
        die "page faults were not counted; see docs/counters.md: $(<"$RUN_DIR/counters.log")"
}
