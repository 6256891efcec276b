# shellcheck shell=bash
# What task=memory adds to a request, and how much of that is the sampling of allocations.

bench_memory() {
    local turn flag="-agentpath:$AGENT=file=$RUN_DIR/memory.tct,overwrite"
    echo "Trade's process CPU for one request, warm, at ${RATE:-2000} requests a second, with task=memory"
    start_database
    for ((turn = 0; turn < (LAUNCHES + 2) / 3; turn++)); do
        time_requests memory-plain
        # The task traces requests just as this does.
        time_requests memory-unsampled "$flag,sample=100"
        time_requests memory-sampled "$flag,task=memory"
        "$TRACECAST" memory "$RUN_DIR/memory.tct" -n 1 --format json >"$RUN_DIR/memory.json" 2>/dev/null
        [[ $(json_value "$RUN_DIR/memory.json" sampling.samples) -gt 0 ]] || die "no allocations were sampled"
        json_value "$RUN_DIR/memory.json" sampling.lost_samples >>"$RUN_DIR/memory-lost"
        "$JAVA" "$HARNESS/bench/MeterCost.java" >>"$RUN_DIR/memory-meter"
    done
    stop_servers
    show memory-plain "without the agent" us
    show memory-unsampled "the same tracing, with no allocation sampled" us
    show memory-sampled "task=memory" us
    show_ratio "task=memory over no agent" memory-sampled memory-plain
    show_ratio "sampling alone: with it over without" memory-sampled memory-unsampled
    show memory-lost "samples lost" "  "
    show memory-meter "metering a request's bytes, in every trace" ns
}
