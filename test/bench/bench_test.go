package main

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

// runSmall runs every phase of the benchmark with few objects, and returns its report and its table.
func runSmall(t *testing.T, flags ...string) (_ report, table string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark reads /proc")
	}
	if testing.Short() {
		t.Skip("`make test-all` runs the benchmark")
	}
	g := NewWithT(t)
	opts, err := parseOptions(append(flags,
		"-unrelated=2", "-edits=2", "-phases=floor,cold,edit,restart,listed-edit,resync", "-timeout=5m", "-json", filepath.Join(t.TempDir(), "report.json"),
	), io.Discard)
	g.Expect(err).NotTo(HaveOccurred())
	var printed strings.Builder
	g.Expect(run(t.Context(), opts, &printed)).To(Succeed())
	written, err := readReports([]string{opts.jsonPath})
	g.Expect(err).NotTo(HaveOccurred())
	return written, printed.String()
}

func TestSmallRun(t *testing.T) {
	g, svgPath := NewWithT(t), filepath.Join(t.TempDir(), "plot.svg")
	report, table := runSmall(t, "-sizes=5", "-resync-period=1s", "-svg", svgPath)
	g.Expect(report.Results).To(HaveLen(2))
	plain, ours := report.Results[0].Figures, report.Results[1].Figures

	// The floor's work is known exactly (one folder and one save per dashboard), so it checks the counters.
	g.Expect(plain).To(HaveKeyWithValue(coldRequests, 2.0))
	g.Expect(plain).To(HaveKeyWithValue(coldSaves, 1.0))
	g.Expect(plain).To(HaveKeyWithValue(coldWrites, 2.0))

	g.Expect(ours).To(HaveKeyWithValue(coldSaves, 1.0))
	g.Expect(ours[listedEditRequests]).To(And(BeNumerically(">=", 1), BeNumerically("<", ours[editRequests])))
	for _, none := range []figure{restartSaves, resyncWrites, resyncEvents} {
		g.Expect(ours).To(HaveKeyWithValue(none, 0.0))
	}
	for _, some := range []figure{coldOverFloor, coldPeakMiB, coldHealthChecks, editP95Millis, resyncRequests, resyncEditMaxMillis} {
		g.Expect(ours).To(HaveKeyWithValue(some, BeNumerically(">", 0)))
	}
	g.Expect(table).To(ContainSubstring("| Cold sync, saves per dashboard | 1 | 1 |"))

	svg, err := os.ReadFile(svgPath)
	g.Expect(err).NotTo(HaveOccurred())
	var drawn struct {
		Lines []struct{} `xml:"g>polyline"`
	}
	g.Expect(xml.Unmarshal(svg, &drawn)).To(Succeed())
	g.Expect(drawn.Lines).To(HaveLen(4), "three for the operator, and the floor's time")
}

func TestSmallAlertingRun(t *testing.T) {
	g := NewWithT(t)
	report, table := runSmall(t, "-scenarios=alerting", "-sizes=200", "-resync-period=2s")
	g.Expect(report.Results).To(HaveLen(1))
	ours := report.Results[0].Figures
	g.Expect(ours).To(HaveKeyWithValue(coldRequests, BeNumerically("<=", 3)))
	for _, none := range []figure{restartSaves, restartGrafanaWrites, resyncGroupReads, resyncWrites, resyncEvents} {
		g.Expect(ours).To(HaveKeyWithValue(none, 0.0))
	}
	// Reading each group would take one request per group, by whichever route.
	g.Expect(ours).To(HaveKeyWithValue(resyncRequests, And(BeNumerically(">", 0), BeNumerically("<", 0.5))))
	g.Expect(table).To(And(ContainSubstring("40 rule groups of 10 rules in 4 folders"), ContainSubstring("| Cold sync, saves per rule group | 1 |")))
}

func TestRateLimitRefusesWhatExceedsIt(t *testing.T) {
	limited := withRateLimit(http.NotFoundHandler(), workload{rateLimit: 2})
	synctest.Test(t, func(t *testing.T) {
		var codes []int
		for _, wait := range []time.Duration{0, 0, 0, retryAfter} {
			time.Sleep(wait)
			reply := httptest.NewRecorder()
			limited.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
			codes = append(codes, reply.Code)
		}
		NewWithT(t).Expect(codes).To(Equal([]int{404, 404, 429, 404}))
	})
}

func TestVerifyReportsWrongDashboards(t *testing.T) {
	load := newWorkload("base", 1, 0)
	for message, corrupt := range map[string]func(*standin.Org) error{
		"it is missing": func(org *standin.Org) error { return org.DeleteDashboard(dashboardName(0)) },
		"in the folder": func(org *standin.Org) error { return org.MoveDashboard(dashboardName(0), "") },
		"holds 2":       func(org *standin.Org) error { return org.SaveDashboard(object{"title": "Stray"}, "") },
		`key "panels"`: func(org *standin.Org) error {
			return org.EditInBrowser(dashboardName(0), func(dashboard object) { dashboard["panels"] = []any{} })
		},
	} {
		t.Run(message, func(t *testing.T) {
			g := NewWithT(t)
			grafanas := startGrafanas(load, standin.Grafana131)
			defer grafanas.close()
			org := grafanas.servers[0].Org(1)
			var dashboard object
			g.Expect(json.Unmarshal([]byte(dashboardRevision{}.json(load.dashboardBytes)), &dashboard)).To(Succeed())
			g.Expect(org.CreateFolder("team", folderTitle(0), "")).To(Succeed())
			g.Expect(org.SaveDashboard(dashboard, "team")).To(Succeed())
			g.Expect(grafanas.verify(t.Context(), load, []int{0})).To(Succeed())
			g.Expect(grafanas.verify(t.Context(), load, []int{1})).To(MatchError(ContainSubstring(`key "description"`)))

			g.Expect(corrupt(org)).To(Succeed())
			g.Expect(grafanas.verify(t.Context(), load, []int{0})).To(MatchError(ContainSubstring(message)))
		})
	}
}
