#!/bin/bash
# A real TAP server (DaCHS on PostgreSQL) at http://127.0.0.1:8080/tap, and stilts, for
# the tests marked `services`. For root on a Debian 12 machine that is kept for tests.
#
#   tap.sh install | start | stop     each may be repeated
#   tap.sh load FOLDER                make the tables of each FOLDER/<schema>/q.rd, and
#                                     fill them from the <table>.csv beside it
#
# DaCHS fetches vocabularies from the web when it can. So it lives in a network
# namespace that has loopback only, and a relay carries the one port into it.
set -euo pipefail

NAMESPACE=firstrung-tap
PORT=8080
RELAY_PID=/run/$NAMESPACE-relay.pid
SERVER_PID=/var/gavo/state/web.pid
PACKAGES=(gavodachs2-server stilts)

inside() { nsenter "--net=/run/netns/$NAMESPACE" "$@"; }

apt_get() {
    DEBIAN_FRONTEND=noninteractive "${@:2}" -qq -y --no-install-recommends \
        -o DPkg::Lock::Timeout=600 >"/tmp/$NAMESPACE-$1.log"
}

running() { [ -s "$1" ] && grep -qas "$2" "/proc/$(cat "$1")/cmdline"; }

end_process() {
    running "$@" || return 0
    local pid
    pid=$(cat "$1")
    kill "$pid"
    timeout 20 tail --pid="$pid" --sleep-interval=0.2 -f /dev/null || true
}

start_database() {
    if [ ! -e "/run/netns/$NAMESPACE" ]; then
        ip netns add "$NAMESPACE"
        ip -n "$NAMESPACE" link set lo up
    fi
    pg_ctlcluster 15 main status >/dev/null || inside pg_ctlcluster 15 main start
}

install() {
    local states
    states=$(dpkg-query -W -f '${db:Status-Status} ' "${PACKAGES[@]}" socat 2>&1) || true
    [ "$states" = "installed installed installed " ] && return
    apt_get update apt-get update
    apt_get tools apt-get install iproute2 socat curl postgresql
    apt_get download apt-get install --download-only "${PACKAGES[@]}"
    # The package configures itself against a running database.
    pg_ctlcluster 15 main stop 2>/dev/null || true
    start_database
    cat >/etc/gavo.rc <<CONFIG
[general]
sendmail: /bin/true
maintainerAddress:
[web]
bindAddress: 127.0.0.1
serverPort: $PORT
serverURL: http://127.0.0.1:$PORT
CONFIG
    apt_get install inside apt-get install --no-download \
        -o Dpkg::Options::=--force-confold "${PACKAGES[@]}"
    stop
}

start() {
    start_database
    running $SERVER_PID dachs || inside dachs serve start
    if ! running $RELAY_PID socat; then
        socat "TCP-LISTEN:$PORT,bind=127.0.0.1,fork,reuseaddr" \
            "EXEC:nsenter --net=/run/netns/$NAMESPACE socat - TCP4\\:127.0.0.1\\:$PORT" \
            </dev/null >/dev/null 2>&1 &
        echo $! >$RELAY_PID
    fi
    curl --silent --show-error --fail --noproxy '*' --output /dev/null --retry 60 \
        --retry-all-errors --retry-delay 1 "http://127.0.0.1:$PORT/tap/availability"
}

load() {
    for folder in "$1"/*/; do
        schema=$(basename "$folder")
        rm -rf "/var/gavo/inputs/$schema"
        mkdir "/var/gavo/inputs/$schema"
        cp "$folder/q.rd" "/var/gavo/inputs/$schema"
        chown -R dachsroot:gavo "/var/gavo/inputs/$schema"
        inside su dachsroot -c "dachs imp $schema/q"
        for file in "$folder"/*.csv; do # DaCHS's own import would take far longer.
            table=$schema.$(basename "$file" .csv)
            su - postgres -c "psql --quiet --set ON_ERROR_STOP=1 gavo \
                -c 'COPY $table FROM STDIN CSV HEADER' -c 'ANALYZE $table'" <"$file"
        done
    done
}

stop() {
    end_process $RELAY_PID socat
    end_process $SERVER_PID dachs
    rm -f $RELAY_PID
    [ -e "/run/netns/$NAMESPACE" ] || return 0
    pg_ctlcluster 15 main stop 2>/dev/null || true
    ip netns delete "$NAMESPACE"
}

case "${1:-}" in
install | start | stop) "$1" ;;
load) load "$2" ;;
*) echo "usage: $0 install | start | stop | load FOLDER" >&2 && exit 2 ;;
esac
