# shellcheck shell=bash
# What 200 starts and stops leave behind.

# count_holdings SUFFIX: Trade's private memory and its descriptors, after a full collection.
count_holdings() {
    "${JAVA%java}jcmd" "${PID[cycled]}" GC.run >/dev/null
    awk '$1 == "RssAnon:" { print $2 / 1024 }' "/proc/${PID[cycled]}/status" >>"$RUN_DIR/cycles-memory-$1"
    find "/proc/${PID[cycled]}/fd" -mindepth 1 | wc -l >>"$RUN_DIR/cycles-descriptors-$1"
}

# cycle COUNT: starts and stops tracing that often, under a load that must not see an error.
cycle() {
    local turn
    rm -f "$RUN_DIR/turns"
    {
        for ((turn = 0; turn < $1; turn++)); do
            "$TRACECAST" start "${PID[cycled]}" -o "$RUN_DIR/cycle.tct" --overwrite >/dev/null 2>&1 || break
            "$TRACECAST" stop "${PID[cycled]}" >/dev/null 2>&1 || break
        done
        echo "$turn" >"$RUN_DIR/turns"
    } &
    until [[ -s $RUN_DIR/turns ]]; do
        run_load --port "${PORT[cycled]}" --rate 200 --users 8 --duration 5s >/dev/null || die "a request failed while tracing was switched"
    done
    [[ $(<"$RUN_DIR/turns") == "$1" ]] || die "tracing could not be switched after $(<"$RUN_DIR/turns") cycles"
}

bench_cycles() {
    echo "Trade under load, before and after 200 cycles of start and stop"
    start_database
    start_side plain -XX:+AlwaysPreTouch
    start_side cycled -XX:+AlwaysPreTouch
    warm_sides plain cycled
    time_pair cycles-before cycled
    time_pair cycles-before cycled
    cycle 50
    count_holdings 50
    cycle 150
    count_holdings 200
    warm_sides cycled
    time_pair cycles-after cycled
    time_pair cycles-after cycled
    stop_servers
    show_pair cycles-before "CPU over an untraced one, before"
    show_pair cycles-after "after"
    show cycles-memory-50 "private memory after 50 cycles" MB
    show cycles-memory-200 "after 200" MB
    show cycles-descriptors-50 "descriptors after 50 cycles" "  "
    show cycles-descriptors-200 "after 200" "  "
}
