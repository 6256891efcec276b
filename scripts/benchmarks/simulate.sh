# shellcheck shell=bash
# The speed of the simulator.

bench_simulate() {
    local began
    echo "The simulator, on one core"
    cargo run --quiet --locked --release -p tracecast-simulator --example visits | sed 's/^/  /'

    echo "capacity, on a minute's trace of Trade and its watched database"
    start_database
    start_trade "-agentpath:$AGENT=file=$RUN_DIR/trade.tct,overwrite,watch=${PID[database]}"
    run_load --users 4 --duration 20s >/dev/null
    run_load --rate 1000 --duration 40s >/dev/null
    stop_servers
    began=$(date +%s%3N)
    "$TRACECAST" capacity "$RUN_DIR/trade.tct" --slo 'p90<20ms' >/dev/null
    echo "  $(($(date +%s%3N) - began)) ms, from the trace to the answer"
}
