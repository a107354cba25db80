package explain

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func TestWhyAGrafanaWithMatchingLabelsIsNotSelected(t *testing.T) {
	for name, c := range map[string]struct {
		namespace       string
		imports, admits bool
		why             string
	}{
		"the same namespace":  {"shop", false, false, ""},
		"both sides allow it": {"platform", true, true, ""},
		"neither side does":   {"platform", false, false, "it is in another namespace; to use it, set spec.allowCrossNamespaceImport: true here and spec.allowedNamespaces there"},
		"only the Grafana":    {"platform", false, true, "Grafana platform/main is in another namespace; set spec.allowCrossNamespaceImport: true on this resource"},
		"only the resource":   {"platform", true, false, "spec.allowedNamespaces of Grafana platform/main does not admit namespace shop"},
	} {
		t.Run(name, func(t *testing.T) {
			main := map[string]string{"instance": "main"}
			dashboard := &api.GrafanaDashboard{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "orders"}}
			dashboard.Spec.InstanceSelector, dashboard.Spec.AllowCrossNamespaceImport = &metav1.LabelSelector{MatchLabels: main}, c.imports
			grafana := api.Grafana{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: "main", Labels: main}}
			if c.admits {
				grafana.Spec.AllowedNamespaces = &metav1.LabelSelector{}
			}
			why, _ := whyNotSelected(dashboard, nil, grafana)
			NewWithT(t).Expect(why).To(Equal(c.why))
		})
	}
}
