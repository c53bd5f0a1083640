#!/usr/bin/env bash
# Keeps 16 games going against one `krait-duel serve`, at 200 ms a move, half of them over the 2018 API.
# Needs jq, and fails if any move is late. It is timed, so run it on an idle machine.
#
# Usage: tools/duel/load.sh [BINARY [SECONDS]]
set -euo pipefail
duel=${1:-target/release/krait-duel}
seconds=${2:-30}

results=$(mktemp -d)
coproc server { exec "$duel" serve --bind 127.0.0.1:0 --log "$results/games"; }
server_id=$!
trap 'kill "$server_id"; wait "$server_id"; rm -r "$results"' EXIT
read -r listening <&"${server[0]}"
url=http://${listening#listening http=}

# A table starts a new game whenever its last one ends, until the time is up.
play() {
    while ((SECONDS < seconds)); do
        "$duel" match --snake "$1" --snake classic --move-ms 200 --json
    done
}
tables=()
for table in {1..8}; do
    play "$url" >"$results/v1-$table.json" &
    tables+=($!)
    play "2018:$url" >"$results/2018-$table.json" &
    tables+=($!)
done
for table in "${tables[@]}"; do wait "$table"; done

jq --slurp --raw-output '
    (map(.snakes[0].timeouts) | add) as $late
    | "\(length) games, \(map(.turns) | add) moves, \($late) late, slowest \(map(.snakes[0].slowest_ms) | max) ms",
      if $late > 0 then "some moves were late\n" | halt_error(1) else empty end' "$results"/*.json
