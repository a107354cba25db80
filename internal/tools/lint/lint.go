// Package lint finds, with no cluster, what the API server or the operator would
// refuse. It validates, resolves and renders with their own code.
package lint

import (
	"cmp"
	"context"
	"io/fs"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// Check checks the files as one apply, with namespace for the manifests that name none. crds holds the CustomResourceDefinitions.
func Check(ctx context.Context, crds fs.FS, files []manifests.File, namespace string) (manifests.Report, error) {
	cluster, err := manifests.Load(ctx, crds, files, manifests.Options{Namespace: namespace})
	if err != nil {
		return manifests.Report{}, err
	}
	cluster.Render(ctx, nil)

	var pvcs []metav1.ObjectMeta
	for _, m := range cluster.Manifests {
		if m.Is("PersistentVolumeClaim") {
			pvcs = append(pvcs, metav1.ObjectMeta{Namespace: m.GetNamespace(), Name: m.GetName()})
		}
	}
	refreshLimits := map[string]refreshLimit{}
	for _, g := range cluster.Grafanas {
		refreshLimits[g.Key()] = refreshLimitOf(g, checkGrafana(ctx, cluster, g, pvcs))
		checkSyncWaves(cluster, g)
	}
	report := &cluster.Report
	for _, m := range cluster.Manifests {
		checkSize(report, m)
		checkUnconverted(cluster, m)
		if m.Ours() {
			checkNulls(report, m)
		}
		if m.Ours() || cluster.WasRead(m) {
			checkSubstitution(report, m)
		}
	}
	for _, r := range cluster.Resources {
		checkRefresh(report, r, refreshLimits)
		if warner, ok := r.Model.(adapter.Warner); ok && r.Manifest != nil {
			for _, warning := range warner.Warnings() {
				report.About(r.Manifest, manifests.Warning, "%s", warning)
			}
		}
		if r.Manifest == nil {
			checkFileSize(report, files[slices.IndexFunc(files, func(file manifests.File) bool { return file.Name == r.Label })])
		}
	}

	slices.SortStableFunc(report.Findings, func(a, b manifests.Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return *report, nil
}
