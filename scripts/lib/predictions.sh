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
        [[ $name != usual-15 ]] || echo "15-from-75 $name heavy usual $load"
        if [[ -f $OUT/replicated.basis && ($name == usual-50 || $name == usual-top) ]]; then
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
        latency) echo "database.latency=+$LATENCY" ;;
        unreplicated) echo replication=off ;;
    esac
}

stage_predict() {
    local file basis label change load kind options
    progress forecasting
    mkdir -p "$OUT/forecast"
    for file in "$OUT"/*.basis; do
        read -ra options <"$file"
        basis=${file%.basis}
        (cd "$OUT" && "$TRACECAST" model "${options[@]}" -o "$basis.full.toml" --overwrite 2>"$basis.warnings") ||
            die "there is no model: $(<"$basis.warnings")"
        # The paper's model has only the table of means: no samples, pauses or economy, and pools that never run out.
        sed -e 's/^replay = true/replay = false/' -e '/^\(gc\|economy\) = /d' -e 's/^size = [0-9]*/size = 10000/' \
            -e '/^\[\[transaction/,$d' "$basis.full.toml" >"$basis.means.toml"
    done
    while read -r label _ basis change load; do
        read -ra options <<<"$load"
        change=$(what_if "$change")
        [[ -z $change ]] || options+=(--what-if "$change")
        for kind in full means; do
            "$TRACECAST" simulate "$OUT/$basis.$kind.toml" "${options[@]}" --requests 50000 --format json \
                >"$OUT/forecast/$label.$kind.json" 2>"$OUT/forecast/errors" || die "$(<"$OUT/forecast/errors")"
        done
    done < <(forecasts)
}

# One line for each forecast and for each repeat: label, source, throughput, the two cores' utilization, mean, p95, and
# what is busiest.
figures() {
    local label point change kind file at key server support
    while read -r label point _ change _; do
        at=$([[ -z $(what_if "$change") ]] || echo what_ifs.)
        for kind in full means; do
            file=$OUT/forecast/$label.$kind.json
            printf '%s %s' "$label" "$kind"
            for key in throughput nodes.{app,database}.utilization response.{mean,p95}_ns bottleneck.name; do
                printf ' %s' "$(json_value "$file" "$at$key" | tr -d '"')"
            done
            echo
        done
        server=${point%-*}
        [[ $server != mix ]] || server=usual
        for file in "$OUT/measured/$point".*.json; do
            support=$(for key in database sessions relay loadgen; do
                (json_value "$file" "processes.$key.busy_cores" 2>/dev/null) || true
            done | awk '{ sum += $1 } END { print sum }')
            echo "$label measured $(json_value "$file" throughput) $(json_value "$file" "processes.$server.busy_cores")" \
                "$support $(json_value "$file" response.mean_ns) $(json_value "$file" response.p95_ns)"
        done
    done < <(forecasts)
}

stage_report() {
    [[ -d $OUT/forecast ]] || die "$OUT holds no forecasts: run the stage 'predict' first"
    printf '## %s\n\n' "$APP"
    cat "$OUT/machine"
    (cd "$OUT" && grep -H . ./*.warnings) || true
    figures | awk -f "$TRACECAST_ROOT/scripts/lib/verdicts.awk"
}
