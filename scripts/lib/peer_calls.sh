# shellcheck shell=bash
# CallCost under each peer. Each function is called with a series' name and a JDK's home. It makes one launch in which
# the peer instruments the same two methods as Tracecast does, and counts what the peer recorded.

# Probes in Java need longer for the compiler, and the most where they are many classes.
_JFR_LAUNCH=(-Dcalls.warmUp=800)
_LONG_LAUNCH=(-Dcalls.warmUp=2000 -Dcalls.measure=1000)

# _jfr_flag EVENT [SETTINGS]
_jfr_flag() {
    echo "-XX:StartFlightRecording:settings=none,maxsize=0,filename=$RUN_DIR/calls.jfr,+$1#enabled=true,+$1#filter=Traced::call;Traced::request${2:+,$2}"
}

# _note_jfr_file SERIES JDK: the file has an event for each call, and one for each request.
_note_jfr_file() {
    local events
    events=$("$2/bin/jfr" summary "$RUN_DIR/calls.jfr" | awk '$1 == "jdk.MethodTrace" { print $2 }')
    note_kept "$1" $((${events:-0} - $(json_value "$RUN_DIR/calls.json" requests))) "$(wc -c <"$RUN_DIR/calls.jfr")"
    rm "$RUN_DIR/calls.jfr"
}

calls_under_jfr-trace() {
    time_calls "$1" "$2/bin/java" "${_JFR_LAUNCH[@]}" "$(_jfr_flag jdk.MethodTrace +jdk.MethodTrace#stackTrace=false)"
    _note_jfr_file "$@"
}

calls_under_jfr-timing() {
    time_calls "$1" "$2/bin/java" "${_JFR_LAUNCH[@]}" "$(_jfr_flag jdk.MethodTiming +jdk.MethodTiming#period=endChunk)"
    note_kept "$1" "$("$2/bin/jfr" print --events jdk.MethodTiming "$RUN_DIR/calls.jfr" |
        awk '$1 == "method" { wanted = $3 ~ /^Traced.call\(/ } wanted && $1 == "invocations" { calls = $3 } END { print calls }')"
    rm "$RUN_DIR/calls.jfr"
}

# It cannot leave out the stack, so it is given the shortest.
calls_under_async-profiler() {
    fetch_peer async-profiler
    time_calls "$1" "$2/bin/java" \
        "-agentpath:$PEER_FILE=start,trace=Traced.call,trace=Traced.request,jstackdepth=1,jfr,file=$RUN_DIR/calls.jfr"
    _note_jfr_file "$@"
}

# Its binary files cost less than its default, text. Their records have one size, and name no method but by a number.
calls_under_kieker() {
    local folder=$RUN_DIR/kieker.peer writer=-Dkieker.monitoring.writer.filesystem.FileWriter bytes record_bytes=56
    fetch_peer kieker
    mkdir "$folder"
    KIEKER_SIGNATURES_INCLUDE=Traced \
        time_calls "$1" "$2/bin/java" "${_LONG_LAUNCH[@]}" "-javaagent:$PEER_FILE" -Dnet.bytebuddy.experimental=true \
        "$writer.customStoragePath=$folder" "$writer.maxEntriesInFile=10000000" \
        "$writer.logStreamHandler=kieker.monitoring.writer.filesystem.BinaryLogStreamHandler"
    grep -qs 'Traced.call(' "$folder"/*/kieker.map || die "Kieker recorded no calls: $(tail -qn 10 "$RUN_DIR"/calls.{out,log})"
    bytes=$(stat -c %s "$folder"/*/*.bin | awk '{ all += $1 } END { printf "%.0f", all }')
    note_kept "$1" $((bytes / record_bytes - $(json_value "$RUN_DIR/calls.json" requests))) "$bytes"
    rm -r "$folder"
}

# Its default queue of 2,048 spans would drop most of them. The sink's CPU time is not counted.
calls_under_opentelemetry() {
    peer_flags opentelemetry
    time_calls "$1" "$2/bin/java" "${_LONG_LAUNCH[@]}" "${PEER_FLAGS[@]}" \
        '-Dotel.instrumentation.methods.include=Traced[call,request]' \
        -Dotel.bsp.max.queue.size=1000000 -Dotel.bsp.max.export.batch.size=8192
    stop_server opentelemetry-sink
    note_kept "$1" "$(exported_spans opentelemetry internal Traced.call)" \
        "$(awk '$1 == "bytes" { all += $2 } END { printf "%.0f", all }' "$RUN_DIR/opentelemetry-sink.log")"
}

# A timer gives a count and a total in each request. Its totals are asked for while the JVM runs, which it does until
# its input ends. This version cannot parse the classes of JDK 25, so it runs on 17 if there is one.
calls_under_glowroot() {
    peer_flags glowroot
    cat >"$RUN_DIR/glowroot.peer/config.json" <<'END'
{"instrumentation": [
  {"className": "Traced", "methodName": "request", "methodParameterTypes": [".."], "captureKind": "transaction",
   "transactionType": "Calls", "transactionNameTemplate": "request", "timerName": "request"},
  {"className": "Traced", "methodName": "call", "methodParameterTypes": [".."], "captureKind": "timer", "timerName": "call"}
]}
END
    local input jvm jdk status=0
    jdk=$(find_jdk 17) || jdk=$2
    : >"$RUN_DIR/calls.out"
    exec {input}> >(exec "$jdk/bin/java" "${_LONG_LAUNCH[@]}" "${PEER_FLAGS[@]}" -Dcalls.stay=true -cp "$RUN_DIR" CallCost \
        >"$RUN_DIR/calls.out" 2>"$RUN_DIR/calls.log")
    jvm=$!
    until grep -q '^{"calls".*}}$' "$RUN_DIR/calls.out" || ! kill -0 "$jvm" 2>/dev/null; do
        sleep 0.2
    done
    note_calls "$1"
    (ask_glowroot glowroot 'transaction/average?auto-refresh=false' Calls) || status=1
    exec {input}>&-
    wait "$jvm"
    ((status == 0)) || exit 1
    note_kept "$1" "$(sed -n 's/.*"name":"call"[^}]*"count":\([0-9]*\).*/\1/p' "$RUN_DIR/glowroot.json")"
}
