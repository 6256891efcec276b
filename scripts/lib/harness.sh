# shellcheck shell=bash
# What the scripts, the tests and xtask share. docs/internals/harness.md describes it.

TRACECAST_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
HARNESS=$TRACECAST_ROOT/java-harness
# shellcheck disable=SC2034 # Callers read it.
JAVA=${JAVA_HOME:+$JAVA_HOME/bin/}java

# shellcheck source-path=SCRIPTDIR source=prerequisites.sh
source "$TRACECAST_ROOT/scripts/lib/prerequisites.sh"
# shellcheck source-path=SCRIPTDIR source=build.sh
source "$TRACECAST_ROOT/scripts/lib/build.sh"

# begin_run: makes the temporary folder RUN_DIR, which is removed however the script ends.
begin_run() {
    RUN_DIR=$(mktemp -d "${TMPDIR:-/tmp}/tracecast-run.XXXXXX") || die "cannot make a temporary folder: check TMPDIR"
    trap end_run EXIT
    trap 'exit 129' HUP
    trap 'exit 130' INT
    trap 'exit 143' TERM
}

# A script with an EXIT trap of its own calls this from there.
end_run() {
    rm -rf "$RUN_DIR"
}
