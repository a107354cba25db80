#!/usr/bin/env bash
# Builds the files of a release. `make dist` runs it, and describes its variables.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
  echo "$*" >&2
  exit 2
}

# Checked first, because compiling takes minutes.
number='(0|[1-9][0-9]*)'
[[ "$VERSION" =~ ^(dev|v$number\.$number\.$number(-[0-9A-Za-z.-]+)?)$ ]] ||
  fail "VERSION must be dev or a tag such as v1.2.3 or v1.2.3-rc.1, not '$VERSION'"
[[ "$IMG" =~ ^[a-z0-9][a-z0-9._:/-]*:[A-Za-z0-9_][A-Za-z0-9._-]*$ ]] ||
  fail "IMG must be a lower-case repository and a tag, such as registry.example.com/hashboard:v1.2.3, not '$IMG'"
# shellcheck disable=SC2153 # it comes from make
read -ra platforms <<<"${PLATFORMS//,/ }"
((${#platforms[@]})) || fail "PLATFORMS is empty"
known="$(go tool dist list)"
for platform in "${platforms[@]}"; do
  grep -qxF -- "$platform" <<<"$known" || fail "PLATFORMS: '$platform' is not in \`go tool dist list\`"
done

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
