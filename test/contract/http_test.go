package contract

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gcustom"
	"github.com/onsi/gomega/types"
)

type object = map[string]any

// indexDelay is how long search may trail a write.
const indexDelay = 30 * time.Second

var httpClient = &http.Client{Timeout: time.Minute}

// grafana is one test's view of a target.
type grafana struct {
	*WithT
	t *testing.T
	target
}

type response struct {
	Code int
	Text string
}

func (t target) send(method, path string, body any, header http.Header) (response, error) {
	var payload []byte
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return response{}, err
		}
	}
	req, err := http.NewRequest(method, t.url+path, bytes.NewReader(payload))
	if err != nil {
		return response{}, err
	}
	req.Header.Set("Content-Type", "application/json")
	if t.token != "" {
		req.Header.Set("Authorization", "Bearer "+t.token)
	} else if t.user != "" {
		req.SetBasicAuth(t.user, t.password)
	}
	maps.Copy(req.Header, header)

	resp, err := httpClient.Do(req)
	if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return response{Code: resp.StatusCode, Text: string(text)}, err
}

func (g *grafana) doWith(header http.Header, method, path string, body any) response {
	g.t.Helper()
	r, err := g.send(method, path, body, header)
	g.Expect(err).NotTo(HaveOccurred())
	return r
}

func (g *grafana) get(path string) response    { return g.doWith(nil, http.MethodGet, path, nil) }
func (g *grafana) delete(path string) response { return g.doWith(nil, http.MethodDelete, path, nil) }
func (g *grafana) post(path string, body any) response {
	return g.doWith(nil, http.MethodPost, path, body)
}
func (g *grafana) put(path string, body any) response {
	return g.doWith(nil, http.MethodPut, path, body)
}
func (g *grafana) patch(path string, body any) response {
	return g.doWith(nil, http.MethodPatch, path, body)
}

// ok fails the test unless the status is 200.
func (g *grafana) ok(r response) response {
	g.t.Helper()
	g.Expect(r).To(answer(http.StatusOK))
	return r
}

// eventually polls a read that depends on the search index.
func (g *grafana) eventually(read any) types.AsyncAssertion {
	return g.Eventually(read).WithTimeout(indexDelay).WithPolling(200 * time.Millisecond)
}

// at follows object keys and array indexes into the body. It returns nil if there is nothing there.
func (r response) at(path ...any) any {
	var value any
	if json.Unmarshal([]byte(r.Text), &value) != nil {
		return nil
	}
	for _, step := range path {
		switch step := step.(type) {
		case string:
			fields, _ := value.(object)
			value = fields[step]
		case int:
			items, _ := value.([]any)
			if step >= len(items) {
				return nil
			}
			value = items[step]
		}
	}
	return value
}

func (r response) text(path ...any) string {
	s, _ := r.at(path...).(string)
	return s
}

func (r response) number(path ...any) int64 {
	n, _ := r.at(path...).(float64)
	return int64(n)
}

// column returns one field of each item of the array at the path.
func (r response) column(field string, path ...any) []any {
	items, _ := r.at(path...).([]any)
	values := []any{}
	for _, item := range items {
		fields, _ := item.(object)
		values = append(values, fields[field])
	}
	return values
}

// answer matches a response by its code and by pieces of its body.
func answer(code int, pieces ...string) types.GomegaMatcher {
	return gcustom.MakeMatcher(func(r response) (bool, error) {
		for _, piece := range pieces {
			if !strings.Contains(r.Text, piece) {
				return false, nil
			}
		}
		return r.Code == code, nil
	}).WithTemplate("Expected {{.Actual.Code}} {{.Actual.Text}}\n{{.To}} be {{.Data}}", []any{code, pieces})
}

// random returns a uid, title or tag that nothing else on the server has.
func random() string { return "contract-" + strings.ToLower(rand.Text()[:16]) }

// removeLater deletes a path when the test ends, if it still exists. Paths are deleted in reverse order.
func (g *grafana) removeLater(path string) {
	g.t.Cleanup(func() {
		if g.get(path).Code == http.StatusNotFound {
			return
		}
		// Unified storage refuses to delete a folder until its index has seen the content go.
		g.eventually(func() response { return g.delete(path) }).Should(Or(answer(http.StatusOK), answer(http.StatusNotFound)))
	})
}

func dashboardPath(uid string) string { return "/api/dashboards/uid/" + uid }
func folderPath(uid string) string    { return "/api/folders/" + uid }

// newDashboard returns a uid and the JSON of an unsaved dashboard, to be removed if it is saved.
func (g *grafana) newDashboard() (string, object) {
	uid := random()
	g.removeLater(dashboardPath(uid))
	return uid, object{"uid": uid, "title": random(), "schemaVersion": 36, "panels": []any{}}
}

// with returns a copy of base that has the changes.
func with(base, changes object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	return merged
}

var overwrite = object{"overwrite": true}

func (g *grafana) save(dashboard, options object) response {
	return g.post("/api/dashboards/db", with(object{"dashboard": dashboard}, options))
}

func (g *grafana) read(uid string) response {
	g.t.Helper()
	return g.ok(g.get(dashboardPath(uid)))
}

func (g *grafana) createFolder(title, parentUID string) (string, response) {
	uid := random()
	g.removeLater(folderPath(uid))
	return uid, g.post("/api/folders", object{"uid": uid, "title": title, "parentUid": parentUID})
}

func (g *grafana) folder(parentUID string) string {
	g.t.Helper()
	uid, r := g.createFolder(random(), parentUID)
	g.ok(r)
	return uid
}

func (g *grafana) dashboardIn(folderUID string) string {
	g.t.Helper()
	uid, dashboard := g.newDashboard()
	g.ok(g.save(dashboard, object{"folderUid": folderUID}))
	return uid
}
