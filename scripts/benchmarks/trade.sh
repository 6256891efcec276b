# shellcheck shell=bash
# What tracing adds to a request, beside what the peers add, and whether the trace's figures leave that out.

declare -A TRADE_SIDES=(
    [twin]="a second untraced Trade"
    [paused]="Tracecast, paused"
    [traced]="Tracecast at default settings"
    [whole]="Tracecast with budget=off"
    [memory]="Tracecast with task=memory"
    [glowroot]="Glowroot"
    [opentelemetry]="OpenTelemetry"
)
declare -A BORN_MS=()

# start_trade_side NAME: fails if that is a peer which cannot be had.
start_trade_side() {
    local flag="-agentpath:$AGENT=file=$RUN_DIR/$1.tct,overwrite" flags=()
    case $1 in
        plain | twin) ;;
        paused) flags=("$flag,paused") ;;
        traced) flags=("$flag") ;;
        whole) flags=("$flag,budget=off") ;;
        memory) flags=("$flag,task=memory") ;;
        glowroot | opentelemetry)
            peer_flags "$1" || return 1
            flags=("${PEER_FLAGS[@]}")
            ;;
        *) die "there is no side '$1': choose SIDES from ${!TRADE_SIDES[*]}" ;;
    esac
    BORN_MS[$1]=$(date +%s%3N)
    # At the usual thresholds the code of rare requests is still being compiled after half a million requests.
    start_side "$1" -XX:CompileThresholdScaling=0.1 "${flags[@]}"
}

# read_window NAME BEGAN_MS: what that side's trace says of the load that began then.
read_window() {
    local from=$(($2 - BORN_MS[$1] + 4000)) key figures=()
    "$TRACECAST" info "$RUN_DIR/$1.tct" --from "${from}ms" --to "$((from + 8000))ms" --format json \
        >"$RUN_DIR/info.json" 2>/dev/null || die "the trace of $1 cannot be read"
    for key in coverage.request_cpu_ns coverage.lost_cpu_ns coverage.requests requests sampled_requests; do
        figures+=("$(json_value "$RUN_DIR/info.json" "$key")")
    done
    echo "${figures[*]} $(tail -n 1 "$RUN_DIR/$1-plain")" | awk -v series="$RUN_DIR/$1" '{
        print 100 * (($1 + $2) / $3 / 1000 / $6 - 1) >>(series "-reported")
        print $4 / $5 >>(series "-one-in")
    }'
}

check_trade_side() {
    case $1 in
        glowroot | opentelemetry) peer_saw_requests "$1" ;;
        memory)
            "$TRACECAST" memory "$RUN_DIR/memory.tct" -n 1 --format json >"$RUN_DIR/info.json" 2>/dev/null
            (($(json_value "$RUN_DIR/info.json" sampling.samples) > 0)) || die "no allocations were sampled"
            ;;
        whole)
            "$TRACECAST" info "$RUN_DIR/whole.tct" --format json >"$RUN_DIR/info.json" 2>/dev/null
            awk -v bytes="$(stat -c %s "$RUN_DIR/whole.tct")" -v calls="$(json_value "$RUN_DIR/info.json" calls)" \
                'BEGIN { print bytes / calls }' >>"$RUN_DIR/whole-bytes"
            ;;
    esac
}

bench_trade() {
    local name turn began sides=()
    echo "Trade's process CPU for a request at ${RATE:-1000} a second, over that of an untraced Trade beside it"
    start_database
    start_trade_side plain
    for name in ${SIDES:-twin paused traced whole memory glowroot opentelemetry}; do
        ! start_trade_side "$name" || sides+=("$name")
    done
    WARM_UP=${WARM_UP:-360} warm_sides plain "${sides[@]}"
    for name in "${sides[@]}"; do
        # A JVM that has been idle compiles again, and the budget has to find its sample anew.
        load_sides "$name plain" --rate "${RATE:-1000}" --users 16 --duration 20s
        for ((turn = 0; turn < (LAUNCHES + 1) / 2; turn++)); do
            began=$(date +%s%3N)
            time_pair "$name" "$name"
            [[ $name != traced && $name != whole ]] || read_window "$name" "$began"
        done
    done
    for name in "${sides[@]}"; do
        check_trade_side "$name"
        show_pair "$name" "${TRADE_SIDES[$name]}"
    done
    stop_servers
    for name in traced whole; do
        [[ ! -f $RUN_DIR/$name-reported ]] || show "$name-reported" "reported over untraced: ${TRADE_SIDES[$name]#* * }" %
    done
    [[ ! -f $RUN_DIR/traced-one-in ]] || show traced-one-in "requests for each that keeps its calls" "  "
    [[ ! -f $RUN_DIR/whole-bytes ]] || show whole-bytes "the file's bytes for a call, with budget=off" "  "
}
