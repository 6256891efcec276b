# shellcheck shell=bash
# Launches of CallCost, and the check that Tracecast's trace holds their calls.

# time_calls SERIES JAVA FLAG...: one launch. It adds a call's cost on its thread to SERIES, and in the whole process to
# SERIES-process. It sets CALLS to the number that it made in requests, and leaves its report in RUN_DIR/calls.json.
time_calls() {
    "${@:2}" -cp "$RUN_DIR" CallCost >"$RUN_DIR/calls.out" 2>"$RUN_DIR/calls.log" </dev/null ||
        die "the launch for '$1' failed: $(tail -qn 10 "$RUN_DIR"/calls.{out,log})"
    note_calls "$1"
}

# note_calls SERIES: the same for a launch whose output is in RUN_DIR/calls.out.
note_calls() {
    grep '^{"calls"' "$RUN_DIR/calls.out" >"$RUN_DIR/calls.json" ||
        die "the launch for '$1' gave no figures: $(tail -qn 10 "$RUN_DIR"/calls.{out,log})"
    CALLS=$(json_value "$RUN_DIR/calls.json" calls)
    json_value "$RUN_DIR/calls.json" all.thread_ns >>"$RUN_DIR/$1"
    json_value "$RUN_DIR/calls.json" process_ns >>"$RUN_DIR/$1-process"
}

# note_kept SERIES RECORDED [BYTES]: adds the percentage of the last launch's calls that its tracer recorded to
# SERIES-kept, and the bytes for each to SERIES-bytes. It ends the script if there were none.
note_kept() {
    ((${2:-0} > 0)) || die "the launch for '$1' recorded no calls: $(tail -qn 10 "$RUN_DIR"/calls.{out,log})"
    awk -v kept="$2" -v calls="$CALLS" 'BEGIN { print 100 * kept / calls }' >>"$RUN_DIR/$1-kept"
    [[ -z ${3:-} ]] || awk -v kept="$2" -v bytes="$3" 'BEGIN { print bytes / kept }' >>"$RUN_DIR/$1-bytes"
}

# tracing_calls [SETTING]: prints the JVM flag that traces every call into RUN_DIR/calls.tct.
tracing_calls() {
    echo "-agentpath:$AGENT=file=$RUN_DIR/calls.tct,overwrite,exact,include=Traced::call,root=Traced::request${1:+,$1}"
}

# count_traced_calls: sets TRACED_CALLS to the number in that trace, and leaves its tree in RUN_DIR/tree.json.
count_traced_calls() {
    "$TRACECAST" tree "$RUN_DIR/calls.tct" --format json 2>"$RUN_DIR/tree.log" | tr -d ' \n' >"$RUN_DIR/tree.json" ||
        die "the trace cannot be read: $(<"$RUN_DIR/tree.log")"
    TRACED_CALLS=$(sed -n 's/.*"Traced::call"[^}]*"calls":\([0-9]*\)[,}].*/\1/p' "$RUN_DIR/tree.json")
}

# require_all_calls: ends the script unless that trace holds every call of the last launch's requests, and no more.
require_all_calls() {
    count_traced_calls
    [[ $TRACED_CALLS == "$CALLS" ]] || die "the trace holds ${TRACED_CALLS:-none} of $CALLS calls: $(<"$RUN_DIR/tree.log")"
}
