package desired

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/download"
)

func TestChecksFallOnTheSameTimesInEveryProcess(t *testing.T) {
	since := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for checked, want := range map[time.Duration]time.Duration{
		-time.Minute: time.Hour, 0: time.Hour, 59 * time.Minute: time.Hour, time.Hour: 2 * time.Hour, 100*time.Hour + time.Second: 101 * time.Hour,
	} {
		NewWithT(t).Expect(nextCheck(since, since.Add(checked), time.Hour)).To(Equal(since.Add(want)))
	}
}

func TestARevisionThatCannotChangeIsNeverChecked(t *testing.T) {
	g := NewWithT(t)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) }))
	defer mirror.Close()
	downloader, err := download.New(download.Options{Allow: []string{"127.0.0.1"}, GrafanaComURL: mirror.URL})
	g.Expect(err).NotTo(HaveOccurred())
	notified := make(chan bool, 2)
	d := &downloadState{downloader: downloader, lifetime: t.Context(), notify: func(recheck bool) { notified <- recheck }}
	d.setRequest(download.Request{GrafanaComID: 7, GrafanaComRevision: 1}, time.Second)
	_, _, err = d.advance(time.Now())
	g.Expect(err).To(MatchError(ErrAwaitingDownload))
	g.Eventually(notified, "10s").Should(Receive())

	_, due, err := d.advance(time.Now().Add(time.Hour))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(due).To(BeZero())
	g.Expect(d.started).To(Equal(1))
}
