#!/usr/bin/env bash
# Fails if `make generate` would change anything. It generates in a copy, so it needs no clean
# git tree and leaves the checkout alone.
set -euo pipefail
cd "$(dirname "$0")/.."

copy="$(mktemp -d)"
trap 'rm -rf "$copy"' EXIT
tar -cf - --exclude ./.git --exclude ./bin --exclude ./dist . | tar -xf - -C "$copy"

# controller-gen never deletes, so the CRD of a removed kind would go unnoticed.
rm -rf "$copy"/{config/crd/bases,config/rbac/role.yaml,config/aggregated/roles.yaml,charts/hashboard/generated}
make --silent -C "$copy" generate

if ! diff -ruN -x .git -x bin -x dist . "$copy"; then
  echo "Generated files are out of date: run 'make generate', and delete the CRDs of removed kinds." >&2
  exit 1
fi
echo "Generated files are current."
