# shellcheck shell=bash
# The measuring half of scripts/validate. It writes into OUT, for the application APP:
#   NAME.tct             a traced JVM's whole life
#   NAME.basis           the options of `tracecast model` for one stretch of such a trace
#   points               what was measured: name, setup, the basis to forecast it from, and its load
#   measured/NAME.N.json the load generator's figures in repeat N

SATURATING_USERS=64
POOL=10
LATENCY=5ms
# With one core the JVM would choose this collector anyway. A fixed heap keeps its pauses the same all along.
APP_FLAGS=(-XX:+UseSerialGC -Xms512m -Xmx512m)

# By application and mix: each request's name, weight and, for Spring, path and route.
declare -gA MIXES=(
    [trade.usual]="quote=40 home=20 portfolio=12 account=10 buy=5 sell=5 accountUpdate=4 logout=4"
    [trade.other]="quote=15 home=15 portfolio=30 account=10 buy=12 sell=12 accountUpdate=4 logout=2"
    [spring.usual]="owner=50 pet=25 cats=15 owners=10"
    [spring.other]="owner=25 pet=15 cats=15 owners=45"
)
declare -gA SPRING_PATHS=([owner]='/owners/{1..10}' [pet]='/owners/{1..10}/pets/dog' [cats]=/cats [owners]=/owners)
# By setup: its top throughput, when its JVM started, and the descriptor on which its client waits.
declare -gA TOP=() BORN=() CLIENT=()

progress() {
    echo "$(date +%T) $APP: $*" >&2
}

wanted() {
    [[ " ${CHANGES[*]} " == *" $1 "* && ($1 != replication || $APP == trade) ]]
}

# load SETUP OPTION...: on that setup's JVM. The setup "mix" is the usual JVM under the other mix.
load() {
    local server=$1 mix=${MIXES[$APP.usual]} entry options=()
    shift
    [[ $server != mix ]] || server=usual mix=${MIXES[$APP.other]}
    if [[ $APP == trade ]]; then
        options=(--mix "${mix// /,}")
    else
        for entry in $mix; do
            options+=(--get "$entry:${SPRING_PATHS[${entry%=*}]}")
        done
    fi
    run_load --port "${PORT[$server]}" "${options[@]}" "$@" >/dev/null
}

# start_app SETUP DATABASE [OPTION...]. One whose name starts with "traced" has the agent, at its default settings.
start_app() {
    local setup=$1 target=$2 agent=() watched=database:${PID[database]}
    shift 2
    if [[ $setup == traced* ]]; then
        start_client "$setup"
        [[ $setup != *replication ]] || watched+=";replication:${PID[sessions]}"
        agent=("-agentpath:$("$TRACECAST" agent-path)=file=$RUN_DIR/$setup.tct,watch=$watched;client:${_CHILD[$setup-client]}")
    fi
    BORN[$setup]=$(date +%s%3N)
    start_server "$setup" "${TRADE_PREFIX[@]}" "$JAVA" "${APP_FLAGS[@]}" "${agent[@]}" \
        -jar "$HARNESS/$APP/target/$APP.jar" --jdbc-url "$(jdbc_url "$target")" --pool "$POOL" "$@"
}

# start_client SETUP: a shell whose children are that setup's load generators, so that the agent can be told at the
# JVM's start which process to watch. It runs each line that it is sent as options of `load`.
start_client() {
    local orders answers
    mkfifo "$RUN_DIR/$1.orders" "$RUN_DIR/$1.answers"
    exec {orders}<>"$RUN_DIR/$1.orders" {answers}<>"$RUN_DIR/$1.answers"
    serve_orders "$1" <&"$orders" >&"$answers" &
    _CHILD[$1-client]=$!
    _STARTED=("$1-client" "${_STARTED[@]}")
    CLIENT[$1]="$orders $answers"
    taskset -cp "${SUPPORT_PREFIX[2]}" "$!" >/dev/null
}

serve_orders() {
    local port line options status
    while read -r -t 1800 port line; do
        PORT[$1]=$port status=0
        read -ra options <<<"$line"
        load "$1" "${options[@]}" --json "$RUN_DIR/traced.json" || status=$?
        echo "$status"
    done
}

# The CPU time of all running JVMs' compilers, in hundredths of a second.
compiler_time() {
    local pid
    for pid in "${PID[@]}"; do
        cat /proc/"$pid"/task/*/stat 2>/dev/null || true
    done | awk '/ CompilerThre/ { sum += $15 + $16 } END { print sum + 0 }'
}

# warm_up SETUP [MOST_SECONDS]: until the compilers take under 3% of a core. A few users leave them the CPU; many take
# the paths that only contention does.
warm_up() {
    local began=$SECONDS before round=0
    while ((SECONDS - began < ${2:-$WARM_UP})); do
        before=$(compiler_time)
        load "$1" --users "$SATURATING_USERS" --duration 1s --seed $((++round))
        load "$1" --users 3 --duration 5s --seed "$round"
        (($(compiler_time) - before >= 20)) || break
    done
    progress "$1 has warmed up for $((SECONDS - began)) s"
}

# find_top SETUP: the loads of its points are shares of this.
find_top() {
    load "$1" --users "$SATURATING_USERS" --warmup 2s --duration "${POINT_SECONDS}s" --json "$RUN_DIR/top.json"
    TOP[$1]=$(json_value "$RUN_DIR/top.json" throughput)
}

rate_of() {
    awk -v top="${TOP[$1]}" -v percent="$2" 'BEGIN { printf "%.0f", top * percent / 100 }'
}

# trace BASIS TRACED_SETUP RATE SECONDS
trace() {
    local orders answers status from
    read -r orders answers <<<"${CLIENT[$2]}"
    from=$(($(date +%s%3N) - BORN[$2] + 4000))
    echo "${PORT[$2]} --rate $3 --warmup 4s --duration $4s" >&"$orders"
    if ! read -r -t $(($4 + 120)) -u "$answers" status || ((status != 0)); then
        die "the traced load failed: see above"
    fi
    cp "$RUN_DIR/traced.json" "$OUT/measured/traced-$1.json"
    echo "$2.tct --from ${from}ms --to $((from + $4 * 1000))ms" \
        "--client-response $(json_value "$RUN_DIR/traced.json" response.mean_ns)ns" >"$OUT/$1.basis"
}

# add_point SETUP PERCENT|top BASIS
add_point() {
    local load="--users $SATURATING_USERS"
    [[ $2 == top ]] || load="--rate $(rate_of "$1" "$2")"
    echo "$1-$2 $1 $3 $load" >>"$OUT/points"
}

start_all() {
    local sessions
    start_database
    start_app usual database
    warm_up usual
    start_app traced database
    warm_up traced
    if wanted pool; then
        start_app pool database --pool $((POOL / 2))
        warm_up pool
    fi
    if wanted latency; then
        start_relay relay "${PORT[database]}" "$LATENCY"
        start_app latency relay
        # Its requests are too few to finish the compiler's work, and nearly all waiting.
        warm_up latency $((WARM_UP < 15 ? WARM_UP : 15))
    fi
    if wanted replication; then
        start_database sessions
        sessions=(--session-jdbc-url "$(jdbc_url sessions)")
        start_app replication database "${sessions[@]}"
        warm_up replication
        start_app traced-replication database "${sessions[@]}"
        warm_up traced-replication
    fi
}

plan_points() {
    local percent change
    find_top usual
    for percent in 15 50 70 85 top; do
        add_point usual "$percent" light
    done
    for change in mix pool latency replication; do
        if wanted "$change"; then
            find_top "$change"
            for percent in 50 top; do
                add_point "$change" "$percent" "$([[ $change == replication ]] && echo replicated || echo light)"
            done
        fi
    done
}

stage_measure() {
    local cores repeat name setup options
    require jdk taskset
    mapfile -t cores < <(taskset -cp $$ | sed 's/.*: //' | tr , '\n' | awk -F- '{ for (i = $1; i <= $NF; i++) print i }')
    ((${#cores[@]} >= 2)) || die "the experiment needs two cores, and this shell may use ${#cores[@]}"
    [[ ! -e $OUT ]] || die "$OUT exists: remove it, or name another --folder"
    TRADE_PREFIX=(taskset -c "${cores[0]}") SUPPORT_PREFIX=(taskset -c "${cores[1]}")
    build_harness trade "$APP"
    begin_run
    start_all
    [[ -z $PAUSE ]] || { progress "press Enter to measure" && read -r; }
    mkdir -p "$OUT/measured"
    { "$JAVA" -version 2>&1 | sed -n 1p; sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo; } >"$OUT/machine"
    plan_points

    progress tracing
    trace heavy traced "$(rate_of usual 75)" $(((TRACE_SECONDS + 2) / 3))
    ! wanted replication || trace replicated traced-replication "$(rate_of replication 30)" $(((TRACE_SECONDS + 1) / 2))
    trace light traced "$(rate_of usual 30)" "$TRACE_SECONDS"
    for setup in traced traced-replication; do
        stop_server "$setup"
        stop_server "$setup-client"
        [[ ! -f $RUN_DIR/$setup.tct ]] || mv "$RUN_DIR/$setup.tct" "$OUT"
    done

    # The points take turns, so that a change in the machine's mood shows in the spread of each.
    for ((repeat = 1; repeat <= REPEATS; repeat++)); do
        progress "measuring, round $repeat of $REPEATS"
        while read -r name setup _ options; do
            read -ra options <<<"$options"
            load "$setup" "${options[@]}" --warmup 2s --duration "${POINT_SECONDS}s" --seed $((repeat + 1)) \
                --json "$OUT/measured/$name.$repeat.json"
        done <"$OUT/points"
    done
    end_run
    progress measured
}
