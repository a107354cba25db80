package grafana

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

func numbers(history []Version, err error) (versions []int64, _ error) {
	for _, version := range history {
		versions = append(versions, version.Version)
	}
	return versions, err
}

func countdown(from, to int) (versions []int64) {
	for version := from; version >= to; version-- {
		versions = append(versions, int64(version))
	}
	return versions
}

func TestHistoryIsReadAcrossPages(t *testing.T) {
	for _, profile := range []standin.Profile{standin.Grafana11, standin.Grafana120, standin.Grafana131} {
		g, server := NewWithT(t), start(t, standin.Options{Profile: profile})
		client := connect(t, Config{URL: server.URL(), Token: standin.Token})
		served, err := client.DashboardAPI(t.Context())
		g.Expect(err).NotTo(HaveOccurred())
		for saves := 1; saves <= 22; saves++ {
			g.Expect(server.Org(1).SaveDashboard(map[string]any{"uid": "shop", "title": strconv.Itoa(saves)}, "")).To(Succeed())
			kept := countdown(saves, max(1, saves-19))
			server.ResetRequests()
			g.Expect(numbers(client.History(t.Context(), "shop"))).To(Equal(kept), "%s", profile)
			g.Expect(len(server.Requests())).To(BeNumerically("<=", 1+len(kept)/historyPage))
			if len(served.Versions) > 0 {
				g.Expect(numbers(client.ResourceHistory(t.Context(), served, "shop"))).To(Equal(kept), "%s", profile)
			}
		}
	}
}

// Grafana 12 answers this way with versions_to_keep = 10.
func TestAFullPageThatIgnoresTheOffsetEndsTheHistory(t *testing.T) {
	var entries []string
	for _, version := range countdown(15, 6) {
		entries = append(entries, `{"version":`+strconv.FormatInt(version, 10)+`}`)
	}
	client := answeredWith(t, http.StatusOK, `{"continueToken":"","versions":[`+strings.Join(entries, ",")+`]}`)
	NewWithT(t).Expect(numbers(client.History(t.Context(), "shop"))).To(Equal(countdown(15, 6)))
}

func TestAHistoryWhosePagesAreTooLargeIsReadOneVersionAtATime(t *testing.T) {
	g, server := NewWithT(t), start(t, standin.Options{})
	for _, title := range []string{"A", "B", "C"} {
		g.Expect(server.Org(1).SaveDashboard(map[string]any{"uid": "shop", "title": title}, "")).To(Succeed())
	}
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("limit") != "1" {
			_, _ = w.Write(make([]byte, maxReply+1))
			return
		}
		server.ServeHTTP(w, r)
	})
	g.Expect(numbers(connect(t, Config{URL: address, Token: standin.Token}).History(t.Context(), "shop"))).To(Equal(countdown(3, 1)))
}
