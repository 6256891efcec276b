# Turns the lines of `figures` in predictions.sh into Markdown tables, and holds them against the aims.
#
# A "kind" is what stands for a point's figure: the forecast of a model ("full" or "means"), or the median of some rounds
# ("all", "odd", "even", "early" or "late"). Two halves of the rounds are held against each other as a forecast is held
# against all of them, which shows what the host alone does to the errors.

BEGIN {
    THROUGHPUT = 3; APP = 4; SUPPORT = 5; MEAN = 6; P95 = 7; BUSIEST = 8; CPU = 9
    # The lines "loop" and "compilers" have one figure.
    ONLY = 3
    WRONG = 1e9
    KINDS = split("full means odd early", kinds)
    against["full"] = against["means"] = "all"; against["odd"] = "even"; against["early"] = "late"
}

$2 == "full" { labels[++count] = $1 }
$2 == "full" || $2 == "means" {
    for (field = THROUGHPUT; field <= NF; field++) forecast[$1, $2, field] = $field
    next
}
{
    at = ++repeats[$1]
    round[$1, at] = $2
    if ($2 > rounds) rounds = $2
    for (field = THROUGHPUT; field <= NF; field++) seen[$1, field, at] = $field
    if ($THROUGHPUT > 0) seen[$1, CPU, at] = $APP / $THROUGHPUT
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

function is_among(number, kind) {
    if (kind == "odd" || kind == "even") return number % 2 == (kind == "odd")
    return kind == "all" || (number <= rounds / 2) == (kind == "early")
}

# "null" for an unstable forecast, and "none" for what is missing. Of rounds, it sets LEAST and MOST.
function value(label, kind, field,    list, i, n, middle) {
    if (kind == "full" || kind == "means") return forecast[label, kind, field]
    for (i = 1; i <= repeats[label]; i++) if (is_among(round[label, i], kind)) list[++n] = seen[label, field, i] + 0
    if (!n) return "none"
    middle = median(list, n)
    LEAST = list[1]
    MOST = list[n]
    return middle
}

function is_figure(x) { return x != "null" && x != "none" }

function spread(label, field, scale, format,    middle) {
    middle = value(label, "all", field)
    if (!is_figure(middle)) return middle
    return sprintf(format " (" format " to " format ")", middle * scale, LEAST * scale, MOST * scale)
}

# In percent, or in points for a utilization.
function error(label, kind, field,    said, true_value) {
    said = value(label, kind, field)
    true_value = value(label, against[kind], field)
    if (!is_figure(said) || !is_figure(true_value) || true_value == 0) return WRONG
    return 100 * (field == APP ? said - true_value : said / true_value - 1)
}

function shown(label, kind, field, scale, format,    said) {
    said = value(label, kind, field)
    if (error(label, kind, field) == WRONG) return said == "null" ? "unstable" : "none"
    return sprintf(format " (" (field == APP ? "%+.1f" : "%+.0f%%") ")", said * scale, error(label, kind, field))
}

function three(label, field, scale, format) {
    return spread(label, field, scale, format) " | " shown(label, "full", field, scale, format) " | " \
        shown(label, "means", field, scale, format)
}

# Of rounds, by the simulator's own rule: the pool, which is full, unless a core is 95% busy.
function busiest(label, kind,    app, support) {
    if (kind == "full" || kind == "means") {
        app = forecast[label, kind, BUSIEST]
        sub(/^replication-/, "", app)
        return app
    }
    app = value(label, kind, APP) + 0
    support = value(label, kind, SUPPORT) + 0
    return app < 0.95 && support < 0.95 ? "connections" : app >= support ? "app" : "database"
}

# The change in top throughput, in percent.
function change(label, kind,    from) {
    from = value(label == "replication-top" ? "unreplicated-top" : "usual-top", kind, THROUGHPUT) + 0
    return from > 0 && is_figure(value(label, kind, THROUGHPUT)) ? 100 * (value(label, kind, THROUGHPUT) / from - 1) : 0
}

function is_top(label) { return label ~ /-top$/ }
function is_change(label) { return is_top(label) && label !~ /^(usual|unreplicated)-/ }

# "light" is the open points up to 70% load. The traced load is no forecast, so it does not count.
function counts(label, points) {
    return label != "usual-30" && is_top(label) == (points == "top") && (points != "light" || label !~ /-85$/)
}

function verdict(kind, field, points, wanted, limit,    list, n, i, within, worst, at, result, text) {
    for (i = 1; i <= count; i++) {
        if (!counts(labels[i], points)) continue
        list[++n] = abs(error(labels[i], kind, field))
        within += list[n] <= limit
        if (list[n] >= worst) { worst = list[n]; at = labels[i] }
    }
    result = wanted == "median" ? median(list, n) : worst
    text = result >= WRONG / 2 ? "no figure" : sprintf("%.1f", result)
    if (against[kind] == "all") text = text (result <= limit ? ", met" : ", missed")
    return text (kind == "full" && wanted == "worst" && within < n ? " at `" at "`; " within " of " n " met" : "")
}

function aim(name, field, points, wanted, limit,    k) {
    printf "| %s | %d |", name, limit
    for (k = 1; k <= KINDS; k++) printf " %s |", verdict(kinds[k], field, points, wanted, limit)
    print ""
}

function tally(name, is_about_changes,    k, i, label, all, right, text) {
    for (k = 1; k <= KINDS; k++) {
        all = right = 0
        for (i = 1; i <= count; i++) {
            label = labels[i]
            if (!(is_about_changes ? is_change(label) : is_top(label))) continue
            all++
            if (is_about_changes) right += change(label, kinds[k]) * change(label, against[kinds[k]]) > 0
            else right += busiest(label, kinds[k]) == busiest(label, against[kinds[k]])
        }
        text = text " " right " |"
    }
    print "| " name " | " all " |" text
}

function drift(name, label, field, scale, format) {
    printf "| %s | %s | " format " | " format " |\n", name, spread(label, field, scale, format),
        value(label, "early", field) * scale, value(label, "late", field) * scale
}

END {
    print "\n| error | aim | forecast | by means | odd rounds against even | first half against second |"
    print "|---|---|---|---|---|---|"
    aim("utilization, worst, in points", APP, "open", "worst", 3)
    aim("top throughput, worst, %", THROUGHPUT, "top", "worst", 5)
    aim("mean response up to 70% load, median, %", MEAN, "light", "median", 10)
    aim("the same, worst, %", MEAN, "light", "worst", 20)
    aim("p95 up to 70% load, worst, %", P95, "light", "worst", 20)
    tally("limits named rightly", 0)
    tally("changes in the right direction", 1)

    print "\n| point | a second | utilization, % | forecast | by means | mean, ms | forecast | by means | p95, ms | forecast | by means |"
    print "|---|---|---|---|---|---|---|---|---|---|---|"
    for (i = 1; i <= count; i++) {
        label = labels[i]
        if (is_top(label)) continue
        printf "| %s | %.0f | %s | %s | %s |\n", label, value(label, "all", THROUGHPUT), three(label, APP, 100, "%.1f"),
            three(label, MEAN, 1e-6, "%.2f"), three(label, P95, 1e-6, "%.2f")
    }

    print "\n| saturated | a second | forecast | by means | the two cores, % | forecast | limit | forecast | change | forecast |"
    print "|---|---|---|---|---|---|---|---|---|---|"
    for (i = 1; i <= count; i++) {
        label = labels[i]
        if (!is_top(label)) continue
        printf "| %s | %s | %.0f, %.0f | %.0f, %.0f | %s | %s | %s |\n", label, three(label, THROUGHPUT, 1, "%.0f"),
            100 * value(label, "all", APP), 100 * value(label, "all", SUPPORT), 100 * value(label, "full", APP),
            100 * value(label, "full", SUPPORT), busiest(label, "all"), value(label, "full", BUSIEST),
            is_change(label) ? sprintf("%+.0f%% | %+.0f%%", change(label, "all"), change(label, "full")) : " | "
    }

    print "\n| drift | " rounds " rounds | first half | second half |"
    print "|---|---|---|---|"
    drift("a fixed loop, ms", "loop", ONLY, 1e-3, "%.1f")
    drift("CPU time of a traced request at 30%, µs", "traced", CPU, 1e6, "%.0f")
    drift("the same, untraced", "usual-30", CPU, 1e6, "%.0f")
    drift("the same at saturation", "usual-top", CPU, 1e6, "%.0f")
    drift("the compilers, % of a core", "compilers", ONLY, 0.1, "%.1f")
    print ""
}
