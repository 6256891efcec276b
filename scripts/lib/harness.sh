# shellcheck shell=bash
# Source this file to get every function of this folder. docs/harness.md describes them.

TRACECAST_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
HARNESS=$TRACECAST_ROOT/java-harness
# The JVM that runs the harness. A script may change it between two starts.
JAVA=${JAVA_HOME:+$JAVA_HOME/bin/}java

# shellcheck source-path=SCRIPTDIR source=prerequisites.sh
source "$TRACECAST_ROOT/scripts/lib/prerequisites.sh"
# shellcheck source-path=SCRIPTDIR source=build.sh
source "$TRACECAST_ROOT/scripts/lib/build.sh"
# shellcheck source-path=SCRIPTDIR source=processes.sh
source "$TRACECAST_ROOT/scripts/lib/processes.sh"
# shellcheck source-path=SCRIPTDIR source=trade.sh
source "$TRACECAST_ROOT/scripts/lib/trade.sh"
