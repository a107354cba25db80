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
