package simulation

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const familyLabel = "dashboard"

// uids are few, so that resources and people collide.
var uids = []string{"shop", "cart", "mail", "auth", "x", "y"}

func (r *run) applyGeneration(d *dice) {
	f := pick(d, r.families)
	r.release(f, r.newGeneration(d, f, pick(d, []quality{valid, valid, valid, valid, valid, unparsable, rejected})))
}

func (r *run) newGeneration(d *dice, f *family, q quality) *generation {
	g := &generation{
		name: fmt.Sprintf("%s-%.5x", f.name, sha256.Sum256(fmt.Append(nil, r.next()))),
		uid:  f.name, title: f.name + pick(d, []string{"", " 2"}), quality: q,
	}
	if d.oneIn(6) {
		g.uid = pick(d, uids)
	}
	if shown := pick(d, r.liveParts(panelKind)); shown != nil && d.oneIn(3) {
		g.panel = shown.spec.uid
	} else if d.oneIn(8) {
		g.panel = pick(d, partUIDs)
	}
	switch {
	case q == rejected && r.profile == standin.Grafana11:
		g.quality = unparsable // it has no limit on content that the operator doesn't check first
	case q == rejected:
		g.title = strings.Repeat("long ", 1100) + f.name
	}
	f.released = append(f.released, g)
	return g
}

// release applies a generation server-side, which makes it the newest.
func (r *run) release(f *family, g *generation) {
	r.say("apply ConfigMap %v", g)
	content, err := json.Marshal(g.content(g.uid))
	Expect(err).NotTo(HaveOccurred())
	if g.quality == unparsable {
		content = content[:len(content)/2]
	}
	data := map[string]string{"dashboard.json": string(content)}
	// The last digit of the hash makes a quarter of the generations Jsonnet.
	if g.name[len(g.name)-1] < '4' {
		data = map[string]string{"dashboard.jsonnet": "import 'content.libsonnet'", "content.libsonnet": string(content)}
	}
	configMap := corev1.ConfigMap(g.name, r.Namespace).WithLabels(map[string]string{familyLabel: f.name}).WithData(data)
	Expect(harness.Kube.Apply(r.Ctx, configMap, client.FieldOwner("applier"), client.ForceOwnership)).To(Succeed())
	f.applied = append(filter(f.applied, func(other *generation) bool { return other != g }), g)
	r.note()
}

func (r *run) remove(f *family, g *generation) {
	r.say("prune ConfigMap %s", g.name)
	r.DeleteConfigMap(g.name)
	f.applied = filter(f.applied, func(other *generation) bool { return other != g })
	r.note()
}

// revert goes back to one of the last few generations.
func (r *run) revert(d *dice) {
	f := pick(d, r.families)
	g := pick(d, filter(f.released[max(0, len(f.released)-4):], func(g *generation) bool { return g != f.winner() }))
	switch {
	case g == nil:
	case !slices.Contains(f.applied, g) && d.oneIn(2):
		r.removeAllBut(f, nil) // Argo CD prunes first
		r.release(f, g)
	case !slices.Contains(f.applied, g):
		r.release(f, g)
		r.removeAllBut(f, g)
	case f.policy == api.SupersededKeep:
		r.removeAllBut(f, g)
	case r.awaitUnlabel(g):
		r.release(f, g)
	}
}

// awaitUnlabel reports whether applying g again would change anything in the cluster.
func (r *run) awaitUnlabel(g *generation) bool {
	for deadline := time.Now().Add(500 * time.Millisecond); !r.stopped && time.Now().Before(deadline) && r.labelled(g); {
		time.Sleep(20 * time.Millisecond)
	}
	return !r.labelled(g)
}

func (r *run) labelled(g *generation) bool { return r.ConfigMap(g.name).Labels[familyLabel] != "" }

func (r *run) removeAllBut(f *family, survivor *generation) {
	for _, g := range filter(f.applied, func(g *generation) bool { return g != survivor }) {
		r.remove(f, g)
	}
}

func (r *run) prune(d *dice) {
	f := pick(d, r.families)
	switch g := pick(d, f.applied); {
	case g == nil:
	case d.oneIn(2):
		r.removeAllBut(f, f.winner())
	case g == f.winner() && f.policy == api.SupersededUnlabel:
		// Whether an older one still had its label, and so won, would be down to timing.
		r.removeAllBut(f, nil)
	default:
		r.remove(f, g)
	}
}
