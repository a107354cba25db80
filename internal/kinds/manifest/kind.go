// Package manifest is the adapter for GrafanaManifest, which writes an object of any kind under /apis.
//
// Many kinds drop the labels and annotations that they are sent, so the ownership mark of every object is kept in a
// Grafana annotation. The mark has a fingerprint of the object as Grafana stored it, so Grafana's defaults are no drift.
package manifest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

const kindName = "GrafanaManifest"

// NewKind takes the other kinds, whose objects a manifest may name too.
func NewKind(others []adapter.Kind) adapter.Kind {
	return adapter.Kind{
		Name:    kindName,
		New:     func() api.Resource { return &api.GrafanaManifest{} },
		NewList: func() client.ObjectList { return &api.GrafanaManifestList{} },
		After:   []string{"GrafanaDatasource", "GrafanaFolder", "GrafanaLibraryPanel"},
		Declare: adapter.Typed(declare),
		Remote:  &remote{others},
	}
}

func declare(m *api.GrafanaManifest) adapter.Declaration {
	template, place := m.Spec.Template, placementOf(m)
	d := adapter.Declaration{
		Inline:    &adapter.Inline{Field: "spec.template", Bytes: func() ([]byte, error) { return json.Marshal(template) }},
		Grace:     api.DefaultGracePeriod,
		Uses:      []string{adapter.GrafanaFields},
		AllowedOn: place.checkGroup,
	}
	if place.name != "" {
		d.UID = place.uid()
	}
	if folder := template.Metadata.Annotations[shared.FolderAnnotation]; folder != "" {
		d.Uses = append(d.Uses, adapter.FolderWithUID(folder))
	}
	if place.GroupKind == folderKind {
		d.Provides = []string{adapter.Resolving(api.ReasonFolderNotFound)}
	}
	for i, v := range patchOf(m).Env {
		if from := v.ValueFrom; from.GrafanaRef == nil {
			d.Layers = append(d.Layers, shared.DeclareValue(variableField(i), m.Namespace, api.ValueSource{SecretKeyRef: from.SecretKeyRef, ConfigMapKeyRef: from.ConfigMapKeyRef}))
		}
	}
	d.Render = func(content source.Content, values []source.Content) (adapter.Rendered, error) {
		model, err := renderManifest(m, content.Bytes, values)
		if err != nil {
			return nil, err
		}
		return model, nil
	}
	return d
}

func patchOf(m *api.GrafanaManifest) api.ManifestPatch {
	if m.Spec.Patch == nil {
		return api.ManifestPatch{}
	}
	return *m.Spec.Patch
}

func variableField(i int) string { return fmt.Sprintf("patch.env[%d]", i) }

func placementOf(m *api.GrafanaManifest) placement {
	template := m.Spec.Template
	kind := schema.FromAPIVersionAndKind(template.APIVersion, template.Kind)
	place := placement{
		target: target{kind.GroupKind(), template.Metadata.Name}, version: kind.Version,
		namespace: template.Metadata.Namespace, resourceNamespace: m.Namespace,
	}
	if field := place.nameField(); field != "" {
		place.name = textIn(specOf(template), field)
	}
	for _, v := range patchOf(m).Env {
		if v.ValueFrom.GrafanaRef != nil {
			place.fieldPaths = append(place.fieldPaths, v.ValueFrom.GrafanaRef.FieldPath)
		}
	}
	return place
}

func specOf(template api.ManifestTemplate) []byte {
	if template.Spec == nil {
		return nil
	}
	return template.Spec.Raw
}

// renderManifest hashes the inputs and not the patched object, which differs between Grafanas and may have the time in it.
func renderManifest(m *api.GrafanaManifest, template []byte, values []source.Content) (*manifest, error) {
	model := &manifest{placement: placementOf(m), scripts: patchOf(m).Scripts, patched: &sync.Map{}, evaluate: adapter.EvaluateNow}
	if model.name == "" {
		return nil, fault.New(api.ReasonInvalidSpec, "spec.template.spec.%s must be given, because Grafana knows a %s by it", model.nameField(), model.Kind)
	}
	tree, err := render.ParseJSON(template)
	if err != nil {
		return nil, fault.New(api.ReasonInvalidSpec, "spec.template: %w", err)
	}
	model.template, model.hasSpec = alerting.Encode(tree), tree["spec"] != nil

	var public, secret []variable
	for i, declared := range patchOf(m).Env {
		v := variable{Name: declared.Name}
		at := slices.IndexFunc(values, func(value source.Content) bool { return value.Field == variableField(i) })
		switch {
		case declared.ValueFrom.GrafanaRef != nil:
			v.FieldPath = declared.ValueFrom.GrafanaRef.FieldPath
		case at < 0:
			continue // it is optional
		default:
			v.Value = source.TrimValue(values[at].Bytes)
		}
		if model.variables = append(model.variables, v); at >= 0 && values[at].Secret {
			secret, model.salt, v.Value = append(secret, v), model.salt+values[at].Salt, ""
		}
		public = append(public, v)
	}
	model.digest = render.Digest(alerting.Encode([]any{tree, model.scripts, public}))
	if len(secret) > 0 {
		model.seal = keyedHash(model.salt, secret)
	}
	return model, nil
}

// keyedHash can't be used to guess the value by someone who doesn't know the key.
func keyedHash(key string, value any) string {
	keyed := hmac.New(sha256.New, []byte(key))
	keyed.Write(alerting.Encode(value))
	return hex.EncodeToString(keyed.Sum(nil)[:16])
}
