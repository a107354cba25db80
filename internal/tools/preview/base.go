package preview

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/internal/tools/manifests"
)

// Change is the step from one version of the manifests, the base, to the next, the head. The base is assumed to have been applied.
type Change struct {
	base, head *manifests.Cluster
	// grafana is the Key of the one Grafana that is of interest, or "".
	grafana string
	// before has the base's resources.
	before  []*declared
	matches []match

	// These index the head: its manifests by their String, its resources by kind and Key, and the same by the noun and uid of each of their parts.
	manifests  map[string]*manifests.Manifest
	resources  map[[2]string]*declared
	partOwners map[[2]string][]*declared
	// hasResources lacks the head's sets that have no members.
	hasResources map[*manifests.Manifest]bool
}

// NewChange takes two rendered clusters. If grafana is not "", it leaves out what happens on the other Grafanas.
func NewChange(ctx context.Context, base, head *manifests.Cluster, grafana string) *Change {
	c := &Change{base: base, head: head, grafana: grafana, before: declareAll(ctx, base)}
	after := declareAll(ctx, head)
	c.indexHead(after)
	// A renamed Grafana goes by its name in the head.
	renamed := map[string]string{}
	for _, g := range base.Grafanas {
		if later := laterVersion(g, head.Grafanas); later != nil {
			renamed[g.Key()] = later.Key()
		}
	}
	c.matches = slices.DeleteFunc(matchTargets(targetsOf(c.before, renamed), targetsOf(after, nil)), func(m match) bool {
		return grafana != "" && len(m.grafanas) > 0 && !slices.Contains(m.grafanas, grafana)
	})
	return c
}

func (c *Change) indexHead(after []*declared) {
	c.manifests, c.resources, c.partOwners = map[string]*manifests.Manifest{}, map[[2]string]*declared{}, map[[2]string][]*declared{}
	for _, m := range c.head.Manifests {
		if m.Ours() {
			c.manifests[m.String()] = m
		}
	}
	c.hasResources = map[*manifests.Manifest]bool{}
	for _, d := range after {
		c.resources[[2]string{d.Kind.Name, d.Key()}], c.hasResources[d.Manifest] = d, true
		for _, part := range d.Parts {
			key := [2]string{part.Noun, part.UID}
			c.partOwners[key] = append(c.partOwners[key], d)
		}
	}
}

func targetsOf(resources []*declared, renamed map[string]string) (targets []target) {
	for _, d := range resources {
		if len(d.Grafanas) == 0 {
			targets = append(targets, target{declared: d})
		}
		for _, grafana := range d.Grafanas {
			if later := renamed[grafana]; later != "" {
				grafana = later
			}
			targets = append(targets, target{d, grafana})
		}
	}
	return targets
}

// Report says what the change creates, updates and removes, with no Grafana.
func (c *Change) Report() Report {
	_, writtenSets := c.compareSets()
	report := Report{Objects: append(c.removals(), writtenSets...), Warning: c.warning(), HasBase: true}
	for _, object := range compareGrafanas(c.base.Grafanas, c.head.Grafanas) {
		if c.grafana == "" || c.grafana == object.Namespace+"/"+object.Name {
			report.Objects = append(report.Objects, object)
		}
	}
	for _, m := range c.matches {
		if m.after == nil {
			continue
		}
		if object := c.write(m); object.Action == "" {
			report.Unchanged++
		} else {
			report.Objects = append(report.Objects, c.on(m.grafanas, object))
		}
	}
	report.Objects = append([]Object{}, report.InReviewOrder()...)
	return report
}

// on names an object's Grafanas, if there is more than one that could be meant.
func (c *Change) on(grafanas []string, object Object) Object {
	all := sets.New[string]()
	for _, g := range slices.Concat(c.base.Grafanas, c.head.Grafanas) {
		all.Insert(g.Key())
	}
	if c.grafana == "" && all.Len() > 1 {
		object.Grafanas = grafanas
	}
	return object
}

func (c *Change) warning() string {
	if c.base.Errors == 0 {
		return ""
	}
	return fmt.Sprintf("the base has errors (%d), so more may be deleted than is listed here", c.base.Errors)
}

// wasSecret reports that the base made the object of one of the head's resources from a Secret.
func (c *Change) wasSecret(r *manifests.Resource) bool {
	return slices.ContainsFunc(c.before, func(before *declared) bool {
		// Without the Secret the uid may be unknown, and the object could then be that of any new resource.
		mayBeTakenOver := before.uid == "" && !slices.ContainsFunc(c.matches, func(m match) bool { return m.before != nil && m.after != nil && m.after.Resource == r })
		return before.MadeFromSecret() && before.Kind.Name == r.Kind.Name && (before.Key() == r.Key() || before.uid == r.Model.UID() || mayBeTakenOver)
	})
}
