package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/standin"
)

// model is what the steps have declared.
type model struct {
	profile   standin.Profile
	namespace string
	instances []*instance
	families  []*family
	// resources keeps deleted ones until the next checkpoint.
	resources []*resource
	folders   map[string]folderSpec
	// parts too keeps deleted ones, and secrets holds the password in each Secret.
	parts   []*part
	secrets map[string]string
	serial  int
}

func newModel(profile standin.Profile, namespace string, instances ...*instance) *model {
	return &model{profile: profile, namespace: namespace, instances: instances, folders: map[string]folderSpec{}, secrets: map[string]string{}, families: []*family{
		{name: "shop", policy: api.SupersededKeep, winners: sets.New[*generation]()},
		{name: "cart", policy: api.SupersededUnlabel, winners: sets.New[*generation]()},
		{name: "mail", policy: api.SupersededKeep, winners: sets.New[*generation]()},
		{name: "auth", policy: api.SupersededUnlabel, winners: sets.New[*generation]()},
	}}
}

func (m *model) next() int {
	m.serial++
	return m.serial
}

func (m *model) uniqueTitles() bool { return m.profile == standin.Grafana11 }

func (m *model) live() []*resource {
	return filter(m.resources, func(r *resource) bool { return !r.deleted })
}

type quality string

const (
	valid      quality = "valid"
	unparsable quality = "unparsable"
	rejected   quality = "rejected"
)

// generation is one hashed ConfigMap. A nil one is a family with none.
type generation struct {
	name, uid, title string
	quality          quality
	// panel is the uid of a library panel that it shows.
	panel string
}

func (g *generation) parses() bool { return g != nil && g.quality != unparsable }
func (g *generation) valid() bool  { return g != nil && g.quality == valid }

func (g *generation) String() string {
	if g == nil {
		return "nothing"
	}
	return fmt.Sprintf("%s (%s, uid %s, %.12q, panel %q)", g.name, g.quality, g.uid, g.title, g.panel)
}

// content names its generation, so that any copy can be traced.
func (g *generation) content(uid string) map[string]any {
	panel := map[string]any{"id": 1.0, "type": "text"}
	if g.panel != "" {
		panel = map[string]any{"id": 1.0, "libraryPanel": map[string]any{"uid": g.panel, "name": g.panel}}
	}
	return map[string]any{
		"uid": uid, "title": g.title, "description": g.name, "schemaVersion": 39.0,
		"panels": []any{panel},
	}
}

type family struct {
	name   string
	policy api.SupersededPolicy
	// applied is in the cluster, oldest first; released is all there has been.
	applied, released []*generation
	// winners have won at some time since the last checkpoint.
	winners sets.Set[*generation]
}

func (f *family) winner() *generation {
	if len(f.applied) == 0 {
		return nil
	}
	return f.applied[len(f.applied)-1]
}

// spec is what varies in a GrafanaDashboard. Empty fields are omitted.
type spec struct{ uid, instance, path, folderRef string }

func (s spec) String() string {
	return fmt.Sprintf("{uid %s, on %s, in %s}", cmp.Or(s.uid, "from JSON"), cmp.Or(s.instance, "both"), cmp.Or(s.path, s.folderRef, "the default"))
}

func (s spec) uidOf(g *generation) string { return cmp.Or(s.uid, g.uid) }
func (s spec) selects(at *instance) bool  { return s.instance == "" || s.instance == at.name }
func (s spec) selectsAny() bool           { return s.instance != noInstance }

// resource is a GrafanaDashboard.
type resource struct {
	name    string
	family  *family
	spec    spec
	deleted bool

	// specs are those since the last checkpoint; homes, since it was last in place everywhere.
	specs, homes sets.Set[spec]
	// goods holds each version that may be its last good one.
	goods sets.Set[version]
	// trail holds each target that it may have claimed and not yet left.
	trail sets.Set[*target]
}

type version struct {
	uid        string
	generation *generation
}

// folderSpec is what varies in a GrafanaFolder.
type folderSpec struct{ uid, title, parentRef string }

func (m *model) describe() (lines []string) {
	for _, r := range m.live() {
		lines = append(lines, fmt.Sprintf("%s %v from %v", r.name, r.spec, r.family.winner()))
	}
	for _, name := range slices.Sorted(maps.Keys(m.folders)) {
		lines = append(lines, fmt.Sprintf("%s %+v", name, m.folders[name]))
	}
	for _, p := range filter(m.parts, func(p *part) bool { return !p.deleted }) {
		lines = append(lines, p.String())
	}
	return lines
}
