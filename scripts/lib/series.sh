# shellcheck shell=bash
# Series of measured figures, each a file in RUN_DIR, and the measurements that several benchmarks share.

# median SERIES: of the figures in that file of RUN_DIR.
median() {
    sort -g "$RUN_DIR/$1" | awk '{ all[NR] = $1 } END { print (all[int((NR + 1) / 2)] + all[int(NR / 2) + 1]) / 2 }'
}

# show SERIES LABEL UNIT
show() {
    sort -g "$RUN_DIR/$1" | awk -v label="$2" -v unit="$3" -v median="$(median "$1")" '
        NR == 1 { least = $1 }
        { most = $1 }
        END { printf "  %-44s %8.1f %s   (%.1f to %.1f in %d launches)\n", label, median, unit, least, most, NR }'
}

# show_ratio LABEL SERIES OTHER [BASE]: of the medians, each less that of BASE.
show_ratio() {
    local base=0
    [[ -z ${4:-} ]] || base=$(median "$4")
    awk -v label="$1" -v one="$(median "$2")" -v other="$(median "$3")" -v base="$base" \
        'BEGIN { printf "  %-44s %8.2f\n", label, (one - base) / (other - base) }'
}

# time_calls SERIES JAVA FLAG...: one launch of CallCost. It sets CALLS to the number that it made.
time_calls() {
    local series=$1 nanos
    shift
    "$@" -cp "$RUN_DIR" CallCost >"$RUN_DIR/out"
    # shellcheck disable=SC2034 # Callers read it.
    read -r nanos CALLS < <(tail -n 1 "$RUN_DIR/out")
    echo "$nanos" >>"$RUN_DIR/$series"
}

# each_side FUNCTION COUNT: calls it in turns with a series' name, and then with the agent's flag too.
each_side() {
    local turn flag="-agentpath:$AGENT=file=$RUN_DIR/trade.tct,overwrite"
    for ((turn = 0; turn < $2; turn++)); do
        "$1" "$1-plain"
        "$1" "$1-traced" "$flag"
    done
}

# warm_trade FLAG...: starts Trade, and loads it until its compiler is done.
warm_trade() {
    start_trade "$@"
    run_load --users 4 --duration 40s >/dev/null
}

# time_window SERIES WARMUP: Trade's CPU time for a request, in microseconds, over 10 s of load after that much more.
time_window() {
    local cpu requests
    run_load --rate "${RATE:-2000}" --users 16 --warmup "$2" --duration 10s --json "$RUN_DIR/load.json" >/dev/null
    cpu=$(json_value "$RUN_DIR/load.json" processes.trade.cpu_ns)
    requests=$(json_value "$RUN_DIR/load.json" measured)
    awk -v cpu="$cpu" -v requests="$requests" 'BEGIN { print cpu / requests / 1000 }' >>"$RUN_DIR/$1"
}

# time_requests SERIES FLAG...: the same in a launch of its own.
time_requests() {
    warm_trade "${@:2}"
    time_window "$1" 5s
    stop_server trade
}
