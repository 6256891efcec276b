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

# show_ratio LABEL SERIES OTHER [BASE]: of the medians, each less that of BASE.
show_ratio() {
    local base=0
    [[ -z ${4:-} ]] || base=$(median "$4")
    awk -v label="$1" -v one="$(median "$2")" -v other="$(median "$3")" -v base="$base" \
        'BEGIN { printf "  %-44s %8.2f\n", label, (one - base) / (other - base) }'
}

# time_calls SERIES JAVA FLAG...: one launch of CallCost. It sets CALLS to the number that it made.
time_calls() {
    local series=$1 nanos
    shift
    "$@" -cp "$RUN_DIR" CallCost >"$RUN_DIR/out"
    # shellcheck disable=SC2034 # Callers read it.
    read -r nanos CALLS < <(tail -n 1 "$RUN_DIR/out")
    echo "$nanos" >>"$RUN_DIR/$series"
}
