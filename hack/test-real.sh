#!/usr/bin/env bash
# Runs `make test-real`: the contract suite and the demo, against a Grafana that is removed afterwards.
set -euo pipefail
cd "$(dirname "$0")/.."

export GRAFANA_USER=admin GRAFANA_PASSWORD="test-$RANDOM$RANDOM" GRAFANA_TOKEN='' GRAFANA_RESET_TREE=1
container="$("$CONTAINER_TOOL" run --detach --publish 127.0.0.1::3000 --env "GF_SECURITY_ADMIN_PASSWORD=$GRAFANA_PASSWORD" "$GRAFANA_IMAGE")"
trap '"$CONTAINER_TOOL" rm --force --volumes "$container" >/dev/null' EXIT
GRAFANA_URL="http://$("$CONTAINER_TOOL" port "$container" 3000/tcp)"
export GRAFANA_URL
curl --fail --silent --show-error --retry 90 --retry-delay 2 --retry-all-errors "$GRAFANA_URL/api/health"
go test -count=1 ./test/contract
make --no-print-directory demo
