package source

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func TestUnlabelPatchKeepsItsFormat(t *testing.T) {
	pick := Pick{Ref: shopSelector(api.SupersededUnlabel), Winner: Object{Name: release(2)}}
	NewWithT(t).Expect(pick.UnlabelPatch(Object{Version: 7, Labels: map[string]string{"dashboard": "shop"}})).To(MatchJSON(`{"metadata": {
		"resourceVersion": "7",
		"labels": {"dashboard": null},
		"annotations": {"hashboard.dev/superseded": "{\"label\":\"dashboard\",\"value\":\"shop\",\"by\":\"shop-00000002\",\"resourceVersion\":\"7\"}"}
	}}`))
}

func TestRemovableLabel(t *testing.T) {
	for _, test := range []struct{ reason, selector, want string }{
		{"a label that must exist", "team", "team"},
		{"a label with one of some values", "team in (a,b)", "team"},
		{"removing one that must be absent changes nothing", "!team,tier notin (a)", ""},
		{"the sidecar's label is spared", "grafana_dashboard=1,team=a", "team"},
		{"the sidecar's label is removed if there is no other", "grafana_dashboard=1", "grafana_dashboard"},
		{"tracking labels are skipped", "app.kubernetes.io/instance=a,argocd.argoproj.io/instance=a,team=a", "team"},
		{"tracking labels stay even if there is no other", "app.kubernetes.io/managed-by=Helm,kustomize.toolkit.fluxcd.io/name=a,applyset.kubernetes.io/part-of=a", ""},
		{"a domain that only ends alike", "nothelm.sh/a=b", "nothelm.sh/a"},
	} {
		g := NewWithT(t)
		selector, err := metav1.ParseToLabelSelector(test.selector)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(Ref{Selector: selector}.removableLabel()).To(Equal(test.want), test.reason)
	}
}

func TestSupersededAndAdvice(t *testing.T) {
	tracked := shopSelector(api.SupersededUnlabel)
	tracked.Selector.MatchLabels = map[string]string{"app.kubernetes.io/instance": "shop"}
	for _, test := range []struct {
		reason string
		pick   Pick
		losers int
		advice string
	}{
		{"Keep writes nothing", Pick{Ref: shopSelector(api.SupersededKeep)}, 0, "2 older generations: a revert needs pruning or superseded: Unlabel"},
		{"a Secret's name has no selector to turn to", Pick{Ref: Ref{Kind: Secret, Name: "shop"}}, 0, "2 older generations: a revert needs pruning"},
		{"a reference by name writes nothing", Pick{Ref: Ref{Field: "configMapRef", Name: "shop"}}, 0,
			"2 older generations: a revert needs pruning, or configMapSelector with superseded: Unlabel"},
		{"a layer can have a selector", Pick{Ref: Ref{Field: "valuesFrom[0].configMapRef", Name: "shop"}}, 0,
			"2 older generations: a revert needs pruning, or configMapSelector with superseded: Unlabel"},
		{"a library cannot", Pick{Ref: Ref{Field: "jsonnetLibraries[0]", Name: "shop"}}, 0, "2 older generations: a revert needs pruning, or the kustomize Component"},
		{"nor can a variable", Pick{Ref: Ref{Field: "envs[0]", Name: "shop"}}, 0, "2 older generations: a revert needs pruning, or the kustomize Component"},
		{"Unlabel supersedes older generations", Pick{Ref: shopSelector(api.SupersededUnlabel)}, 2, ""},
		{"Delete supersedes older generations", Pick{Ref: shopSelector(api.SupersededDelete)}, 2, ""},
		{"a contested pick supersedes nothing", Pick{Ref: shopSelector(api.SupersededDelete), Contested: true}, 0, ""},
		{"a guess supersedes nothing", Pick{Ref: shopSelector(api.SupersededDelete), OrderUncertain: true}, 0,
			"the order of 3 generations is not known for sure, so none is touched until a new one is applied"},
		{"a tracking label is not removed", Pick{Ref: tracked}, 0,
			"2 older generations left labelled: the selector requires no label that is safe to remove, so a revert needs pruning"},
	} {
		g := NewWithT(t)
		g.Expect(test.pick.Advice()).To(BeEmpty(), "there is nothing older yet")
		test.pick.Older = make([]Object, 2)
		g.Expect(test.pick.Superseded()).To(HaveLen(test.losers), test.reason)
		g.Expect(test.pick.Advice()).To(Equal(test.advice), test.reason)
	}
}
