package e2e

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

func heldJSON(w *World) func() map[string]any {
	return func() map[string]any { return w.Held("shop").JSON }
}

func TestLayersMergeInOrderAndFollowHashedNames(t *testing.T) {
	w := New(t, latest)
	w.SetConfigMap("base-mmmmmmmmmm", nil, map[string]string{"values.yaml": "time: {from: now-1h, to: now}\ntags: [a, b]\neditable: true"})
	w.SetConfigMap("env-mmmmmmmmmm", map[string]string{"values": "env"}, map[string]string{"v": "time: {from: now-7d}\ntags: [prod]"})
	w.SetSecret("more", map[string]string{"v": "description: null"})
	w.ExpectReady(w.Apply(shop, inline(`{"uid": "shop", "title": "A", "description": "d", "style": "dark", "panels": [{"title": "p"}],
		"templating": {"list": [{"name": "cluster", "type": "textbox"}]}}`)+`
valuesFrom:
  - configMapRef: {name: base, key: values.yaml}
  - configMapSelector: {matchLabels: {values: env}, superseded: Delete}
  - secretRef: {name: more}
  - {configMapRef: {name: absent}, optional: true}
  - {configMapRef: {name: base, key: absent}, optional: true}
values: {editable: false, style: null}
variables: [{name: cluster, value: prod}]
patches: [{op: replace, path: /panels/0/title, value: Patched}]`))

	held := w.Held("shop").JSON
	w.Expect(held).To(And(
		HaveKeyWithValue("time", map[string]any{"from": "now-7d", "to": "now"}), HaveKeyWithValue("tags", []any{"prod"}),
		HaveKeyWithValue("editable", false), Not(HaveKey("description")), Not(HaveKey("style")),
		HaveKeyWithValue("panels", []any{map[string]any{"title": "Patched"}}),
	))
	w.Expect(fmt.Sprint(held["templating"])).To(ContainSubstring("value:prod"))

	w.SetConfigMap("env-tttttttttt", map[string]string{"values": "env"}, map[string]string{"v": "tags: [next]"})
	w.Eventually(heldJSON(w)).Should(HaveKeyWithValue("tags", []any{"next"}))
	w.Eventually(w.ConfigMap).WithArguments("env-mmmmmmmmmm").Should(BeNil())

	w.SetConfigMap("base-tttttttttt", nil, map[string]string{"values.yaml": "a: 1\n b: 2"})
	w.ExpectFailure(shop, "InvalidContent", "base-tttttttttt, key values.yaml: line ")
	w.Grafana.Wipe()
	w.Eventually(heldJSON(w)).Should(HaveKeyWithValue("time", map[string]any{"from": "now-1h", "to": "now"}), "the last good layers refill it")
}

func TestAVanishedOptionalLayerIsHeldForTheGracePeriod(t *testing.T) {
	w := New(t, latest)
	spec := Inline("shop", "Plain") + "valuesFrom: [{configMapRef: {name: env}, optional: true}]\n"
	w.ExpectReady(w.Apply(shop, spec))
	w.SetConfigMap("env-mmmmmmmmmm", nil, map[string]string{"v": "title: First"})
	w.ExpectTitle("shop", "First")
	w.Eventually(func() []api.SourceStatus { return w.ExpectReady(shop).Layers }).Should(HaveLen(1))

	w.DeleteConfigMap("env-mmmmmmmmmm")
	w.ExpectFailure(shop, "SourceNotFound", "valuesFrom[0]", "has vanished")
	w.RestartOperator()
	w.Consistently(func() string { return w.Held("shop").Title }).Should(Equal("First"))
	w.SetConfigMap("env-tttttttttt", nil, map[string]string{"v": "title: Second"})
	w.Expect(w.ExpectTitle("shop", "Second").Version).To(Equal(int64(3)), "the gap published nothing")

	w.ExpectReady(w.Apply(shop, spec+"gracePeriod: 2s"))
	w.DeleteConfigMap("env-tttttttttt")
	w.ExpectTitle("shop", "Plain")
	w.ExpectReady(shop)
}
