package lint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/workload"
)

const syncWaveAnnotation = "argocd.argoproj.io/sync-wave"

// checkSyncWaves warns if Argo CD would delete an external Grafana's connection before the resources that go to it are gone.
// Argo CD deletes a whole wave at once, from the last wave to the first, and a resource needs the connection to remove its object.
func checkSyncWaves(cluster *manifests.Cluster, g manifests.Grafana) {
	var waves []int
	for _, r := range cluster.Resources {
		if slices.Contains(r.Grafanas, g.Key()) && r.Object.GetSyncSpec().DeletionPolicy != api.DeletionOrphan && deletedByArgoCD(r.Manifest) {
			waves = append(waves, syncWave(r.Manifest))
		}
	}
	// A managed Grafana's data is deleted or retained as a whole.
	if g.Managed() || len(waves) == 0 {
		return
	}

	first := slices.Min(waves)
	needed, hasAllSecrets := connectionManifests(cluster, g)
	var tooLate []string
	for _, m := range needed {
		if deletedByArgoCD(m) && syncWave(m) >= first {
			tooLate = append(tooLate, m.GetKind()+" "+m.GetName())
		}
	}
	if len(tooLate) == 0 {
		return
	}
	// A first sync never ends if the Grafana is in an earlier wave than something it needs.
	advice := fmt.Sprintf(`annotate %s with %s: "%d"`, strings.Join(tooLate, ", "), syncWaveAnnotation, min(first-1, syncWave(g.Manifest)))
	if !hasAllSecrets {
		advice += ", and likewise any manifest that creates its Secrets"
	}
	cluster.About(g.Manifest, manifests.DeletionOrder, "deleting an Argo CD Application of these manifests would leave their objects in this Grafana; if you use Argo CD, %s", advice)
}

// connectionManifests returns the manifests without which nothing can be sent to a Grafana. Encrypted Secrets count too.
func connectionManifests(cluster *manifests.Cluster, g manifests.Grafana) (needed []*manifests.Manifest, hasAllSecrets bool) {
	needed = append(needed, g.Manifest)
	refs := workload.ConnectionRefs(g.Grafana)
	missing := slices.Clone(refs)
	for _, m := range cluster.Manifests {
		matches := func(ref source.Ref) bool {
			return m.Is(source.Secret) && ref.Matches(source.Describe(source.Secret, m))
		}
		if slices.ContainsFunc(refs, matches) || m.Is("Namespace") && m.GetName() == g.Namespace {
			needed, missing = append(needed, m), slices.DeleteFunc(missing, matches)
		}
	}
	return needed, len(missing) == 0
}

func syncWave(m *manifests.Manifest) int {
	wave, _ := strconv.Atoi(m.GetAnnotations()[syncWaveAnnotation]) // Argo CD too takes anything but a number for wave 0
	return wave
}

func deletedByArgoCD(m *manifests.Manifest) bool {
	has := func(annotation, option string) bool {
		return slices.ContainsFunc(strings.Split(m.GetAnnotations()[annotation], ","), func(item string) bool { return strings.TrimSpace(item) == option })
	}
	return !has("argocd.argoproj.io/sync-options", "Delete=false") && !has("helm.sh/resource-policy", "keep")
}
