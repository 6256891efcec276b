# shellcheck shell=bash
# Building Tracecast itself, for the scripts that run it.

# build_tracecast: makes the release build, and sets TRACECAST to the command and AGENT to its library.
# If TRACECAST names a binary already, that one is used and nothing is built.
build_tracecast() {
    if [[ -n ${TRACECAST:-} ]]; then
        local binary
        binary=$(type -P "$TRACECAST") ||
            die "TRACECAST is '$TRACECAST', which is no executable file: name a tracecast binary, or unset it to build one"
        TRACECAST=$(realpath "$binary")
    else
        require rust jdk
        (cd "$TRACECAST_ROOT" && cargo build --locked --release -p tracecast) || die "Tracecast did not build: see above"
        TRACECAST=$(cd "$TRACECAST_ROOT" && realpath "${CARGO_TARGET_DIR:-target}/release/tracecast")
    fi
    # shellcheck disable=SC2034 # Callers read it.
    AGENT=$("$TRACECAST" agent-path) || exit 1
}

# java_version HOME: prints 8, 11, 17 and so on.
java_version() {
    "$1/bin/java" -version 2>&1 | sed -n 's/.* version "\(1\.\)\{0,1\}\([0-9]*\).*/\2/p'
}

# find_jdk VERSION: prints the home of such a JDK, if TRACECAST_TEST_JDKS, JAVA_HOME, PATH or the system has one.
find_jdk() {
    local home homes=()
    IFS=: read -ra homes <<<"${TRACECAST_TEST_JDKS:-}"
    for home in "${homes[@]}" "${JAVA_HOME:-}" "$(dirname "$(realpath "$(command -v javac)")")/.." /usr/lib/jvm/*; do
        if [[ -n $home && -x $home/bin/javac && $(java_version "$home") == "$1" ]]; then
            realpath "$home"
            return
        fi
    done 2>/dev/null
    return 1
}
