# shellcheck shell=bash
# The tools that Tracecast is compared with: fetching them, and running a server under one.
#
#     if peer_flags glowroot; then             # or opentelemetry; false, with a SKIPPED line, if it cannot be had
#         start_trade "${PEER_FLAGS[@]}"
#         run_load ...
#         peer_saw_requests glowroot           # while the JVM runs; ends the script unless requests were recorded
#         echo "$PEER_REQUESTS"                # how many were, since the JVM's start
#     fi
#
# Both take a second argument, INSTANCE, which is the peer's name by default. JVMs that run at the same time need
# different ones. Calling peer_flags again for an instance discards what it has recorded. Call them from the script's
# own shell, not from $(...): OpenTelemetry's spans go to a server, INSTANCE-sink, which stop_servers ends.

PEERS=$HARNESS/target/peers
declare -gA _PEER_ARTIFACT=(
    [async-profiler]=tools.profiler:async-profiler:4.6:jar
    [glowroot]=org.glowroot:glowroot-agent:0.14.0-beta.2:zip:dist
    [kieker]=net.kieker-monitoring:kieker:2.0.2:jar:bytebuddy
    [opentelemetry]=io.opentelemetry.javaagent:opentelemetry-javaagent:2.34.0:jar
)
declare -gA _PEER_MISSING=()

# peer_version NAME
peer_version() {
    cut -d: -f3 <<<"${_PEER_ARTIFACT[$1]}"
}

# fetch_peer NAME: sets PEER_FILE to the peer's jar or library, which Maven fetches the first time.
# If that fails it says so, once, and returns 1.
fetch_peer() {
    [[ -n ${_PEER_ARTIFACT[$1]:-} ]] || die "there is no peer '$1': choose from ${!_PEER_ARTIFACT[*]}"
    [[ -z ${_PEER_MISSING[$1]:-} ]] || return 1
    local folder machine
    folder=$PEERS/$1-$(peer_version "$1")
    machine=$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
    case $1 in
        async-profiler) PEER_FILE=$folder/linux-$machine/libasyncProfiler.so ;;
        glowroot) PEER_FILE=$folder/glowroot/glowroot.jar ;;
        *) PEER_FILE=$folder/agent.jar ;;
    esac
    [[ -d $folder ]] || _download_peer "$1" "$folder" || true
    if [[ ! -f $PEER_FILE ]]; then
        _PEER_MISSING[$1]=1
        echo "SKIPPED: $1: Maven could not fetch ${_PEER_ARTIFACT[$1]} for this machine"
        return 1
    fi
}

# The folder appears whole or not at all.
_download_peer() {
    local partial status=0
    mkdir -p "$PEERS" && partial=$(mktemp -d "$PEERS/partial.XXXXXX") || return 1
    harness_maven --non-recursive dependency:copy -Dartifact="${_PEER_ARTIFACT[$1]}" -DoutputDirectory="$partial" &&
        case $1 in
            async-profiler | glowroot) (cd "$partial" && "${JAVA%java}jar" xf ./*) ;;
            *) mv "$partial"/*.jar "$partial/agent.jar" ;;
        esac &&
        mv -T "$partial" "$2" || status=1
    rm -rf "$partial"
    return "$status"
}

# compile_bench JAVAC CLASS...: compiles programs of java-harness/bench into RUN_DIR, for Java 8 and later.
compile_bench() {
    local class sources=()
    for class in "${@:2}"; do
        sources+=("$HARNESS/bench/$class.java")
    done
    "$1" -Xlint:all,-options -Werror -source 8 -target 8 -d "$RUN_DIR" \
        -sourcepath "$HARNESS/bench:$HARNESS/launch/src/main/java" "${sources[@]}" || die "${*:2} did not compile: see above"
}

# peer_flags NAME [INSTANCE]: sets the array PEER_FLAGS to the JVM flags for a server under the peer, at its default
# settings but for addresses and folders. Its files go to RUN_DIR/INSTANCE.peer.
# shellcheck disable=SC2034 # Callers read it.
peer_flags() {
    local instance=${2:-$1}
    fetch_peer "$1" || return 1
    begin_run
    local folder=$RUN_DIR/$instance.peer
    rm -rf "$folder"
    mkdir "$folder"
    case $1 in
        glowroot)
            echo '{"web": {"bindAddress": "127.0.0.1", "port": 0}}' >"$folder/admin.json"
            PEER_FLAGS=("-javaagent:$PEER_FILE" -Dglowroot.{conf,data,log,tmp}.dir="$folder")
            ;;
        opentelemetry)
            [[ -f $RUN_DIR/SpanSink.class ]] || compile_bench "${JAVA}c" SpanSink
            stop_server "$instance-sink"
            start_server "$instance-sink" "${SUPPORT_PREFIX[@]}" "$JAVA" "${SUPPORT_FLAGS[@]}" -cp "$RUN_DIR" SpanSink
            # The cloud providers are off by default too. Each would ask the network where the JVM runs.
            PEER_FLAGS=("-javaagent:$PEER_FILE" "-Dotel.exporter.otlp.endpoint=http://127.0.0.1:${PORT[$instance-sink]}"
                -Dotel.resource.providers.{aws,azure,gcp}.enabled=false)
            ;;
        *) die "$1 has no default settings for a server: choose glowroot or opentelemetry" ;;
    esac
}

# peer_saw_requests NAME [INSTANCE]: sets PEER_REQUESTS to the number of web requests that the peer has recorded, and
# ends the script if that is none. OpenTelemetry exports every 5 s, so the last requests may be missing.
peer_saw_requests() {
    local instance=${2:-$1} deadline=$((SECONDS + 15))
    while true; do
        case $1 in
            glowroot)
                ask_glowroot "$instance" 'transaction/summaries?sort-order=total-time&limit=1' Web
                PEER_REQUESTS=$(json_value "$RUN_DIR/glowroot.json" overall.transactionCount) || exit 1
                ;;
            opentelemetry) PEER_REQUESTS=$(exported_spans "$instance" server) ;;
            *) die "$1 records no requests: choose glowroot or opentelemetry" ;;
        esac
        ((PEER_REQUESTS == 0)) || return 0
        ((SECONDS < deadline)) || die "$instance has recorded no request, so its cost means nothing: see the server's log"
        sleep 0.5
    done
}

# exported_spans INSTANCE KIND [NAME]: prints how many such spans have reached OpenTelemetry's sink.
exported_spans() {
    awk -v kind="$2" -v name="${3:-}" '
        $1 == "spans" && $3 == kind && (name == "" || $4 == name) { all += $2 }
        END { printf "%.0f\n", all }' "$RUN_DIR/$1-sink.log"
}

# ask_glowroot INSTANCE QUERY TRANSACTION_TYPE: puts its UI's answer about the last hour into RUN_DIR/glowroot.json.
ask_glowroot() {
    require curl
    local port now deadline=$((SECONDS + 60))
    # It starts its UI in the background.
    until port=$(grep -ohPs 'UI listening on 127\.0\.0\.1:\K\d+' "$RUN_DIR/$1.peer"/glowroot*.log); do
        ((SECONDS < deadline)) || die "$1 has no UI: $(tail -qn 5 "$RUN_DIR/$1.peer"/glowroot*.log)"
        sleep 0.2
    done
    now=$(date +%s)
    curl --silent --show-error --fail --compressed --noproxy '*' --max-time 60 --output "$RUN_DIR/glowroot.json" \
        "http://127.0.0.1:$port/backend/$2&agent-rollup-id=&transaction-type=$3&from=$((now - 3600))000&to=$((now + 120))000" ||
        die "$1 did not answer: it must still be running"
}
