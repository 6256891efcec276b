# shellcheck shell=bash
# The servers of scripts/validate and their load. A setup is a JVM of the application APP, or "mix", which is the usual
# JVM under the other mix.

SATURATING_USERS=64
POOL=10
LATENCY=5ms
# With one core the JVM would choose this collector anyway. A fixed heap that is touched at the start costs the same all
# along. Lower thresholds bring the rarer requests to their final code within the warm-up.
STEADY_FLAGS=(-XX:+UseSerialGC -Xms512m -Xmx512m -XX:+AlwaysPreTouch -XX:CompileThresholdScaling=0.25)

# By application and mix: each request's name and weight.
declare -gA MIXES=(
    [trade.usual]="quote=40 home=20 portfolio=12 account=10 buy=5 sell=5 accountUpdate=4 logout=4"
    [trade.other]="quote=15 home=15 portfolio=30 account=10 buy=12 sell=12 accountUpdate=4 logout=2"
    [spring.usual]="owner=50 pet=25 cats=15 owners=10"
    [spring.other]="owner=25 pet=15 cats=15 owners=45"
)
declare -gA SPRING_PATHS=([owner]='/owners/{1..10}' [pet]='/owners/{1..10}/pets/dog' [cats]=/cats [owners]=/owners)
JVMS=()

progress() {
    echo "$(date +%T) $APP: $*" >&2
}

wanted() {
    [[ " ${CHANGES[*]} " == *" $1 "* && ($1 != replication || $APP == trade) ]]
}

# The server gets one core, and all else another.
choose_cores() {
    local cores
    mapfile -t cores < <(taskset -cp $$ | sed 's/.*: //' | tr , '\n' | awk -F- '{ for (i = $1; i <= $NF; i++) print i }')
    ((${#cores[@]} >= 2)) || die "the experiment needs two cores, and this shell may use ${#cores[@]}"
    TRADE_PREFIX=(taskset -c "${cores[0]}") SUPPORT_PREFIX=(taskset -c "${cores[1]}")
}

# One JVM makes all the loads, so that it is warm in each, and the agent can watch it.
start_client() {
    mkfifo "$RUN_DIR/orders" "$RUN_DIR/answers"
    "${SUPPORT_PREFIX[@]}" "$JAVA" "${SUPPORT_FLAGS[@]}" -XX:TieredStopAtLevel=1 -cp "$HARNESS/loadgen/target/loadgen.jar" \
        harness.load.Series --owner $$ <"$RUN_DIR/orders" >"$RUN_DIR/answers" &
    _CHILD['client']=$!
    _STARTED=(client "${_STARTED[@]}")
    exec {ORDERS}>"$RUN_DIR/orders" {ANSWERS}<"$RUN_DIR/answers"
}

# load SETUP OPTION...: fails, with a warning, if a request did.
load() {
    local server=$1 mix=${MIXES[$APP.usual]} entry answer options=()
    shift
    [[ $server != mix ]] || server=usual mix=${MIXES[$APP.other]}
    if [[ $APP == trade ]]; then
        options=(--mix "${mix// /,}")
    else
        for entry in $mix; do
            options+=(--get "$entry:${SPRING_PATHS[${entry%=*}]}")
        done
    fi
    options+=(--port "${PORT[$server]}" --timeout 20s --watch "server=${PID[$server]}")
    for entry in database sessions relay; do
        [[ -z ${PID[$entry]:-} ]] || options+=(--watch "$entry=${PID[$entry]}")
    done
    (IFS=$'\t' && echo "${options[*]}$IFS$*") >&"$ORDERS"
    read -r -u "$ANSWERS" answer || die "the load generator has ended: see above"
    [[ $answer == ok ]] || { progress "a load on $server is left out: $answer" && false; }
}

# start_app SETUP DATABASE [OPTION...]. One whose name starts with "traced" has the agent, at its default settings.
start_app() {
    local setup=$1 target=$2 agent=() watched="database:${PID[database]};client:${_CHILD[client]}"
    shift 2
    [[ $setup != *replication ]] || watched+=";replication:${PID[sessions]}"
    [[ $setup != traced* ]] || agent=("-agentpath:$AGENT=file=$RUN_DIR/$setup.tct,watch=$watched")
    start_server "$setup" "${TRADE_PREFIX[@]}" "$JAVA" "${STEADY_FLAGS[@]}" "${agent[@]}" \
        -jar "$HARNESS/$APP/target/$APP.jar" --jdbc-url "$(jdbc_url "$target")" --pool "$POOL" "$@"
    JVMS+=("$setup")
}

start_all() {
    local sessions
    SUPPORT_FLAGS=("${STEADY_FLAGS[@]}")
    start_client
    start_database
    start_app usual database
    start_app traced database
    ! wanted pool || start_app pool database --pool $((POOL / 2))
    if wanted latency; then
        start_relay relay "${PORT[database]}" "$LATENCY" --once "$RUN_DIR/warm"
        start_app latency relay
    fi
    if wanted replication; then
        start_database sessions
        sessions=(--session-jdbc-url "$(jdbc_url sessions)")
        start_app replication database "${sessions[@]}"
        start_app traced-replication database "${sessions[@]}"
    fi
}

# compilers SERVER...: the id of each of their compiler threads, and its CPU time in hundredths of a second.
compilers() {
    local server
    for server in "$@"; do
        cat /proc/"${PID[$server]}"/task/*/stat 2>/dev/null || true
    done | awk '/ CompilerThre/ { print $1, $15 + $16 }'
}

compiler_time() {
    compilers "$@" | awk '{ sum += $2 } END { print sum + 0 }'
}

# pin_compilers CORES: of the application's JVMs.
pin_compilers() {
    local thread
    for thread in $(compilers "${JVMS[@]}" | cut -d' ' -f1); do
        taskset -cp "$1" "$thread" >/dev/null || true
    done
}

# Loads each JVM in turn until its compilers take under 3% of a core, or the time is up. A few users leave them a core;
# many take the paths that only contention does.
warm_up() {
    local began=$SECONDS cold=("${JVMS[@]}") setup before seed=0
    pin_compilers "${TRADE_PREFIX[2]},${SUPPORT_PREFIX[2]}"
    while ((${#cold[@]} > 0 && (seed < ${#JVMS[@]} || SECONDS - began < WARM_UP))); do
        setup=${cold[0]} cold=("${cold[@]:1}")
        before=$(compiler_time "$setup")
        load "$setup" --users "$SATURATING_USERS" --duration 1s --seed $((++seed)) || true
        load "$setup" --users 3 --duration 4s --seed "$seed" || true
        (($(compiler_time "$setup") - before < 15)) || cold+=("$setup")
    done
    pin_compilers "${TRADE_PREFIX[2]}"
    touch "$RUN_DIR/warm"
    progress "warmed up for $((SECONDS - began)) s${cold[*]:+; still compiling: ${cold[*]}}"
}
