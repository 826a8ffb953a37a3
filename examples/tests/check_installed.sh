#!/usr/bin/env bash
# Installs a build, moves the result, and uses it as each kind of user would. Usage: check_installed.sh CMAKE BUILD
set -euo pipefail
cmake=$1
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
"$cmake" --install "$2" --prefix "$work/first" >/dev/null
cd "$work"
mv first prefix
export PATH=$work/prefix/bin:$PATH PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig TUTTI_BACKEND=host NCCL_SOCKET_IFNAME=lo
examples=prefix/share/doc/tutti/examples
has() { grep -c "$1" >/dev/null; }
set -x

tutti --version | has "^tutti $(pkg-config --modversion tutti)$"
tutti sim "$examples/my-cluster.yaml" --sizes 1M | has ' 1048576 '
tutti bench --backend host --sizes 1K --format json | has '"wrong": 0'

"$cmake" -S "$examples" -B built -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
"$cmake" --build built >/dev/null
built/moe_example | has 'rank 0 holds 25 and 35'
read -ra flags < <(pkg-config --cflags --libs tutti)
cc "$examples/all_reduce.c" "${flags[@]}" -o by_pkg_config
./by_pkg_config | has 'rank 3 holds 10'

has '^complete .*tutti completion' <prefix/share/bash-completion/completions/tutti
completes() { [[ $(COMP_LINE=$1 COMP_POINT=${#1} tutti completion -- tutti a b) == "$2" ]]; }
completes 'tutti topo imp' import
completes 'tutti sim --nodes 2 vera' vera-rubin-nvl72
completes 'tutti plan kim' kimi-k2.5
completes 'tutti plan kimi-k2.5 --train aws' aws-p5
completes 'tutti sim hgx-h100 --coll' --collective
completes 'tutti sim hgx-h100 --collective disp' dispatch
completes 'tutti sim hgx-h100 --set nic.ba' nic.bandwidth
