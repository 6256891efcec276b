# shellcheck shell=bash
# What task=native adds to javac, which is nearly all bytecode, and to a zip job, which is nearly all native.

# compare_native NAME JAVA ARGUMENT...
compare_native() {
    local name=$1 java=$2 launch clock trace=$RUN_DIR/native.tct
    shift 2
    for ((launch = 0; launch < LAUNCHES; launch++)); do
        time_launch "$name-plain" "$java" "$@"
        time_launch "$name-alone" "$java" "-agentpath:$AGENT=file=$trace,overwrite,task=native,exclude=*" "$@"
        time_launch "$name-traced" "$java" "-agentpath:$AGENT=file=$trace,overwrite,task=native" "$@"
        "$TRACECAST" native "$trace" --format json >"$RUN_DIR/native.json"
        (($(json_value "$RUN_DIR/native.json" methods.calls) > 0)) || die "no native call of $name was counted"
        json_value "$RUN_DIR/native.json" native_cpu_share | awk '{ print 100 * $1 }' >>"$RUN_DIR/$name-share"
    done
    for clock in wall cpu; do
        show "$name-plain-$clock" "$name, $clock time: without the agent" ms
        show "$name-alone-$clock" "  accounting alone (exclude=*)" ms
        show "$name-traced-$clock" "  task=native, with its tree" ms
        show_ratio "  accounting alone over without" "$name-alone-$clock" "$name-plain-$clock"
        show_ratio "  with its tree over without" "$name-traced-$clock" "$name-plain-$clock"
    done
    show "$name-share" "$name: native share of Java threads' CPU" "% "
}

bench_native() {
    local jdk module=${NATIVE_MODULE:-jdk.compiler} sources=$RUN_DIR/sources
    if ! jdk=$(find_jdk 25) || [[ ! -f $jdk/lib/src.zip ]]; then
        echo "SKIPPED: native: it needs a JDK 25 with its lib/src.zip; set JAVA_HOME to one"
        return
    fi
    echo "Native accounting: whole launches on JDK 25, which compile and zip the sources of $module"
    mkdir "$sources"
    (cd "$sources" && "$jdk/bin/jar" xf "$jdk/lib/src.zip" "$module/")
    find "$sources" -name '*.java' ! -name module-info.java -printf '"%p"\n' >"$RUN_DIR/sources.txt"
    "$jdk/bin/javac" -Xlint:all -Werror -d "$RUN_DIR" "$HARNESS/bench/ZipRounds.java"

    compare_native javac "$jdk/bin/java" -m jdk.compiler/com.sun.tools.javac.Main -nowarn -proc:none \
        --patch-module "$module=$sources/$module" -d "$RUN_DIR/classes" "@$RUN_DIR/sources.txt"
    compare_native zip "$jdk/bin/java" -cp "$RUN_DIR" ZipRounds "$sources" "$RUN_DIR/sources.zip" 20
}
