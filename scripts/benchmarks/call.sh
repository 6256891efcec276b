# shellcheck shell=bash
# The cost of one traced call: beside the clock's own, beside the peers', on many threads, and outside any request.
# LAUNCHES is 15 here unless it is set. The peers, and the sides with many threads, have fewer.

declare -gA _CALL_PEER=(
    [jfr-trace]="JFR's method trace"
    [async-profiler]="async-profiler"
    [kieker]="Kieker"
    [opentelemetry]="OpenTelemetry"
    [jfr-timing]="JFR's method timing (totals only)"
    [glowroot]="Glowroot's timer (totals only)"
)
# A peer takes its turn after one launch in so many.
declare -gA _PEER_PERIOD=([jfr-trace]=3 [jfr-timing]=3 [async-profiler]=5 [kieker]=5 [opentelemetry]=5 [glowroot]=5)
# These record each call.
_TRACING_PEERS=(jfr-trace async-profiler kieker opentelemetry)
_MANY_THREADS=64

bench_call() {
    local jdk launch peer peers=() launches=${LAUNCHES_ASKED:-15}
    jdk=$(find_jdk 25) || jdk=$(dirname "$(realpath "$(command -v "${JAVA}c")")")/..
    for peer in "${_TRACING_PEERS[@]}" jfr-timing glowroot; do
        if _can_run_peer "$peer" "$jdk"; then
            peers+=("$peer")
        fi
    done
    compile_bench "$jdk/bin/javac" CallCost
    _build_stamp_cost
    echo "One call of a small method, on JDK $(java_version "$jdk")"
    for ((launch = 0; launch < launches; launch++)); do
        _launch_own_sides "$jdk/bin/java"
        if _is_due "$launch" "$launches" 3; then
            _launch_many_threads "$jdk/bin/java"
        fi
        for peer in "${peers[@]}"; do
            if _is_due "$launch" "$launches" "${_PEER_PERIOD[$peer]}"; then
                "calls_under_$peer" "$peer" "$jdk"
            fi
        done
    done
    stop_servers
    _show_calling_thread
    _show_whole_process "${peers[@]}"
    _show_many_threads
    _show_outside
}

# _is_due LAUNCH LAUNCHES PERIOD: in the middle of each period, or at the end of a run too short for that.
_is_due() {
    (($1 % $3 == $3 / 2 || ($1 == $2 - 1 && $1 < $3 / 2)))
}

_can_run_peer() {
    if [[ $1 != jfr-* ]]; then
        fetch_peer "$1"
    elif (($(java_version "$2") < 25)); then
        echo "SKIPPED: $1: JFR traces methods from JDK 25 on; set JAVA_HOME to one"
        return 1
    fi
}

_build_stamp_cost() {
    if [[ $(uname -m) == x86_64 ]]; then
        require cc
        cc -O2 -Wall -Wextra -Werror -o "$RUN_DIR/stamp_cost" "$HARNESS/bench/stamp_cost.c"
    else
        echo "SKIPPED: the time-stamp counter: only x86-64 has it"
    fi
}

_launch_own_sides() {
    time_calls untraced "$1" -Dcalls.warmUp=200 -Dcalls.measure=200

    [[ ! -x $RUN_DIR/stamp_cost ]] || "$RUN_DIR/stamp_cost" >>"$RUN_DIR/stamps"
    time_calls traced "$1" "$(tracing_calls)"
    require_all_calls
    note_kept traced "$TRACED_CALLS" "$(wc -c <"$RUN_DIR/calls.tct")"
    [[ ! -x $RUN_DIR/stamp_cost ]] || _note_launch

    time_calls sampled "$1" "$(tracing_calls timing=sampled)"
    require_all_calls
    note_kept sampled "$TRACED_CALLS" "$(wc -c <"$RUN_DIR/calls.tct")"

    time_calls outside "$1" "$(tracing_calls)" -Dcalls.outside=true -Dcalls.measure=200
    require_all_calls
}

# A line for the traced launch just made, with the time stamps that were read before it.
_note_launch() {
    local part figures=()
    for part in {all,fastest,slowest}.{thread_ns,gauge_ns}; do
        figures+=("$(json_value "$RUN_DIR/calls.json" "$part")")
    done
    echo "$(tail -n 1 "$RUN_DIR/stamps") ${figures[*]}" >>"$RUN_DIR/launches"
    tail -n 1 "$RUN_DIR/launches" | awk '{ print $2 / $1 }' >>"$RUN_DIR/over-stamps"
}

# With more busy threads than cores the writer gets too little of one, and requests are dropped. The second side has
# the room to keep them all.
_launch_many_threads() {
    local side
    for side in many: many-roomy:buffer=2g; do
        time_calls "${side%%:*}" "$1" "$(tracing_calls "${side#*:}")" "-Dcalls.threads=$_MANY_THREADS"
        count_traced_calls
        note_kept "${side%%:*}" "$TRACED_CALLS"
    done
}

# _added SERIES: the median of SERIES, less that of an untraced call.
_added() {
    awk -v side="$(median "$1")" -v base="$(median untraced)" 'BEGIN { print side - base }'
}

_show_calling_thread() {
    echo "CPU time of the calling thread"
    show untraced "untraced" ns
    show traced "Tracecast, wall and CPU time, to a file" ns
    show sampled "Tracecast, timing=sampled" ns
    show_ratio "a sampled call's cost over a timed one's" sampled traced untraced
    [[ ! -f $RUN_DIR/jfr-trace ]] || show_ratio "a timed call's cost over JFR's method trace" traced jfr-trace untraced 0.5
    [[ -f $RUN_DIR/stamps ]] || return 0
    show stamps "two bare reads of the time-stamp counter" ns
    show_goal "a traced call over those" "$(median over-stamps)" 1.4
    echo "That ratio in each launch, and in its fastest and slowest tenth of requests. In brackets: the time of a loop"
    echo "of arithmetic that ran between those requests, over its best."
    awk '{ print $2 / $1, $0 }' "$RUN_DIR/launches" | sort -g | awk '
        { line[NR] = $0; for (i = 4; i <= 8; i += 2) if (!best || $i < best) best = $i }
        END {
            printf "  %-15s%-15s%s\n", "launch", "fastest", "slowest"
            for (n = 1; n <= NR; n++) {
                split(line[n], f)
                for (i = 3; i <= 7; i += 2) printf "  %.2f (%.2f)%s", f[i] / f[2], f[i + 1] / best, i < 7 ? "  " : "\n"
            }
        }'
}

_show_whole_process() {
    local peer
    echo "CPU time of the whole process, but for the compiler"
    show untraced-process "untraced" ns
    _show_tracer traced Tracecast
    _show_tracer sampled "Tracecast, timing=sampled"
    for peer in "$@"; do
        _show_tracer "$peer" "${_CALL_PEER[$peer]}"
        show_ratio "  Tracecast's cost over this" traced-process "$peer-process" untraced-process
    done
    peer=$(for peer in "${_TRACING_PEERS[@]}"; do
        [[ ! -f $RUN_DIR/$peer ]] || echo "$(median "$peer-process") $peer"
    done | sort -g | awk 'NR == 1 { print $2 }')
    [[ -z $peer ]] || show_ratio "over the fastest tracing peer's, $peer" traced-process "$peer-process" untraced-process 0.5
}

_show_tracer() {
    show "$1-process" "$2" ns
    show "$1" "  on the calling thread" ns
    show "$1-kept" "  calls recorded" "% "
    [[ ! -f $RUN_DIR/$1-bytes ]] || show "$1-bytes" "  written for a call" "B "
}

_show_many_threads() {
    local side
    echo "CPU time of the whole process, with $_MANY_THREADS threads on $(nproc) cores"
    for side in "many:the default buffer" "many-roomy:buffer=2g"; do
        show "${side%%:*}-process" "${side#*:}" ns
        show "${side%%:*}" "  on the calling threads" ns
        show "${side%%:*}-kept" "  calls recorded" "% "
        if awk '$1 < 100 { exit 1 }' "$RUN_DIR/${side%%:*}-kept"; then
            show_ratio "  over one thread" "${side%%:*}-process" traced-process "" 1.2
        else
            show_ratio "  over one thread, but with calls lost" "${side%%:*}-process" traced-process
        fi
    done
}

_show_outside() {
    echo "CPU time of a thread outside any request"
    show outside "with probes" ns
    show_goal "more than untraced, in ns" "$(_added outside)" 2
}
