# Turns the lines of `figures` in predictions.sh into Markdown tables, and holds them against the aims.

BEGIN { THROUGHPUT = 3; APP = 4; SUPPORT = 5; MEAN = 6; P95 = 7; BUSIEST = 8 }

$2 == "full" { labels[++count] = $1 }
$2 == "measured" { repeats[$1]++ }
{
    for (field = THROUGHPUT; field <= NF; field++) {
        if ($2 == "measured") seen[$1, field, repeats[$1]] = $field
        else forecast[$1, $2, field] = $field
    }
}

function abs(x) { return x < 0 ? -x : x }

# Sorts list[1..n], and returns its median.
function median(list, n,    i, j, value) {
    for (i = 2; i <= n; i++) {
        value = list[i]
        for (j = i; j > 1 && list[j - 1] > value; j--) list[j] = list[j - 1]
        list[j] = value
    }
    return (list[int((n + 1) / 2)] + list[int(n / 2) + 1]) / 2
}

# The median of the repeats. It sets LEAST and MOST.
function measured(label, field,    list, i, middle) {
    for (i = 1; i <= repeats[label]; i++) list[i] = seen[label, field, i] + 0
    middle = median(list, repeats[label])
    LEAST = list[1]
    MOST = list[repeats[label]]
    return middle
}

function spread(label, field, scale, format,    middle) {
    middle = measured(label, field)
    return sprintf(format " (" format " to " format ")", middle * scale, LEAST * scale, MOST * scale)
}

# In percent, or in points for a utilization. An unstable forecast is as wrong as can be.
function error(label, kind, field,    value) {
    value = forecast[label, kind, field]
    if (value == "null") return 1e9
    return 100 * (field == APP ? value - measured(label, field) : value / measured(label, field) - 1)
}

function shown(label, kind, field, scale, format) {
    if (forecast[label, kind, field] == "null") return "unstable"
    return sprintf(format " (" (field == APP ? "%+.1f" : "%+.0f%%") ")", forecast[label, kind, field] * scale,
        error(label, kind, field))
}

function three(label, field, scale, format) {
    return spread(label, field, scale, format) " | " shown(label, "full", field, scale, format) " | " \
        shown(label, "means", field, scale, format)
}

# By the simulator's own rule: the pool, which is full, unless a core is 95% busy.
function busiest(label,    app, support) {
    app = measured(label, APP)
    support = measured(label, SUPPORT)
    return app < 0.95 && support < 0.95 ? "connections" : app >= support ? "app" : "database"
}

function same_place(label, kind,    name) {
    name = forecast[label, kind, BUSIEST]
    sub(/^replication-/, "", name)
    return name == busiest(label)
}

# The change in top throughput, in percent: measured if there is no kind.
function change(label, kind,    from) {
    from = label == "replication-top" ? "unreplicated-top" : "usual-top"
    if (kind == "") return 100 * (measured(label, THROUGHPUT) / measured(from, THROUGHPUT) - 1)
    return 100 * (forecast[label, kind, THROUGHPUT] / forecast[from, kind, THROUGHPUT] - 1)
}

function is_top(label) { return label ~ /-top$/ }
function is_change(label) { return is_top(label) && label !~ /^(usual|unreplicated)-/ }

# Over the saturated points, or the others; "light" is those up to 70% load.
function summary(kind, field, points, wanted,    list, n, i, middle) {
    for (i = 1; i <= count; i++) {
        if (is_top(labels[i]) != (points == "top") || (points == "light" && labels[i] ~ /-85$/)) continue
        list[++n] = abs(error(labels[i], kind, field))
    }
    middle = median(list, n)
    return wanted == "median" ? middle : list[n]
}

function aim(name, field, points, wanted, limit,    text, k, value) {
    text = "| " name " | " limit
    for (k = 1; k <= 2; k++) {
        value = summary(k == 1 ? "full" : "means", field, points, wanted)
        text = text " | " (value >= 1e8 ? "unstable" : sprintf("%.1f", value)) (value <= limit ? ", met" : ", missed")
    }
    print text " |"
}

END {
    print "\n| point | a second | utilization, % | forecast | by means | mean, ms | forecast | by means | p95, ms | forecast | by means |"
    print "|---|---|---|---|---|---|---|---|---|---|---|"
    for (i = 1; i <= count; i++) {
        label = labels[i]
        if (is_top(label)) continue
        printf "| %s | %.0f | %s | %s | %s |\n", label, measured(label, THROUGHPUT), three(label, APP, 100, "%.1f"),
            three(label, MEAN, 1e-6, "%.2f"), three(label, P95, 1e-6, "%.2f")
    }

    print "\n| saturated | a second | forecast | by means | the two cores, % | forecast | limit | forecast | change | forecast |"
    print "|---|---|---|---|---|---|---|---|---|---|"
    for (i = 1; i <= count; i++) {
        label = labels[i]
        if (!is_top(label)) continue
        printf "| %s | %s | %.0f, %.0f | %.0f, %.0f | %s | %s | %s |\n", label, three(label, THROUGHPUT, 1, "%.0f"),
            100 * measured(label, APP), 100 * measured(label, SUPPORT), 100 * forecast[label, "full", APP],
            100 * forecast[label, "full", SUPPORT], busiest(label), forecast[label, "full", BUSIEST],
            is_change(label) ? sprintf("%+.0f%% | %+.0f%%", change(label), change(label, "full")) : " | "
        tops++
        changes += is_change(label)
        for (k = 1; k <= 2; k++) {
            kind = k == 1 ? "full" : "means"
            places[k] += same_place(label, kind)
            directions[k] += is_change(label) && change(label) * change(label, kind) > 0
        }
    }

    print "\n| error | aim | forecast | by means |"
    print "|---|---|---|---|"
    aim("utilization, worst, in points", APP, "open", "worst", 3)
    aim("top throughput, worst, %", THROUGHPUT, "top", "worst", 5)
    aim("mean response up to 70% load, median, %", MEAN, "light", "median", 10)
    aim("the same, worst, %", MEAN, "light", "worst", 20)
    aim("p95 up to 70% load, worst, %", P95, "light", "worst", 20)
    printf "| limits named rightly | %d | %d | %d |\n", tops, places[1], places[2]
    printf "| changes in the right direction | %d | %d | %d |\n\n", changes, directions[1], directions[2]
}
