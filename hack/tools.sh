#!/usr/bin/env bash
# Fetches the programs that the tests and the demo run, and links them into bin/tools/bin.
#
#   hack/tools.sh              etcd, kube-apiserver, kube-controller-manager, kubectl, kustomize, helm
#   hack/tools.sh lint         golangci-lint
#   hack/tools.sh monitoring   promtool
#
# It uses micromamba if that is on PATH, and otherwise needs only Go. conda-forge has no promtool,
# and compiling it takes longer than all the tests, so that comes from PATH or apt or is left out.
set -euo pipefail

kubernetes=1.34.3
kustomize=5.8.1
helm=4.2.0
golangci_lint=2.12.2
setup_envtest=0.25.3

tools="$(cd "$(dirname "$0")/.." && pwd)/bin/tools"

# Each fetch function fills "$1/bin".

conda_create() {
  micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

fetch_cluster_with_micromamba() {
  conda_create "$1" "kubernetes-server=$kubernetes" "kubernetes-client=$kubernetes" etcd \
    "kustomize=$kustomize" "kubernetes-helm=$helm"
}

fetch_cluster_with_go() {
  local assets
  GOBIN="$1/bin" go install "sigs.k8s.io/controller-runtime/tools/setup-envtest@v$setup_envtest"
  # envtest bundles aren't published for every patch release.
  assets="$("$1/bin/setup-envtest" use "${kubernetes%.*}.x" --bin-dir "$1/envtest" --print path)"
  # setup-envtest leaves its folder read-only, which would break `rm -rf bin`.
  chmod -R u+w "$1/envtest"
  mv "$assets/etcd" "$assets/kube-apiserver" "$assets/kubectl" "$1/bin/"
  GOBIN="$1/bin" go install "sigs.k8s.io/kustomize/kustomize/v5@v$kustomize"
  GOBIN="$1/bin" go install "helm.sh/helm/v4/cmd/helm@v$helm"
  echo "envtest has no kube-controller-manager. To run the tests that need it, install micromamba."
}

fetch_lint_with_micromamba() {
  conda_create "$1" "golangci-lint=$golangci_lint"
}

fetch_lint_with_go() {
  GOBIN="$1/bin" go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_lint"
}

fetch_monitoring_with_path() {
  mkdir -p "$1/bin"
  ln -s "$(command -v promtool)" "$1/bin/promtool"
}

# Unpacked and not installed, which needs no root and starts no server.
fetch_monitoring_with_apt() {
  mkdir -p "$1/bin"
  (cd "$1" && apt-get download --quiet "$(promtool_package)" && dpkg-deb --extract ./*.deb root)
  mv "$1/root/usr/bin/promtool" "$1/bin"
  rm -rf "$1/root" "$1"/*.deb
}

# Older releases of Debian and Ubuntu ship promtool in the server's package.
promtool_package() {
  local package
  for package in promtool prometheus; do
    if [[ -n "$(apt-cache madison "$package" 2>/dev/null)" ]]; then
      echo "$package"
      return
    fi
  done
}

is_current() {
  local program
  [[ -f "$stamp" && "$(cat "$stamp")" == "$wanted" ]] || return 1
  for program in "${programs[@]}"; do
    [[ -x "$tools/bin/$program" ]] || return 1
  done
}

installer=go
if command -v micromamba >/dev/null; then
  installer=micromamba
fi

group="${1:-cluster}"
case "$group" in
cluster)
  wanted="kubernetes $kubernetes, kustomize $kustomize, helm $helm with $installer"
  programs=(etcd kube-apiserver kubectl kustomize helm)
  if [[ "$installer" == micromamba ]]; then
    programs+=(kube-controller-manager)
  fi
  ;;
lint)
  wanted="golangci-lint $golangci_lint with $installer"
  programs=(golangci-lint)
  ;;
monitoring)
  wanted=promtool
  programs=(promtool)
  if [[ -x "$tools/bin/promtool" ]]; then
    exit 0
  elif command -v promtool >/dev/null; then
    installer=path
  elif [[ -n "$(promtool_package)" ]]; then
    installer=apt
  else
    echo "promtool is not on PATH or known to apt, so the tests of the alert rules will skip." >&2
    exit 0
  fi
  ;;
*)
  echo "usage: hack/tools.sh [cluster|lint|monitoring]" >&2
  exit 2
  ;;
esac

stamp="$tools/$group.stamp"
if is_current; then
  exit 0
fi

# Every run fills a folder of its own and writes the stamp last, so an interrupted or concurrent
# run never exposes half a download. The underscore hides the folder from `go build ./...`.
echo "Fetching $wanted into bin/tools" >&2
mkdir -p "$tools/bin"
download="$(mktemp -d "$tools/_$group.XXXXXX")"
trap 'chmod -R u+w "$download"; rm -rf "$download"' EXIT
"fetch_${group}_with_$installer" "$download/env" >&2

for program in "${programs[@]}"; do
  if [[ ! -x "$download/env/bin/$program" ]]; then
    echo "$installer did not provide $program" >&2
    exit 1
  fi
done
trap - EXIT

for program in "${programs[@]}"; do
  ln -sf "../${download##*/}/env/bin/$program" "$tools/bin/$program"
done
echo "$wanted" >"$stamp"
