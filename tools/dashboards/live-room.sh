# shellcheck shell=bash
# For the check of Prometheus: a scratch folder, and a room under load on loopback.

scratch=$(mktemp -d)
pids=()
trap 'kill "${pids[@]}" 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT

# eventually WHAT COMMAND...: tries the command until it succeeds, for at most 40 s.
eventually() {
  local what=$1 deadline=$((SECONDS + 40))
  shift
  until "$@"; do
    if ((SECONDS > deadline)); then
      echo "gave up waiting for $what" >&2
      return 1
    fi
    sleep 0.3
  done
}

# Sets `http` to the room's HTTP address.
start_room() {
  local udp
  target/debug/krait serve --bind 127.0.0.1:0 --http 127.0.0.1:0 --bots 5 --seconds 90 --log-level warn \
    >"$scratch/listening" &
  pids+=($!)
  eventually "the server" grep -qs listening "$scratch/listening"
  # shellcheck disable=SC2034 # for the script that sources this one
  IFS=' =' read -r _ _ udp _ http <"$scratch/listening"
  target/debug/krait-swarm "$udp" --clients 20 --seconds 90 --delay 20 --loss 2 &>"$scratch/swarm" &
  pids+=($!)
}
