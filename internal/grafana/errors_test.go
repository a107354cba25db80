package grafana

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/standin"
)

func TestErrorRepliesGetAReasonAndAdvice(t *testing.T) {
	for _, test := range []struct {
		code               int
		body, reason, text string
	}{
		{503, "<html>Your instance is loading</html>", api.ReasonUnreachable, "503 Service Unavailable; check that Grafana and its database are running, and that any proxy in front of it reaches it"},
		{401, "<html>Sign in</html>", api.ReasonUnauthorized, "401 Unauthorized; a proxy in front of Grafana may have refused, so send what it needs in the headers, or check the credentials"},
		{413, "<html>nginx</html>", api.ReasonRejected, "413 Request Entity Too Large; raise the limit on a request's size in the proxy in front of Grafana, or make the content smaller"},
		{429, "", api.ReasonRateLimited, "429 Too Many Requests; wait, or raise the rate limit of Grafana or the proxy in front of it"},
		{403, `{"message":"Access denied"}`, api.ReasonForbidden, "403: Access denied; give the account in the credentials the Admin role in this organisation, or the permission that it lacks"},
		{403, `{"message":"Quota reached"}`, api.ReasonForbidden, "403: Quota reached"},
		{400, `{"message":"Folder not found"}`, api.ReasonFolderNotFound, "400: Folder not found"},
		{412, `{"message":"Taken","status":"name-exists"}`, api.ReasonTitleConflict, "412: Taken"},
		{500, `{"status":500,"message":"Locked","traceID":"1f"}`, api.ReasonGrafanaError, "500: Locked; Grafana's log says why"},
		{500, `{"message":"` + strings.Repeat("x", 999) + `"}`, api.ReasonGrafanaError, "500: " + strings.Repeat("x", 297) + "…; Grafana's log says why"},
	} {
		client := connect(t, Config{URL: serve(t, answering(test.code, "text/html", test.body)), Token: standin.Token})
		_, _, err := client.SaveDashboard(t.Context(), "", "", json.RawMessage(`{}`))
		NewWithT(t).Expect(err).To(And(haveReason(test.reason), MatchError("Grafana answered "+test.text)))
	}
}

func TestASuccessFromAnotherServerIsAnError(t *testing.T) {
	g := NewWithT(t)
	clientOf := func(contentType, body string) *Client {
		return connect(t, Config{URL: serve(t, answering(http.StatusOK, contentType, body)), Token: standin.Token})
	}
	g.Expect(callEverything(t.Context(), clientOf("text/html", "<html>Sign in</html>"), "a")).To(HaveEach(haveReason(api.ReasonGrafanaError)))

	empty := callEverything(t.Context(), clientOf("application/json", ""), "a")
	for _, method := range []string{"SignIn", "SearchDashboards", "Subfolders", "Folder", "FolderCounts", "Annotations", "Annotate", "SaveDashboard"} {
		g.Expect(empty[method]).To(haveReason(api.ReasonGrafanaError), method)
	}
	g.Expect(errorOf(clientOf("application/json", "{}").Dashboard(t.Context(), "a"))).To(haveReason(api.ReasonGrafanaError))
}

func TestNoRedirectIsFollowed(t *testing.T) {
	g, elsewhere := NewWithT(t), start(t, standin.Options{})
	for _, code := range []int{301, 302, 303, 307, 308} {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, fmt.Sprint(elsewhere.URL(), "/login?state=", time.Now().UnixNano()), code)
		})
		g.Expect(callEverything(t.Context(), connect(t, Config{URL: address, Token: standin.Token}), "a")).To(HaveEach(And(
			haveReason(api.ReasonUnreachable), MatchError(ContainSubstring("this one leads to "+elsewhere.URL()+"/login; check that the URL")))))
	}
	g.Expect(elsewhere.Requests()).To(BeEmpty())
}

func TestAnEndlessReplyIsCutOff(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for chunk := make([]byte, 1<<20); errorOf(w.Write(chunk)) == nil; {
		}
	})
	NewWithT(t).Expect(connect(t, Config{URL: address, Token: standin.Token}).SignIn(t.Context())).To(MatchError("Grafana's reply is larger than 32 MiB"))
}

func TestNoErrorHoldsACredential(t *testing.T) {
	echo := func(r *http.Request) string {
		_, password, _ := r.BasicAuth()
		return r.Header.Get("Authorization") + " " + password
	}
	for place, handler := range map[string]http.HandlerFunc{
		"message": func(w http.ResponseWriter, r *http.Request) {
			answering(500, "application/json", fmt.Sprintf(`{"message":%q}`, echo(r)))(w, r)
		},
		"page":    func(w http.ResponseWriter, r *http.Request) { answering(502, "text/html", echo(r))(w, r) },
		"success": func(w http.ResponseWriter, r *http.Request) { answering(200, echo(r), "<"+echo(r))(w, r) },
		"redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/"+url.PathEscape(echo(r)), http.StatusFound)
		},
		"broken HTTP": func(w http.ResponseWriter, r *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\n%s\r\n\r\n", echo(r))
				_ = conn.Close()
			}
		},
	} {
		t.Run(place, func(t *testing.T) {
			address := serve(t, handler)
			for _, config := range []Config{{URL: address, Token: "s3cret-token"}, {URL: address, User: "admin", Password: "s3cret wörd"}} {
				// The second is how "admin:s3cret" starts in base64.
				NewWithT(t).Expect(callEverything(t.Context(), connect(t, config), "a")).To(
					HaveEach(MatchError(Not(MatchRegexp("s3cret|YWRtaW46czNjcmV0")))))
			}
		})
	}
}

// An error whose text differed between retries would cause a status update on each retry.
func TestARepeatedNetworkErrorHasTheSameText(t *testing.T) {
	const closed = "the connection was closed; check the logs of Grafana and any proxy in front of it, and the scheme and port in the URL"
	abort := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		start   func(*httptest.Server)
		timeout time.Duration
		cause   string
	}{
		"closed":       {abort, (*httptest.Server).Start, 0, closed},
		"stream reset": {abort, (*httptest.Server).StartTLS, 0, closed},
		"reset": {func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_ = conn.(*net.TCPConn).SetLinger(0)
				_ = conn.Close()
			}
		}, (*httptest.Server).Start, 0, closed},
		"hanging": {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
			(*httptest.Server).Start, 20 * time.Millisecond, "no answer in time; check that Grafana is running and that no firewall is in the way"},
	} {
		t.Run(name, func(t *testing.T) {
			server := unstarted(t, test.handler)
			test.start(server)
			client := connect(t, Config{URL: server.URL, Token: standin.Token, InsecureSkipVerify: true, Timeout: test.timeout})
			for range 3 {
				NewWithT(t).Expect(client.SignIn(t.Context())).To(And(
					haveReason(api.ReasonUnreachable), MatchError(fmt.Sprintf("cannot reach %s: %s", server.Listener.Addr(), test.cause))))
			}
		})
	}
}
