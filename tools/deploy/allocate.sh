#!/usr/bin/env bash
# Finds a room for one player, and prints the allocation's status as JSON. Arguments go to kubectl.
# Agones answers at once that it has none, which is ordinary in a burst of players. So it asks for about 45 s.
set -euo pipefail

for wait_ms in 0 200 400 800 1600 3200 6400 6400 6400 6400 6400 6400; do
  # At random, so that those who were refused together do not come back together.
  wait_ms=$((wait_ms / 2 + RANDOM % (wait_ms + 1)))
  sleep "$((wait_ms / 1000)).$(printf %03d $((wait_ms % 1000)))"
  answer=$(kubectl create --filename "$(dirname "$0")/allocation.yaml" --output 'jsonpath={.status.state} {.status}' "$@")
  state=${answer%% *}
  if [[ $state == Allocated ]]; then
    echo "${answer#* }"
    exit
  fi
done
echo "allocate.sh: no room was found, and the last answer was $state; is the fleet at its maxReplicas?" >&2
exit 1
