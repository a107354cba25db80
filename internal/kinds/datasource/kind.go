// Package datasource is the adapter for GrafanaDatasource.
package datasource

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

var Kind = adapter.Kind{
	Name:    "GrafanaDatasource",
	New:     func() api.Resource { return &api.GrafanaDatasource{} },
	NewList: func() client.ObjectList { return &api.GrafanaDatasourceList{} },
	Declare: adapter.Typed(declare),
	Remote:  remote{},
}

func declare(d *api.GrafanaDatasource) adapter.Declaration {
	settings := d.Spec.Datasource
	givenUID := cmp.Or(d.Spec.UID, settings.UID)
	settings.UID = shared.DatasourceUID(d)
	settings.Name, settings.Access = cmp.Or(settings.Name, d.Name), cmp.Or(settings.Access, "proxy")

	declaration := adapter.Declaration{
		UID:             givenUID,
		Inline:          &adapter.Inline{Field: "spec.datasource", Bytes: func() ([]byte, error) { return json.Marshal(settings) }},
		LayersAreValues: true,
		Grace:           api.DefaultGracePeriod,
		Provides:        []string{adapter.Resolving(api.ReasonDatasourceNotFound)},
	}
	for i, value := range d.Spec.ValuesFrom {
		declaration.Layers = append(declaration.Layers, shared.DeclareValue(fmt.Sprintf("valuesFrom[%d]", i), d.Namespace, value.ValueFrom))
	}
	declaration.Render = func(content source.Content, values []source.Content) (adapter.Rendered, error) {
		model, err := renderDatasource(d, declaration.Layers, content.Bytes, values)
		if err == nil && model.UID() != settings.UID {
			err = errors.New("the uid cannot come from a value")
		}
		if err != nil {
			return nil, fault.New(api.ReasonInvalidSpec, "spec.valuesFrom: %w", err)
		}
		return model, nil
	}
	return declaration
}

func renderDatasource(d *api.GrafanaDatasource, refs []source.Ref, settings []byte, values []source.Content) (model datasource, err error) {
	// The datasource is built twice: with every value for Grafana, and without secrets for the digest, which anyone may see.
	whole, public := make([]render.Insertion, len(refs)), make([]render.Insertion, len(refs))
	for i, ref := range refs {
		whole[i] = render.Insertion{Path: d.Spec.ValuesFrom[i].TargetPath, Key: ref.Key, Absent: true}
		public[i] = whole[i]
		if ref.Kind == source.Secret {
			model.secretFields = append(model.secretFields, strings.Trim(whole[i].Path, `$.[]'" `))
		}
		if at := slices.IndexFunc(values, func(value source.Content) bool { return value.Field == ref.Field }); at >= 0 {
			whole[i].Value, whole[i].Absent = source.TrimValue(values[at].Bytes), false
			if model.salt += values[at].Salt; !values[at].Secret {
				public[i] = whole[i]
			}
		}
	}
	var shown grafana.Datasource
	if shown, err = fillDatasource(settings, public); err != nil {
		return model, err
	}
	if model.want, err = fillDatasource(settings, whole); err != nil {
		return model, err
	}
	shown.SecureJSONData = nil
	encoded, err := json.Marshal(shown)
	if model.digest = render.Digest(encoded); err != nil || !d.CarriesSecrets() {
		return model, err
	}

	// Only someone who can already read the secrets knows this key: the Secrets'
	// salt, or else the uid of the resource that has them in its spec.
	seal := hmac.New(sha256.New, []byte(cmp.Or(model.salt, string(d.UID))))
	err = json.NewEncoder(seal).Encode(model.want)
	model.seal = hex.EncodeToString(seal.Sum(nil)[:16])
	return model, err
}

func fillDatasource(settings []byte, insertions []render.Insertion) (filled grafana.Datasource, err error) {
	tree, err := render.ParseJSON(settings)
	if err != nil {
		return filled, err
	}
	if err := render.Insert(tree, insertions); err != nil {
		return filled, err
	}
	encoded, err := render.Canonical(tree)
	if err != nil {
		return filled, err
	}
	// The API type defines which paths exist.
	if err := render.DecodeStrictly(encoded, &api.Datasource{}); err != nil {
		return filled, fmt.Errorf("a targetPath doesn't fit spec.datasource: %s", fault.Decoding("", err))
	}
	err = json.Unmarshal(encoded, &filled)
	maps.DeleteFunc(filled.SecureJSONData, func(_, value string) bool { return value == "" })
	return filled, err
}
