#!/usr/bin/env bash
# A program that was linked against another libnccl.so.2 runs on Tutti, by each route that docs/c-api.md gives.
# Usage: check_drop_in.sh COMPILER FOLDER_OF_LIBRARIES
set -euo pipefail

compiler=$1
ours=$2
root=$(dirname "$0")/../..
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export TUTTI_BACKEND=host NCCL_SOCKET_IFNAME=lo

# The other library has every function, and each one fails.
nm --dynamic --defined-only --format=just-symbols "$ours/libtutti.so" | grep '^nccl' |
  sed 's/.*/void &(void) { __builtin_trap(); }/' >"$work/other.c"
"$compiler" -shared -fPIC -Wl,-soname,libnccl.so.2 "$work/other.c" -o "$work/libnccl.so.2"
ln -s libnccl.so.2 "$work/libnccl.so"

build() {
  "$compiler" -std=c99 -Wall -Wextra -Wpedantic -Werror -I"$root/runtime/include" "$root/examples/all_reduce.c" "$@"
}
works() {
  env "$@" | grep -c 'holds 10$' | grep -qx 4
}
build -L"$work" -lnccl -o "$work/plain"
build -L"$work" -lnccl -Wl,--disable-new-dtags,-rpath,"$work" -o "$work/with_rpath"
build -L"$ours" -lnccl -Wl,-rpath,"$ours" -o "$work/linked"

if works "$work/with_rpath" 2>/dev/null; then
  echo "The other library was not used" >&2
  exit 1
fi
set -x
works LD_LIBRARY_PATH="$ours" "$work/plain"
works LD_PRELOAD="$ours/libtutti.so" "$work/with_rpath"
works LD_PRELOAD="$ours/libnccl.so.2" "$work/plain"
works "$work/linked"
