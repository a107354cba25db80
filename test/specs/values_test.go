package specs

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("A dashboard's layers of values", Label("sources"), func() {
	It("merge in order, and follow hashed names", func() {
		env := Start(latest)
		env.SetConfigMap("base-mmmmmmmmmm", nil, map[string]string{"values.yaml": "time: {from: now-1h, to: now}\ntags: [a, b]\neditable: true"})
		env.SetConfigMap("env-mmmmmmmmmm", map[string]string{"values": "env"}, map[string]string{"v": "time: {from: now-7d}\ntags: [prod]"})
		env.SetSecret("more", map[string]string{"v": "description: null"})
		env.ExpectReady(env.Apply(shop, inline(`{"uid": "shop", "title": "A", "description": "d", "style": "dark", "panels": [{"title": "p"}],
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

		held := env.InGrafana("shop").JSON
		Expect(held).To(And(
			HaveKeyWithValue("time", map[string]any{"from": "now-7d", "to": "now"}), HaveKeyWithValue("tags", []any{"prod"}),
			HaveKeyWithValue("editable", false), Not(HaveKey("description")), Not(HaveKey("style")),
			HaveKeyWithValue("panels", []any{map[string]any{"title": "Patched"}}),
		))
		Expect(fmt.Sprint(held["templating"])).To(ContainSubstring("value:prod"))

		env.SetConfigMap("env-tttttttttt", map[string]string{"values": "env"}, map[string]string{"v": "tags: [next]"})
		Eventually(storedJSON(env)).Should(HaveKeyWithValue("tags", []any{"next"}))
		Eventually(env.ConfigMap).WithArguments("env-mmmmmmmmmm").Should(BeNil())

		env.SetConfigMap("base-tttttttttt", nil, map[string]string{"values.yaml": "a: 1\n b: 2"})
		env.ExpectFailure(shop, "InvalidContent", "base-tttttttttt, key values.yaml: line ")
		env.Grafana.Wipe()
		Eventually(storedJSON(env)).Should(HaveKeyWithValue("time", map[string]any{"from": "now-1h", "to": "now"}), "the last good layers refill it")
	})

	It("keep an optional layer that has gone for the grace period", func() {
		env := Start(latest)
		spec := Inline("shop", "Plain") + "valuesFrom: [{configMapRef: {name: env}, optional: true}]\n"
		env.ExpectReady(env.Apply(shop, spec))
		env.SetConfigMap("env-mmmmmmmmmm", nil, map[string]string{"v": "title: First"})
		env.ExpectTitle("shop", "First")
		Eventually(func() []api.SourceStatus { return env.ExpectReady(shop).Layers }).Should(HaveLen(1))

		env.DeleteConfigMap("env-mmmmmmmmmm")
		env.ExpectFailure(shop, "SourceNotFound", "valuesFrom[0]", "has vanished")
		env.RestartOperator()
		Consistently(func() string { return env.InGrafana("shop").Title }).Should(Equal("First"))
		env.SetConfigMap("env-tttttttttt", nil, map[string]string{"v": "title: Second"})
		Expect(env.ExpectTitle("shop", "Second").Version).To(Equal(int64(3)), "the gap published nothing")

		env.ExpectReady(env.Apply(shop, spec+"gracePeriod: 2s"))
		env.DeleteConfigMap("env-tttttttttt")
		env.ExpectTitle("shop", "Plain")
		env.ExpectReady(shop)
	})
})

func storedJSON(env *Env) func() map[string]any {
	return func() map[string]any { return env.InGrafana("shop").JSON }
}
