# shellcheck shell=bash
# The agent's memory with many busy threads: a JVM's peak resident size, less that of the same JVM without the agent.

_FOOTPRINT_THREADS=200
# The whole heap is resident from the start, so that how far it has been used does not count.
_FIXED_HEAP=(-Xms256m -Xmx256m -XX:+AlwaysPreTouch -XX:+UseSerialGC)

bench_footprint() {
    local launch flag="-agentpath:$AGENT=file=$RUN_DIR/footprint.tct,overwrite"
    echo "Peak resident memory with $_FOOTPRINT_THREADS busy threads"
    compile_bench "${JAVA}c" CallCost
    start_database
    for ((launch = 0; launch < (LAUNCHES + 2) / 3; launch++)); do
        _weigh_calls weight-calls-plain
        _weigh_calls weight-calls-traced "$(tracing_calls)"
        count_traced_calls
        note_kept weight-calls "$TRACED_CALLS"

        _weigh_trade weight-trade-plain
        _weigh_trade weight-trade-traced "$flag"
        "$TRACECAST" info "$RUN_DIR/footprint.tct" --format json >"$RUN_DIR/info.json" 2>/dev/null
        (($(json_value "$RUN_DIR/info.json" requests) > 0)) || die "Trade's trace holds no request"
    done
    stop_servers
    _show_weights weight-calls "threads that only make traced calls"
    show weight-calls-kept "  calls recorded" "% "
    _show_weights weight-trade "Trade, with a user for each thread"
}

# _weigh_calls SERIES FLAG...: these threads make events faster than the writer can take them, so they fill the buffer.
_weigh_calls() {
    time_calls "$1-time" "$JAVA" "${_FIXED_HEAP[@]}" "${@:2}" "-Dcalls.threads=$_FOOTPRINT_THREADS" -Dcalls.measure=3000
    json_value "$RUN_DIR/calls.json" peak_kb | awk '{ print $1 / 1024 }' >>"$RUN_DIR/$1"
}

# _weigh_trade SERIES FLAG...
_weigh_trade() {
    local threads
    start_trade "${_FIXED_HEAP[@]}" "${@:2}" -- --threads "$_FOOTPRINT_THREADS"
    run_load --users "$_FOOTPRINT_THREADS" --duration 20s >/dev/null || die "a request to Trade failed"
    threads=$(awk '$1 == "Threads:" { print $2 }' "/proc/${PID[trade]}/status")
    ((threads >= _FOOTPRINT_THREADS)) || die "the load kept only $threads of Trade's threads busy"
    awk '$1 == "VmHWM:" { print $2 / 1024 }' "/proc/${PID[trade]}/status" >>"$RUN_DIR/$1"
    stop_server trade
}

# _show_weights PREFIX LABEL
_show_weights() {
    show "$1-plain" "$2" MB
    show "$1-traced" "  with the agent" MB
    show_goal "  more, in MB" "$(awk -v with="$(median "$1-traced")" -v without="$(median "$1-plain")" 'BEGIN { print with - without }')" 64
}
