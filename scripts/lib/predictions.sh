# shellcheck shell=bash
# The forecasting half of scripts/validate. It reads what experiment.sh left in OUT, and no measurement of an untraced
# server goes into a forecast.

declare -gA SPRING_ROUTES=([owner]='/owners/{id}' [pet]='/owners/{id}/pets/{kind}' [cats]=/cats [owners]=/owners)

# Each measured point with the basis, the change and the load to forecast it by; then those that are forecast a second
# time, from another trace. The fields are: label, point, basis, change, load.
forecasts() {
    local name setup basis load
    while read -r name setup basis load; do
        echo "$name $name $basis $setup $load"
    done <"$OUT/points"
    while read -r name setup _ load; do
        [[ $name != usual-15 || ! -f $OUT/heavy.stretches ]] || echo "15-from-75 $name heavy usual $load"
        if [[ -f $OUT/replicated.stretches && ($name == usual-50 || $name == usual-top) ]]; then
            echo "unreplicated-${name#*-} $name replicated unreplicated $load"
        fi
    done <"$OUT/points"
}

# The other mix, in the transactions' names. A login follows each of Trade's logouts.
other_mix() {
    local entry name mix=${MIXES[$APP.other]}
    [[ $APP != trade ]] || mix+=" login=${mix##*logout=}"
    for entry in $mix; do
        name=${entry%=*}
        [[ $APP == trade ]] && name=do${name^} || name="GET ${SPRING_ROUTES[$name]}"
        echo "$name=${entry#*=}"
    done | awk -F= '
        { name[NR] = $1; weight[NR] = $2; sum += $2 }
        END { for (i = 1; i <= NR; i++) printf "%smix.%s=%.5f", (i > 1 ? "," : ""), name[i], weight[i] / sum }'
}

what_if() {
    case $1 in
        mix) other_mix ;;
        pool) echo connections.size=x0.5 ;;
        latency) echo "database.latency=+$(<"$OUT/latency")ns" ;;
        unreplicated) echo replication=off ;;
    esac
}

# make_models BASIS: from its traced stretches, and the median of the clients' mean responses during them.
make_models() {
    local basis=$OUT/$1 setup from to started options=()
    read -r setup _ <"$basis.stretches"
    "$TRACECAST" info "$OUT/$setup.tct" --format json >"$basis.info.json" 2>"$basis.warnings" || die "$(<"$basis.warnings")"
    started=$(($(json_value "$basis.info.json" traces.started_ns) / 1000000))
    while read -r _ from to _; do
        options+=(--during "$((from - started))ms..$((to - started))ms")
    done <"$basis.stretches"
    options+=(--client-response "$(cut -d' ' -f4 "$basis.stretches" | middle)ns")
    (cd "$OUT" && "$TRACECAST" model "$setup.tct" "${options[@]}" -o "$basis.full.toml" --overwrite 2>"$basis.warnings") ||
        die "there is no model: $(<"$basis.warnings")"
    # The paper's model has only the table of means: no samples, pauses or economy, and pools that never run out.
    sed -e 's/^replay = true/replay = false/' -e '/^\(gc\|economy\) = /d' -e 's/^size = [0-9]*/size = 10000/' \
        -e '/^\[\[transaction/,$d' "$basis.full.toml" >"$basis.means.toml"
}

# A forecast that fails is a gap in the tables, and the others go on.
forecast_all() {
    local label basis change load options
    while read -r label _ basis change load; do
        read -ra options <<<"$load"
        change=$(what_if "$change")
        [[ -z $change ]] || options+=(--what-if "$change")
        "$TRACECAST" simulate "$OUT/$basis.$1.toml" "${options[@]}" --requests 40000 --format json \
            >"$OUT/forecast/$label.$1.json" 2>"$OUT/forecast/$label.$1.warnings" ||
            progress "$label has no forecast: $(<"$OUT/forecast/$label.$1.warnings")"
    done < <(forecasts)
}

stage_predict() {
    local file
    progress forecasting
    rm -rf "$OUT/forecast" "$OUT"/*.{full,means}.toml
    mkdir "$OUT/forecast"
    for file in "$OUT"/*.stretches; do
        make_models "$(basename "$file" .stretches)" &
    done
    wait
    forecast_all full &
    forecast_all means
    wait
}

# figure FILE KEY: "none" if the file lacks it.
figure() {
    (json_value "$1" "$2" 2>/dev/null || exit) | tr -d '"' || echo none
}

# measurements LABEL NAME: a line for each round.
measurements() {
    local file round key support
    for file in "$OUT/measured/$2".*.json; do
        [[ -f $file ]] || continue
        round=${file%.json}
        support=$(for key in database sessions relay loadgen; do
            figure "$file" "processes.$key.busy_cores"
        done | awk '{ sum += $1 } END { print sum }')
        echo "$1 ${round##*.} $(figure "$file" throughput) $(figure "$file" processes.server.busy_cores)" \
            "$support $(figure "$file" response.mean_ns) $(figure "$file" response.p95_ns)"
    done
}

# One line for each forecast and for each round: label, the kind of model or the round, throughput, the two cores'
# utilization, mean, p95, and what is busiest.
figures() {
    local label point change kind at key
    while read -r label point _ change _; do
        at=$([[ -z $(what_if "$change") ]] || echo what_ifs.)
        for kind in full means; do
            printf '%s %s' "$label" "$kind"
            for key in throughput nodes.{app,database}.utilization response.{mean,p95}_ns bottleneck.name; do
                printf ' %s' "$(figure "$OUT/forecast/$label.$kind.json" "$at$key")"
            done
            echo
        done
        measurements "$label" "$point"
    done < <(forecasts)
    measurements traced traced-light
    awk '{ print $2, $1, $3 }' "$OUT/host"
}

# Prints the tables, and keeps them as tables.md.
stage_report() {
    [[ -d $OUT/forecast ]] || die "$OUT holds no forecasts: run the stage 'predict' first"
    {
        printf '## %s\n\n%s.' "$([[ $APP == trade ]] && echo Trade || echo Spring Boot)" "$(paste -sd';' "$OUT/machine" | sed 's/;/; /')"
        [[ ! -f $OUT/latency ]] || awk '{ printf " The relay adds %.2f ms.", $1 / 1e6 }' "$OUT/latency"
        echo
        figures | awk -f "$TRACECAST_ROOT/scripts/lib/verdicts.awk"
    } | tee "$OUT/tables.md"
    (cd "$OUT" && grep -H . ./*.warnings && echo; grep -Hm1 '^economy\|CPU times are assumed' ./*.full.toml) >&2 || true
}
