package download

import (
	"net/http"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func TestABearerTokenStaysWithItsServer(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			redirect(to)(w, r)
			return
		}
		text(r.Header.Get("Authorization"))(w, r)
	}
	home, other := serve(t, allowedIP, echo), serve(t, allowedIP, echo)
	d := downloader(t, Options{})
	for to, want := range map[string]string{
		"":                            "Bearer hunter2",
		"/moved":                      "Bearer hunter2",
		other.URL:                     "",
		home.named("good.test"):       "",
		other.URL + "?to=" + home.URL: "",
	} {
		expectBody(t, d, Request{URL: home.URL + "?to=" + url.QueryEscape(to), Bearer: true, Token: "hunter2"}, want)
	}
	_, body := fetch(t, d, Request{URL: home.URL + "?to=", Bearer: true, Token: "another"}, 0)
	NewWithT(t).Expect(body).To(Equal("Bearer another"), "the cache keeps tokens apart")
}

func TestAMalformedBearerTokenIsNeitherSentNorShown(t *testing.T) {
	s := serve(t, allowedIP, text("ok"))
	for _, token := range []string{"", "Bearer hunter2", "hunter\n2"} {
		expectFailure(t, downloader(t, Options{}), Request{URL: s.URL, Bearer: true, Token: token}, api.ReasonDownloadFailed,
			"the bearer token is empty, or has a space or a character that is not printable ASCII; put the token alone in the Secret, without the word Bearer")
	}
	NewWithT(t).Expect(s.calls()).To(BeEmpty())
}
