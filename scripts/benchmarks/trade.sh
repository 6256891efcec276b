# shellcheck shell=bash
# What tracing adds to a request.

bench_trade() {
    echo "Trade's process CPU for one request, warm, at ${RATE:-2000} requests a second"
    start_database
    each_side time_requests $(((LAUNCHES + 2) / 3))
    stop_servers
    show time_requests-plain "without the agent" us
    show time_requests-traced "with it, at default settings" us
    show_ratio "with over without" time_requests-traced time_requests-plain
}
