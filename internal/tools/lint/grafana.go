package lint

import (
	"context"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/workload"
)

// checkGrafana reports a Grafana resource's problems. It returns a managed Grafana's config, or nil if that is unknown.
func checkGrafana(ctx context.Context, cluster *manifests.Cluster, g manifests.Grafana, pvcs []metav1.ObjectMeta) workload.Config {
	if err := workload.LintPVC(g.Grafana, pvcs); err != nil {
		cluster.About(g.Manifest, manifests.ClaimNotRenamed, "%v", err)
	}
	for _, ref := range workload.ConnectionRefs(g.Grafana) {
		if ref.Field == workload.CertificateField {
			cluster.Find(ctx, g.Manifest, ref)
		} else {
			cluster.Read(ctx, g.Manifest, ref)
		}
	}
	for _, ref := range workload.AdminRefs(g.Grafana) {
		// A value with a variable that Flux will substitute cannot be checked.
		if _, content, _ := cluster.Read(ctx, g.Manifest, ref); content != nil && !manifests.HasVariable(string(content.Bytes)) {
			if _, err := (workload.Admin{}).With(ref, *content); err != nil {
				cluster.About(g.Manifest, manifests.InvalidSpec, "spec.%s: %v", ref.Field, err)
			}
		}
	}
	var layers []render.Document
	complete := true
	for _, ref := range workload.LayerRefs(g.Grafana) {
		_, content, ok := cluster.Read(ctx, g.Manifest, ref)
		if content != nil {
			layers = append(layers, render.Document{Origin: content.Origin, Bytes: content.Bytes, Secret: content.Secret})
		}
		complete = complete && ok
	}
	if !complete || g.Spec.External != nil {
		return nil
	}
	config, err := workload.MergeConfig(g.Grafana, layers)
	if err != nil {
		cluster.About(g.Manifest, manifests.InvalidSpec, "%v", err)
		return nil
	}
	if _, err := workload.Build(g.Grafana, workload.Inputs{Config: config}); err != nil {
		code := manifests.InvalidSpec
		if causedByVariable(err, g.Manifest, config) {
			code = manifests.FluxSubstitution
		}
		cluster.About(g.Manifest, code, "%v", err)
	}
	return config
}

// causedByVariable reports whether a Grafana fails differently, or not at all, without the fields that
// Flux will substitute. A variable in a numeric field, for one, is not a number yet.
func causedByVariable(failure error, m *manifests.Manifest, config workload.Config) bool {
	fields := runtime.DeepCopyJSON(m.Object)
	dropVariables(fields["spec"])
	withoutVariables := workload.Config{}
	for section, keys := range config {
		withoutVariables[section] = maps.Clone(keys)
		maps.DeleteFunc(withoutVariables[section], func(_, value string) bool { return manifests.HasVariable(value) })
	}
	var g api.Grafana
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &g)
	if err == nil {
		_, err = workload.Build(&g, workload.Inputs{Config: withoutVariables})
	}
	return err == nil || err.Error() != failure.Error()
}

func dropVariables(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { return manifests.HasVariable(field) })
		for _, field := range value {
			dropVariables(field)
		}
	case []any:
		for _, item := range value {
			dropVariables(item)
		}
	}
}
