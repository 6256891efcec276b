# shellcheck shell=bash
# The measuring half of scripts/validate. It writes into OUT, for the application APP:
#   SETUP.tct            a traced JVM's whole life
#   BASIS.stretches      for each traced stretch: the setup, its start and end in ms since 1970, the clients' mean response
#   points               what was measured: name, setup, the basis to forecast it from, and its load
#   measured/NAME.N.json the load generator's figures in round N
#   host                 for each round: the time of a fixed loop beside each point, and the compilers' share of a core
#   latency              what the relay adds to a round trip, in ns

# By setup: its top throughput.
declare -gA TOP=()
# The seconds that are kept for forecasting.
FORECASTING=40

milliseconds() {
    date +%s%3N
}

# middle: the median of the numbers on standard input.
middle() {
    sort -g | awk '{ list[NR] = $1 } END { printf "%.0f\n", (list[int((NR + 1) / 2)] + list[int(NR / 2) + 1]) / 2 }'
}

# The microseconds that the server's core takes for work that never changes.
time_fixed_loop() {
    local began
    began=$(date +%s%6N)
    "${TRADE_PREFIX[@]}" awk 'BEGIN { for (i = 0; i < 300000; i++) seen[i % 5000] += i }'
    echo $(($(date +%s%6N) - began))
}

# measure SETUP FILE OPTION...: behind the relay requests are few, so it takes twice as long.
measure() {
    local setup=$1 file=$2 times=1
    shift 2
    [[ $setup != latency ]] || times=2
    load "$setup" "$@" --warmup $((500 * times))ms --duration $((POINT_MS * times))ms --json "$file" || rm -f "$file"
}

rate_of() {
    echo $((TOP[$1] * $2 / 100))
}

# trace BASIS TRACED_SETUP RATE LEAD_MS MS ROUND: the agent's budget settles during the lead.
trace() {
    local from=$(($(milliseconds) + $4)) file=$OUT/measured/traced-$1.$6.json
    if load "$2" --rate "$3" --warmup "$4ms" --duration "$5ms" --seed $((1000 + $6)) --json "$file"; then
        echo "$2 $from $((from + $5)) $(json_value "$file" response.mean_ns)" >>"$OUT/$1.stretches"
    else
        rm -f "$file"
    fi
}

# add_point SETUP PERCENT|top BASIS
add_point() {
    local load="--users $SATURATING_USERS"
    [[ $2 == top ]] || load="--rate $(rate_of "$1" "$2")"
    echo "$1-$2 $1 $3 $load" >>"$OUT/points"
}

# A setup's loads are shares of the median of three top throughputs, which serve for nothing else.
plan_points() {
    local setups=(usual) setup try percent file
    for setup in mix pool latency replication; do
        ! wanted "$setup" || setups+=("$setup")
    done
    for try in 1 2 3; do
        for setup in "${setups[@]}"; do
            POINT_MS=1000 measure "$setup" "$RUN_DIR/top-$setup.$try" --users "$SATURATING_USERS"
        done
    done
    for setup in "${setups[@]}"; do
        TOP[$setup]=$(for file in "$RUN_DIR/top-$setup".*; do json_value "$file" throughput; done | middle)
        for percent in $([[ $setup == usual ]] && echo 15 30 50 70 85 || echo 50) top; do
            add_point "$setup" "$percent" "$([[ $setup == replication ]] && echo replicated || echo light)"
        done
    done
}

# The traced stretches and the points take turns, so that both meet the host in the same minutes.
run_round() {
    local round=$1 began compiled name setup options
    began=$(milliseconds) compiled=$(compiler_time "${JVMS[@]}")
    trace light traced "$(rate_of usual 30)" 2000 "$TRACE_MS" "$round"
    trace heavy traced "$(rate_of usual 75)" 1000 $((TRACE_MS * 5 / 8)) "$round"
    ! wanted replication || trace replicated traced-replication "$(rate_of replication 30)" 2000 $((TRACE_MS * 3 / 4)) "$round"
    while read -r name setup _ options; do
        read -ra options <<<"$options"
        measure "$setup" "$OUT/measured/$name.$round.json" "${options[@]}" --seed $((round + 1))
        echo "$round loop $(time_fixed_loop)" >>"$OUT/host"
    done <"$OUT/points"
    echo "$round compilers $((($(compiler_time "${JVMS[@]}") - compiled) * 10000 / ($(milliseconds) - began)))" >>"$OUT/host"
}

# It makes REPEATS rounds, or else as many as end by DEADLINE, and at least two.
stage_measure() {
    local round=0 began setup
    require jdk taskset
    choose_cores
    build_harness trade "$APP"
    begin_run
    start_all
    warm_up
    mkdir -p "$OUT/measured"
    { "$JAVA" -version 2>&1 | sed -n 1p; sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo; } >"$OUT/machine"
    if wanted latency; then
        "${TRADE_PREFIX[@]}" "$JAVA" -cp "$HARNESS/database/target/lib/*" "$HARNESS/bench/RoundTrip.java" \
            "$(jdbc_url database)" "$(jdbc_url relay)" >"$OUT/latency"
    fi
    plan_points
    began=$SECONDS
    while ((round < 2 || (REPEATS > 0 ? round < REPEATS : SECONDS + (SECONDS - began) / round + FORECASTING < DEADLINE))); do
        progress "round $((++round))"
        run_round "$round"
    done
    for setup in traced traced-replication; do
        stop_server "$setup"
        [[ ! -f $RUN_DIR/$setup.tct ]] || mv "$RUN_DIR/$setup.tct" "$OUT"
    done
    end_run
}
