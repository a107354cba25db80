package manifests

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/jsonnet"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// Resource is one thing to write to Grafana: a manifest, a member of a set, or a bare dashboard file.
type Resource struct {
	// Manifest is the set's manifest for a member, and nil for a bare file.
	Manifest *Manifest
	// Label names the resource in messages.
	Label  string
	Kind   adapter.Kind
	Object api.Resource
	adapter.Declaration
	// Grafanas has the Key of each Grafana among the manifests that the resource selects.
	Grafanas []string

	// Model is nil if the content is invalid or unavailable. If LayersAreValues, it has adapter.Withheld for each Secret's value.
	Model adapter.Rendered
	// Inputs are what Model was rendered from.
	Inputs desired.Inputs

	// Lacks is the kind of the object for want of which there is no Model, or "". That object isn't among the manifests.
	Lacks string

	// documents has the content and then the layers.
	documents []document
	// errorPrefix names a member whose errors would otherwise seem to be about its set's spec.
	errorPrefix string
}

// Key is namespace/name, as in a mark.
func (r *Resource) Key() string { return r.Object.GetNamespace() + "/" + r.Object.GetName() }

// MadeFromSecret reports that any part of the Model may have come from a Secret.
func (r *Resource) MadeFromSecret() bool {
	return !r.LayersAreValues && (r.Source != nil && isSecret(*r.Source) || slices.ContainsFunc(slices.Concat(r.Layers, r.Jsonnet.Refs()), isSecret))
}

// WhySkipped says why a resource that has no errors has no Model.
func (r *Resource) WhySkipped() string {
	return "it needs a " + cmp.Or(r.Lacks, source.Secret) + " that isn't among the manifests"
}

func isSecret(ref source.Ref) bool { return ref.Kind == source.Secret }

func (c *Cluster) declare(ctx context.Context, m *Manifest) error {
	if i := slices.IndexFunc(kinds.All, func(kind adapter.Kind) bool { return kind.Name == m.GetKind() }); i >= 0 {
		if object := kinds.All[i].New(); c.decode(m, object) {
			c.addResource(m, m.String(), kinds.All[i], object)
		}
	} else if kind, isSet := members.KindNamed(m.GetKind()); isSet {
		if set := kind.New(); c.decode(m, set) {
			return c.addMembers(ctx, m, set)
		}
	}
	return nil
}

func (c *Cluster) addResource(m *Manifest, label string, kind adapter.Kind, object api.Resource) *Resource {
	r := &Resource{Manifest: m, Label: label, Kind: kind, Object: object, Declaration: kind.Declare(object), Grafanas: c.selectGrafanas(m, object)}
	c.Resources = append(c.Resources, r)
	return r
}

// addDashboardFile takes a file as the content of a dashboard that is named after it. A Jsonnet file is evaluated alone.
func (c *Cluster) addDashboardFile(ctx context.Context, file File) {
	object := &api.GrafanaDashboard{ObjectMeta: metav1.ObjectMeta{Namespace: c.options.Namespace, Name: filepath.Base(file.Name)}}
	r := &Resource{Label: file.Name, Kind: kinds.Dashboard, Object: object, Declaration: kinds.Dashboard.Declare(object), documents: []document{fileDocument(file)}}
	content, err := render.Document{Origin: file.Name, Bytes: file.Content}, error(nil)
	if jsonnet.NeedsEvaluation(file.Name, file.Content) {
		content, err = jsonnet.Evaluate(ctx, jsonnet.Inline(file.Name, file.Content))
	}
	if err == nil {
		r.Model, err = r.Render(source.Content{Origin: content.Origin, Bytes: content.Bytes}, nil)
	}
	if err != nil {
		c.Add(findingAt(Position{File: file.Name, Line: 1}, err))
	}
	c.Resources = append(c.Resources, r)
}
