# shellcheck shell=bash
# Starting servers, and ending them by process id however the script ends.

# By server name: the port, the JVM's process id, and the id of the child (the JVM, or a wrapper around it).
declare -gA PORT=() PID=() _CHILD=()
_STARTED=()

# begin_run: makes the folder RUN_DIR for port files and logs, and sets the traps that clean up.
# Starting a server calls it. Call these functions from the script's own shell, not from $(...) or a pipeline.
begin_run() {
    [[ -z ${_RUN_BEGUN:-} ]] || return 0
    _RUN_BEGUN=1
    RUN_DIR=$(mktemp -d "${TMPDIR:-/tmp}/tracecast-run.XXXXXX") || die "cannot make a temporary folder: check TMPDIR"
    trap end_run EXIT
    trap 'exit 129' HUP
    trap 'exit 130' INT
    trap 'exit 143' TERM
}

# end_run: stops every server and removes RUN_DIR. A script with an EXIT trap of its own calls it from there.
end_run() {
    [[ -n ${_RUN_BEGUN:-} ]] || return 0
    stop_servers
    rm -rf "$RUN_DIR"
    _RUN_BEGUN=
}

# start_server NAME COMMAND...: runs a server of the harness, waits until it is ready, and sets PORT[NAME] and
# PID[NAME]. Its output goes to RUN_DIR/NAME.log.
start_server() {
    local name=$1 deadline=$((SECONDS + ${START_TIMEOUT:-120}))
    shift
    begin_run
    [[ -z ${_CHILD[$name]:-} ]] || die "a server called $name is running: stop it first"
    local port_file=$RUN_DIR/$name.port log=$RUN_DIR/$name.log
    rm -f "$port_file"
    "$@" --port-file "$port_file" --owner $$ </dev/null >"$log" 2>&1 &
    _CHILD[$name]=$!
    _STARTED=("$name" "${_STARTED[@]}")
    until [[ -f $port_file ]]; do
        if ! kill -0 "${_CHILD[$name]}" 2>/dev/null || ((SECONDS > deadline)); then
            cat "$log" >&2
            die "$name ended, or was not ready in ${START_TIMEOUT:-120} s (START_TIMEOUT): its output is above"
        fi
        sleep 0.05
    done
    # shellcheck disable=SC2034 # Callers read it.
    PORT[$name]=$(<"$port_file")
    PID[$name]=$(<"$port_file.pid")
}

# stop_server NAME: sends SIGTERM and waits, so that an agent finishes its trace. After 30 s it sends SIGKILL.
stop_server() {
    local name=$1 deadline=$((SECONDS + 30))
    local child=${_CHILD[$name]:-}
    [[ -n $child ]] || return 0
    local jvm=${PID[$name]:-$child}
    if kill -0 "$child" 2>/dev/null; then
        kill "$jvm" 2>/dev/null || true
    fi
    while kill -0 "$child" 2>/dev/null; do
        if ((SECONDS > deadline)); then
            echo "warning: $name did not stop in 30 s, and was killed" >&2
            kill -KILL "$jvm" "$child" 2>/dev/null || true
            break
        fi
        sleep 0.05
    done
    wait "$child" 2>/dev/null || true
    unset "_CHILD[$name]" "PID[$name]" "PORT[$name]"
}

# stop_servers: stops them all, the last started first.
stop_servers() {
    local name
    for name in "${_STARTED[@]}"; do
        stop_server "$name"
    done
    _STARTED=()
}
