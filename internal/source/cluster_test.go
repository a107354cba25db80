package source

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

const (
	ownsApplied    = `{"f:data":{},"f:metadata":{"f:labels":{"f:dashboard":{}}}}`
	ownsClientSide = `{"f:data":{},"f:metadata":{"f:annotations":{"f:kubectl.kubernetes.io/last-applied-configuration":{}},"f:labels":{"f:dashboard":{}}}}`
	ownsAnnotation = `{"f:metadata":{"f:annotations":{"f:note":{}}}}`
	ownsLabel      = `{"f:metadata":{"f:labels":{"f:dashboard":{}}}}`
	ownsData       = `{"f:data":{}}`
)

func entry(manager string, operation metav1.ManagedFieldsOperationType, at time.Time, fields string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, Time: &metav1.Time{Time: at}, FieldsV1: metav1.NewFieldsV1(fields)}
}

func shopSelector(policy api.SupersededPolicy) Ref {
	return RefBySelector("configMapSelector", "ns", &api.ConfigMapSelector{GenerationSelector: api.GenerationSelector{
		LabelSelector: metav1.LabelSelector{MatchLabels: map[string]string{"dashboard": "shop"}}, Superseded: policy,
	}})
}

// release names a generation of the family shop.
func release(n int) string { return fmt.Sprintf("shop-%08x", n) }

// cluster models an API server's metadata, the true order of declarations, and an operator that watches it.
type cluster struct {
	g          Gomega
	ref        Ref
	serverSide bool

	now     time.Time
	version uint64
	objects map[string]*metav1.ObjectMeta
	// declared is the truth that timestamps blur: it is higher for a later declaration.
	declared map[string]uint64

	// catalog is nil while the operator is down. watchBroken means that its watch is broken.
	catalog     *Catalog
	watchBroken bool
	past        api.Choice
	history     []string
}

func newCluster(g Gomega, policy api.SupersededPolicy) *cluster {
	return &cluster{
		g: g, ref: shopSelector(policy), now: epoch, catalog: &Catalog{},
		objects: map[string]*metav1.ObjectMeta{}, declared: map[string]uint64{},
	}
}

func (c *cluster) log(words ...any) { c.history = append(c.history, fmt.Sprintln(words...)) }

func (c *cluster) names() []string { return slices.Sorted(maps.Keys(c.objects)) }

func (c *cluster) wait(d time.Duration) {
	c.log("wait", d)
	c.now = c.now.Add(d)
}

func (c *cluster) write(meta *metav1.ObjectMeta, entries ...metav1.ManagedFieldsEntry) {
	for _, e := range entries {
		meta.ManagedFields = append(slices.DeleteFunc(meta.ManagedFields, func(old metav1.ManagedFieldsEntry) bool { return old.Manager == e.Manager }), e)
	}
	c.version++
	meta.ResourceVersion = strconv.FormatUint(c.version, 10)
	c.objects[meta.Name] = meta
	if c.catalog != nil && !c.watchBroken {
		c.catalog.Put(Describe(ConfigMap, meta.DeepCopy()), true)
	}
}

func (c *cluster) created(name string) *metav1.ObjectMeta {
	return &metav1.ObjectMeta{
		Namespace: "ns", Name: name, UID: types.UID(fmt.Sprint("uid-", c.version)), CreationTimestamp: metav1.NewTime(c.now),
		Labels: map[string]string{}, Annotations: map[string]string{},
	}
}

func (c *cluster) applier() metav1.ManagedFieldsEntry {
	if c.serverSide {
		return entry("kubectl", metav1.ManagedFieldsOperationApply, c.now, ownsApplied)
	}
	return entry("kubectl-client-side-apply", metav1.ManagedFieldsOperationUpdate, c.now, ownsClientSide)
}

// apply leaves no trace on a ConfigMap that is there with its label, as on a real server.
func (c *cluster) apply(releases ...int) {
	for _, n := range releases {
		c.log("apply", n)
		meta := c.objects[release(n)]
		if meta == nil {
			meta = c.created(release(n))
		}
		if meta.Labels["dashboard"] == "" {
			meta.Labels["dashboard"] = "shop"
			c.write(meta, c.applier())
			c.declared[meta.Name] = c.version
		}
	}
}

func (c *cluster) annotate(name string) {
	c.log("annotate", name)
	c.write(c.objects[name], entry("kubectl-annotate", metav1.ManagedFieldsOperationUpdate, c.now, ownsAnnotation))
}

func (c *cluster) prune(name string) {
	c.log("prune", name)
	delete(c.objects, name)
	if c.catalog != nil && !c.watchBroken {
		c.catalog.Remove(ConfigMap, "ns", name)
	}
}

// restore creates everything anew in the given order. Only some tools label what they restore.
func (c *cluster) restore(order []string, labelled bool, apart time.Duration) {
	c.log("restore", order, labelled, apart)
	c.stop()
	for _, name := range order {
		meta := c.created(name)
		meta.Labels, meta.Annotations = c.objects[name].Labels, c.objects[name].Annotations
		if labelled {
			meta.Labels["velero.io/restore-name"] = "nightly"
		}
		c.write(meta, entry("restorer", metav1.ManagedFieldsOperationUpdate, c.now, ownsData))
		c.now = c.now.Add(apart)
	}
}

func (c *cluster) stop() {
	c.log("stop")
	c.catalog, c.watchBroken = nil, false
}

// list starts the operator or mends its watch. A watch reports the second as ordinary events.
func (c *cluster) list() {
	if c.catalog != nil && !c.watchBroken {
		return
	}
	c.log("list")
	watched := c.catalog != nil
	if !watched {
		c.catalog = &Catalog{}
	}
	for name := range c.declared {
		if c.objects[name] == nil {
			c.catalog.Remove(ConfigMap, "ns", name)
		}
	}
	for _, meta := range c.objects {
		c.catalog.Put(Describe(ConfigMap, meta.DeepCopy()), watched)
	}
	c.watchBroken = false
}

func (c *cluster) candidates() []Object {
	c.list()
	candidates, err := c.catalog.Candidates(c.ref)
	c.g.Expect(err).NotTo(HaveOccurred())
	return candidates
}

// reconcile chooses, records the choice as a status would, and removes superseded generations. It returns the outcome in words.
func (c *cluster) reconcile() string {
	pick, err := Choose(c.ref, c.candidates(), c.past)
	c.log("reconcile:", outcome(pick, err))
	c.past = stored(c.g, pick.Choice)
	for _, loser := range pick.Superseded() {
		if c.ref.Superseded == api.SupersededDelete {
			c.prune(loser.Name)
		} else {
			c.unlabel(pick, loser)
		}
	}
	return outcome(pick, err)
}

func (c *cluster) unlabel(pick Pick, loser Object) {
	encoded, err := pick.UnlabelPatch(loser)
	c.g.Expect(err).NotTo(HaveOccurred())
	var patch struct{ Metadata metav1.ObjectMeta }
	c.g.Expect(json.Unmarshal(encoded, &patch)).To(Succeed())
	meta := c.objects[loser.Name]
	c.g.Expect(patch.Metadata.ResourceVersion).To(Equal(meta.ResourceVersion))
	for label := range patch.Metadata.Labels {
		delete(meta.Labels, label)
	}
	maps.Copy(meta.Annotations, patch.Metadata.Annotations)
	c.write(meta, entry(FieldManager, metav1.ManagedFieldsOperationUpdate, c.now, ownsAnnotation))
}

// lastDeclared is the right answer, or "" if nothing matches.
func (c *cluster) lastDeclared() string {
	last := ""
	for name, meta := range c.objects {
		if meta.Labels["dashboard"] != "" && c.declared[name] > c.declared[last] {
			last = name
		}
	}
	return last
}

func outcome(pick Pick, err error) string {
	switch {
	case err != nil:
		return fault.Reason(err)
	case pick.OrderUncertain:
		return guess(pick.Winner.Name)
	}
	return pick.Winner.Name
}

func guess(name string) string { return "guess " + name }

func stored(g Gomega, choice api.Choice) (read api.Choice) {
	encoded, err := json.Marshal(choice)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(json.Unmarshal(encoded, &read)).To(Succeed())
	return read
}
