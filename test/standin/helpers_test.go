package standin_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

type object = map[string]any

const savePath = "/api/dashboards/db"

type fixture struct {
	*WithT
	*standin.Server
	t   *testing.T
	org *standin.Org
	// prepare adds credentials and any other headers.
	prepare func(*http.Request)
}

func start(t *testing.T, opts standin.Options) fixture {
	s := standin.Start(opts)
	t.Cleanup(s.Close)
	return fixture{WithT: NewWithT(t), Server: s, t: t, org: s.Org(1)}.withToken(standin.Token)
}

func onEachProfile(t *testing.T, test func(f fixture, profile standin.Profile)) {
	for _, profile := range standin.Profiles {
		t.Run(string(profile), func(t *testing.T) { test(start(t, standin.Options{Profile: profile}), profile) })
	}
}

func (f fixture) withToken(token string) fixture {
	f.prepare = func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token) }
	return f
}

func (f fixture) withPassword(password string) fixture {
	f.prepare = func(r *http.Request) { r.SetBasicAuth(standin.AdminUser, password) }
	return f
}

func (f fixture) withHeader(name, value string) fixture {
	before := f.prepare
	f.prepare = func(r *http.Request) { before(r); r.Header.Set(name, value) }
	return f
}

type response struct {
	Code   int
	Header http.Header
	Text   string
}

// transport reuses no connection, since net/http would repeat a GET that is dropped on a reused one.
var transport = &http.Transport{DisableKeepAlives: true}

func (f fixture) try(ctx context.Context, method, url string, body any) (response, error) {
	payload, err := json.Marshal(body)
	if err != nil {
		return response{}, err
	}
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(payload))
	if err != nil {
		return response{}, err
	}
	req.Header.Set("Content-Type", "application/json")
	f.prepare(req)
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return response{resp.StatusCode, resp.Header, string(text)}, err
}

func (f fixture) do(method, path string, body any) response {
	f.t.Helper()
	r, err := f.try(f.t.Context(), method, f.URL()+path, body)
	f.Expect(err).NotTo(HaveOccurred())
	return r
}

func (f fixture) get(path string) response { return f.do(http.MethodGet, path, nil) }

func (f fixture) save(dashboard object) response {
	return f.do(http.MethodPost, savePath, object{"dashboard": dashboard, "overwrite": true})
}

func (f fixture) stored(uid string) standin.Dashboard {
	f.t.Helper()
	d, found := f.org.Dashboard(uid)
	f.Expect(found).To(BeTrue(), "dashboard %s", uid)
	return d
}

func titled(uid string) object { return object{"uid": uid, "title": uid} }

func answer(code int, piece string) OmegaMatcher {
	return And(HaveField("Code", code), HaveField("Text", ContainSubstring(piece)))
}
