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

// A loginFixture is a Grafana slow enough for requests to overlap, and the login limits that all clients of one operator share.
type loginFixture struct {
	*standin.Server
	t       *testing.T
	network pipeNetwork
	logins  LoginLimiter
}

func newLoginFixture(t *testing.T) *loginFixture {
	server := standin.New(standin.Options{Latency: 50 * time.Millisecond})
	return &loginFixture{Server: server, t: t, network: servePipes(t, server)}
}

func (s *loginFixture) client(password string) *Client {
	return s.clientAt("http://grafana.test", password)
}

func (s *loginFixture) clientAt(address, password string) *Client {
	return s.network.connect(s.t, Config{URL: address, User: standin.AdminUser, Password: password}, &s.logins)
}

func (s *loginFixture) failures() int { return s.FailedLogins(standin.AdminUser) }

func signInConcurrently(t *testing.T, client *Client, size int) []error {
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
		g, fixture := NewWithT(t), newLoginFixture(t)
		client := fixture.client("wrong")
		for range 200 {
			g.Expect(signInConcurrently(t, client, 5)).To(HaveEach(haveReason(api.ReasonUnauthorized)))
			g.Expect(fixture.failures()).To(BeNumerically("<=", 2))
			time.Sleep(5 * time.Second)
		}
		fixture.SetAdminPassword("wrong")
		g.Eventually(client.SignIn, lockoutWindow, time.Second).WithArguments(t.Context()).Should(Succeed())
	})
}

func TestARotatedPasswordAppliesAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, fixture := NewWithT(t), newLoginFixture(t)
		old := fixture.client(standin.AdminPassword)
		g.Expect(signInConcurrently(t, old, 20)).To(HaveEach(Succeed()))
		fixture.SetAdminPassword("second")
		g.Expect(signInConcurrently(t, old, 20)).To(HaveEach(haveReason(api.ReasonUnauthorized)))
		second := fixture.client("second")
		g.Expect(signInConcurrently(t, second, 20)).To(HaveEach(Succeed()))

		fixture.SetAdminPassword("third")
		g.Expect(signInConcurrently(t, second, 20)).To(HaveEach(haveReason(api.ReasonUnauthorized)))
		g.Expect(fixture.failures()).To(Equal(4), "the earlier failures leave room for one request only")
	})
}

func TestSpellingsOfOneAddressShareALoginLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, fixture := NewWithT(t), newLoginFixture(t)
		for _, address := range []string{"http://grafana.test", "http://Grafana.test", "http://grafana.test:80/"} {
			g.Expect(fixture.clientAt(address, "wrong").SignIn(t.Context())).To(haveReason(api.ReasonUnauthorized))
		}
		g.Expect(fixture.failures()).To(Equal(1))
	})
}

func TestGrafanasUnderOneHostHaveSeparateLoginLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, fixture := NewWithT(t), newLoginFixture(t)
		fixture.Inject(standin.Fault{Hang: true, Times: 1})
		go signInConcurrently(t, fixture.clientAt("http://grafana.test/other", standin.AdminPassword), 1)
		synctest.Wait()
		began := time.Now()
		g.Expect(fixture.client(standin.AdminPassword).SignIn(t.Context())).To(Succeed())
		g.Expect(time.Since(began)).To(BeNumerically("<", time.Second))
	})
}

func TestLostRepliesCountAsFailuresUntilThePasswordIsAccepted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, fixture := NewWithT(t), newLoginFixture(t)
		fixture.Inject(standin.Fault{LoseReply: true})
		g.Expect(signInConcurrently(t, fixture.client("wrong"), 10)).To(HaveEach(HaveOccurred()))
		g.Expect(fixture.failures()).To(Equal(4))
	})
	synctest.Test(t, func(t *testing.T) {
		g, fixture := NewWithT(t), newLoginFixture(t)
		client := fixture.client(standin.AdminPassword)
		for _, lost := range []int{3, 30} {
			removeFault := fixture.Inject(standin.Fault{LoseReply: true})
			g.Expect(signInConcurrently(t, client, lost)).To(HaveEach(haveReason(api.ReasonUnreachable)))
			removeFault()
			g.Expect(client.SignIn(t.Context())).To(Succeed())
		}
	})
}

func TestAnOutageUsesUpNoLoginAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, fixture := NewWithT(t), newLoginFixture(t)
		client := fixture.client(standin.AdminPassword)
		removeFault := fixture.Inject(standin.Fault{Status: http.StatusBadGateway})
		g.Expect(signInConcurrently(t, client, 20)).To(HaveEach(haveReason(api.ReasonUnreachable)))
		removeFault()
		g.Expect(client.SignIn(t.Context())).To(Succeed())
	})
}

func TestNoMixOfRotationsLocksTheUserOut(t *testing.T) {
	for seed := range uint64(30) {
		synctest.Test(t, func(t *testing.T) {
			g, fixture, random := NewWithT(t), newLoginFixture(t), rand.New(rand.NewPCG(seed, 0))
			right := standin.AdminPassword
			var running sync.WaitGroup
			defer running.Wait()
			for range 60 {
				password := fmt.Sprint("password-", random.IntN(8))
				switch random.IntN(6) {
				case 0:
					right = password
					fixture.SetAdminPassword(right)
				case 1, 2, 3:
					password = right
				}
				client := fixture.client(password)
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1+random.IntN(300))*time.Millisecond)
				defer cancel()
				for range 1 + random.IntN(5) {
					running.Go(func() { _ = client.SignIn(ctx) })
				}
				time.Sleep([]time.Duration{0, 30 * time.Millisecond, time.Second, 40 * time.Second}[random.IntN(4)])
				g.Expect(fixture.failures()).To(BeNumerically("<", 5), "seed %d", seed)
			}
			time.Sleep(lockoutWindow + time.Second)
			g.Expect(signInConcurrently(t, fixture.client(right), 10)).To(HaveEach(Succeed()), "seed %d", seed)
		})
	}
}
