# shellcheck shell=bash
# What must be installed, and what to do when it is not.

# die MESSAGE
die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# require TOOL...: names every missing one of rust, jdk, maven or any other command, then exits if there was one.
require() {
    local tool program fix missing=0
    for tool in "$@"; do
        case $tool in
            rust) program=cargo fix="install Rust with rustup" ;;
            jdk)
                program=${JAVA_HOME:+$JAVA_HOME/bin/}javac
                fix="install a JDK, 8 or later (on Debian: apt install default-jdk), or point JAVA_HOME at one"
                ;;
            maven) program=mvn fix="install Maven 3.6.3 or later (on Debian: apt install maven)" ;;
            *) program=$tool fix="install it, or add its folder to PATH" ;;
        esac
        if ! command -v "$program" >/dev/null; then
            printf 'error: %s was not found: %s\n' "$program" "$fix" >&2
            missing=1
        fi
    done
    ((missing == 0)) || exit 1
}
