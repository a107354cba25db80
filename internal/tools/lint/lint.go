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
	return CheckEach(ctx, crds, [][]manifests.File{files}, manifests.Options{Namespace: namespace})
}

// CheckEach checks the files of each apply together, and reports once what several applies have in common.
func CheckEach(ctx context.Context, crds fs.FS, applies [][]manifests.File, options manifests.Options) (manifests.Report, error) {
	all := manifests.Report{Findings: []manifests.Finding{}}
	for _, files := range applies {
		report, err := checkApply(ctx, crds, files, options)
		if err != nil {
			return all, err
		}
		all.Merge(report)
	}
	slices.SortStableFunc(all.Findings, func(a, b manifests.Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return all, nil
}

func checkApply(ctx context.Context, crds fs.FS, files []manifests.File, options manifests.Options) (manifests.Report, error) {
	cluster, err := manifests.Load(ctx, crds, files, options)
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
		checkIgnoredCodes(report, m)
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
		checkRefresh(cluster, r, refreshLimits)
		checkDashboard(cluster, r, options.External)
		if warner, ok := r.Model.(adapter.Warner); ok && r.Manifest != nil {
			for _, warning := range warner.Warnings() {
				report.About(r.Manifest, manifests.UnknownType, "%s", warning)
			}
		}
		if r.Manifest == nil {
			checkFileSize(report, files[slices.IndexFunc(files, func(file manifests.File) bool { return file.Name == r.Label })])
		}
	}
	return *report, nil
}

// checkIgnoredCodes warns of an annotation that doesn't silence what its author meant it to.
func checkIgnoredCodes(report *manifests.Report, m *manifests.Manifest) {
	for _, code := range m.IgnoredCodes() {
		if err := code.CheckIgnorable(); err != nil {
			report.About(m, manifests.InvalidIgnore, "%s: %v", manifests.IgnoreAnnotation, err)
		}
	}
}
