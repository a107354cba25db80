package simulation

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/test/harness"
)

// pruning says when a release deletes the older generations.
type pruning string

const (
	pruneFirst pruning = "first"
	pruneLast  pruning = "last"
	pruneNever pruning = "never"
)

var prunings = []pruning{pruneFirst, pruneLast, pruneLast, pruneNever}

// push applies a commit, one family at a time.
func (r *provisioningRun) push(d *dice, next commit, format string, args ...any) {
	// An object is left in Grafana if its item returns while its member is terminating, and goes again before the new member has claimed it.
	if slices.ContainsFunc(r.head().entries, func(e entry) bool {
		return r.left.Has(e.item()) && !slices.ContainsFunc(next.entries, func(other entry) bool { return other.item() == e.item() })
	}) {
		r.checkpoint(d)
		return
	}
	r.say(format, args...)
	r.history = append(r.history, next)
	families, prune := slices.Compact(slices.Clone(fileFamilies[:])), pick(d, prunings)
	if d.oneIn(2) {
		slices.Reverse(families)
	}
	for _, family := range families {
		if data := next.data(family); r.generations[family] == nil || !maps.Equal(data, r.live[family].data(family)) {
			r.say("  %s: %v, files %v", family, next.entriesOf(family), next.files)
			r.note(family, next, prune)
			r.release(family, data, prune)
		}
	}
}

// note says what the operator may do once a family has its next generation.
func (r *provisioningRun) note(family string, next commit, prune pruning) {
	before, after := r.live[family].entriesOf(family), next.entriesOf(family)
	r.live[family] = next
	for _, e := range slices.Concat(before, after) {
		inSameFile := func(other entry) bool { return other.entryKey == e.entryKey && other.file == e.file }
		if !slices.ContainsFunc(before, inSameFile) || !slices.ContainsFunc(after, inSameFile) {
			r.rearranged.Insert(e.item())
			// Secrets and ConfigMaps are watched apart, so a move between them may be seen as a removal and an addition.
			if family == secretFamily && e.kind != datasourceEntry {
				delete(r.kept, e.entryKey)
			}
		}
	}
	for _, e := range filter(after, func(e entry) bool { return !next.spoils(e) }) {
		r.valid.Insert(e.content())
	}

	var declared []entry
	for name, c := range r.live {
		declared = append(declared, c.entriesOf(name)...)
	}
	for _, e := range before {
		if !slices.ContainsFunc(declared, func(other entry) bool { return other.entryKey == e.entryKey }) {
			delete(r.kept, e.entryKey)
		}
		if !slices.ContainsFunc(declared, func(other entry) bool { return other.item() == e.item() }) {
			r.left.Insert(e.item())
		}
	}
	// The operator may not have read an entry in its new file before that is pruned or broken. Only a whole item waits for a broken file.
	maps.DeleteFunc(r.kept, func(key entryKey, _ int64) bool {
		isPruned := prune == pruneFirst && slices.ContainsFunc(slices.Concat(before, after), func(e entry) bool { return e.entryKey == key })
		return r.rearranged.Has(key.item()) && (isPruned || key.kind != datasourceEntry && r.anyBroken())
	})
}

func (r *provisioningRun) anyBroken() bool {
	return slices.ContainsFunc(fileFamilies[:], func(family string) bool { return r.live[family].isBroken(family) })
}

// release makes data the current generation of a family. If that generation is still there, only pruning can do so.
func (r *provisioningRun) release(family string, data map[string]string, prune pruning) {
	name := family + "-k"
	for _, b := range sha256.Sum256(fmt.Append(nil, data)) {
		name += string("2456789bcdfghkmt"[b%16])
	}
	name = name[:len(family)+11]
	object := func(name string) client.Object {
		meta := metav1.ObjectMeta{Namespace: r.Namespace, Name: name, Labels: map[string]string{"file": "1"}}
		switch family {
		case "env":
			meta.Labels = nil
		case secretFamily:
		default:
			return &corev1.ConfigMap{ObjectMeta: meta, Data: data}
		}
		return &corev1.Secret{ObjectMeta: meta, StringData: data}
	}
	isThere := slices.Contains(r.generations[family], name)
	others := filter(r.generations[family], func(other string) bool { return other != name })
	pruneOthers := func() {
		for _, other := range others {
			Expect(harness.Kube.Delete(r.Ctx, object(other))).To(Succeed())
		}
		others = nil
	}

	r.say("  release %s (already there: %t), pruning %v %s", name, isThere, others, prune)
	if prune == pruneFirst {
		pruneOthers()
		// This is longer than the set waits before it reconciles.
		time.Sleep(400 * time.Millisecond)
	}
	if !isThere {
		r.Create(object(name))
	}
	if isThere || prune == pruneLast {
		pruneOthers()
	}
	r.generations[family] = append(others, name)
}
