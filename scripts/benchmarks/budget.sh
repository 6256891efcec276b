# shellcheck shell=bash
# How soon the budget tames the broadest setting there is.

bench_budget() {
    local turn
    echo "Trade's process CPU for one request, warm, at ${RATE:-2000} requests a second, after a start with include=*"
    start_database
    for ((turn = 0; turn < (LAUNCHES + 2) / 3; turn++)); do
        warm_trade
        time_window budget-before 5s
        "$TRACECAST" start "${PID[trade]}" --include '*' -o "$RUN_DIR/budget.tct" --overwrite >/dev/null 2>&1
        time_window budget-20 20s
        time_window budget-40 9s
        "$TRACECAST" status "${PID[trade]}" --format json >"$RUN_DIR/status.json"
        json_value "$RUN_DIR/status.json" untraced_methods >>"$RUN_DIR/budget-methods"
        json_value "$RUN_DIR/status.json" one_in >>"$RUN_DIR/budget-one-in"
        stop_server trade
    done
    stop_servers
    show budget-before "before" us
    show budget-20 "from 20 to 30 s after the start" us
    show budget-40 "from 40 to 50 s" us
    show_ratio "at 20 s, over before" budget-20 budget-before
    show_ratio "at 40 s, over before" budget-40 budget-before
    show budget-methods "methods that lost their probes" "  "
    show budget-one-in "requests for each that keeps its calls" "  "
}
