# shellcheck shell=bash
# What 200 starts and stops leave behind.

# count_holdings SUFFIX: Trade's private memory and its descriptors, after a full collection.
count_holdings() {
    "${JAVA%java}jcmd" "${PID[trade]}" GC.run >/dev/null
    awk '$1 == "RssAnon:" { print $2 / 1024 }' "/proc/${PID[trade]}/status" >>"$RUN_DIR/cycles-memory-$1"
    find "/proc/${PID[trade]}/fd" -mindepth 1 | wc -l >>"$RUN_DIR/cycles-descriptors-$1"
}

# cycle COUNT: starts and stops tracing that often, under a load that must not see an error.
cycle() {
    local turn
    rm -f "$RUN_DIR/cycled"
    {
        for ((turn = 0; turn < $1; turn++)); do
            "$TRACECAST" start "${PID[trade]}" -o "$RUN_DIR/cycle.tct" --overwrite >/dev/null 2>&1 || break
            "$TRACECAST" stop "${PID[trade]}" >/dev/null 2>&1 || break
        done
        echo "$turn" >"$RUN_DIR/cycled"
    } &
    until [[ -s $RUN_DIR/cycled ]]; do
        run_load --rate 200 --users 8 --duration 5s >/dev/null || die "a request failed while tracing was switched"
    done
    [[ $(<"$RUN_DIR/cycled") == "$1" ]] || die "tracing could not be switched after $(<"$RUN_DIR/cycled") cycles"
}

bench_cycles() {
    echo "Trade under load, before and after 200 cycles of start and stop"
    start_database
    warm_trade -Xms512m -XX:+AlwaysPreTouch
    time_window cycles-before 5s
    time_window cycles-before 1s
    cycle 50
    count_holdings 50
    cycle 150
    count_holdings 200
    run_load --users 4 --duration 20s >/dev/null
    time_window cycles-after 1s
    time_window cycles-after 1s
    stop_servers
    show cycles-before "CPU for a request, before" us
    show cycles-after "after" us
    show_ratio "after over before" cycles-after cycles-before
    show cycles-memory-50 "private memory after 50 cycles" MB
    show cycles-memory-200 "after 200" MB
    show cycles-descriptors-50 "descriptors after 50 cycles" "  "
    show cycles-descriptors-200 "after 200" "  "
}
