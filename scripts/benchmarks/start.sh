# shellcheck shell=bash
# What the agent adds to a server's start.

time_start() {
    local began ready
    began=$(date +%s%N)
    start_trade "${@:2}"
    ready=$(date -r "$RUN_DIR/trade.port" +%s%N)
    stop_server trade
    echo $(((ready - began) / 1000000)) >>"$RUN_DIR/$1"
}

bench_start() {
    echo "Trade's start, from its launch until it is ready"
    start_database
    # The first starts warm the database and the page cache.
    each_side time_start 2
    rm "$RUN_DIR"/time_start-*
    each_side time_start $((2 * LAUNCHES + 1))
    stop_servers
    show time_start-plain "without the agent" ms
    show time_start-traced "with it, at default settings" ms
    show_ratio "with over without" time_start-traced time_start-plain
}
