package e2e

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var postgres = Ref{Kind: "GrafanaDatasource", Name: "postgres"}

const withSecrets = `
uid: pg
datasource:
  type: postgres
  url: "${host}:5432"
  jsonData: {big: 9007199254740993, links: [{url: old}]}
  secureJsonData: {header: "Bearer ${password} for ${user}"}
valuesFrom:
  - {targetPath: url, valueFrom: {configMapKeyRef: {name: db, key: host}}}
  - {targetPath: "jsonData.links[0].url", valueFrom: {configMapKeyRef: {name: db, key: host}}}
  - {targetPath: user, valueFrom: {secretKeyRef: {name: db, key: user}}}
  - {targetPath: secureJsonData.header, valueFrom: {secretKeyRef: {name: db, key: password}}}
  - {targetPath: secureJsonData.header, valueFrom: {secretKeyRef: {name: db, key: user}}}
  - {targetPath: database, valueFrom: {secretKeyRef: {name: absent, key: a, optional: true}}}
`

const alsoThePassword = "  - {targetPath: secureJsonData.password, valueFrom: {secretKeyRef: {name: db, key: password}}}\n"

func heldDatasource(w *World) func() standin.Datasource {
	return func() standin.Datasource { d, _ := w.Org.Datasource("pg"); return d }
}

func TestADatasourceFollowsItsSecrets(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		held := heldDatasource(w)
		// Grafana makes its first datasource the default, and undoing that would cost ours a version.
		w.Expect(w.Org.AddDatasource(standin.Datasource{Name: "First", Type: "loki"})).To(Succeed())
		w.SetConfigMap("db", nil, map[string]string{"host": "db.example.com"})
		w.SetSecret("db-mmmmmmmmmm", map[string]string{"user": "reader\n", "password": `hunter"${user}`})
		before := w.ExpectReady(w.Apply(postgres, often+withSecrets+alsoThePassword))
		w.Expect(held()).To(And(
			HaveField("Name", "postgres"), HaveField("URL", "db.example.com:5432"), HaveField("User", "reader"), HaveField("Database", ""),
			HaveField("JSONData", HaveKeyWithValue("links", []any{map[string]any{"url": "db.example.com"}})),
			HaveField("SecureJSONData", Equal(map[string]string{"header": `Bearer hunter"${user} for reader`, "password": `hunter"${user}`})),
		))

		w.Kubectl("", "annotate", "secret", "db-mmmmmmmmmm", "note=seen")
		w.RestartOperator()
		expectQuietAt(w, "/api/datasources/uid/pg")
		w.Expect(held().Version).To(Equal(int64(1)))

		for version, name := range []string{"db-mmmmmmmmmm", "db-tttttttttt"} {
			w.SetSecret(name, map[string]string{"user": "reader", "password": "hunter-" + name})
			w.Eventually(held).Should(HaveField("SecureJSONData", HaveKeyWithValue("password", "hunter-"+name)))
			w.Consistently(held).Should(HaveField("Version", int64(version+2)), "a rotation is exactly one update")
		}
		after := w.ExpectReady(postgres)
		w.Expect(after.Digest).To(Equal(before.Digest), "the digest owes nothing to a secret")
		w.Expect(after.Instances[0].Seal).NotTo(Equal(before.Instances[0].Seal))
		key := w.Kubectl("", "get", "secret", "db-tttttttttt", "-o", "jsonpath={.metadata.uid}")
		shown := w.Kubectl("", "get", "hbsrc,events", "-o", "yaml") + w.Log() + fmt.Sprint(held().JSONData)
		w.Expect(shown).NotTo(Or(ContainSubstring("hunter"), ContainSubstring("reader"), ContainSubstring(key)))

		w.Expect(w.Org.EditDatasource("pg", func(d *standin.Datasource) { d.SecureJSONData["password"] = "theirs" })).To(Succeed())
		w.Eventually(held).Should(HaveField("SecureJSONData", HaveKeyWithValue("password", "hunter-db-tttttttttt")))

		w.ExpectReady(w.Apply(postgres, withSecrets))
		w.Expect(held().SecureJSONData["password"]).To(BeEmpty(), "a removed secret is really cleared")
	})
}

func TestABadTargetPathIsReported(t *testing.T) {
	w := New(t, latest)
	w.SetSecret("db", map[string]string{"password": "hunter2"})
	for _, path := range []string{"secureJSON.password", "isDefault", "type.x", "a..b", "uid"} {
		w.Apply(postgres, "{datasource: {type: postgres}, valuesFrom: [{targetPath: "+path+", valueFrom: {secretKeyRef: {name: db, key: password}}}]}")
		w.ExpectFailure(postgres, "InvalidSpec", "spec.valuesFrom")
		w.Expect(w.Ready(postgres)).NotTo(ContainSubstring("hunter2"))
	}
	w.Expect(w.Org.Datasources()).To(BeEmpty())
}

func TestTwoDefaultDatasourcesDoNotFight(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		second := Ref{Kind: postgres.Kind, Name: "second"}
		w.ExpectReady(w.Apply(postgres, often+"uid: pg\ndatasource: {type: postgres, isDefault: true}"))
		w.ExpectReady(w.Apply(second, often+"datasource: {type: postgres, isDefault: true}"), "not the default", w.Namespace+"/postgres")
		expectQuietAt(w, "/api/datasources/uid/pg")
		w.Expect(heldDatasource(w)().IsDefault).To(BeTrue())

		w.Expect(w.Org.EditDatasource(w.ExpectReady(second).Instances[0].UID, func(d *standin.Datasource) { d.IsDefault = true })).To(Succeed())
		w.Eventually(heldDatasource(w)).Should(HaveField("IsDefault", true), "a person's choice doesn't change who asked first")

		w.Delete(postgres)
		w.Eventually(w.Org.Datasources).Should(ConsistOf(And(HaveField("Name", "second"), HaveField("IsDefault", true))))
	})
}

func TestADatasourceOfTheSameNameOrFromAFileIsLeftAlone(t *testing.T) {
	w := New(t, latest)
	w.Expect(w.Org.AddDatasource(standin.Datasource{UID: "theirs", Name: "postgres", Type: "postgres", ReadOnly: true})).To(Succeed())
	theirs := w.Org.Datasources()
	w.ExpectFailure(w.Apply(postgres, "datasource: {type: postgres}"), "TitleConflict", "datasource theirs has the same name")
	w.ExpectFailure(w.Apply(postgres, "{uid: theirs, adopt: true, datasource: {type: postgres}}"), "Provisioned")
	w.Expect(w.Org.Datasources()).To(Equal(theirs))
}

func TestSecretsCrossOnlyToListedNamespaces(t *testing.T) {
	w := New(t, latest)
	tenant := w.In(w.NewNamespace())
	w.Options.Namespaces = append(w.Options.Namespaces, tenant.Namespace)
	w.RestartOperator()
	w.Patch(mainGrafana, "spec: {allowedNamespaces: {}}")
	spec := "instanceSelector: {}\nallowCrossNamespaceImport: true\ndatasource: {type: postgres, secureJsonData: {password: hunter2}}\n"

	tenant.ExpectFailure(tenant.Apply(postgres, spec), "NamespaceNotAllowed", "carries secrets", "instanceNamespaces")
	w.Expect(w.Org.Datasources()).To(BeEmpty())
	tenant.ExpectReady(tenant.Apply(postgres, spec+"instanceNamespaces: ["+w.Namespace+"]"))
}
