# shellcheck shell=bash
# Trade, its databases and its load.

# Commands put in front of java, such as (taskset -c 0): for Trade, and for everything else.
TRADE_PREFIX=()
SUPPORT_PREFIX=()
# JVM flags for the databases, the relay and the load generator.
SUPPORT_FLAGS=(-Xmx512m -XX:+UseSerialGC)

# start_database [NAME]: an empty H2 server, called "database" by default.
start_database() {
    start_server "${1:-database}" "${SUPPORT_PREFIX[@]}" "$JAVA" "${SUPPORT_FLAGS[@]}" \
        -jar "$HARNESS/database/target/database.jar"
}

# start_relay NAME TARGET_PORT DELAY [OPTION...]: a port that leads to TARGET_PORT, with DELAY added to each round trip.
start_relay() {
    start_server "$1" "${SUPPORT_PREFIX[@]}" "$JAVA" "${SUPPORT_FLAGS[@]}" \
        -cp "$HARNESS/database/target/database.jar" harness.database.LatencyRelay --target-port "$2" --delay "${@:3}"
}

# jdbc_url NAME: the URL of an H2 server, or of a relay to one.
jdbc_url() {
    echo "jdbc:h2:tcp://127.0.0.1:${PORT[$1]}/mem:harness"
}

# start_trade [JVM_FLAG...] [-- TRADE_OPTION...]: the server "trade", on "database" unless --jdbc-url is given.
start_trade() {
    local flags=() database=()
    while (($# > 0)) && [[ $1 != -- ]]; do
        flags+=("$1")
        shift
    done
    (($# == 0)) || shift
    [[ -z ${PORT[database]:-} ]] || database=(--jdbc-url "$(jdbc_url database)")
    start_server trade "${TRADE_PREFIX[@]}" "$JAVA" -Xmx512m "${flags[@]}" \
        -jar "$HARNESS/trade/target/trade.jar" "${database[@]}" "$@"
}

# run_load OPTION...: load on Trade, or on the --port given, watching the CPU of every running server.
run_load() {
    local name options=()
    [[ -z ${PORT[trade]:-} ]] || options=(--port "${PORT[trade]}")
    for name in "${!PID[@]}"; do
        options+=(--watch "$name=${PID[$name]}")
    done
    begin_run
    # In the background, because bash runs no trap until a foreground command has ended.
    "${SUPPORT_PREFIX[@]}" "$JAVA" "${SUPPORT_FLAGS[@]}" -XX:TieredStopAtLevel=1 \
        -jar "$HARNESS/loadgen/target/loadgen.jar" --owner $$ "${options[@]}" "$@" </dev/null &
    _CHILD['loadgen']=$!
    _STARTED=(loadgen "${_STARTED[@]}")
    local status=0
    wait "${_CHILD[loadgen]}" || status=$?
    unset '_CHILD[loadgen]'
    return "$status"
}
