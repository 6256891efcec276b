# shellcheck shell=bash
# The speed of the class-file rewriter.

bench_rewrite() {
    echo "Parsing and rewriting the libraries of Trade, on one core"
    cargo run --quiet --locked --release -p tracecast-classfile --example throughput -- "$HARNESS"/trade/target/lib/*.jar |
        sed 's/^/  /'
}
