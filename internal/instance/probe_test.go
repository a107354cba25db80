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

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/tuning"
	"hashboard.dev/hashboard/test/pipes"
	"hashboard.dev/hashboard/test/standin"
)

// epochs implements Reconcilers. started gets a value each time that everything on the instance has to be synced again.
type epochs struct {
	instance.Reconcilers
	started          chan struct{}
	foldersRechecked *atomic.Int64
}

func (e epochs) EpochChanged(types.NamespacedName) { e.started <- struct{}{} }
func (e epochs) Recheck(key instance.Key) {
	if key.Kind == "GrafanaFolder" {
		e.foldersRechecked.Add(1)
	}
}
func (epochs) HealthChanged(types.NamespacedName)            {}
func (epochs) Report(types.NamespacedName, string, string)   {}
func (epochs) FolderInUse(types.NamespacedName, string) bool { return true }

func track(i *instance.Instance, resource api.Resource, uid string, held bool) {
	kind := kinds.Of(resource)
	i.Track(instance.Key{Kind: kind.Name, UID: uid}, instance.Object{Remote: kind.Remote, UID: uid, Exists: true, Held: held})
}

// untilNext is on synctest's clock, and so exact.
func (e epochs) untilNext() time.Duration {
	began := time.Now()
	select {
	case <-e.started:
	case <-time.After(time.Hour):
	}
	return time.Since(began)
}

// atDefaults runs a test on an instance of 50 dashboards, with the intervals that the operator ships with.
func atDefaults(t *testing.T, test func(*WithT, *standin.Server, *instance.Instance, epochs)) {
	for _, profile := range standin.Profiles {
		synctest.Test(t, func(t *testing.T) {
			g, server, seen, defaults := NewWithT(t), standin.New(standin.Options{Profile: profile}), epochs{started: make(chan struct{}, 100), foldersRechecked: &atomic.Int64{}}, tuning.Defaults()
			pool := instance.NewPool(instance.Options{Workers: defaults.Workers, ProbeInterval: defaults.ProbeInterval, IndexLag: defaults.IndexLag}, seen)
			ctx, stop := context.WithCancel(t.Context())
			defer func() {
				stop()
				g.Expect(pool.Start(ctx)).To(Succeed())
			}()
			i := pool.Configure(types.NamespacedName{Name: "main"}, instance.Settings{
				Owner: "main", Client: grafana.Config{URL: "http://grafana.test", Token: standin.Token, Dialer: pipes.Serve(t, server)},
			})
			<-seen.started
			for n := range 50 {
				uid := fmt.Sprint("d", n)
				g.Expect(server.Org(1).SaveDashboard(map[string]any{"uid": uid, "title": uid}, "")).To(Succeed())
				track(i, &api.GrafanaDashboard{}, uid, true)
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
		for _, uid := range []string{"a", "b", "c"} {
			g.Expect(server.Org(1).CreateFolder(uid, uid, "")).To(Succeed())
			track(i, &api.GrafanaFolder{}, uid, false)
		}
		for n := range 50 { // seen again, and so newer than the folders
			track(i, &api.GrafanaDashboard{}, fmt.Sprint("d", n), true)
		}
		g.Expect(seen.untilNext()).To(BeNumerically("<", 15*time.Second))
		g.Expect(seen.foldersRechecked.Load()).To(BeEquivalentTo(3))
	})
}

func TestARecoveryIsNoticedWithinTenSeconds(t *testing.T) {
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

func TestOneRefusalAtTheEndOfAnOutageDelaysNoRecovery(t *testing.T) {
	atDefaults(t, func(g *WithT, server *standin.Server, _ *instance.Instance, seen epochs) {
		end := server.Inject(standin.Fault{Status: 503})
		time.Sleep(5 * time.Minute)
		server.Inject(standin.Fault{Status: 400, Times: 1})
		end()
		g.Expect(seen.untilNext()+seen.untilNext()).To(BeNumerically("<", 10*time.Second), "the refusal starts an epoch, and so does the recovery")
	})
}
