# shellcheck shell=bash
# How soon the budget tames the broadest setting there is.

bench_budget() {
    local second
    echo "Trade's process CPU for a request after a start with include=*, over an untraced Trade's"
    start_database
    start_side plain
    start_side broad
    warm_sides plain broad
    time_pair budget-before broad
    # The start comes in the middle of the first load, as it would on a server in use.
    (sleep 5 && "$TRACECAST" start "${PID[broad]}" --include '*' -o "$RUN_DIR/budget.tct" --overwrite >/dev/null 2>&1) &
    local began=$((SECONDS + 5))
    for second in 20 40 80; do
        load_sides "broad plain" --rate "${RATE:-1000}" --users 16 --duration "$((began + second - SECONDS - 3))s"
        time_pair "budget-$second" broad
    done
    "$TRACECAST" status "${PID[broad]}" --format json >"$RUN_DIR/status.json"
    stop_servers
    show_pair budget-before "before the start"
    for second in 20 40 80; do
        show_pair "budget-$second" "from $second s after it"
    done
    echo "  $(json_value "$RUN_DIR/status.json" untraced_methods) methods lost their probes," \
        "and one request in $(json_value "$RUN_DIR/status.json" one_in) kept its calls"
}
