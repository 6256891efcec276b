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

# time_starts COUNT: of each side, in turns.
time_starts() {
    local turn
    for ((turn = 0; turn < $1; turn++)); do
        time_start time_start-plain
        time_start time_start-traced "-agentpath:$AGENT=file=$RUN_DIR/trade.tct,overwrite"
    done
}

bench_start() {
    echo "Trade's start, from its launch until it is ready"
    start_database
    # The first starts warm the database and the page cache.
    time_starts 2
    rm "$RUN_DIR"/time_start-*
    time_starts $((2 * LAUNCHES + 1))
    stop_servers
    show time_start-plain "without the agent" ms
    show time_start-traced "with it, at default settings" ms
    show_ratio "with over without" time_start-traced time_start-plain
}
