# shellcheck shell=bash
# Building the Maven modules.

# harness_maven ARGUMENT...: Maven on the harness, silent unless it fails. A short build is faster without C2.
harness_maven() {
    require jdk maven
    local output
    if ! output=$(MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}" mvn -B -f "$HARNESS/pom.xml" "$@" 2>&1); then
        grep -v '^\[INFO\]' <<<"$output" >&2
        return 1
    fi
}

# build_harness [trade | all | MODULE...]: builds what is missing or older than its sources.
# "trade", the default, is Trade, its database and the load generator. Concurrent callers take turns.
build_harness() {
    local module modules=() stale=()
    for module in "${@:-trade}"; do
        case $module in
            trade) modules+=(database trade loadgen) ;;
            all) mapfile -t -O "${#modules[@]}" modules < <(_buildable_modules) ;;
            keycloak) _fetch_keycloak ;;
            *) modules+=("$module") ;;
        esac
    done
    require jdk flock
    mkdir -p "$HARNESS/target"
    (
        flock 9
        for module in "${modules[@]}"; do
            [[ -f $HARNESS/$module/pom.xml ]] || die "the harness has no module '$module': see docs/internals/harness.md"
            _is_up_to_date "$module" || stale+=("$module")
        done
        ((${#stale[@]} > 0)) || exit 0
        echo "building ${stale[*]}" >&2
        # The stamp dates from before the build, so that a file edited meanwhile counts as newer.
        touch "$HARNESS/target/started"
        harness_maven package -Dmaven.test.skip --also-make --projects "$(IFS=,; echo "${stale[*]}")" ||
            die "the harness did not build: see Maven's errors above"
        for module in "${stale[@]}"; do
            touch -r "$HARNESS/target/started" "$HARNESS/$module/target/built"
        done
    ) 9>"$HARNESS/target/lock" || exit 1
}

# Keycloak is no module, and is 150 MB, so "all" leaves it out. The import also makes its database.
_fetch_keycloak() {
    local version=26.0.7 target=$HARNESS/keycloak/target realm=$HARNESS/keycloak/shop-realm.json
    [[ ! $target/dist -nt $realm ]] || return 0
    echo "fetching Keycloak $version" >&2
    rm -rf "$target"
    harness_maven --non-recursive dependency:unpack -Dartifact="org.keycloak:keycloak-quarkus-dist:$version:tar.gz" \
        -DoutputDirectory="$target" -Dmdep.overWriteReleases || die "Keycloak could not be fetched: see Maven's errors above"
    # The default JDK may be newer than any that its Byte Buddy knows.
    JAVA_OPTS='-XX:TieredStopAtLevel=1 -Dnet.bytebuddy.experimental=true' \
        "$target/keycloak-$version/bin/kc.sh" --profile=dev import --file "$realm" >"$target/import.log" 2>&1 ||
        die "Keycloak could not import its realm: $(tail "$target/import.log")"
    mv "$target/keycloak-$version" "$target/dist"
    touch "$target/dist"
}

# test_harness: the unit tests.
test_harness() {
    harness_maven test --projects launch,loadgen
}

# The modules of the parent POM. Those in its profile need JDK 17.
_buildable_modules() {
    local version last='$'
    version=$("${JAVA_HOME:+$JAVA_HOME/bin/}javac" -version 2>&1 | sed -n 's/^javac \([0-9]*\).*/\1/p')
    ((version >= 17)) || last='/<\/modules>/'
    sed -n "1,${last}s|.*<module>\(.*\)</module>.*|\1|p" "$HARNESS/pom.xml"
}

# A module is up to date if nothing changed in it or in the harness modules that it depends on.
_is_up_to_date() {
    local stamp=$HARNESS/$1/target/built name inputs=("$HARNESS/pom.xml")
    [[ -f $stamp && -f $HARNESS/$1/target/$1.jar ]] || return 1
    while read -r name; do
        if [[ -f $HARNESS/$name/pom.xml ]]; then
            inputs+=("$HARNESS/$name/pom.xml" "$HARNESS/$name/src/main")
        fi
    done < <(sed -n 's|.*<artifactId>\(.*\)</artifactId>.*|\1|p' "$HARNESS/$1/pom.xml")
    [[ -z $(find "${inputs[@]}" -newer "$stamp" -print -quit) ]]
}
