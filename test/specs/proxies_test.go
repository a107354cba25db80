package specs

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A reply that a proxy gives in Grafana's place", Label("kinds"), func() {
	// A route makes no write of its own to the tree, so its policy reports these failures.
	itForEveryKindBehind(syncFields, "is not taken for a successful write or delete", proxySuccesses, func(p proxied) {
		for _, step := range []struct {
			requests standin.Fault
			title    string
		}{{p.creation, "First"}, {p.update, "Second"}} {
			stopFault := p.intercept(step.requests)
			p.Apply(p.it, p.spec("it", step.title))
			p.expectBlamed(step.requests)
			stopFault()
			p.ExpectReady(p.it)
			Expect(p.title("it")).To(Equal(step.title))
		}

		deletes := to("DELETE", p.readPath)
		stopFault := p.intercept(deletes)
		p.Delete(p.it)
		p.expectBlamed(deletes)
		stopFault()
		p.ExpectGone(p.it)
		p.expectRemoved()
	})

	itForEveryKindBehind(noTrait, "is not taken to mean that an object is gone", map[string]proxyReply{"text 404": text404, "JSON 404": json404, "empty object": emptyObject}, func(p proxied) {
		p.ExpectReady(p.Apply(p.it, p.spec("it", "Ours")))
		stopFault := p.intercept(to("", p.readPath))
		p.Delete(p.it)
		p.expectBlamed(to("GET", p.readPath))
		stopFault()
		p.ExpectGone(p.it)
		p.expectRemoved()
	})

	itForEveryKindBehind(chosenUID, "is not taken for lost data", map[string]proxyReply{"JSON 404": json404}, func(p proxied) {
		// The prefix of readPath matches all three, which is as many as a probe needs to suspect an empty database.
		for _, uid := range []string{"it", "it2", "it3"} {
			p.ExpectReady(p.Apply(Ref{Kind: p.it.Kind, Name: uid}, p.spec(uid, "Ours-"+uid)))
		}
		p.intercept(to("", p.readPath))
		p.ResetRequests()
		Eventually(p.CountRequests).WithArguments("GET", "/api/health").Should(BeNumerically(">=", 4))
		Expect(p.CountRequests("GET", p.readPath)).NotTo(BeZero())
		Expect(p.Events(mainGrafana)).NotTo(ContainElement(ContainSubstring("DataLost")))
		Expect(p.Writes()).To(BeEmpty())
	})

	It("is not taken for an empty folder", func() {
		p := behindProxy("GrafanaFolder", emptyObject)
		p.ExpectReady(p.Apply(p.it, p.spec("it", "Ours")))
		saveByHand(p.Env, "theirs", "Theirs", "it")
		counts := to("GET", p.readPath+"/counts")
		stopFault := p.intercept(counts)
		p.Delete(p.it)
		p.expectBlamed(counts)
		stopFault()
		p.ExpectGone(p.it)
		Expect(p.FolderOf("theirs")).To(Equal("Ours"))
	})

	Describe("is not taken for an unused library panel", func() {
		for name, reply := range map[string]proxyReply{"404": json404, "empty object": emptyObject} {
			It("given "+name, func() {
				p := behindProxy("GrafanaLibraryPanel", reply)
				p.ExpectReady(p.Apply(p.it, p.spec("it", "Ours")))
				connections := to("GET", p.readPath+"/connections")
				p.intercept(connections)
				p.Delete(p.it)
				p.expectBlamed(connections)
				Expect(p.CountRequests("DELETE", p.readPath)).To(BeZero())
			})
		}
	})
})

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

// proxied is an environment in which a proxy answers some requests in Grafana's place.
type proxied struct {
	kindEnv
	reply proxyReply
}

func (p proxied) intercept(requests standin.Fault) (stopFault func()) {
	requests.Status, requests.Body = p.reply.code, p.reply.body
	return p.Grafana.Inject(requests)
}

func (p proxied) expectBlamed(requests standin.Fault) {
	GinkgoHelper()
	p.ExpectFailure(p.it, "GrafanaError", requests.Method+" "+requests.PathPrefix, "proxy")
}

func behindProxy(kind string, reply proxyReply) proxied {
	return proxied{startKind(kind, latest), reply}
}

// itForEveryKindBehind declares a spec for each reply and kind. `make test` runs each reply with one kind.
func itForEveryKindBehind(needed traits, text string, replies map[string]proxyReply, body func(p proxied)) {
	GinkgoHelper()
	for name, reply := range replies {
		itForEveryKindOn(latest, needed, text+": "+name, func(k kindEnv) { body(proxied{k, reply}) })
	}
}
