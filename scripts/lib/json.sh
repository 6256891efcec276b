# shellcheck shell=bash
# Reading figures out of JSON, with nothing but awk.

# json_value FILE PATH: prints the number, boolean or null at a dotted PATH of keys, such as response.mean_ns.
# The first match counts, so a path through an array gives its first element's.
json_value() {
    awk -v wanted="$2" '
        {
            while (match($0, /"([^"\\]|\\.)*" *:?|[{}]|[-+.0-9a-zA-Z]+/)) {
                token = substr($0, RSTART, RLENGTH)
                $0 = substr($0, RSTART + RLENGTH)
                if (token == "{") {
                    depth++
                } else if (token == "}") {
                    depth--
                } else if (token ~ /:$/) {
                    gsub(/^"|" *:$/, "", token)
                    path[depth] = (depth > 1 ? path[depth - 1] "." : "") token
                } else if (path[depth] == wanted) {
                    print token
                    found = 1
                    exit
                }
            }
        }
        END { exit !found }
    ' "$1" || die "$1 has no $2"
}
