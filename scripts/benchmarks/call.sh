# shellcheck shell=bash
# The cost of one traced call.

bench_call() {
    local jdk launch recorded jfr=-XX:StartFlightRecording:settings=none,maxsize=0,filename=$RUN_DIR/calls.jfr
    if ! jdk=$(find_jdk 25); then
        echo "SKIPPED: call: JFR traces methods from JDK 25 on; set JAVA_HOME to one"
        return
    fi
    echo "One call of a small method: the calling thread's CPU time, on JDK 25"
    "$jdk/bin/javac" -Xlint:all -Werror -d "$RUN_DIR" "$HARNESS/bench/CallCost.java"
    local options="file=$RUN_DIR/calls.tct,overwrite,exact,include=CallCost::call"
    for ((launch = 0; launch < LAUNCHES; launch++)); do
        time_calls untraced "$jdk/bin/java"

        time_calls traced "$jdk/bin/java" "-agentpath:$AGENT=$options,root=CallCost::request"
        "$TRACECAST" tree "$RUN_DIR/calls.tct" --format json 2>/dev/null | tr -d ' \n' >"$RUN_DIR/tree.json"
        grep -q "\"CallCost::call\"[^}]*\"calls\":${CALLS}[,}]" "$RUN_DIR/tree.json" || die "the trace lacks some of the $CALLS calls"
        awk -v bytes="$(wc -c <"$RUN_DIR/calls.tct")" -v calls="$CALLS" 'BEGIN { print bytes / calls }' >>"$RUN_DIR/bytes"

        time_calls sampled "$jdk/bin/java" "-agentpath:$AGENT=$options,root=CallCost::request,timing=sampled"
        time_calls outside "$jdk/bin/java" "-agentpath:$AGENT=$options"

        time_calls jfr "$jdk/bin/java" \
            "$jfr,+jdk.MethodTrace#enabled=true,+jdk.MethodTrace#filter=CallCost::call,+jdk.MethodTrace#stackTrace=false"
        recorded=$("$jdk/bin/jfr" summary "$RUN_DIR/calls.jfr" | awk '$1 == "jdk.MethodTrace" { print $2 }')
        ((recorded > 0)) || die "JFR recorded no calls"
        awk -v recorded="$recorded" -v calls="$CALLS" 'BEGIN { print 100 * recorded / calls }' >>"$RUN_DIR/jfr-share"
    done
    show untraced "untraced" ns
    show outside "Tracecast, outside any request" ns
    show traced "Tracecast, wall and CPU time, to a file" ns
    show sampled "Tracecast, timing=sampled" ns
    show jfr "JFR's method trace, no stack traces" ns
    show_ratio "Tracecast's cost over JFR's" traced jfr untraced
    show_ratio "a sampled call's cost over a timed one's" sampled traced untraced
    show bytes "Tracecast's file, for a call" "B "
    show jfr-share "calls in JFR's file (Tracecast's has all)" "% "
}
