#!/usr/bin/env bash
# Runs the rank program on pretend hosts, and checks that its data went through their interfaces.
#   across_hosts.sh PROGRAM namespaces                 four network namespaces on a bridge, two host ranks in each
#   across_hosts.sh PROGRAM loopback [RANKS_PER_HOST]  two hosts on lo; TUTTI_BACKEND=cuda puts the buffers on a GPU
set -euo pipefail
PATH+=:/usr/sbin:/sbin
program=$1
mode=$2
small=5
large=400003 # Elements of four bytes for each pair of ranks: more than a FIFO's slots hold.

skip() {
  echo "Skipped: $1"
  exit 77
}

# Whatever this script makes is inside namespaces of its own, and ends with them.
enter_namespaces() {
  local probe='mount -t tmpfs none /run && ip netns add probe && ip netns exec probe test -d /sys/class/net/lo &&
    ip link add name switch type bridge && ip link add name near type veth peer name far'
  local reason user
  for user in "" --map-root-user; do
    if reason=$(unshare ${user:+"$user"} --net --mount sh -c "$probe" 2>&1); then
      exec unshare ${user:+"$user"} --net --mount "$0" "$program" inside-namespaces
    fi
  done
  skip "network namespaces are not permitted here: $reason"
}

wire_hosts() {
  mount -t tmpfs none /run
  ip link add name switch up type bridge
  for ((host = 0; host < hosts; ++host)); do
    ip netns add "host$host"
    ip link add name "port$host" master switch up type veth peer name eth0 netns "host$host"
    ip -n "host$host" address add "192.0.2.$((host + 1))/24" dev eth0
    ip -n "host$host" link set eth0 up
    ip -n "host$host" link set lo up
  done
  for ((host = 0; host < hosts; ++host)); do
    until ip -n "host$host" link show eth0 | grep 'state UP' >/dev/null; do sleep 0.1; done
  done
}

on_host() {
  local host=$1
  shift
  if [[ $mode == loopback ]]; then "$@"; else ip netns exec "host$host" "$@"; fi
}

received_by() {
  on_host "$1" cat /proc/net/dev | awk -F '[: ]+' -v name="$interface" '{ sub(/^ +/, "") } $1 == name { print $2 }'
}

case $mode in
  namespaces) enter_namespaces ;;
  inside-namespaces)
    hosts=4 ranks_per_host=2 interface=eth0
    export TUTTI_BACKEND=host
    wire_hosts
    ;;
  loopback)
    hosts=2 ranks_per_host=${3:-1} interface=lo
    export TUTTI_BACKEND=${TUTTI_BACKEND:-host} NCCL_MULTI_RANK_GPU_ENABLE=1
    ;;
  *)
    echo "'$mode' is neither namespaces nor loopback" >&2
    exit 2
    ;;
esac

export NCCL_SOCKET_IFNAME="=$interface" NCCL_IB_HCA="=none"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
ranks=$((hosts * ranks_per_host))
before=()
for ((host = 0; host < hosts; ++host)); do before+=("$(received_by "$host")"); done

processes=()
for ((rank = 0; rank < ranks; ++rank)); do
  host=$((rank / ranks_per_host))
  on_host "$host" env "NCCL_HOSTID=host$host" timeout 240 "$program" "$rank" "$ranks" "$scratch/id" "$small" "$large" &
  processes+=($!)
done
status=0
for process in "${processes[@]}"; do wait "$process" || status=1; done

# AllToAll and the sends each bring every rank a block from every rank of another host.
least=$((2 * ranks_per_host * (ranks - ranks_per_host) * large * 4))
for ((host = 0; host < hosts; ++host)); do
  received=$(($(received_by "$host") - before[host]))
  echo "host$host received $received bytes on $interface, of at least $least"
  ((received >= least)) || status=1
done
exit "$status"
