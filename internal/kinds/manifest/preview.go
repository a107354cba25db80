package manifest

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
)

var _ adapter.Describer = &manifest{}

// shown returns the object without a Grafana. Each grafanaRef is ${its path}. If the scripts fail on that, it is the bare template.
func (m *manifest) shown() (shown object, patched bool) {
	placeholders := grafanaFields{byPath: map[string]string{}}
	for _, path := range m.fieldPaths {
		placeholders.byPath[path] = "${" + path + "}"
	}
	shown, err := m.objectWith(context.Background(), m.evaluate, placeholders)
	if err != nil {
		shown, _ = parseObject(m.template) // it was parsed when it was rendered
	}
	return shown, err == nil
}

func (m *manifest) Preview([]render.Datasource, adapter.Binding) (adapter.Preview, error) {
	shown, _ := m.shown()
	if shown.fields["secure"] != nil {
		shown.fields = jsontree.With(shown.fields, adapter.Withheld, "secure")
	}
	encoded := shown.encodeWith(m.placement, metav1.ObjectMeta{Name: m.name, Namespace: m.namespace, Labels: shown.labels, Annotations: shown.annotations})
	return adapter.Preview{JSON: encoded, Diff: m.diff}, nil
}

func (m *manifest) Describe() adapter.Description {
	shown, patched := m.shown()
	description := adapter.Description{
		Content: shown.content(), Settings: map[string]any{"apiVersion": m.Group + "/" + m.version}, ServesOthers: m.Group == notificationsGroup,
	}
	if !patched {
		description.Settings["patch.scripts"] = string(alerting.Encode(m.scripts))
	}
	if m.GroupKind == folderKind {
		description.RemovalNote = "a folder is deleted only once it is empty"
	}
	return description
}

func (o object) content() map[string]any {
	return contentOf(o.labels, o.annotations, alerting.Encode(o.fields["spec"]))
}

func (m *manifest) diff(ctx context.Context, s *adapter.Session, plan adapter.Plan) (adapter.Diff, error) {
	r, err := m.prepare(ctx, s)
	if err != nil {
		return adapter.Diff{}, err
	}
	was := foundIn(plan.Live)
	// The key to the fingerprint of an object with secrets is known only in the cluster, so an edit to it can't be seen.
	if plan.Current && (m.seal != "" || fingerprintOf(was.Object, "") == was.Marked.Fingerprint) {
		return adapter.Diff{}, nil
	}
	if r.fields.secret {
		return adapter.Diff{Before: map[string]any{}, After: map[string]any{"spec": adapter.Withheld}}, nil
	}
	// The object was observed in the version of the last write.
	stored, err := m.read(ctx, r.objects)
	if stored == nil {
		stored = was.Object
	}
	return adapter.Diff{Before: storedContent(stored), After: r.object.content()}, err
}
