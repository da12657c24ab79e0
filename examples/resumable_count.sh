#!/bin/sh
# Counts to LIMIT, a number every INTERVAL seconds, and can be moved to another node half way:
#
#   souk submit --checkpoint -- examples/resumable_count.sh 600
#   souk drain NODE      # the one that `souk tasks last` shows
#   souk logs last       # every number once, from two nodes
#
# All that Souk asks: on SIGTERM, save in the directory $SOUK_CHECKPOINT and exit 85; at the start, look there.
set -eu
limit=${1:?usage: resumable_count.sh LIMIT [INTERVAL]}
interval=${2:-1}
saved=${SOUK_CHECKPOINT:?submit this with --checkpoint}/count

# The signal only raises a flag, so that the count is never saved in the middle of a step.
must_stop=false
trap 'must_stop=true' TERM

count=0
if [ -f "$saved" ]; then read -r count <"$saved"; fi

while [ "$count" -lt "$limit" ]; do
  if $must_stop; then
    echo "$count" >"$saved"
    exit 85
  fi
  count=$((count + 1))
  echo "$count on $SOUK_NODE"
  sleep "$interval" || true # SIGTERM reaches the sleep too
done
