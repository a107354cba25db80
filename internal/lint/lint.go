// Package lint finds, with no cluster, what the API server or the operator would
// refuse. It validates, resolves and renders with their own code.
package lint

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/manifests"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/workload"
)

type (
	// File is one input.
	File = manifests.File
	// Position is a place in a file.
	Position = manifests.Position
	// Finding is one error or warning.
	Finding = manifests.Finding
	// Report is the outcome of a check.
	Report = manifests.Report
)

// Check takes all the files as one apply. crds holds the CustomResourceDefinitions.
func Check(ctx context.Context, crds fs.FS, files []File) (Report, error) {
	return CheckIn(ctx, crds, files, "")
}

// CheckIn is Check for an apply to a namespace, which manifests that name none are given.
func CheckIn(ctx context.Context, crds fs.FS, files []File, namespace string) (Report, error) {
	cluster, err := manifests.Load(ctx, crds, files, manifests.Options{Namespace: namespace})
	if err != nil {
		return Report{}, err
	}
	cluster.Render(ctx, nil)

	var claims []metav1.ObjectMeta
	for _, m := range cluster.Manifests {
		if m.Is("PersistentVolumeClaim") {
			claims = append(claims, metav1.ObjectMeta{Namespace: m.GetNamespace(), Name: m.GetName()})
		}
	}
	for _, g := range cluster.Grafanas {
		checkGrafana(ctx, cluster, g, claims)
	}
	report := &cluster.Report
	for _, m := range cluster.Manifests {
		checkSize(report, m)
		if m.Ours() {
			checkNulls(report, m)
		}
		if m.Ours() || cluster.WasRead(m) {
			checkSubstitution(report, m)
		}
	}
	for _, r := range cluster.Resources {
		if r.Manifest == nil {
			checkFileSize(report, files[slices.IndexFunc(files, func(file File) bool { return file.Name == r.Label })])
		}
	}

	slices.SortStableFunc(report.Findings, func(a, b manifests.Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return *report, nil
}

func checkGrafana(ctx context.Context, cluster *manifests.Cluster, g manifests.Grafana, claims []metav1.ObjectMeta) {
	if err := workload.LintClaim(g.Grafana, claims); err != nil {
		cluster.About(g.Manifest, manifests.Error, "%v", err)
	}
	for _, ref := range instance.SecretRefs(g.Grafana) {
		if ref.Field == instance.CertificateField {
			cluster.Find(ctx, g.Manifest, ref)
		} else {
			cluster.ReadAll(ctx, g.Manifest, []source.Ref{ref})
		}
	}
	contents, ok := cluster.ReadAll(ctx, g.Manifest, workload.LayerRefs(g.Grafana))
	if !ok || g.Spec.External != nil {
		return
	}
	layers := make([]render.Document, len(contents))
	for i, content := range contents {
		layers[i] = render.Document{Origin: content.Origin, Bytes: content.Bytes, Secret: content.Secret}
	}
	config, err := workload.MergeConfig(g.Grafana, layers)
	if err != nil {
		cluster.About(g.Manifest, manifests.Error, "%v", err)
		return
	}
	if _, err := workload.Build(g.Grafana, workload.Inputs{Config: config}); err != nil {
		severity := manifests.Error
		// The text of a variable that Flux will fill in is no number yet.
		if overrides, _ := json.Marshal(g.Spec); fluxVariable.Match(overrides) || fluxVariable.Match(config.INI()) { // it was decoded from JSON
			severity = manifests.Warning
		}
		cluster.About(g.Manifest, severity, "%v", err)
	}
}
