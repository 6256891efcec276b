# shellcheck shell=bash
# Series of measured figures, each a file in RUN_DIR, and the measurements that several benchmarks share.

# median SERIES: of the figures in that file of RUN_DIR.
median() {
    sort -g "$RUN_DIR/$1" | awk '{ all[NR] = $1 } END { print (all[int((NR + 1) / 2)] + all[int(NR / 2) + 1]) / 2 }'
}

# show SERIES LABEL UNIT
show() {
    sort -g "$RUN_DIR/$1" | awk -v label="$2" -v unit="$3" -v median="$(median "$1")" '
        NR == 1 { least = $1 }
        { most = $1 }
        END { printf "  %-44s %8.1f %s   (%.1f to %.1f in %d launches)\n", label, median, unit, least, most, NR }'
}

# show_goal LABEL FIGURE MOST
show_goal() {
    awk -v label="$1" -v figure="$2" -v most="$3" \
        'BEGIN { printf "  %-44s %8.2f      (the goal of at most %s is %s)\n", label, figure, most, figure <= most ? "met" : "missed" }'
}

# show_ratio LABEL SERIES OTHER [BASE [MOST]]: of the medians, each less that of BASE. MOST is its goal.
show_ratio() {
    local base=0 ratio
    [[ -z ${4:-} ]] || base=$(median "$4")
    ratio=$(awk -v one="$(median "$2")" -v other="$(median "$3")" -v base="$base" 'BEGIN { print (one - base) / (other - base) }')
    if [[ -n ${5:-} ]]; then
        show_goal "$1" "$ratio" "$5"
    else
        awk -v label="$1" -v ratio="$ratio" 'BEGIN { printf "  %-44s %8.2f\n", label, ratio }'
    fi
}

# time_launch SERIES COMMAND...: its wall time and its process's CPU time, in milliseconds.
time_launch() {
    local series=$1 wall user system TIMEFORMAT='%3R %3U %3S'
    shift
    { time "$@" >"$RUN_DIR/out" 2>&1; } 2>"$RUN_DIR/time" || die "$1 failed: $(cat "$RUN_DIR/out")"
    read -r wall user system < <(tr -d '.,' <"$RUN_DIR/time")
    echo $((10#$wall)) >>"$RUN_DIR/$series-wall"
    echo $((10#$user + 10#$system)) >>"$RUN_DIR/$series-cpu"
}
