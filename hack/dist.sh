#!/usr/bin/env bash
# Builds the files of a release. `make dist` runs it, and describes its variables.
set -euo pipefail
cd "$(dirname "$0")/.."

source hack/settings.sh
check_version_and_img
read_platforms PLATFORMS

work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
out="$work/out"
mkdir "$out"

make --silent --no-print-directory manifest IMG="$IMG" >"$out/install.yaml"

cp -R charts/hashboard "$work/chart"
sed "s|^  repository: hashboard\$|  repository: \"${IMG%:*}\"|" charts/hashboard/values.yaml >"$work/chart/values.yaml"
package=(package "$work/chart" --destination "$out" --app-version "${IMG##*:}")
if [[ "$VERSION" != dev ]]; then
  package+=(--version "${VERSION#v}")
fi
bin/tools/bin/helm "${package[@]}" >/dev/null

go run ./hack/schemas config/crd/bases "$work/schemas"
tar -czf "$out/schemas.tar.gz" -C "$work" schemas

for platform in "${platforms[@]}"; do
  echo "Building $platform" >&2
  export GOOS="${platform%/*}" GOARCH="${platform#*/}"
  name="hashboard-$GOOS-$GOARCH"
  binary="hashboard$(go env GOEXE)"
  mkdir -p "$work/$name"
  # shellcheck disable=SC2086 # a list of flags
  CGO_ENABLED="${CGO_ENABLED:-0}" go build $DISTFLAGS -o "$work/$name/$binary" \
    -ldflags "-s -w -X hashboard.dev/hashboard/internal/cli.version=$VERSION" .
  cp LICENSE "$work/$name"
  tar -czf "$out/$name.tar.gz" -C "$work/$name" "$binary" LICENSE
done

sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256) # macOS
(cd "$out" && "${sha256[@]}" -- *) >"$work/checksums.txt"

mkdir -p "$DIST"
mv "$out"/* "$work/checksums.txt" "$DIST"
cat "$DIST/checksums.txt"
