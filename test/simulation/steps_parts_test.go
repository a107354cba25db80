package simulation

import (
	"encoding/json"
	"fmt"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/test/standin"
)

const maxPartsOfAKind = 4

var (
	// Uids and names are few, so that resources and people collide.
	partUIDs    = []string{"p", "q", "r", "s"}
	partTitles  = []string{"p", "q", "Logs", "Metrics", "Traces", "Errors"}
	secretNames = []string{"login-a", "login-b"}
	partKinds   = []partKind{datasourceKind, panelKind}
)

// panelPaths has the folders among which each Grafana can move a library panel. Before 13.1 none
// moves to the top level, and from 11.6 a moved panel keeps its first folder from being removed.
var panelPaths = map[standin.Profile][]string{
	standin.Grafana11:  {"Ops", "Ops/Web"},
	standin.Grafana12:  {""},
	standin.Grafana13:  {"Ops"},
	standin.Grafana131: {"", "", "Ops", "Ops/Web"},
}

// contentOf is what a Grafana must hold for a part.
func (m *model) contentOf(p *part) map[string]any {
	s := p.spec
	if p.kind == panelKind {
		return map[string]any{"type": "text", "title": s.title, "description": s.revision}
	}
	secrets := map[string]string{}
	if s.secret != "" {
		secrets["password"] = m.secrets[s.secret]
	}
	if s.token != "" {
		secrets["token"] = s.token
	}
	return map[string]any{"type": "prometheus", "url": "http://metrics.invalid", "jsonData": map[string]any{"timeInterval": "5s"}, "secrets": secrets}
}

func (r *run) declarePart(p *part, s partSpec) {
	p.spec = s
	r.say("apply %v", p)
	text := fmt.Sprintf("resyncPeriod: %s\nuid: %q\n", resyncPeriod, s.uid) + optional("instanceSelector: {matchLabels: {instance: %q}}", s.instance)
	if p.kind == panelKind {
		content, err := json.Marshal(r.contentOf(p))
		Expect(err).NotTo(HaveOccurred())
		text += fmt.Sprintf("json: %q\n", content) + optional("folder: %q", s.path)
	} else {
		text += optional("valuesFrom: [{targetPath: secureJsonData.password, valueFrom: {secretKeyRef: {name: %q, key: password}}}]", s.secret) +
			"datasource:\n  type: prometheus\n  url: http://metrics.invalid\n  jsonData: {timeInterval: 5s}\n" +
			fmt.Sprintf("  name: %q\n  database: %q\n  isDefault: %t\n", s.title, s.revision, s.isDefault) +
			optional("  secureJsonData: {token: %q}", s.token)
	}
	r.Apply(p.ref(), text)
	r.notePart(p)
}

func (r *run) addPart(kind partKind, s partSpec) {
	p := &part{kind: kind, name: fmt.Sprintf("part-%d", r.next()), trail: sets.New[*slot](), homes: sets.New[string]()}
	r.parts = append(r.parts, p)
	r.declarePart(p, s)
}

func (r *run) removePart(p *part) {
	r.say("delete %s %s", p.kind, p.name)
	deleteResource(r.Env, p.ref())
	p.deleted = true
	r.notePart(p)
}

func (r *run) newRevision() string { return fmt.Sprintf("rev-%d", r.next()) }

func (r *run) randomPartSpec(d *dice, kind partKind) partSpec {
	s := partSpec{uid: pick(d, partUIDs), title: pick(d, partTitles), instance: pick(d, instances), revision: r.newRevision()}
	if kind == panelKind {
		s.path = pick(d, panelPaths[r.profile])
	} else {
		s.secret, s.token, s.isDefault = pick(d, append([]string{""}, secretNames...)), pick(d, []string{"", "inline"}), d.oneIn(2)
	}
	return s
}

func (r *run) pickPart(d *dice) *part { return pick(d, r.liveParts(pick(d, partKinds))) }

func (r *run) createPart(d *dice) {
	if kind := pick(d, partKinds); len(r.liveParts(kind)) < maxPartsOfAKind {
		r.addPart(kind, r.randomPartSpec(d, kind))
	}
}

func (r *run) deletePart(d *dice) {
	if p := r.pickPart(d); p != nil {
		r.removePart(p)
	}
}

func (r *run) renamePart(d *dice) {
	switch old := r.pickPart(d); {
	case old == nil:
	case d.oneIn(2):
		r.addPart(old.kind, old.spec)
		r.removePart(old)
	default:
		r.removePart(old)
		r.addPart(old.kind, old.spec)
	}
}

// editPart changes one field, so that no other can hide a change that goes unnoticed.
func (r *run) editPart(d *dice) {
	p := r.pickPart(d)
	if p == nil {
		return
	}
	s, other := p.spec, r.randomPartSpec(d, p.kind)
	pick(d, []func(){
		func() { s.uid = other.uid },
		func() { s.title = other.title },
		func() { s.instance = other.instance },
		func() { s.revision = other.revision },
		func() { s.path, s.secret = other.path, other.secret },
		func() { s.token = other.token },
		func() { s.isDefault = p.kind == datasourceKind && !s.isDefault },
	})()
	if s != p.spec {
		r.declarePart(p, s)
	}
}

func (r *run) rotateSecret(d *dice) { r.rotate(pick(d, secretNames)) }

func (r *run) rotate(name string) {
	r.secrets[name] = fmt.Sprintf("password-%d", r.next())
	r.say("set Secret %s to %s", name, r.secrets[name])
	r.SetSecret(name, map[string]string{"password": r.secrets[name]})
}
