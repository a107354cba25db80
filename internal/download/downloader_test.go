package download

import (
	"compress/gzip"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func TestRequestString(t *testing.T) {
	for r, want := range map[Request]string{
		{URL: "https://me:pw@good.test/a.json?token=x#y", Password: "pw"}: "URL https://good.test/a.json",
		{URL: "me:pw@good.test/a.json"}:                                   "URL (malformed URL)",
		{GrafanaComID: 7}:                                                 "GrafanaCom grafana.com dashboard 7",
		{GrafanaComID: 7, GrafanaComRevision: 2}:                          "GrafanaCom grafana.com dashboard 7 revision 2",
		{OCIReference: "oci://good.test/team:v1", OCIPath: "a.json"}:      "OCI good.test/team:v1 (a.json)",
		{OCIReference: "me:pw@good.test/team:v1", OCIPath: "a.json"}:      "OCI (malformed reference)",
	} {
		NewWithT(t).Expect(r.Kind() + " " + r.String()).To(Equal(want))
	}
}

func TestConditionalRequests(t *testing.T) {
	for _, header := range []string{"If-None-Match", "If-Modified-Since"} {
		t.Run(header, func(t *testing.T) {
			g := NewWithT(t)
			var revision, sent atomic.Int64
			s := serve(t, allowedIP, func(w http.ResponseWriter, r *http.Request) {
				name, tag := "ETag", fmt.Sprintf(`"%d"`, revision.Load())
				if header == "If-Modified-Since" {
					name, tag = "Last-Modified", time.Unix(revision.Load(), 0).UTC().Format(http.TimeFormat)
				}
				if r.Header.Get(header) == tag {
					w.WriteHeader(http.StatusNotModified)
					return
				}
				sent.Add(1)
				w.Header().Set(name, tag)
				fmt.Fprint(w, "revision ", revision.Load())
			})
			d, r := downloader(t, Options{}), Request{URL: s.URL}

			first, body := fetch(t, d, r, 0)
			g.Expect(first.Revision).To(Equal(fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("revision 0")))))
			for _, maxAge := range []time.Duration{0, time.Hour} {
				cached, _ := fetch(t, d, r, maxAge)
				g.Expect(cached).To(Equal(first))
			}
			g.Expect(s.calls()).To(HaveLen(1))

			confirmed, again := fetch(t, d, r, stale)
			g.Expect(again).To(Equal(body))
			g.Expect(confirmed.At).To(BeTemporally(">", first.At))
			g.Expect(sent.Load()).To(BeEquivalentTo(1))

			revision.Add(1)
			expectBody(t, d, r, "revision 1")
			earlier, _ := d.Body(first.Revision)
			g.Expect(string(earlier)).To(Equal("revision 0"))
		})
	}
}

func TestCacheIsPerCredentialAndSurvivesFailure(t *testing.T) {
	s := serve(t, allowedIP, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "right" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		text("private")(w, r)
	})
	g, d := NewWithT(t), downloader(t, Options{})
	right := Request{URL: s.URL, User: "me", Password: "right"}
	good, _ := fetch(t, d, right, 0)
	_, _, err := d.Fetch(t.Context(), Request{URL: s.URL, User: "me", Password: "wrong"}, 0)
	g.Expect(err).To(MatchError(HaveSuffix("401 Unauthorized; it refused the credentials in spec.urlAuthorization, so check their Secret")))

	s.Close()
	expectFailure(t, d, right, api.ReasonDownloadFailed, "the connection was refused")
	kept, _ := d.Body(good.Revision)
	g.Expect(string(kept)).To(Equal("private"))
}

func TestEvictedBodyIsDownloadedAgain(t *testing.T) {
	g, d := NewWithT(t), downloader(t, Options{})
	d.cache = newCache(1500)
	fillCache := func() {
		for range 2 {
			noise := make([]byte, 1000)
			_, _ = rand.Read(noise)
			d.cache.store("other", version{}, compress(noise))
		}
	}
	s := serve(t, allowedIP, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") != "" {
			fillCache()
			w.WriteHeader(http.StatusNotModified)
			return
		}
		w.Header().Set("ETag", `"1"`)
		text("ok")(w, r)
	})
	first, _ := fetch(t, d, Request{URL: s.URL}, 0)
	fillCache()
	_, kept := d.Body(first.Revision)
	g.Expect(kept).To(BeFalse())
	expectBody(t, d, Request{URL: s.URL}, "ok")
	expectBody(t, d, Request{URL: s.URL}, "ok") // evicted while the server answers 304
	g.Expect(s.calls()).To(HaveLen(4))
}

func TestErrorsQuoteNothingFromTheRequestOrReply(t *testing.T) {
	const notFound = "the server answered 404 Not Found; check spec.url and, if the file is private, spec.urlAuthorization"
	d := downloader(t, Options{})
	for why, handler := range map[string]http.HandlerFunc{
		notFound:                                 func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "secret", 404) },
		"the server answered 304 Not Modified":   func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(304) },
		"the server redirects more than 8 times": redirect("/?token=secret"),
		"the server points to something other than an http or https URL": redirect("ftp://good.test/secret"),
		"the host gone.test was not found":                               redirect("http://gone.test/?token=secret"),
		"the answer broke off": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(3*smallBody))
			_, _ = w.Write(make([]byte, 2*smallBody))
		},
		"the connection failed, or the server's answer was malformed": func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := w.(http.Hijacker).Hijack()
			defer conn.Close()
			_, _ = io.WriteString(conn, "secret banner\r\n\r\n")
		},
	} {
		expectFailure(t, d, Request{URL: serve(t, allowedIP, handler).URL + "/?token=secret"}, api.ReasonDownloadFailed, why)
	}
	expectFailure(t, d, Request{URL: "good.test/a"}, api.ReasonDownloadFailed, "the URL must start with http:// or https:// and name a host")
	expectFailure(t, d, Request{}, api.ReasonDownloadFailed, "exactly one of a URL, a grafana.com id and an OCI reference is needed")
}

func TestSizeLimitHoldsAfterGzip(t *testing.T) {
	zeros := func(size int) Request {
		return Request{URL: serve(t, allowedIP, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			z, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			_, _ = z.Write(make([]byte, size))
			z.Close()
		}).URL}
	}
	d := downloader(t, Options{})
	expectFailure(t, d, zeros(maxBody+1), api.ReasonDownloadFailed, "the file is larger than 16 MiB")
	_, body := fetch(t, d, zeros(maxBody), 0)
	NewWithT(t).Expect(strings.Count(body, "\x00")).To(Equal(maxBody))
}

func TestASharedDownloadSurvivesItsFirstCallersCancellation(t *testing.T) {
	g, d := NewWithT(t), downloader(t, Options{})
	arrived, answer := make(chan struct{}, 10), make(chan struct{})
	s := serve(t, allowedIP, func(w http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-answer
		text("ok")(w, r)
	})
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-arrived; cancel() }()
	_, _, err := d.Fetch(ctx, Request{URL: s.URL}, 0)

	bodies := make(chan string, 5)
	for range cap(bodies) {
		go func() {
			_, data, _ := d.Fetch(t.Context(), Request{URL: s.URL}, 0)
			bodies <- string(data)
		}()
	}
	time.AfterFunc(100*time.Millisecond, func() { close(answer) })
	g.Expect(err).To(MatchError(context.Canceled))
	for range cap(bodies) {
		g.Expect(<-bodies).To(Equal("ok"))
	}
	g.Expect(s.calls()).To(HaveLen(1))
}

func TestAHangingHostBlocksNoOtherHost(t *testing.T) {
	g, d := NewWithT(t), downloader(t, Options{})
	large := strings.Repeat("x", 2*smallBody)
	var hanging atomic.Int64
	giveUp := make(chan struct{})
	slow := serve(t, allowedIP, func(w http.ResponseWriter, r *http.Request) {
		// Later requests arrive only once the test has released the first ones, so their size doesn't matter.
		if hanging.Add(1) <= maxDownloadsPerHost {
			text(large)(w, r)
		}
		<-giveUp
	})
	var callers sync.WaitGroup
	for i := range 2 * maxDownloads {
		callers.Go(func() { _, _, _ = d.Fetch(t.Context(), Request{URL: fmt.Sprint(slow.URL, "/", i)}, 0) })
	}
	release := sync.OnceFunc(func() { close(giveUp) })
	defer release()
	g.Eventually(hanging.Load, "10s").Should(BeEquivalentTo(maxDownloadsPerHost))
	g.Eventually(func() int { return len(d.slots.large) }, "10s").Should(Equal(maxLargePerHost))

	_, body := fetch(t, d, Request{URL: serve(t, allowedIP, text(large)).URL}, 0)
	g.Expect(len(body)).To(Equal(len(large)))
	g.Expect(hanging.Load()).To(BeEquivalentTo(maxDownloadsPerHost))

	release()
	callers.Wait()
	g.Expect(d.slots.hosts).To(BeEmpty())
}

func TestTimeout(t *testing.T) {
	s := serve(t, allowedIP, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	d := downloader(t, Options{Timeout: 50 * time.Millisecond})
	expectFailure(t, d, Request{URL: s.URL}, api.ReasonDownloadFailed, "it did not finish within 50ms")
}

func TestGrafanaCom(t *testing.T) {
	g := NewWithT(t)
	const list = "/mirror/api/dashboards/7/revisions"
	var newest atomic.Int64
	newest.Store(10)
	mux := http.NewServeMux()
	mux.HandleFunc(list, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"items":[{"revision":1},{"revision":%d},{"revision":2}]}`, newest.Load())
	})
	mux.HandleFunc(list+"/{n}/download", func(w http.ResponseWriter, r *http.Request) { text("revision "+r.PathValue("n"))(w, r) })
	mux.HandleFunc("/mirror/api/dashboards/8/revisions", text(`{"items":[]}`))
	s := serve(t, allowedIP, mux.ServeHTTP)
	d := downloader(t, Options{GrafanaComURL: s.URL + "/mirror/"})

	for range 2 {
		expectBody(t, d, Request{GrafanaComID: 7}, "revision 10")
		expectBody(t, d, Request{GrafanaComID: 7, GrafanaComRevision: 2}, "revision 2")
	}
	g.Expect(s.calls()).To(Equal([]string{"GET " + list, "GET " + list + "/10/download", "GET " + list + "/2/download", "GET " + list}))
	newest.Store(11)
	expectBody(t, d, Request{GrafanaComID: 7}, "revision 11")
	expectFailure(t, d, Request{GrafanaComID: 8}, api.ReasonDownloadFailed, "the dashboard has no revisions")
}
