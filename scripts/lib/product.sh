# shellcheck shell=bash
# Building Tracecast itself, and finding JDKs to run it on.

# build_tracecast: makes the release build, and prints the command's path.
# If TRACECAST names a binary already, that one is used and nothing is built.
build_tracecast() {
    if [[ -n ${TRACECAST:-} ]]; then
        local binary
        binary=$(type -P "$TRACECAST") ||
            die "TRACECAST is '$TRACECAST', which is no executable file: name a tracecast binary, or unset it to build one"
        realpath "$binary"
    else
        require rust jdk
        (cd "$TRACECAST_ROOT" && cargo build --locked --release -p tracecast) || die "Tracecast did not build: see above"
        (cd "$TRACECAST_ROOT" && realpath "${CARGO_TARGET_DIR:-target}/release/tracecast")
    fi
}

# default_jdk: prints the home of the JDK of JAVA_HOME or PATH.
default_jdk() {
    local home
    home=$("$JAVA" -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java\.home = //p')
    echo "${home%/jre}"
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
