package e2e

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/kinds"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// writesOf holds the request that creates an object of each kind, and the one that changes it.
var writesOf = map[string]struct{ create, update standin.Fault }{
	"GrafanaDashboard":    {to("POST", save), to("POST", save)},
	"GrafanaFolder":       {to("POST", "/api/folders"), to("PUT", "/api/folders/it")},
	"GrafanaDatasource":   {to("POST", "/api/datasources"), to("PUT", "/api/datasources/uid/it")},
	"GrafanaLibraryPanel": {to("POST", "/api/library-elements"), to("PATCH", "/api/library-elements/it")},
}

func to(method, path string) standin.Fault { return standin.Fault{Method: method, PathPrefix: path} }

type proxyReply struct {
	code int
	body string
}

var (
	proxySuccesses = map[string]proxyReply{
		"empty 200": {http.StatusOK, ""},
		"HTML 200":  {http.StatusOK, "<html>Sign in</html>"},
		"JSON 200":  {http.StatusOK, `{"message":"ok","id":7,"version":1}`},
	}
	text404     = proxyReply{http.StatusNotFound, "404 page not found"}
	json404     = proxyReply{http.StatusNotFound, `{"message":"no Route matched with those values"}`}
	emptyObject = proxyReply{http.StatusOK, "{}"}
)

// proxied is a trial in which a proxy answers some requests in Grafana's place.
type proxied struct {
	trial
	reply proxyReply
}

func (p proxied) intercept(requests standin.Fault) (mend func()) {
	requests.Status, requests.Body = p.reply.code, p.reply.body
	return p.Grafana.Inject(requests)
}

func (p proxied) expectBlamed(requests standin.Fault) {
	p.T.Helper()
	p.ExpectFailure(p.it, "GrafanaError", requests.Method+" "+requests.PathPrefix, "proxy")
}

func behindProxy(t *testing.T, kind string, reply proxyReply) proxied {
	w := New(t, latest)
	w.Expect(writesOf).To(HaveKey(kind))
	return proxied{trial{World: w, subject: subjects[kind], it: Ref{Kind: kind, Name: "it"}}, reply}
}

func forEveryKindBehind(t *testing.T, replies map[string]proxyReply, test func(p proxied)) {
	t.Parallel()
	for _, kind := range kinds.All {
		for name, reply := range replies {
			t.Run(kind.Name+"/"+name, func(t *testing.T) { test(behindProxy(t, kind.Name, reply)) })
		}
	}
}

func TestAProxysSuccessIsNoWriteAndNoDelete(t *testing.T) {
	forEveryKindBehind(t, proxySuccesses, func(p proxied) {
		writes := writesOf[p.it.Kind]
		for _, step := range []struct {
			requests standin.Fault
			title    string
		}{{writes.create, "First"}, {writes.update, "Second"}} {
			mend := p.intercept(step.requests)
			p.Apply(p.it, p.spec("it", step.title))
			p.expectBlamed(step.requests)
			mend()
			p.ExpectReady(p.it)
			p.Expect(p.title("it")).To(Equal(step.title))
		}

		deletes := to("DELETE", p.readPath)
		mend := p.intercept(deletes)
		p.Delete(p.it)
		p.expectBlamed(deletes)
		mend()
		p.ExpectGone(p.it)
		p.Expect(p.title("it")).To(BeEmpty())
	})
}

func TestAProxysReplyOnOnePathDoesNotMeanGone(t *testing.T) {
	replies := map[string]proxyReply{"text 404": text404, "JSON 404": json404, "empty object": emptyObject}
	forEveryKindBehind(t, replies, func(p proxied) {
		p.ExpectReady(p.Apply(p.it, p.spec("it", "Ours")))
		mend := p.intercept(to("", p.readPath))
		p.Delete(p.it)
		p.expectBlamed(to("GET", p.readPath))
		mend()
		p.ExpectGone(p.it)
		p.Expect(p.title("it")).To(BeEmpty())
	})
}

func TestAProxys404IsNotLostData(t *testing.T) {
	forEveryKindBehind(t, map[string]proxyReply{"JSON 404": json404}, func(p proxied) {
		// The prefix of readPath matches all three, which is as many as a probe needs to suspect an empty database.
		for _, uid := range []string{"it", "it2", "it3"} {
			p.ExpectReady(p.Apply(Ref{Kind: p.it.Kind, Name: uid}, p.spec(uid, "Ours-"+uid)))
		}
		p.intercept(to("", p.readPath))
		p.ResetRequests()
		p.Eventually(p.Requested).WithArguments("GET", "/api/health").Should(BeNumerically(">=", 4))
		p.Expect(p.Requested("GET", p.readPath)).NotTo(BeZero())
		p.Expect(p.Events(mainGrafana)).NotTo(ContainElement(ContainSubstring("DataLost")))
		p.Expect(p.Writes()).To(BeEmpty())
	})
}

func TestAProxysReplyIsNotAnEmptyFolder(t *testing.T) {
	p := behindProxy(t, "GrafanaFolder", emptyObject)
	p.ExpectReady(p.Apply(p.it, p.spec("it", "Ours")))
	handmade(p.World, "theirs", "Theirs", "it")
	counts := to("GET", p.readPath+"/counts")
	mend := p.intercept(counts)
	p.Delete(p.it)
	p.expectBlamed(counts)
	mend()
	p.ExpectGone(p.it)
	p.Expect(p.PathOf("theirs")).To(Equal("Ours"))
}

func TestAProxysReplyIsNotAnUnusedLibraryPanel(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]proxyReply{"404": json404, "empty object": emptyObject} {
		t.Run(name, func(t *testing.T) {
			p := behindProxy(t, "GrafanaLibraryPanel", reply)
			p.ExpectReady(p.Apply(p.it, p.spec("it", "Ours")))
			connections := to("GET", p.readPath+"/connections")
			p.intercept(connections)
			p.Delete(p.it)
			p.expectBlamed(connections)
			p.Expect(p.Requested("DELETE", p.readPath)).To(BeZero())
		})
	}
}
