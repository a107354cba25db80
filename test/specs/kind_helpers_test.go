package specs

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/kinds"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// kindEnv is an environment for a spec on one kind.
type kindEnv struct {
	*Env
	kindFixture
	profile  standin.Profile
	it, twin Ref
}

// startKind returns an environment with a running operator, and with what the kind's fixture refers to.
func startKind(kind string, grafana standin.Options) kindEnv {
	GinkgoHelper()
	Expect(kindFixtures).To(HaveKey(kind))
	k := kindEnv{Start(grafana), kindFixtures[kind], grafana.Profile, Ref{Kind: kind, Name: "it"}, Ref{Kind: kind, Name: "twin"}}
	if grafana.Profile == standin.Grafana14 {
		k.readPath, k.creation, k.update = k.apisPath, to("POST", k.apisPath), to("PUT", k.apisPath)
	}
	k.prepare(k.Env)
	return k
}

func (f kindFixture) prepare(env *Env) {
	GinkgoHelper()
	if f.seedIn(env.Org); f.parent != "" {
		env.Apply(policy, f.parent)
	}
}

func (f kindFixture) seedIn(org *standin.Org) {
	GinkgoHelper()
	if f.seed != nil {
		Expect(f.seed(org)).To(Succeed())
	}
}

func (k kindEnv) title(uid string) string { title, _ := k.stored(k.Org, uid); return title }
func (k kindEnv) id() int64               { _, id := k.stored(k.Org, "it"); return id }

func (k kindEnv) expect(title string) {
	GinkgoHelper()
	Eventually(k.title).WithArguments("it").Should(Equal(title))
}

// expectRemoved requires that the object went before its resource did. A parent removes it only afterwards.
func (k kindEnv) expectRemoved() {
	GinkgoHelper()
	if k.parent != "" {
		k.expect("")
	}
	Expect(k.title("it")).To(BeEmpty())
}

// expectInPlace requires that the object which had this id has not been deleted. Some kinds have no id, so the requests are checked too.
func (k kindEnv) expectInPlace(id int64) {
	GinkgoHelper()
	Expect(k.id()).To(Equal(id))
	Expect(k.Grafana.Requests()).NotTo(ContainElement(And(
		HaveField("Method", "DELETE"), HaveField("Path", HavePrefix(k.readPath)), HaveField("Route", Not(Equal(k.partRemoval))))))
}

// forEveryKind calls declare for each kind that has the traits. All kinds go through the same loop, so `make test`
// runs the specs of one of them, which text picks, and its cost doesn't grow with their number.
func forEveryKind(needed traits, text string, declare func(kind string)) {
	GinkgoHelper()
	var names []string
	for _, kind := range kinds.All {
		if kindFixtures[kind.Name].has(needed) {
			names = append(names, kind.Name)
		}
	}
	for i, name := range names {
		Describe("such as a "+name, Label(name), MatrixUnless(i == Chosen(text, len(names))), func() { declare(name) })
	}
}

// itForEveryKind declares a spec for each kind that has the traits, with ItOnOneProfile or ItOnEveryProfile.
func itForEveryKind(it func(string, func(standin.Options)), needed traits, text string, body func(k kindEnv)) {
	GinkgoHelper()
	forEveryKind(needed, text, func(kind string) {
		it(text, func(grafana standin.Options) { body(startKind(kind, grafana)) })
		if kindFixtures[kind].apisPath != "" {
			It(text+" (Grafana "+string(standin.Grafana14)+")", Matrix, func() { body(startKind(kind, standin.Options{Profile: standin.Grafana14})) })
		}
	})
}

// itForEveryKindOn is itForEveryKind for a spec that needs one particular Grafana.
func itForEveryKindOn(grafana standin.Options, needed traits, text string, body func(k kindEnv)) {
	GinkgoHelper()
	forEveryKind(needed, text, func(kind string) {
		It(text, func() { body(startKind(kind, grafana)) })
	})
}
