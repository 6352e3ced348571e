#!/bin/sh
# Written by gpuvigil's --pin, since uv has no settings for one environment. A variable that the activation
# script set would outlast `deactivate`. This script is on PATH only while the environment is active.
own=$(dirname "$0")
[ "${1:-}" != pip ] || export UV_CONSTRAINT="${UV_CONSTRAINT-$own/../gpuvigil-pins.txt}"
set -f
IFS=:
for folder in $PATH; do
  if [ -x "$folder/uv" ] && [ ! -f "$folder/../gpuvigil-pins.txt" ]; then exec "$folder/uv" "$@"; fi
done
echo "uv: not found" >&2
exit 127
