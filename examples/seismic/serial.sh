#!/bin/sh
# The same pipeline as workflow.toml, one step after another and with no grid. It prints the picture.
set -eu
programs=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

for shot in $(seq 24); do
  "$programs/shoot" "$shot" shot.bin
  "$programs/filter" shot.bin clean.bin
  "$programs/migrate" clean.bin "image-$shot.bin"
done
"$programs/stack" image-*.bin
