package source

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"hashboard.dev/hashboard/internal/applier"
)

// Catalog holds the metadata of every ConfigMap and Secret, and the order in which they were declared. The zero
// value is an empty catalog.
type Catalog struct {
	// Verdict gives the appliers' verdict on an object. It may be nil.
	Verdict func(applier.ID) applier.Verdict

	mu sync.RWMutex
	// buckets are slices because most hold one object, and the smallest map has room for eight.
	buckets map[string][]*Object
}

// Put adds an object and returns the one it replaces, or nil. watched is true if the object comes from a watch
// event, and false if it comes from the initial list.
func (c *Catalog) Put(o Object, watched bool) *Object {
	c.mu.Lock()
	defer c.mu.Unlock()

	before := c.remove(o.Kind, o.Namespace, o.Name)
	switch {
	case before != nil && !o.declaredSince(*before):
		o.Sequence, o.SeenLate = before.Sequence, before.SeenLate
	case watched:
		o.Sequence, o.SeenLate = o.Version, o.WrittenSinceDeclared && (before == nil || before.UID != o.UID)
	}
	if c.buckets == nil {
		c.buckets = map[string][]*Object{}
	}
	for _, key := range o.bucketKeys() {
		c.buckets[key] = append(c.buckets[key], &o)
	}
	return before
}

// Remove forgets an object and returns it, if it was known.
func (c *Catalog) Remove(kind, namespace, name string) *Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.remove(kind, namespace, name)
}

// Get returns the object of exactly this name, or nil.
func (c *Catalog) Get(kind, namespace, name string) *Object {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.get(kind, namespace, name)
}

// List returns the objects of a kind in a namespace, or in every namespace if that is empty. They must not be changed.
func (c *Catalog) List(kind, namespace string) (objects []*Object) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if namespace != "" {
		return slices.Clone(c.buckets[labelKey(kind, namespace, nil)])
	}
	for key, bucket := range c.buckets {
		if key == labelKey(kind, bucket[0].Namespace, nil) {
			objects = append(objects, bucket...)
		}
	}
	return objects
}

// Candidates returns the objects that match and aren't terminating, sorted by name.
func (c *Catalog) Candidates(r Ref) ([]Object, error) {
	matches, err := r.matcher()
	if err != nil {
		return nil, err
	}
	c.mu.RLock()
	defer c.mu.RUnlock()

	var found []Object
	for _, bucket := range c.bucketsFor(r) {
		for _, o := range bucket {
			if !o.Terminating && matches(*o) {
				found = append(found, *o)
			}
		}
	}
	for i := 0; c.Verdict != nil && i < len(found); i++ {
		found[i].Verdict = c.Verdict(found[i].ID())
	}
	slices.SortFunc(found, func(a, b Object) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(found, func(a, b Object) bool { return a.Name == b.Name }), nil
}

// SimilarNames returns the names that a reference by name may have meant: other
// hashes, a kustomize prefix or suffix, or a typo.
func (c *Catalog) SimilarNames(r Ref) []string {
	c.mu.RLock()
	defer c.mu.RUnlock()

	wanted := Family(r.Name)
	var near []string
	for _, o := range c.buckets[labelKey(r.Kind, r.Namespace, nil)] {
		if !o.Terminating && IsSimilar(Family(o.Name), wanted) {
			near = append(near, o.Name)
		}
	}
	slices.Sort(near)
	return near
}

// IsSimilar reports whether name differs from wanted only by a prefix, a suffix or a typo.
func IsSimilar(name, wanted string) bool {
	return strings.Contains(name, wanted) || len(name) > 3 && strings.Contains(wanted, name) || levenshtein.ComputeDistance(name, wanted) <= 2
}

// bucketsFor returns the smallest buckets that together hold every match.
func (c *Catalog) bucketsFor(r Ref) [][]*Object {
	var buckets [][]*Object
	for _, key := range r.nameKeys() {
		buckets = append(buckets, c.buckets[key])
	}
	if buckets != nil {
		return buckets
	}
	for _, required := range r.requiredLabels() {
		smallest := c.buckets[labelKey(r.Kind, r.Namespace, nil)]
		for name := range required {
			if bucket := c.buckets[labelKey(r.Kind, r.Namespace, required, name)]; len(bucket) < len(smallest) {
				smallest = bucket
			}
		}
		buckets = append(buckets, smallest)
	}
	return buckets
}

func (c *Catalog) get(kind, namespace, name string) *Object {
	for _, o := range c.buckets[nameKey(kind, namespace, name)] {
		if o.Name == name {
			return o
		}
	}
	return nil
}

func (c *Catalog) remove(kind, namespace, name string) *Object {
	o := c.get(kind, namespace, name)
	if o == nil {
		return nil
	}
	for _, key := range o.bucketKeys() {
		if bucket := c.buckets[key]; len(bucket) == 1 {
			delete(c.buckets, key)
		} else {
			i := slices.Index(bucket, o)
			c.buckets[key] = slices.Delete(bucket, i, i+1)
		}
	}
	return o
}

func (o Object) bucketKeys() []string {
	keys := append(o.nameKeys(), labelKey(o.Kind, o.Namespace, nil))
	for name := range o.Labels {
		keys = append(keys, labelKey(o.Kind, o.Namespace, o.Labels, name))
	}
	return keys
}
