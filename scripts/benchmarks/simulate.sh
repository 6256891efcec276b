# shellcheck shell=bash
# The speed of the simulator.

bench_simulate() {
    echo "The simulator, on one core"
    cargo run --quiet --locked --release -p tracecast-simulator --example visits | sed 's/^/  /'
}
