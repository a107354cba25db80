package standin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"hashboard.dev/hashboard/test/standin"
)

// BenchmarkFullGrafana measures the stand-in's cost per request, which takes CPU from whatever is measured against it.
func BenchmarkFullGrafana(b *testing.B) {
	const dashboards = 10_000
	server := standin.New(standin.Options{})
	server.AddToken("token", 1)
	ask := func(b *testing.B, method, path, body string) {
		request := httptest.NewRequest(method, path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer token")
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1")
		reply := httptest.NewRecorder()
		if server.ServeHTTP(reply, request); reply.Code != http.StatusOK {
			b.Fatalf("%s %s: %d %s", method, path, reply.Code, reply.Body)
		}
		server.ResetRequests()
	}
	saves := 0
	save := func(b *testing.B, index, panels int) {
		const panel = `{"type":"stat","gridPos":{"h":8,"w":12,"x":0,"y":0},"targets":[{"refId":"A","expr":"sum(rate(http_requests_total[5m]))"}]},`
		saves++
		ask(b, http.MethodPost, "/api/dashboards/db", fmt.Sprintf(
			`{"overwrite":true,"dashboard":{"uid":"d%d","title":"Service %[1]d","revision":%d,"panels":[%s{}]}}`, index, saves, strings.Repeat(panel, panels)))
	}
	for i := range dashboards {
		save(b, i, 0)
	}

	b.Run("save 20 KB", func(b *testing.B) {
		for b.Loop() {
			save(b, 0, 160)
		}
	})
	for name, path := range map[string]string{
		"dashboard": "/api/dashboards/uid/d0",
		"folders":   "/api/folders",
		"search":    "/api/search?type=dash-db&limit=1000&page=5",
		"list":      "/apis/dashboard.grafana.app/v0alpha1/namespaces/default/dashboards?limit=100",
	} {
		b.Run(name+" after a save", func(b *testing.B) {
			for b.Loop() {
				save(b, 1, 0)
				ask(b, http.MethodGet, path, "")
			}
		})
	}
}
