package specs

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A GrafanaDatasource", Label("datasources"), func() {
	ItOnOneProfile("follows its Secrets with one update for each rotation, and never shows them", func(grafana standin.Options) {
		env := Start(grafana)
		held := storedDatasource(env)
		// Grafana makes its first datasource the default, and undoing that would cost ours a version.
		Expect(env.Org.AddDatasource(standin.Datasource{Name: "First", Type: "loki"})).To(Succeed())
		env.SetConfigMap("db", nil, map[string]string{"host": "db.example.com"})
		env.SetSecret("db-mmmmmmmmmm", map[string]string{"user": "reader\n", "password": `hunter"${user}`})
		before := env.ExpectReady(env.Apply(postgres, resyncOften+withSecrets+alsoThePassword))
		Expect(held()).To(And(
			HaveField("Name", "postgres"), HaveField("URL", "db.example.com:5432"), HaveField("User", "reader"), HaveField("Database", ""),
			HaveField("JSONData", HaveKeyWithValue("links", []any{map[string]any{"url": "db.example.com"}})),
			HaveField("SecureJSONData", Equal(map[string]string{"header": `Bearer hunter"${user} for reader`, "password": `hunter"${user}`})),
		))

		env.Kubectl("", "annotate", "secret", "db-mmmmmmmmmm", "note=seen")
		env.RestartOperator()
		env.ExpectIdle("/api/datasources/uid/pg")
		Expect(held().Version).To(Equal(int64(1)))

		for version, name := range []string{"db-mmmmmmmmmm", "db-tttttttttt"} {
			env.SetSecret(name, map[string]string{"user": "reader", "password": "hunter-" + name})
			Eventually(held).Should(HaveField("SecureJSONData", HaveKeyWithValue("password", "hunter-"+name)))
			Consistently(held).Should(HaveField("Version", int64(version+2)), "a rotation is exactly one update")
		}
		after := env.ExpectReady(postgres)
		Expect(after.Digest).To(Equal(before.Digest), "the digest owes nothing to a secret")
		Expect(after.Instances[0].Seal).NotTo(Equal(before.Instances[0].Seal))
		key := env.Kubectl("", "get", "secret", "db-tttttttttt", "-o", "jsonpath={.metadata.uid}")
		shown := env.Kubectl("", "get", "hbsrc,events", "-o", "yaml") + env.Log() + fmt.Sprint(held().JSONData)
		Expect(shown).NotTo(Or(ContainSubstring("hunter"), ContainSubstring("reader"), ContainSubstring(key)))

		Expect(env.Org.EditDatasource("pg", func(d *standin.Datasource) { d.SecureJSONData["password"] = "theirs" })).To(Succeed())
		Eventually(held).Should(HaveField("SecureJSONData", HaveKeyWithValue("password", "hunter-db-tttttttttt")))

		env.ExpectReady(env.Apply(postgres, withSecrets))
		Expect(held().SecureJSONData["password"]).To(BeEmpty(), "a removed secret is really cleared")
	})

	It("reports a bad targetPath without showing the secret", func() {
		env := Start(latest)
		env.SetSecret("db", map[string]string{"password": "hunter2"})
		for _, path := range []string{"secureJSON.password", "isDefault", "type.x", "a..b", "uid"} {
			env.Apply(postgres, "{datasource: {type: postgres}, valuesFrom: [{targetPath: "+path+", valueFrom: {secretKeyRef: {name: db, key: password}}}]}")
			env.ExpectFailure(postgres, "InvalidSpec", "spec.valuesFrom")
			Expect(env.Ready(postgres)).NotTo(ContainSubstring("hunter2"))
		}
		Expect(env.Org.Datasources()).To(BeEmpty())
	})

	ItOnOneProfile("leaves the default to the resource that asked first", func(grafana standin.Options) {
		env := Start(grafana)
		second := Ref{Kind: postgres.Kind, Name: "second"}
		env.ExpectReady(env.Apply(postgres, resyncOften+"uid: pg\ndatasource: {type: postgres, isDefault: true}"))
		env.ExpectReady(env.Apply(second, resyncOften+"datasource: {type: postgres, isDefault: true}"), "not the default", env.Namespace+"/postgres")
		env.ExpectIdle("/api/datasources/uid/pg")
		Expect(storedDatasource(env)().IsDefault).To(BeTrue())

		Expect(env.Org.EditDatasource(env.ExpectReady(second).Instances[0].UID, func(d *standin.Datasource) { d.IsDefault = true })).To(Succeed())
		Eventually(storedDatasource(env)).Should(HaveField("IsDefault", true), "a person's choice doesn't change who asked first")

		env.Delete(postgres)
		Eventually(env.Org.Datasources).Should(ConsistOf(And(HaveField("Name", "second"), HaveField("IsDefault", true))))
	})

	It("leaves a datasource alone that has the same name or comes from a file", func() {
		env := Start(latest)
		Expect(env.Org.AddDatasource(standin.Datasource{UID: "theirs", Name: "postgres", Type: "postgres", ReadOnly: true})).To(Succeed())
		theirs := env.Org.Datasources()
		env.ExpectFailure(env.Apply(postgres, "datasource: {type: postgres}"), "TitleConflict", "datasource theirs has the same name")
		env.ExpectFailure(env.Apply(postgres, "{uid: theirs, adopt: true, datasource: {type: postgres}}"), "Provisioned")
		Expect(env.Org.Datasources()).To(Equal(theirs))
	})

	It("sends secrets only to the namespaces that it lists", func() {
		env := Prepare(latest)
		tenant := env.In(env.NewNamespace())
		env.Options.Namespaces = append(env.Options.Namespaces, tenant.Namespace)
		env.StartOperator()
		env.Patch(mainGrafana, "spec: {allowedNamespaces: {}}")
		spec := "instanceSelector: {}\nallowCrossNamespaceImport: true\ndatasource: {type: postgres, secureJsonData: {password: hunter2}}\n"

		tenant.ExpectFailure(tenant.Apply(postgres, spec), "NamespaceNotAllowed", "carries secrets", "instanceNamespaces")
		Expect(env.Org.Datasources()).To(BeEmpty())
		tenant.ExpectReady(tenant.Apply(postgres, spec+"instanceNamespaces: ["+env.Namespace+"]"))
	})
})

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

func storedDatasource(env *Env) func() standin.Datasource {
	return func() standin.Datasource { d, _ := env.Org.Datasource("pg"); return d }
}
