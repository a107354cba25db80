#!/usr/bin/env bash
# Runs `make image-archive`, `make image-push` and `make deploy`. The Makefile describes the variables.
set -euo pipefail
cd "$(dirname "$0")/.."

source hack/settings.sh
check_version_and_img
read_platforms IMAGE_PLATFORMS linux/
if [[ "$1" != archive && "$IMG" != */* ]]; then
  fail "IMG must say where to push, as in IMG=registry.example.com/hashboard:dev; '$IMG' names no registry"
fi

build() {
  # GOOS and GOARCH are cleared because this program has to run here.
  GOOS='' GOARCH='' go run ./hack/image -version "$VERSION" -source "$IMAGE_SOURCE" -name "$IMG" "$@" "${platforms[@]}"
}

deploy() {
  local context by_helm pushed manifests
  command -v kubectl >/dev/null || fail "make deploy needs kubectl on the PATH"
  context="$(kubectl config current-context)" || fail "Choose a cluster with KUBECONFIG or \`kubectl config use-context\`"
  # The context is named from here on, in case someone switches it while the image compiles.
  local kubectl=(kubectl --context "$context")
  "${kubectl[@]}" version --request-timeout=30s >/dev/null || fail "The cluster of the context '$context' can't be reached"
  # The apply would give the chart's ClusterRoleBinding to another ServiceAccount, or replace the release's arguments.
  by_helm="$("${kubectl[@]}" get deployments --all-namespaces --selector app.kubernetes.io/managed-by=Helm --output name)"
  if grep -Eqx 'deployment.apps/hashboard(-[0-9a-f]{8})?' <<<"$by_helm"; then
    fail "Hashboard is installed there with Helm. Run make image-push, and upgrade the release as in docs/helm.md"
  fi
  manifests="$(kubectl kustomize config/default)"
  echo "Deploying to the context $context" >&2

  # The name ends in the digest, so a new image under an old tag replaces the pod too.
  pushed="$(build -push)"
  # Server-side apply has no limit on a CRD's size. Under its default field manager, kubectl also takes
  # over the fields of an earlier client-side apply, and so removes those that a release has dropped.
  printf '%s\n' "$manifests" | sed "s|image: hashboard:dev\$|image: $pushed|" |
    "${kubectl[@]}" apply --server-side --force-conflicts --filename -
  "${kubectl[@]}" rollout status deployment/hashboard --namespace hashboard-system --timeout=5m ||
    fail "The new pod is not ready. If the nodes can't pull $IMG, see docs/install.md. This shows why:
  kubectl describe pods --namespace hashboard-system"
}

case "$1" in
archive) build -archive "$DIST/image.tar" ;;
push) build -push ;;
deploy) deploy ;;
esac
