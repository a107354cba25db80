package members

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/source"
)

// files plays the operator for a provisioning set, with a clock that a test moves.
type files struct {
	*WithT
	set      *api.GrafanaProvisioningSet
	catalog  *source.Catalog
	bodies   map[string]source.Body
	existing []api.Resource
	now      time.Time
	// applyTime is as in Decide.
	applyTime time.Duration
}

func newFiles(t *testing.T) *files {
	set := &api.GrafanaProvisioningSet{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "files"}}
	set.Spec.ConfigMapSelector, set.Spec.DatasourceUID = &api.GenerationSelector{LabelSelector: metav1.LabelSelector{MatchLabels: selected}}, "metrics"
	return &files{WithT: NewWithT(t), set: set, catalog: &source.Catalog{}, bodies: map[string]source.Body{}, now: now}
}

// put creates a ConfigMap from pairs of a key and its content.
func (f *files) put(name string, pairs ...string) {
	f.now = f.now.Add(time.Second)
	f.catalog.Put(source.Describe(source.ConfigMap, &metav1.ObjectMeta{
		Namespace: "ns", Name: name, UID: types.UID(name), Labels: selected, CreationTimestamp: metav1.NewTime(f.now),
	}), false)
	f.bodies[name] = source.Body{Data: source.Data{}}
	for pair := range slices.Chunk(pairs, 2) {
		f.bodies[name].Data[pair[0]] = []byte(pair[1])
	}
}

func (f *files) remove(name string) { f.catalog.Remove(source.ConfigMap, "ns", name) }

func (f *files) expander() Expander {
	return Expander{
		Set:      f.set,
		Resolver: source.NewResolver(f.catalog, func(_ context.Context, o source.Object) (source.Body, error) { return f.bodies[o.Name], nil }),
		Read:     func(o source.Object) Family { return Read(f.set, Env{}, o, f.bodies[o.Name]) },
	}
}

// plan makes a plan, and records it in the set's status.
func (f *files) plan() Plan {
	candidates, err := Candidates(f.catalog, f.set, []string{"ns"})
	f.Expect(err).NotTo(HaveOccurred())
	families := Families{}
	for name, objects := range candidates {
		maps.Copy(families, f.expander().Expand(context.Background(), name, objects, f.existing))
	}
	plan := Decide(f.set, families, f.existing, f.now, f.applyTime)
	f.set.Status.Missing, f.set.Status.MissingChangedAt, f.set.Status.Choices = plan.Missing, plan.MissingChangedAt, Choices(f.set, nil, families, f.existing)
	return plan
}

// reconcile makes a plan and carries it out. Each new member claims a uid of its own.
func (f *files) reconcile() Plan {
	plan := f.plan()
	for _, member := range plan.Create {
		member.SetUID(types.UID(member.GetName()))
		member.GetSyncStatus().Instances = []api.InstanceStatus{{Name: "ns/main", UID: member.GetName()}}
	}
	f.existing = slices.DeleteFunc(slices.Clone(f.existing), func(member api.Resource) bool {
		return slices.ContainsFunc(slices.Concat(plan.Update, plan.Delete), func(other api.Resource) bool { return other.GetName() == member.GetName() })
	})
	f.existing = slices.Concat(f.existing, plan.Create, plan.Update)
	return plan
}

// declared lists each datasource as name=url, and each rule group as name=titles.
func (f *files) declared() (all []string) {
	for _, member := range f.existing {
		switch member := member.(type) {
		case *api.GrafanaDatasource:
			all = append(all, member.Spec.Datasource.Name+"="+member.Spec.Datasource.URL)
		case *api.GrafanaAlertRuleGroup:
			text := member.Spec.Name + "="
			for _, rule := range member.Spec.Rules {
				text += rule.Title
			}
			all = append(all, text)
		}
	}
	return all
}

func (f *files) expectAfterReconcile(want ...string) Plan {
	f.THelper()
	plan := f.reconcile()
	f.Expect(f.declared()).To(ConsistOf(want))
	again := f.reconcile()
	f.Expect(slices.Concat(again.Create, again.Update, again.Delete)).To(BeEmpty(), "a second reconcile has nothing to do")
	return plan
}

// datasources takes entries such as "A=url".
func datasources(entries ...string) string {
	text := "apiVersion: 1\ndatasources:\n"
	for _, entry := range entries {
		name, url, _ := strings.Cut(entry, "=")
		text += "- {name: " + name + ", type: loki, url: '" + url + "'}\n"
	}
	return text
}

func groupWith(alerts ...string) string {
	return "groups: [{name: G, folder: F, rules: [{expr: up, alert: " + strings.Join(alerts, "}, {expr: up, alert: ") + "}]}]"
}

// Never change these: they are in clusters.
func TestAnItemKeepsItsMembersName(t *testing.T) {
	f := newFiles(t)
	f.put("a", "a.yaml", datasources("Loki=a"), "b.yaml", groupWith("A"))
	f.Expect(f.reconcile().Create).To(ConsistOf(HaveField("Name", "files-datasource-loki-d3908dff"), HaveField("Name", "files-rule-group-g-e5ddd161")))
	f.Expect(SecretOf(f.set).Name).To(Equal("files-3d7db37d-values"))
}

func TestAnItemThatMovesKeepsItsMember(t *testing.T) {
	f := newFiles(t)
	f.put("old", "a.yaml", datasources("A=1"))
	f.expectAfterReconcile("A=1")
	f.put("new", "b.yaml", datasources("A=1"))
	f.Expect(f.expectAfterReconcile("A=1")).To(And(HaveField("Create", BeEmpty()), HaveField("Warnings", BeEmpty()), HaveField("Problems", BeEmpty())))
	f.put("new", "b.yaml", datasources("A=2"))
	f.Expect(f.expectAfterReconcile("A=2").Warnings).To(ConsistOf(`several files declare datasource "A" differently, and the newest is used`))
	f.remove("old")
	f.Expect(f.expectAfterReconcile("A=2").Warnings).To(BeEmpty())
}

func TestNoMistakeInAFileRemovesOrChangesAnything(t *testing.T) {
	for name, pairs := range map[string][]string{
		"bad YAML":                   {"a.yaml", "datasources: ["},
		"an empty file":              {"a.yaml", ""},
		"a misspelt section":         {"a.yaml", strings.Replace(datasources("A=2", "B=1"), "datasources", "dataSources", 1)},
		"a misspelt name field":      {"a.yaml", strings.Replace(datasources("A=2", "B=1"), "name", "Name", 1)},
		"a variable that is not set": {"a.yaml", datasources("A=$UNSET", "B=1")},
		"a renamed and broken item":  {"a.yaml", datasources("C=$UNSET", "B=1")},
		"a renamed and broken key":   {"b.yaml", "datasources: ["},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFiles(t)
			f.set.Spec.GracePeriod = &api.Duration{}
			f.put("x-5f7h2k9m4c", "a.yaml", datasources("A=1", "B=1"))
			f.expectAfterReconcile("A=1", "B=1")
			f.put("x-b6t8d2g4hk", pairs...)
			f.Expect(f.expectAfterReconcile("A=1", "B=1").Problems).NotTo(BeEmpty())
			f.remove("x-b6t8d2g4hk")
			f.Expect(f.expectAfterReconcile("A=1", "B=1").Problems).To(BeEmpty())
		})
	}
}

func TestABrokenItemHoldsUpNoOther(t *testing.T) {
	f := newFiles(t)
	f.put("x", "a.yaml", datasources("A=1", "B=1", "C=1"))
	f.expectAfterReconcile("A=1", "B=1", "C=1")
	f.put("x", "a.yaml", datasources("A=$UNSET", "B=2"))
	f.Expect(f.expectAfterReconcile("A=1", "B=2").Problems).To(ConsistOf(HaveField("Source.Name", "x")))
}

func TestAGroupInTwoConfigMapsLosesNoRuleToAMistakeOrAPrune(t *testing.T) {
	f := newFiles(t)
	f.put("a", "a.yaml", groupWith("A"))
	f.put("b", "b.yaml", groupWith("B"))
	f.expectAfterReconcile("G=AB")
	f.put("b", "b.yaml", "groups: [")
	f.expectAfterReconcile("G=AB")
	f.remove("b")
	f.Expect(f.expectAfterReconcile("G=AB").Next.At).To(BeTemporally("==", f.now.Add(10*time.Minute)))
	f.now = f.now.Add(9 * time.Minute)
	f.put("b-5f7h2k9m4c", "b.yaml", groupWith("C"))
	f.expectAfterReconcile("G=AC")

	f.remove("b-5f7h2k9m4c")
	f.reconcile()
	f.now = f.now.Add(9 * time.Minute)
	f.expectAfterReconcile("G=AC")
	f.now = f.now.Add(time.Minute)
	f.expectAfterReconcile("G=A")
}

func TestAnEditOfOneFileDoesNotReorderAGroup(t *testing.T) {
	f := newFiles(t)
	f.put("a-5f7h2k9m4c", "a.yaml", groupWith("A"))
	f.put("b", "b.yaml", groupWith("B"))
	f.expectAfterReconcile("G=AB")
	f.put("a-b6t8d2g4hk", "a.yaml", groupWith("C"))
	f.expectAfterReconcile("G=CB")
}

func TestNumberedConfigMapsAreGenerationsOnlyIfTheyShareAnItem(t *testing.T) {
	f := newFiles(t)
	f.put(accountA, "a.yaml", datasources("A=1", "Old=1"))
	f.put(accountB, "a.yaml", datasources("B=1"))
	f.expectAfterReconcile("A=1", "Old=1", "B=1")
	f.put(accountC, "a.yaml", datasources("A=2"))
	f.expectAfterReconcile("A=2", "B=1")
}

func TestAnExcludedItemOrFileIsRemovedAndNeverFails(t *testing.T) {
	f := newFiles(t)
	f.put("x", "a.yaml", datasources("A=1", "B=1", "C=$UNSET"), "b.yaml", datasources("D=1"))
	f.expectAfterReconcile("A=1", "B=1", "D=1")
	f.set.Spec.Exclude = []api.ItemMatch{{Item: "B"}, {Item: "C"}, {SourceMatch: api.SourceMatch{Name: "x*", Key: "b.*"}}}
	f.Expect(f.expectAfterReconcile("A=1").Problems).To(BeEmpty())
}

func TestAFileInAnotherNamespaceGetsNoSecret(t *testing.T) {
	f := newFiles(t)
	f.set.Spec.EnvFrom = []api.EnvSource{{SecretRef: &api.SecretRef{Name: "env"}}}
	f.set.Spec.Env = []api.EnvVar{{Name: "HOST", Value: "db"}}
	env, err := LoadEnv(f.set, []source.Pick{{Ref: EnvRefs(f.set)[0]}}, func(source.Pick) (source.Data, error) {
		return source.Data{"TOKEN": []byte("hunter2\n"), "HOST": []byte("other")}, nil
	})
	f.Expect(err).NotTo(HaveOccurred())
	read := func(namespace string) []Item {
		return Read(f.set, env, source.Object{Kind: source.ConfigMap, Namespace: namespace}, source.Body{Data: source.Data{"a.yaml": []byte(datasources("A=$HOST", "B=$TOKEN"))}}).Items
	}
	f.Expect(read("ns")).To(HaveExactElements(HaveField("Resource.Spec.Datasource.URL", "db"), HaveField("Secrets", ConsistOf("hunter2"))))
	f.Expect(read("tenant")).To(HaveExactElements(HaveField("Err", BeNil()), HaveField("Err", MatchError(ContainSubstring("only files in the set's own namespace")))))
}

func TestTheSetsSecretIsNoGenerationOfAnother(t *testing.T) {
	f := newFiles(t)
	name := SecretOf(f.set).Name
	f.Expect(source.Family(name)).To(Equal(name))
}

func TestAnItemThatMayHaveMovedToABrokenFileStaysForTheGracePeriod(t *testing.T) {
	f := newFiles(t)
	f.put("x", "a.yaml", datasources("A=1", "B=1"))
	f.expectAfterReconcile("A=1", "B=1")
	f.put("x", "a.yaml", datasources("A=1"))
	f.put("y", "b.yaml", "datasources: [{name: B")
	f.expectAfterReconcile("A=1", "B=1")
	f.now = f.now.Add(10 * time.Minute)
	f.expectAfterReconcile("A=1")
}

func TestAnEmptiedFileIsReportedWhileItHoldsUpAMember(t *testing.T) {
	f := newFiles(t)
	f.put("x", "a.yaml", datasources("A=1"))
	f.expectAfterReconcile("A=1")
	f.put("x", "a.yaml", "", "b.yaml", datasources("A=2"))
	f.Expect(f.expectAfterReconcile("A=1").Problems).To(ConsistOf(HaveField("Err", MatchError(ContainSubstring("key a.yaml: it is no longer a provisioning file")))))
}

func TestABrokenFileThatItsApplierNoLongerWantsHoldsUpNothing(t *testing.T) {
	f := newFiles(t)
	f.put("old", "a.yaml", datasources("A=1"))
	f.expectAfterReconcile("A=1")
	f.put("old", "a.yaml", "datasources: [")
	f.put("new", "a.yaml", datasources("A=2", "B=1"))
	f.catalog.Verdict = func(id applier.ID) applier.Verdict {
		return applier.Verdict{State: map[string]applier.State{"old": applier.Unwanted, "new": applier.Wanted}[id.Name]}
	}
	f.Expect(f.expectAfterReconcile("A=2", "B=1").Problems).To(BeEmpty())
	f.put("new", "a.yaml", datasources("A=2"))
	f.expectAfterReconcile("A=2")
}

func TestAPartOfAGroupIsRemovedNoSoonerThanAnItemWouldBe(t *testing.T) {
	const grace, never = 10 * time.Minute, 24 * time.Hour
	for name, c := range map[string]struct {
		change func(*files)
		after  time.Duration
		want   []string
	}{
		"its key is renamed and broken":            {func(f *files) { f.put("a", "c.yaml", "groups: [") }, never, []string{"G=AB"}},
		"it leaves its file":                       {func(f *files) { f.put("a", "a.yaml", datasources()) }, 5 * time.Second, []string{"G=B"}},
		"it may have moved to a broken file":       {func(f *files) { f.put("a"); f.put("c", "c.yaml", "groups: [") }, grace, []string{"G=B"}},
		"it vanishes while the other part grows":   {func(f *files) { f.remove("a"); f.put("b", "b.yaml", groupWith("B", "C")) }, grace, []string{"G=BC"}},
		"it vanishes while the other part is gone": {func(f *files) { f.remove("a"); f.put("b") }, grace, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFiles(t)
			f.applyTime = 5 * time.Second
			f.put("a", "a.yaml", groupWith("A"))
			f.put("b", "b.yaml", groupWith("B"))
			f.expectAfterReconcile("G=AB")
			c.change(f)
			f.expectAfterReconcile("G=AB")
			f.now = f.now.Add(c.after - time.Second)
			f.expectAfterReconcile("G=AB")
			f.now = f.now.Add(time.Second)
			f.expectAfterReconcile(c.want...)
		})
	}
}

func TestConfigMapsWithHexEndingsAreGenerationsIfTheyShareAUID(t *testing.T) {
	f := newFiles(t)
	f.put("x-1a2b3c4d", "a.yaml", "datasources: [{name: Old, uid: same, type: loki}]")
	f.put("x-5e6f7a8b", "a.yaml", "datasources: [{name: New, uid: same, type: loki}]")
	f.Expect(f.expectAfterReconcile("New=").Warnings).To(BeEmpty())
	f.put("x-9c0d1e2f", "a.yaml", datasources("Other=1"))
	f.Expect(f.expectAfterReconcile("New=", "Other=1").Warnings).To(ConsistOf(ContainSubstring(api.FamilyAnnotation)))
}

// isUndeclared is what decides whether the object of a terminating member is removed from Grafana.
func (f *files) isUndeclared(member api.Resource) bool {
	undeclared, err := f.expander().IsUndeclared(context.Background(), member, f.existing)
	f.Expect(err).NotTo(HaveOccurred())
	return undeclared
}

func TestTheObjectOfAMemberThatTheSetDeletesIsRemoved(t *testing.T) {
	for name, later := range map[string]string{"another item is broken": datasources("A=$UNSET"), "the file breaks afterwards": "datasources: ["} {
		t.Run(name, func(t *testing.T) {
			f := newFiles(t)
			f.put("x", "a.yaml", datasources("A=1", "B=1"))
			f.reconcile()
			f.put("x", "a.yaml", datasources("A=$UNSET"))
			deleted := f.plan().Delete
			f.Expect(deleted).To(HaveLen(1))
			deleted[0].SetDeletionTimestamp(new(metav1.Now()))
			f.put("x", "a.yaml", later)
			f.plan()
			f.Expect(f.isUndeclared(deleted[0])).To(BeTrue())

			f.put("x", "a.yaml", datasources("A=1", "B=1"))
			f.Expect(f.isUndeclared(deleted[0])).To(BeFalse())
		})
	}
}

func TestTheObjectOfAMemberThatSomeoneDeletesStays(t *testing.T) {
	for name, change := range map[string]func(*files){
		"its file is broken":             func(f *files) { f.put("x", "a.yaml", "datasources: [") },
		"its item is renamed and broken": func(f *files) { f.put("x", "a.yaml", datasources("B=$UNSET")) },
		"its item moves":                 func(f *files) { f.put("y", "a.yaml", datasources("A=1")); f.remove("x") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFiles(t)
			f.put("x", "a.yaml", datasources("A=1"))
			f.reconcile()
			f.existing[0].SetDeletionTimestamp(new(metav1.Now()))
			change(f)
			f.reconcile()
			f.Expect(f.isUndeclared(f.existing[0])).To(BeFalse())
		})
	}
}
