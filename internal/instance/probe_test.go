package instance_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/tuning"
	"hashboard.dev/hashboard/test/pipes"
	"hashboard.dev/hashboard/test/standin"
)

// epochs hears each time that everything on an instance has to be visited again.
type epochs chan struct{}

func (e epochs) EpochChanged(types.NamespacedName)               { e <- struct{}{} }
func (epochs) HealthChanged(types.NamespacedName)                {}
func (epochs) Report(types.NamespacedName, string, string)       {}
func (epochs) Removed(types.NamespacedName, string)              {}
func (epochs) FolderUsers(types.NamespacedName, string) []string { return nil }
func (epochs) FolderInUse(types.NamespacedName, string) bool     { return true }

// untilNext is on synctest's clock, and so exact.
func (e epochs) untilNext() time.Duration {
	began := time.Now()
	select {
	case <-e:
	case <-time.After(time.Hour):
	}
	return time.Since(began)
}

// atDefaults runs a test on an instance of 50 dashboards, with the intervals that the operator ships with.
func atDefaults(t *testing.T, test func(*WithT, *standin.Server, *instance.Instance, epochs)) {
	for _, profile := range standin.Profiles {
		synctest.Test(t, func(t *testing.T) {
			g, server, seen, defaults := NewWithT(t), standin.New(standin.Options{Profile: profile}), make(epochs, 100), tuning.Defaults()
			pool := instance.NewPool(instance.Options{Workers: defaults.Workers, ProbeInterval: defaults.ProbeInterval, IndexLag: defaults.IndexLag}, seen)
			ctx, stop := context.WithCancel(t.Context())
			defer func() {
				stop()
				g.Expect(pool.Start(ctx)).To(Succeed())
			}()
			i := pool.Configure(types.NamespacedName{Name: "main"}, instance.Settings{
				Owner: "main", Client: grafana.Config{URL: "http://grafana.test", Token: standin.Token, Dialer: pipes.Serve(t, server)},
			})
			<-seen
			for n := range 50 {
				uid := fmt.Sprint("d", n)
				g.Expect(server.Org(1).SaveDashboard(map[string]any{"uid": uid, "title": uid}, "")).To(Succeed())
				i.Witness(kinds.Dashboard.Remote, uid, true, func() {})
			}
			test(g, server, i, seen)
		})
	}
}

func TestAWipeIsNoticedWithinFifteenSeconds(t *testing.T) {
	atDefaults(t, func(g *WithT, server *standin.Server, _ *instance.Instance, seen epochs) {
		g.Expect(seen.untilNext()).To(Equal(time.Hour), "nothing has happened yet")
		time.Sleep(time.Millisecond) // just after a probe
		server.Wipe()
		g.Expect(seen.untilNext()).To(BeNumerically("<", 15*time.Second))
	})
}

func TestWhatProvisioningBringsBackHidesNoWipe(t *testing.T) {
	atDefaults(t, func(g *WithT, server *standin.Server, i *instance.Instance, seen epochs) {
		server.Wipe()
		var doubted atomic.Int64
		for _, uid := range []string{"a", "b", "c"} {
			g.Expect(server.Org(1).CreateFolder(uid, uid, "")).To(Succeed())
			i.Witness(kinds.Folder.Remote, uid, false, func() { doubted.Add(1) })
		}
		for n := range 50 { // to the back, behind the folders
			i.Witness(kinds.Dashboard.Remote, fmt.Sprint("d", n), true, func() {})
		}
		g.Expect(seen.untilNext()).To(BeNumerically("<", 15*time.Second))
		g.Expect(doubted.Load()).To(BeEquivalentTo(3))
	})
}

func TestAReturnIsNoticedWithinTenSeconds(t *testing.T) {
	for name, outage := range map[string]standin.Fault{"refusing": {Status: 503}, "silent": {Delay: time.Minute}} {
		t.Run(name, func(t *testing.T) {
			atDefaults(t, func(g *WithT, server *standin.Server, i *instance.Instance, seen epochs) {
				for length := 2 * time.Minute; length < 2*time.Minute+10*time.Second; length += 700 * time.Millisecond {
					mend := server.Inject(outage)
					time.Sleep(length)
					g.Expect(i.State().Ready()).To(BeFalse())
					mend()
					g.Expect(seen.untilNext()).To(BeNumerically("<", 10*time.Second))
					g.Expect(i.State().Ready()).To(BeTrue())
				}
			})
		})
	}
}

func TestARefusedProbeSettlesAtOneAMinute(t *testing.T) {
	for _, status := range []int{400, 403, 406} {
		atDefaults(t, func(g *WithT, server *standin.Server, _ *instance.Instance, seen epochs) {
			allow := server.Inject(standin.Fault{PathPrefix: "/api/", Status: status, Body: `{"message": "no"}`})
			time.Sleep(5 * time.Minute)
			server.ResetRequests()
			time.Sleep(10 * time.Minute)
			g.Expect(len(server.Requests())).To(BeNumerically("~", 15, 6), "after a %d", status)
			allow()
			g.Expect(seen.untilNext()).To(BeNumerically("<=", time.Minute))
		})
	}
}

func TestARefusedHomeDashboardIsTriedEveryTwoMinutes(t *testing.T) {
	atDefaults(t, func(g *WithT, server *standin.Server, i *instance.Instance, _ epochs) {
		allow := server.Inject(standin.Fault{Method: "PATCH", Status: 403, Body: `{"message": "no"}`})
		home := func() error { _, outcome := i.KeepHome(instance.Home{UID: "d1"}); return outcome }
		g.Eventually(home).Should(MatchError(ContainSubstring("403")))
		time.Sleep(5 * time.Minute)
		server.ResetRequests()
		time.Sleep(10 * time.Minute)
		g.Expect(slices.DeleteFunc(server.Requests(), func(r standin.Request) bool { return r.Method != "PATCH" })).To(HaveLen(5))
		allow()
		g.Eventually(home, 2*time.Minute, time.Second).Should(Succeed())
	})
}

func TestOneRefusalAtTheEndOfAnOutageDelaysNoReturn(t *testing.T) {
	atDefaults(t, func(g *WithT, server *standin.Server, _ *instance.Instance, seen epochs) {
		end := server.Inject(standin.Fault{Status: 503})
		time.Sleep(5 * time.Minute)
		server.Inject(standin.Fault{Status: 400, Times: 1})
		end()
		g.Expect(seen.untilNext()+seen.untilNext()).To(BeNumerically("<", 10*time.Second), "the refusal starts an epoch, and so does the return")
	})
}
