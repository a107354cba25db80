package serviceaccount

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// world carries out plans on a list of tokens and Secrets, under a clock of its own. A token's key is its name.
type world struct {
	*WithT
	facts
	lastID int64
}

func newWorld(t *testing.T, tokens string) *world {
	w := &world{WithT: NewWithT(t), facts: facts{uid: "ci", tag: "-ours-", now: start, signsInWith: func(string) bool { return false }}}
	w.resource = &api.GrafanaServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "ci"}, Spec: api.GrafanaServiceAccountSpec{InstanceName: "main"}}
	w.declare(tokens)
	return w
}

func (w *world) declare(tokens string) {
	w.resource.Spec.Tokens = nil
	w.Expect(yaml.UnmarshalStrict([]byte("["+tokens+"]"), &w.resource.Spec.Tokens)).To(Succeed())
}

func (w *world) addToken(name string, expires time.Time) shared.TokenRef {
	w.lastID++
	w.tokens = append(w.tokens, grafana.Token{ID: w.lastID, Name: name, Expiration: expires})
	return shared.TokenRef{ID: w.lastID, Name: name}
}

// addOldSecret adds a Secret as grafana-operator makes it.
func (w *world) addOldSecret(name string, token shared.TokenRef) {
	w.secrets = append(w.secrets, &corev1.Secret{Data: map[string][]byte{tokenKey: []byte(token.Name)}, ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: oldLabels(w.resource), OwnerReferences: []metav1.OwnerReference{{Kind: kindName}},
		Annotations: map[string]string{oldPrefix + "token-name": token.Name, oldPrefix + "token-id": fmt.Sprint(token.ID)},
	}})
}

func (w *world) deleteSecret(name string) {
	w.secrets = slices.DeleteFunc(slices.Clone(w.secrets), func(secret *corev1.Secret) bool { return secret.Name == name })
}

// sync does what tokenSync.apply does, and requires that nothing is then left to do.
func (w *world) sync() plan {
	p := w.plan()
	w.takenOver = append(w.takenOver, p.takeOver...)
	for _, write := range p.writes {
		secret := write.secret
		if secret == nil {
			secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: write.name}}
		}
		key := secret.Data[tokenKey]
		if write.whyNew != "" {
			key = fmt.Append(nil, write.record.Token, w.tag, w.lastID+1)
			write.record.Current.TokenRef, write.record.KeyDigest = w.addToken(string(key), write.record.Current.Until), render.Digest(key)
		}
		w.deleteSecret(write.name)
		w.secrets = append(w.secrets, withToken(secret, w.uid, write.record, key))
	}
	p = w.plan()
	w.tokens = slices.DeleteFunc(w.tokens, func(token grafana.Token) bool { return slices.Contains(p.revoke, token) })
	for _, secret := range p.discard {
		w.deleteSecret(secret.Name)
	}
	w.Expect(w.plan()).To(Satisfy(plan.isEmpty))
	return p
}

func (w *world) names() (names []string) {
	for _, token := range w.tokens {
		names = append(names, token.Name)
	}
	return names
}

func (w *world) key(secret string) string { return string(w.secret(secret).Data[tokenKey]) }

// follow syncs whenever a sync is due, and returns the hour of each with the tokens that it leaves.
func (w *world) follow(times int) (history []string) {
	for range times {
		due := w.sync().due
		history = append(history, fmt.Sprint(w.now.Sub(start).Hours(), w.names()))
		if w.now = due; due.IsZero() {
			break
		}
	}
	return history
}

func TestTheScheduleOfAToken(t *testing.T) {
	for declared, want := range map[string][]string{
		"":                                {"0 [a-ours-1]"},
		"lifetime: 9h":                    {"0 [a-ours-1]", "6 [a-ours-1 a-ours-2]", "9 [a-ours-2]", "12 [a-ours-2 a-ours-3]", "15 [a-ours-3]"},
		"lifetime: 4h, overlap: 2h":       {"0 [a-ours-1]", "2 [a-ours-1 a-ours-2]", "4 [a-ours-2 a-ours-3]", "6 [a-ours-3 a-ours-4]", "8 [a-ours-4 a-ours-5]"},
		"expires: '2030-01-01T05:00:00Z'": {"0 [a-ours-1]", "5 []"},
		"expires: '2029-01-01T00:00:00Z'": {"0 []"},
		"lifetime: 9h, expires: '2030-01-01T12:00:00.5+02:00'": {"0 [a-ours-1]", "6 [a-ours-1 a-ours-2]", "9 [a-ours-2]", "10 []"},
	} {
		w := newWorld(t, "{name: a, "+declared+"}")
		w.Expect(w.follow(5)).To(Equal(want), declared)
	}
}

func TestAnEditReplacesATokenWithAnOverlapOnlyIfItNoLongerFits(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          []string
	}{
		{"", "lifetime: 9h", []string{"0 [a-ours-1 a-ours-2]", "3 [a-ours-2]"}},
		{"lifetime: 9h", "", []string{"0 [a-ours-1 a-ours-2]", "1 [a-ours-2]"}},
		{"lifetime: 9h", "lifetime: 6h", []string{"0 [a-ours-1 a-ours-2]", "2 [a-ours-2]"}},
		{"lifetime: 9h", "lifetime: 12h", []string{"0 [a-ours-1]", "5 [a-ours-1 a-ours-2]"}},
		{"expires: '2030-01-02T00:00:00Z'", "expires: '2030-01-03T00:00:00Z', overlap: 2h", []string{"0 [a-ours-1 a-ours-2]", "2 [a-ours-2]"}},
		{"", "expires: '2020-01-01T00:00:00Z'", []string{"0 []"}},
		{"", "secretName: ci-a", []string{"0 [a-ours-1]"}},
		{"secretName: chosen", "", []string{"0 [a-ours-1]"}},
		{"", "secretName: chosen", []string{"0 [a-ours-2]"}},
	} {
		w := newWorld(t, "{name: a, "+c.before+"}")
		w.sync()
		w.declare("{name: a, " + c.after + "}")
		w.Expect(w.follow(2)).To(Equal(c.want), "%+v", c)
		w.Expect(w.secrets).To(HaveLen(1))
	}
}

func TestATokenThatNoSecretHoldsIsRevokedAndOtherPeoplesStay(t *testing.T) {
	for what, happen := range map[string]func(*world){
		"a deleted Secret": func(w *world) { w.deleteSecret("ci-a") },
		"an edited Secret": func(w *world) { w.secret("ci-a").Data[tokenKey] = []byte("other") },
		"a revoked token":  func(w *world) { w.tokens[0].IsRevoked = true },
		"an expired token": func(w *world) { w.tokens[0].HasExpired = true },
		"a reused id":      func(w *world) { w.tokens[0].Name = "a-ours-other" },
	} {
		w := newWorld(t, "{name: a}")
		w.sync()
		w.addToken("a", time.Time{})
		w.addToken("a-ours-left-by-a-crash", time.Time{})
		happen(w)
		w.sync()
		w.Expect(w.names()).To(Equal([]string{"a", "a-ours-4"}), what)
		w.Expect(w.key("ci-a")).To(Equal("a-ours-4"), what)
	}
}

func TestASecretNameThatIsTakenRevokesNothing(t *testing.T) {
	w := newWorld(t, "{name: a}")
	w.sync()
	w.secrets = append(w.secrets, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "theirs"}, Data: map[string][]byte{tokenKey: []byte("theirs")}})
	for tokens, problem := range map[string]OmegaMatcher{"{name: a, secretName: theirs}": MatchError(ContainSubstring("Secret theirs")), "{name: a}": Succeed()} {
		w.declare(tokens)
		w.Expect(w.sync().problem).To(problem)
		w.Expect(w.names()).To(Equal([]string{"a-ours-1"}))
		w.Expect([]string{w.key("ci-a"), w.key("theirs")}).To(Equal([]string{"a-ours-1", "theirs"}))
	}

	w.declare("{name: a, secretName: theirs, expires: '2020-01-01T00:00:00Z'}")
	w.sync()
	w.Expect(w.names()).To(BeEmpty())
}

func TestATokenThatAnotherReplacesInItsSecretIsRevoked(t *testing.T) {
	w := newWorld(t, "{name: a, secretName: chosen, lifetime: 9h}")
	w.now = w.sync().due
	w.sync()
	w.declare("{name: b, secretName: chosen, lifetime: 9h}")
	w.sync()
	w.Expect(w.names()).To(Equal([]string{"b-ours-3"}))

	// The operator needs its own token until it has read the next one.
	w.signsInWith = func(key string) bool { return key == "b-ours-3" }
	w.declare("{name: c, secretName: chosen, lifetime: 9h}")
	w.Expect(w.follow(2)).To(Equal([]string{"6 [b-ours-3 c-ours-4]", "9 [c-ours-4]"}))
}

func TestACopyOfASecretIsLeftAloneAndKeepsNoTokenValid(t *testing.T) {
	w := newWorld(t, "{name: a}")
	w.sync()
	copied := w.secret("ci-a").DeepCopy()
	copied.Name = "copy"
	w.secrets = append(w.secrets, copied)
	w.Expect(w.plan()).To(Satisfy(plan.isEmpty))

	w.deleteSecret("ci-a")
	w.sync()
	w.Expect(w.names()).To(Equal([]string{"a-ours-2"}))
	w.declare("{name: a, secretName: copy}")
	w.Expect(w.sync().problem).To(MatchError(ContainSubstring("Hashboard didn't make it")))
	w.Expect(w.key("copy")).To(Equal("a-ours-1"))
}

func TestOnlyItsOwnSecretsAreWritten(t *testing.T) {
	w := newWorld(t, "{name: a, secretName: theirs}, {name: b}")
	w.resource.Spec.Adopt = true
	w.secrets = []*corev1.Secret{{ObjectMeta: metav1.ObjectMeta{Name: "theirs"}}}
	w.Expect(w.sync().problem).To(MatchError(ContainSubstring("spec.tokens[0].secretName")))
	w.Expect(w.names()).To(Equal([]string{"b-ours-1"}))
	w.Expect(w.secret("theirs").Data).To(BeEmpty())

	w.resource.Name = "renamed"
	w.declare("{name: b}")
	w.Expect(w.sync().problem).To(Succeed())
	w.Expect(w.key("ci-b")).To(Equal("b-ours-1"))

	w.resource.Name, w.uid, w.tokens = "stranger", "stranger", nil
	w.declare("{name: b, secretName: ci-b}")
	w.Expect(w.sync().problem).To(MatchError(ContainSubstring("holds a token for GrafanaServiceAccount renamed")))
	w.Expect(w.key("ci-b")).To(Equal("b-ours-1"))
}

func TestGrafanaOperatorsTokensAreKeptAndThenTreatedAsOurs(t *testing.T) {
	w := newWorld(t, "{name: a, secretName: old-a, expires: '2030-01-02T00:00:00Z'}, {name: b}")
	for name, expires := range map[string]time.Time{"a": start.Add(24*time.Hour - time.Second), "b": {}, "undeclared": {}} {
		w.addOldSecret("old-"+name, w.addToken(name, expires))
	}
	w.Expect(w.plan().problem).To(MatchError(ContainSubstring("spec.adopt")))

	w.resource.Spec.Adopt = true
	w.sync()
	w.Expect(w.names()).To(ConsistOf("a", "b", "undeclared"))
	w.Expect(w.secrets).To(HaveLen(3))
	w.Expect(w.secret("old-b").OwnerReferences).To(BeEmpty())

	w.deleteSecret("old-a")
	w.declare("{name: a, secretName: old-a}, {name: b, lifetime: 9h}")
	w.now = w.sync().due
	w.Expect(w.names()).To(ConsistOf("b", "undeclared", "a-ours-4", "b-ours-5"))
	w.sync()
	w.Expect(w.names()).To(ConsistOf("undeclared", w.key("old-a"), w.key("old-b")))
}

func TestATokenStaysInItsSecretIfGrafanaOperatorLeftASecondOne(t *testing.T) {
	w := newWorld(t, "{name: a, secretName: old-z}")
	w.resource.Spec.Adopt = true
	w.addOldSecret("old-b", shared.TokenRef{ID: 99, Name: "a"})
	w.addOldSecret("old-z", w.addToken("a", time.Time{}))
	w.sync()
	w.declare("{name: a}")
	w.Expect(w.plan()).To(Satisfy(plan.isEmpty))
}

func TestTheOperatorsOwnSecretGetsATokenOfAnotherAccountOnlyIfThatIsAnAdmin(t *testing.T) {
	for _, c := range []struct {
		role       string
		isDisabled bool
		want       string
	}{{"Editor", false, "a-ours-1"}, {"Admin", true, "a-ours-1"}, {"Admin", false, "a-ours-2"}} {
		w := newWorld(t, "{name: a}")
		w.sync()
		w.signsInWith = func(key string) bool { return key == "a-ours-1" }
		w.uid, w.tokens, w.resource.Spec.Role, w.resource.Spec.IsDisabled = "other", nil, c.role, c.isDisabled
		problem := w.sync().problem
		w.Expect(w.key("ci-a")).To(Equal(c.want), "%+v", c)
		w.Expect(problem != nil).To(Equal(c.want == "a-ours-1"), "%+v", c)
	}
}

func TestTheOperatorsOwnTokenIsNotRevoked(t *testing.T) {
	for _, edit := range []string{"", "{name: a, expires: '2020-01-01T00:00:00Z'}", "{name: a, secretName: other}"} {
		w := newWorld(t, "{name: a}")
		w.sync()
		w.signsInWith = func(key string) bool { return key == "a-ours-1" }
		w.declare(edit)
		w.Expect(w.sync().problem).To(MatchError(ContainSubstring("Hashboard signs in")), edit)
		w.Expect(w.names()).To(ContainElement(w.key("ci-a")), edit)
	}
}

func TestEveryTokenGetsAValidSecretNameOfItsOwn(t *testing.T) {
	g := NewWithT(t)
	g.Expect(defaultSecretName("ci", "deploy")).To(Equal("ci-deploy"))
	var names []string
	for _, resource := range []string{"ci", strings.Repeat("long.", 50) + "abc"} {
		for _, token := range []string{"my token", "My Token", "my-token", "Ünïcode/../", "-", "日本語"} {
			name := defaultSecretName(resource, token)
			g.Expect(validation.IsDNS1123Subdomain(name)).To(BeEmpty(), name)
			g.Expect(names).NotTo(ContainElement(name))
			names = append(names, name)
		}
	}
}

// These are stored in Secrets, and in the names of tokens.
func TestStoredNamesStayTheSame(t *testing.T) {
	g := NewWithT(t)
	g.Expect(labelValue(shared.ServiceAccountUID("My Bot"))).To(Equal("19b5782a4a1f0d65fbc62b33"))
	g.Expect(tagOf("monitoring/main")).To(Equal("-hashboard-b7ff543b-"))
}
