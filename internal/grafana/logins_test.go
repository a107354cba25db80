package grafana

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/standin"
)

// site is a Grafana slow enough for requests to overlap, and all the clients of one operator.
type site struct {
	*standin.Server
	t       *testing.T
	network overPipes
	logins  Logins
}

func newSite(t *testing.T) *site {
	server := standin.New(standin.Options{Latency: 50 * time.Millisecond})
	return &site{Server: server, t: t, network: servePipes(t, server)}
}

func (s *site) client(password string) *Client { return s.clientAt("http://grafana.test", password) }

func (s *site) clientAt(address, password string) *Client {
	return s.network.connect(s.t, Config{URL: address, User: standin.AdminUser, Password: password}, &s.logins)
}

func (s *site) failures() int { return s.FailedLogins(standin.AdminUser) }

func burst(t *testing.T, client *Client, size int) []error {
	errs := make([]error, size)
	var running sync.WaitGroup
	for i := range errs {
		running.Go(func() { errs[i] = client.SignIn(t.Context()) })
	}
	running.Wait()
	return errs
}

func TestAWrongPasswordIsTriedRarely(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, site := NewWithT(t), newSite(t)
		client := site.client("wrong")
		for range 200 {
			g.Expect(burst(t, client, 5)).To(HaveEach(haveReason(api.ReasonUnauthorized)))
			g.Expect(site.failures()).To(BeNumerically("<=", 2))
			time.Sleep(5 * time.Second)
		}
		site.SetAdminPassword("wrong")
		g.Eventually(client.SignIn, lockoutWindow, time.Second).WithArguments(t.Context()).Should(Succeed())
	})
}

func TestARotatedPasswordAppliesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, site := NewWithT(t), newSite(t)
		old := site.client(standin.AdminPassword)
		g.Expect(burst(t, old, 20)).To(HaveEach(Succeed()))
		site.SetAdminPassword("second")
		g.Expect(burst(t, old, 20)).To(HaveEach(haveReason(api.ReasonUnauthorized)))
		second := site.client("second")
		g.Expect(burst(t, second, 20)).To(HaveEach(Succeed()))

		site.SetAdminPassword("third")
		g.Expect(burst(t, second, 20)).To(HaveEach(haveReason(api.ReasonUnauthorized)))
		g.Expect(site.failures()).To(Equal(4), "the earlier failures leave room for one request only")
	})
}

func TestSpellingsOfOneAddressShareTheRation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, site := NewWithT(t), newSite(t)
		for _, address := range []string{"http://grafana.test", "http://Grafana.test", "http://grafana.test:80/"} {
			g.Expect(site.clientAt(address, "wrong").SignIn(t.Context())).To(haveReason(api.ReasonUnauthorized))
		}
		g.Expect(site.failures()).To(Equal(1))
	})
}

func TestGrafanasUnderOneHostShareNoRation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, site := NewWithT(t), newSite(t)
		site.Inject(standin.Fault{Hang: true, Times: 1})
		go burst(t, site.clientAt("http://grafana.test/other", standin.AdminPassword), 1)
		synctest.Wait()
		began := time.Now()
		g.Expect(site.client(standin.AdminPassword).SignIn(t.Context())).To(Succeed())
		g.Expect(time.Since(began)).To(BeNumerically("<", time.Second))
	})
}

func TestLostRepliesCountUntilThePasswordIsProven(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, site := NewWithT(t), newSite(t)
		site.Inject(standin.Fault{LoseReply: true})
		g.Expect(burst(t, site.client("wrong"), 10)).To(HaveEach(HaveOccurred()))
		g.Expect(site.failures()).To(Equal(4))
	})
	synctest.Test(t, func(t *testing.T) {
		g, site := NewWithT(t), newSite(t)
		client := site.client(standin.AdminPassword)
		for _, lost := range []int{3, 30} {
			mend := site.Inject(standin.Fault{LoseReply: true})
			g.Expect(burst(t, client, lost)).To(HaveEach(haveReason(api.ReasonUnreachable)))
			mend()
			g.Expect(client.SignIn(t.Context())).To(Succeed())
		}
	})
}

func TestAnOutageCostsNoTries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, site := NewWithT(t), newSite(t)
		client := site.client(standin.AdminPassword)
		mend := site.Inject(standin.Fault{Status: http.StatusBadGateway})
		g.Expect(burst(t, client, 20)).To(HaveEach(haveReason(api.ReasonUnreachable)))
		mend()
		g.Expect(client.SignIn(t.Context())).To(Succeed())
	})
}

func TestNoMixOfRotationsLocksTheUserOut(t *testing.T) {
	for seed := range uint64(30) {
		synctest.Test(t, func(t *testing.T) {
			g, site, random := NewWithT(t), newSite(t), rand.New(rand.NewPCG(seed, 0))
			right := standin.AdminPassword
			var running sync.WaitGroup
			defer running.Wait()
			for range 60 {
				password := fmt.Sprint("password-", random.IntN(8))
				switch random.IntN(6) {
				case 0:
					right = password
					site.SetAdminPassword(right)
				case 1, 2, 3:
					password = right
				}
				client := site.client(password)
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1+random.IntN(300))*time.Millisecond)
				defer cancel()
				for range 1 + random.IntN(5) {
					running.Go(func() { _ = client.SignIn(ctx) })
				}
				time.Sleep([]time.Duration{0, 30 * time.Millisecond, time.Second, 40 * time.Second}[random.IntN(4)])
				g.Expect(site.failures()).To(BeNumerically("<", 5), "seed %d", seed)
			}
			time.Sleep(lockoutWindow + time.Second)
			g.Expect(burst(t, site.client(right), 10)).To(HaveEach(Succeed()), "seed %d", seed)
		})
	}
}
