# shellcheck shell=bash
# Trade's CPU time for a request, beside that of an untraced Trade under the same load at the same moment.
# A shared host changes its speed from one minute to the next, by far more than a tracer costs.

# start_side NAME FLAG...: a Trade of that name. All share the database.
start_side() {
    start_server "$1" "$JAVA" -Xms512m -Xmx512m "${@:2}" \
        -jar "$HARNESS/trade/target/trade.jar" --jdbc-url "$(jdbc_url database)"
}

# load_sides "NAME..." OPTION...: the same load on each at once. The figures go to RUN_DIR/NAME.json.
load_sides() {
    local name load loads=()
    for name in $1; do
        run_load --port "${PORT[$name]}" --json "$RUN_DIR/$name.json" "${@:2}" >/dev/null &
        loads+=($!)
    done
    for load in "${loads[@]}"; do
        wait "$load" || die "a request failed: see above"
    done
}

# compiler_ms NAME: the CPU time of that JVM's compilers so far.
compiler_ms() {
    cat /proc/"${PID[$1]}"/task/*/stat 2>/dev/null |
        awk -v hertz="$(getconf CLK_TCK)" '/ CompilerThre/ { sum += $15 + $16 } END { print int(sum * 1000 / hertz) }'
}

# warm_sides NAME...: loads each until its compilers take under 2% of a core, or for WARM_UP seconds of load.
warm_sides() {
    local name seconds busy=("$@")
    local -A before=()
    for ((seconds = 0; seconds < ${WARM_UP:-180} && ${#busy[@]} > 0; seconds += 15)); do
        for name in "${busy[@]}"; do
            before[$name]=$(compiler_ms "$name")
        done
        load_sides "${busy[*]}" --users 3 --duration 15s --seed $((seconds + 1))
        set -- "${busy[@]}"
        busy=()
        for name in "$@"; do
            (($(compiler_ms "$name") - before[$name] < 300)) || busy+=("$name")
        done
    done
    ((${#busy[@]} == 0)) || echo "  the compilers of ${busy[*]} were still at work after $seconds s"
}

# time_pair SERIES NAME [WARMUP]: 10 s of load on NAME and on "plain". It adds to the series SERIES, in microseconds
# for a request; to SERIES-over, in percent more than plain's; and to SERIES-compiler, the compilers' part of that.
time_pair() {
    local name figures=() compiled=()
    for name in "$2" plain; do
        compiled+=("$(compiler_ms "$name")")
    done
    load_sides "$2 plain" --rate "${RATE:-1000}" --users 16 --warmup "${3:-2}s" --duration 10s
    for name in "$2" plain; do
        figures+=("$(json_value "$RUN_DIR/$name.json" "processes.$name.cpu_ns")")
        figures+=("$(json_value "$RUN_DIR/$name.json" measured)" "$(compiler_ms "$name")")
    done
    echo "${figures[*]} ${compiled[*]}" | awk -v series="$RUN_DIR/$1" -v measured_share="$((1000 / (10 + ${3:-2})))" '{
        one = $1 / $2; plain = $4 / $5
        print one / 1000 >>series
        print plain / 1000 >>(series "-plain")
        print 100 * (one / plain - 1) >>(series "-over")
        print measured_share * (($3 - $7) - ($6 - $8)) * 1e6 / $4 >>(series "-compiler")
    }'
}

# show_pair SERIES LABEL
show_pair() {
    sort -g "$RUN_DIR/$1-over" | awk -v label="$2" -v over="$(median "$1-over")" -v one="$(median "$1")" \
        -v plain="$(median "$1-plain")" -v compiler="$(median "$1-compiler")" '
        NR == 1 { least = $1 }
        { most = $1 }
        END {
            printf "  %-32s %+6.1f%%   (%+.1f to %+.1f in %d windows; compilers %+.1f; %.0f us beside %.0f)\n",
                label, over, least, most, NR, compiler, one, plain
        }'
}
