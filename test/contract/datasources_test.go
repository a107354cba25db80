package contract

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

// newDatasource returns the path and body of an unsaved data source. Nothing ever queries it.
func (g *grafana) newDatasource() (string, object) {
	uid := random()
	path := "/api/datasources/uid/" + uid
	g.removeLater(path)
	return path, object{"uid": uid, "name": uid, "type": "prometheus", "access": "proxy", "url": "http://prometheus.invalid"}
}

func TestTakenDatasourceUIDOrNameIsAConflict(t *testing.T) {
	onEach(t, func(g *grafana) {
		_, first := g.newDatasource()
		g.ok(g.post("/api/datasources", first))
		path, second := g.newDatasource()
		g.Expect(g.post("/api/datasources", with(second, object{"name": first["name"]}))).To(answer(http.StatusConflict))
		g.Expect(g.post("/api/datasources", with(second, object{"uid": first["uid"]}))).To(answer(http.StatusConflict))
		g.Expect(g.get(path)).To(answer(http.StatusNotFound))
	})
}

func TestDatasourceSecretsAreKeptAndNeverReturned(t *testing.T) {
	onEach(t, func(g *grafana) {
		path, datasource := g.newDatasource()
		secret := random()
		created := g.ok(g.post("/api/datasources", with(datasource, object{"secureJsonData": object{"first": secret}})))
		g.ok(g.put(path, with(datasource, object{"secureJsonData": object{"second": secret}})))

		read := g.ok(g.get(path))
		g.Expect(read.at("secureJsonFields")).To(Equal(object{"first": true, "second": true}))
		g.Expect(created.Text + read.Text + g.ok(g.get("/api/datasources")).Text).NotTo(ContainSubstring(secret))
	})
}

func TestDatasourceVersionFollowsTheOneSent(t *testing.T) {
	onEach(t, func(g *grafana) {
		path, datasource := g.newDatasource()
		g.ok(g.post("/api/datasources", datasource))
		g.Expect(g.ok(g.put(path, with(datasource, object{"version": 5}))).number("datasource", "version")).To(BeEquivalentTo(6))
		g.Expect(g.put(path, with(datasource, object{"version": 5}))).To(answer(http.StatusConflict))
		g.Expect(g.ok(g.put(path, datasource)).number("datasource", "version")).To(BeEquivalentTo(1))
	})
}

func TestEmptyDatasourceSecretClearsIt(t *testing.T) {
	onEach(t, func(g *grafana) {
		path, datasource := g.newDatasource()
		g.ok(g.post("/api/datasources", with(datasource, object{"secureJsonData": object{"kept": random(), "cleared": random()}})))
		g.ok(g.put(path, with(datasource, object{"secureJsonData": object{"cleared": ""}})))
		g.Expect(g.ok(g.get(path)).at("secureJsonFields")).To(Equal(object{"kept": true}))

		g.ok(g.put(path, datasource))
		g.Expect(g.ok(g.get(path)).at("secureJsonFields")).To(Equal(object{"kept": true}), "it stays cleared")
	})
}

func TestDatasourceJSONDataKeepsUnknownKeysAndIsReplacedWhole(t *testing.T) {
	onEach(t, func(g *grafana) {
		path, datasource := g.newDatasource()
		first, second := object{"unknownKey": object{"nested": []any{"word", 1.0}}}, object{"otherKey": "word"}
		g.ok(g.post("/api/datasources", with(datasource, object{"jsonData": first})))
		g.Expect(g.ok(g.get(path)).at("jsonData")).To(Equal(first))
		g.ok(g.put(path, with(datasource, object{"jsonData": second})))
		g.Expect(g.ok(g.get(path)).at("jsonData")).To(Equal(second))
	})
}

func TestDatasourceVersionGuardsOnlyAgainstWritersThatSendOne(t *testing.T) {
	onEach(t, func(g *grafana) {
		path, datasource := g.newDatasource()
		write := func(version int, user string) response {
			return g.put(path, with(datasource, object{"version": version, "user": user}))
		}
		g.Expect(g.ok(g.post("/api/datasources", datasource)).number("datasource", "version")).To(BeEquivalentTo(1))
		g.ok(write(1, "winner"))
		g.Expect(write(1, "loser")).To(answer(http.StatusConflict))
		g.Expect(g.ok(g.get(path)).at()).To(And(HaveKeyWithValue("user", "winner"), HaveKeyWithValue("version", 2.0)))

		g.ok(write(0, "unconditional"))
		g.Expect(write(2, "stale")).To(answer(http.StatusOK), "the write in between reset the version")
	})
}

func TestAFormerPluginIDIsReadBackAsTheCurrentOne(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.skipBetween(10, 0, 10, 3)
		path, datasource := g.newDatasource()
		g.ok(g.post("/api/datasources", with(datasource, object{"type": "postgres"})))
		g.Expect(g.ok(g.get(path)).text("type")).To(Equal("grafana-postgresql-datasource"))
	})
}

func TestAnUpdateCannotEmptyADatasourcesURLOrBasicAuthUser(t *testing.T) {
	onEach(t, func(g *grafana) {
		path, datasource := g.newDatasource()
		g.ok(g.post("/api/datasources", with(datasource, object{"basicAuthUser": "reader", "user": "reader", "database": "shop"})))
		g.ok(g.put(path, with(datasource, object{"url": ""})))
		g.Expect(g.ok(g.get(path)).at()).To(And(
			HaveKeyWithValue("url", datasource["url"]), HaveKeyWithValue("basicAuthUser", "reader"),
			HaveKeyWithValue("user", ""), HaveKeyWithValue("database", "")))
	})
}

func TestTheFirstDatasourceIsTheDefaultUntilItIsUpdated(t *testing.T) {
	onEach(t, func(g *grafana) {
		first := len(g.ok(g.get("/api/datasources")).column("uid")) == 0
		path, datasource := g.newDatasource()
		g.ok(g.post("/api/datasources", datasource))
		g.Expect(g.ok(g.get(path)).at("isDefault")).To(Equal(first))
		g.ok(g.put(path, datasource))
		g.Expect(g.ok(g.get(path)).at("isDefault")).To(BeFalse())
	})
}
