# shellcheck shell=bash
# The size of a large trace's report, and how soon it can be used.

bench_report() {
    echo "The report in Chromium, for a small trace and a large one"
    require "${TRACECAST_TEST_CHROMIUM:-chromium}"
    cargo bench --quiet --locked -p tracecast --bench report | sed 's/^/  /'
}
