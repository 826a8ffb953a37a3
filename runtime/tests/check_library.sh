#!/usr/bin/env bash
# The library exports only its C API, and loads without SimGrid, yaml-cpp or a GPU driver.
set -euo pipefail

exports=$(nm --dynamic --defined-only --format=just-symbols "$1")
needs=$(readelf --dynamic "$1" | grep NEEDED)
grep -qx ncclAllReduce <<<"$exports"
if grep -vE '^(nccl|tutti)[A-Z]' <<<"$exports" || grep -E 'simgrid|yaml|cuda' <<<"$needs"; then
  echo "The lines above do not belong in $1" >&2
  exit 1
fi
