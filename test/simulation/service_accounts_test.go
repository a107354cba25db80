package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const accountStepsPerSeed, accountStepsPerCheckpoint = 40, 8

var _ = Describe("Secrets hold exactly the tokens that Grafana accepts after random changes, wipes and restarts", Label("service-accounts"), func() {
	for i, seed := range harness.Seeds([]int{0, 1, 2}, int(GinkgoRandomSeed()%100_000)*10_000, accountStepsPerSeed) {
		It(fmt.Sprintf("with seed %d", seed), harness.MatrixUnless(i == 0), func() {
			r := &accountRun{player: newPlayer(seed, standin.Options{}), declared: map[string]declaredAccount{}}
			r.nextTurn, r.countsIdleTurns = 0, true
			r.StartOperator()
			r.SetSecret("theirs", map[string]string{"token": "theirs"})
			for d, checkpointIsDue := range r.takeSteps(accountStepsPerSeed, accountStepsPerCheckpoint, anyAction(r, accountActions)) {
				if time.Sleep(pick(d, pauses)); checkpointIsDue {
					r.checkpoint()
				}
			}
		})
	}
})

// accountRun is one seed's run. Each resource has an account of its own name.
type accountRun struct {
	*player
	declared map[string]declaredAccount
	// personal are the tokens that people have added to accounts, by the account's id.
	personal map[int64][]standin.AccountToken
}

type declaredAccount struct {
	role string
	// lifetimes has each token's, or "" for one that never expires.
	lifetimes map[string]string
}

var (
	accountNames, tokenNames = []string{"ci", "bot"}, []string{"a", "b"}

	accountActions = slices.Concat(
		weight(8, (*accountRun).apply),
		weight(1, (*accountRun).deleteResource),
		weight(3, (*accountRun).deleteSecret),
		weight(5, (*accountRun).actInBrowser),
		weight(4, (*accountRun).disturbRequests),
		weight(1, func(r *accountRun, _ *dice) { r.say("a wipe"); r.Grafana.Wipe(); r.personal = nil }),
		weight(2, func(r *accountRun, _ *dice) { r.say("a restart"); r.RestartOperator() }),
	)
)

func accountRef(name string) harness.Ref {
	return harness.Ref{Kind: "GrafanaServiceAccount", Name: name}
}

func (r *accountRun) apply(d *dice) {
	name, account := pick(d, accountNames), declaredAccount{pick(d, []string{"Viewer", "Editor", "Admin"}), map[string]string{}}
	var tokens []string
	for _, token := range tokenNames {
		if lifetime := pick(d, []string{"", ", lifetime: 1h"}); !d.oneIn(4) {
			account.lifetimes[token], tokens = lifetime, append(tokens, fmt.Sprintf("{name: %s, overlap: 1s%s}", token, lifetime))
		}
	}
	if _, exists := r.declared[name]; !exists {
		r.Grafana.ClearFaults()
		r.ExpectGone(accountRef(name))
	}
	r.say("apply %s %v", name, account)
	r.Apply(accountRef(name), fmt.Sprintf("{instanceName: main, resyncPeriod: 1s, role: %s, tokens: [%s]}", account.role, strings.Join(tokens, ", ")))
	r.declared[name] = account
}

func (r *accountRun) deleteResource(d *dice) {
	if name := pick(d, slices.Sorted(maps.Keys(r.declared))); name != "" {
		r.say("delete %s", name)
		r.Delete(accountRef(name))
		delete(r.declared, name)
	}
}

func (r *accountRun) deleteSecret(d *dice) {
	name := pick(d, accountNames) + "-" + pick(d, tokenNames)
	r.say("delete the Secret %s", name)
	Expect(client.IgnoreNotFound(harness.Kube.Delete(r.Ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: name}}))).To(Succeed())
}

// actInBrowser does nothing if the operator has just deleted the account.
func (r *accountRun) actInBrowser(d *dice) {
	id, step := pick(d, r.Org.ServiceAccounts()).ID, d.below(4)
	r.say("step %d in the browser, on account %d", step, id)
	switch step {
	case 0:
		_ = r.Org.DeleteServiceAccount(id)
	case 1:
		_ = r.Org.EditServiceAccount(id, func(a *standin.ServiceAccount) { a.Name, a.Role, a.IsDisabled = "Edited", "None", true })
	case 2:
		_ = r.Org.EditServiceAccount(id, func(a *standin.ServiceAccount) { a.Tokens = nil })
		delete(r.personal, id)
	default:
		if token, err := r.Org.AddAccountToken(id, pick(d, tokenNames), 0); err == nil {
			if r.personal == nil {
				r.personal = map[int64][]standin.AccountToken{}
			}
			r.personal[id] = append(r.personal[id], token)
		}
	}
}

func (r *accountRun) disturbRequests(d *dice) {
	fault := pick(d, []standin.Fault{{LoseReply: true}, {LoseReply: true}, {Status: 500}, {Delay: 200 * time.Millisecond}})
	fault.Method, fault.PathPrefix, fault.Times = pick(d, []string{"POST", "POST", "DELETE", ""}), pick(d, []string{"/api/serviceaccounts", "/api/"}), 1+d.below(2)
	r.say("disturb %+v", fault)
	r.Grafana.Inject(fault)
}

// checkpoint requires that each declared token's Secret has a key of its account, and that people's tokens are the only others.
func (r *accountRun) checkpoint() {
	r.say("---- a checkpoint")
	r.Grafana.ClearFaults()
	Eventually(func(g Gomega) {
		var secrets corev1.SecretList
		g.Expect(harness.Kube.List(r.Ctx, &secrets, client.InNamespace(r.Namespace))).To(Succeed())
		keys := map[string]string{}
		for _, secret := range secrets.Items {
			if key := string(secret.Data["token"]); key != "" {
				keys[secret.Name] = key
			}
		}
		g.Expect(r.Org.ServiceAccounts()).To(HaveLen(len(r.declared)))
		for name, want := range r.declared {
			stored := r.Org.ServiceAccount("sa-1-" + name)
			g.Expect(stored).To(And(HaveField("Name", name), HaveField("Role", want.role), HaveField("IsDisabled", false)))
			var tokens []any
			for _, token := range r.personal[stored.ID] {
				tokens = append(tokens, token)
			}
			for token, lifetime := range want.lifetimes {
				tokens = append(tokens, And(HaveField("Key", keys[name+"-"+token]), HaveField("Expires.IsZero()", lifetime == "")))
				delete(keys, name+"-"+token)
			}
			g.Expect(stored.Tokens).To(ConsistOf(tokens...))
			g.Expect(r.Ready(accountRef(name))).To(HavePrefix("True"))
		}
		g.Expect(keys).To(Equal(map[string]string{"main": standin.Token, "theirs": "theirs"}))
	}).WithPolling(100 * time.Millisecond).Should(Succeed())
}
