#!/usr/bin/env bash
# A tour of Souk on one machine: three nodes count the primes below ten billion, as two jobs that compete.
# Usage: demo.sh [FOLDER], where FOLDER holds the programs souk, souk-dashboard and count-primes.
set -euo pipefail

programs=$(cd "${1:-$(dirname "$0")/../build/bin}" && pwd)
PATH=$programs:$PATH
readonly segment_length=100000000
readonly published_count=455052511 # https://oeis.org/A006880
readonly low_bid=2 high_bid=6

bold='' plain=''
if [[ -t 1 ]]; then bold=$'\e[1m' plain=$'\e[0m'; fi

explain() { printf '\n%s%s%s\n' "$bold" "$1" "$plain"; }

fail() {
  echo "The demo failed: $1" >&2
  exit 1
}

# Prints a command and runs it.
show() {
  echo "\$ $*"
  "$@"
}

clean_up() {
  trap '' INT TERM
  local node
  if [[ -n $dashboard ]]; then kill "$dashboard" 2>/dev/null || true; fi
  for node in birch alder home; do souk down --dir "$grid/$node" 2>/dev/null || true; done
  rm -rf "$grid"
}

# await WHAT COMMAND...: repeats the command until it succeeds.
await() {
  local give_up=$((SECONDS + 60))
  until "${@:2}"; do
    ((SECONDS < give_up)) || fail "waited a minute for $1; last seen:"$'\n'"$listing"
    sleep 0.1
  done
}

# These two keep the listing that they judged in $listing, since the next one may differ.
both_workers_are() {
  local -A conditions=([free]="\$3 == 0" [contested]="\$3 > 0 && \$6 == 2") # price and bidders
  listing=$(souk prices)
  [[ $(awk "/^(alder|birch) / && ${conditions[$1]}" <<<"$listing" | wc -l) == 2 ]]
}

both_jobs_have_travelled_to_both_workers() {
  listing=$(souk agents)
  [[ $(awk '$2 == "task" && $5 > 0 { print $3, $4 }' <<<"$listing" | sort -u | wc -l) == 4 ]]
}

show_prices_once() {
  await "both workers to be $1" both_workers_are "$1"
  printf '$ souk prices\n%s\n' "$listing"
}

# start_worker NAME CLUSTER
start_worker() {
  local invitation
  invitation=$(souk invite 2>/dev/null)
  echo "\$ souk up --dir $1 --name $1 --cluster $2 --cpus 1 --join \"\$(souk invite)\""
  SOUK_JOIN=$invitation souk up --dir "$1" --name "$1" --cluster "$2" --cpus 1
}

# submit_segments NAME BID SEGMENTS
submit_segments() {
  show souk submit --name "$1" --bid "$2" --array "$3" -- count-primes '%{task}' "$segment_length"
}

grid=$(mktemp -d)
dashboard=''
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM
cd "$grid"
export SOUK_DIR=$grid/home
unset SOUK_JOIN

explain "1. Start three nodes in two clusters. Home keeps the jobs; alder and birch sell a core each."
show souk up --name home --cluster north --cpus 0 --listen 127.0.0.1:0
start_worker alder north
start_worker birch south
show souk nodes
echo '$ souk dashboard &'
souk dashboard >url 2>dashboard.log &
dashboard=$!
listing=''
await "the dashboard to start" test -s url
url=$(<url)
explain "Watch the rest in a browser: $url"

explain "2. Nobody wants the cores yet, so they are free."
show_prices_once free

explain "3. Submit the count as two jobs of 50 segments. The second is in a hurry, and bids more."
submit_segments patient "$low_bid" 1-50
submit_segments hurried "$high_bid" 51-100

explain "4. Each job's request agent stays at home. Its task agents hop to the nodes that the routers found."
await "task agents to arrive" both_jobs_have_travelled_to_both_workers
printf '$ souk agents\n%s\n' "$listing"

explain "5. There they bid: $low_bid + $high_bid credits an hour for two cores. Each job gets the share that it pays for."
show_prices_once contested

explain "6. So the hurried job overtakes the patient one."
show souk wait 2 --timeout 2m
show souk status
show souk wait 1 --timeout 2m

explain "7. The work is done, and the price has fallen again."
show_prices_once free

explain "8. Add up what the tasks printed."
echo '$ souk logs 1; souk logs 2'
counts=$(souk logs 1 && souk logs 2)
total=0
for count in $counts; do total=$((total + count)); done
echo "$(head -n 4 <<<"$counts" | xargs) ... ($(wc -l <<<"$counts") lines)"
((total == published_count)) || fail "the grid counted $total primes, and the published count is $published_count"

explain "There are $total primes below ten billion, which is the published count."
if [[ -t 0 && -t 1 ]]; then
  read -r -t 120 -p "The dashboard stays for two minutes, or until you press Enter: $url " || echo
fi
echo "The demo's nodes now stop. For a grid of your own: $programs/souk run -- hostname"
