package controllers

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func TestOnlyAnotherShardsContentIsDropped(t *testing.T) {
	blue := labels.Set{"shard": "blue"}
	member := []metav1.OwnerReference{{APIVersion: api.GroupVersion.String(), Kind: "GrafanaDashboardSet", Name: "all", Controller: new(true)}}
	for name, test := range map[string]struct {
		shard labels.Selector
		meta  metav1.ObjectMeta
		json  string
	}{
		"no shards":     {labels.Everything(), metav1.ObjectMeta{}, "{}"},
		"this shard":    {blue.AsSelector(), metav1.ObjectMeta{Labels: blue}, "{}"},
		"another shard": {blue.AsSelector(), metav1.ObjectMeta{}, ""},
		"a member":      {blue.AsSelector(), metav1.ObjectMeta{OwnerReferences: member}, "{}"},
	} {
		dashboard := &api.GrafanaDashboard{ObjectMeta: test.meta}
		dashboard.Spec.JSON = "{}"
		slim(dashboard, test.shard)
		NewWithT(t).Expect(dashboard.Spec.JSON).To(Equal(test.json), name)

		panel := &api.GrafanaLibraryPanel{ObjectMeta: test.meta}
		panel.Spec.JSON = "{}"
		slim(panel, test.shard)
		NewWithT(t).Expect(panel.Spec.JSON).To(Equal(test.json), name)
	}
}
