package kinds

import (
	"context"
	"encoding/json"
	"net/url"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
)

// Unloaded is the model of content that Grafana accepted, and whose download can't be had again.
// It is enough to find an object unchanged, so that a lost file matters only once something has to be written.
type Unloaded struct {
	ObjectUID, ContentDigest string
	// Datasources are the spec's mappings.
	Datasources []api.DatasourceMapping
	// Needed is called when only the content will do. It returns why the work can't go on.
	Needed func() error
}

// MappingsOf returns a resource's spec.datasources, if its kind has them.
func MappingsOf(resource api.Resource) []api.DatasourceMapping {
	switch resource := resource.(type) {
	case *api.GrafanaDashboard:
		return resource.Spec.Datasources
	case *api.GrafanaLibraryPanel:
		return resource.Spec.Datasources
	}
	return nil
}

// RenderSettings returns the fields of a spec that go into the digest of downloaded content.
// The status stores their hash, so the same spec must give the same bytes in every release.
func RenderSettings(resource api.Resource) ([]byte, error) {
	var settings struct {
		api.Adjustments
		UID        string `json:"uid,omitempty"`
		DefaultUID string `json:"defaultUID,omitempty"`
		Shared     bool   `json:"shared,omitempty"`
	}
	switch resource := resource.(type) {
	case *api.GrafanaDashboard:
		spec := resource.Spec
		settings.Adjustments, settings.UID, settings.DefaultUID, settings.Shared = spec.Adjustments, spec.UID, spec.DefaultUID, spec.PublicSharing != nil
		settings.ValuesFrom = nil // a layer counts by its bytes, whatever it is called
	case *api.GrafanaLibraryPanel:
		settings.UID, settings.Datasources = resource.Spec.UID, resource.Spec.Datasources
	}
	return json.Marshal(settings)
}

// UID implements converge.Model.
func (u Unloaded) UID() string { return u.ObjectUID }

// Digest implements converge.Model.
func (u Unloaded) Digest() string { return u.ContentDigest }

// Size implements converge.Model.
func (Unloaded) Size() int { return 0 }

// Matches goes by the version alone, so any save counts as an edit.
func (Unloaded) Matches(_ context.Context, _ *converge.Session, live *converge.Live) (bool, error) {
	return live.Untouched, nil
}

// Require ends a write before a folder is made for it.
func (u Unloaded) Require(context.Context, *converge.Session) error { return u.Needed() }

// Put implements converge.Model.
func (u Unloaded) Put(context.Context, *converge.Session, converge.Write) (*converge.Live, error) {
	return nil, u.Needed()
}

// Binder confirms the past binding while its datasources are as they were.
// Choosing another takes the types of the inputs, which only the content has.
func (u Unloaded) Binder() converge.Binder {
	return func(ctx context.Context, s *converge.Session, maxAge time.Duration, past converge.Binding) (converge.Binding, error) {
		bound, _ := url.ParseQuery(past.Inputs) // what is mangled counts as never bound
		var inputs []render.Input
		for name := range bound {
			inputs = append(inputs, render.Input{Name: name, MappedTo: mappings(u.Datasources)[name]})
		}
		if len(inputs) == 0 {
			return past, nil
		}
		now, err := inputBinder(inputs)(ctx, s, maxAge, past)
		if fault.Unfit(err) || err == nil && now.Description != past.Description {
			return converge.Binding{}, u.Needed()
		}
		return past, err
	}
}
