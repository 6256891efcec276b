# shellcheck shell=bash
# How fast `tree` reads a long trace, in how much memory, and how that compares with `jfr view`.

# time_reader SERIES CALLS COMMAND...: its CPU time on all threads, the calls in a second of that, and its peak memory.
time_reader() {
    local series=$RUN_DIR/$1 calls=$2
    shift 2
    # Bash has the finer clock, and GNU time has the memory.
    time_launch reader "$(type -P time)" -f %M -o "$RUN_DIR/peak" "$@"
    tail -n 1 "$RUN_DIR/reader-cpu" | tee -a "$series-cpu" | awk -v calls="$calls" '{ print calls / $1 / 1000 }' >>"$series-rate"
    awk '{ print $1 / 1024 }' "$RUN_DIR/peak" >>"$series-peak"
}

# run_shop NAME CALLS JAVA FLAG...: leaves the program's own count of each method's calls in NAME.counts.
run_shop() {
    "${@:3}" -cp "$RUN_DIR/shop" Shop "$2" | grep '^Layer' | sort >"$RUN_DIR/$1.counts"
}

shop_calls() {
    awk '{ calls += $2 } END { printf "%.0f\n", calls }' "$RUN_DIR/$1.counts"
}

# trace_shop NAME CALLS JAVA: records NAME.tct, and checks that its tree has every call.
trace_shop() {
    local trace=$RUN_DIR/$1.tct
    run_shop "$@" "-agentpath:$AGENT=file=$trace,exact,include=Layer*,root=Layer0::*,buffer=1g"
    "$TRACECAST" tree "$trace" --format csv | tr -d '\r' >"$RUN_DIR/$1.csv"
    awk -F, '
        NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
        { calls[$column["method"]] += $column["calls"] }
        END { for (method in calls) printf "%s %.0f\n", method, calls[method] }
    ' "$RUN_DIR/$1.csv" | sort | cmp -s - "$RUN_DIR/$1.counts" || die "the tree of $trace differs from the program's own counts"
}

bench_tree() {
    local jdk launch layers recorded calls=${CALLS_TO_READ:-100000000} recording=$RUN_DIR/shop.jfr
    if ! jdk=$(find_jdk 25) || ! type -P time >/dev/null; then
        echo "SKIPPED: tree: it needs GNU time, and a JDK 25 for JFR's method trace; set JAVA_HOME to one"
        return
    fi
    echo "Reading a trace: CPU time on all threads, with the file in the page cache"
    mkdir "$RUN_DIR/shop"
    "$jdk/bin/java" "$HARNESS/bench/ShopSource.java" >"$RUN_DIR/shop/Shop.java"
    "$jdk/bin/javac" -d "$RUN_DIR/shop" "$RUN_DIR/shop/Shop.java"
    trace_shop long "$calls" "$jdk/bin/java"
    trace_shop short $((calls / 10)) "$jdk/bin/java"

    layers=$(cut -d: -f1 "$RUN_DIR/short.counts" | uniq | paste -sd';')
    run_shop jfr $((calls / 10)) "$jdk/bin/java" \
        "-XX:StartFlightRecording:settings=none,maxsize=0,filename=$recording,+jdk.MethodTrace#enabled=true,+jdk.MethodTrace#stackTrace=true,+jdk.MethodTrace#filter=$layers"
    recorded=$("$jdk/bin/jfr" summary "$recording" | awk '$1 == "jdk.MethodTrace" { print $2 }')
    ((recorded > 0)) || die "JFR recorded no calls"

    for ((launch = 0; launch < LAUNCHES; launch++)); do
        time_reader tree-long "$(shop_calls long)" "$TRACECAST" tree "$RUN_DIR/long.tct"
        time_reader tree-short "$(shop_calls short)" "$TRACECAST" tree "$RUN_DIR/short.tct"
        if ((launch % 5 == 0)); then
            time_reader view "$recorded" "$jdk/bin/jfr" view method-calls "$recording"
            grep -q 'Layer1\.m' "$RUN_DIR/out" || die "jfr view showed no calls: $(cat "$RUN_DIR/out")"
        fi
    done

    "$TRACECAST" info "$RUN_DIR/long.tct" --format json >"$RUN_DIR/info.json" 2>/dev/null
    echo "  $(shop_calls long) calls of $(wc -l <"$RUN_DIR/long.counts") methods in $(json_value "$RUN_DIR/info.json" requests) requests," \
        "on $(($(wc -l <"$RUN_DIR/long.csv") - 1)) paths"
    show tree-long-rate "tree: millions of calls a second" "  "
    show tree-long-cpu "  CPU time" ms
    show tree-long-peak "  peak memory" MB
    echo "  $(shop_calls short) calls, of which JFR's file has $recorded"
    show tree-short-cpu "tree: CPU time" ms
    show tree-short-peak "  peak memory" MB
    show view-cpu "jfr view method-calls: CPU time" ms
    show view-peak "  peak memory" MB
    show_ratio "tree's calls a second over jfr view's" tree-short-rate view-rate
    show_ratio "ten times the calls: time" tree-long-cpu tree-short-cpu
    show_ratio "ten times the calls: memory" tree-long-peak tree-short-peak
}
