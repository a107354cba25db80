package kinds

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// Datasource is the GrafanaDatasource kind.
var Datasource = adapter.Kind{
	Name:    "GrafanaDatasource",
	New:     func() api.Resource { return &api.GrafanaDatasource{} },
	NewList: func() client.ObjectList { return &api.GrafanaDatasourceList{} },
	Declare: adapter.Typed(declareDatasource),
	Remote:  datasources{},
}

func declareDatasource(d *api.GrafanaDatasource) adapter.Declaration {
	settings := d.Spec.Datasource
	givenUID := cmp.Or(d.Spec.UID, settings.UID)
	settings.UID = cmp.Or(givenUID, render.DeriveUID("datasource", d.Namespace, d.Name))
	settings.Name, settings.Access = cmp.Or(settings.Name, d.Name), cmp.Or(settings.Access, "proxy")

	declaration := adapter.Declaration{
		UID:      givenUID,
		Inline:   &adapter.Inline{Field: "spec.datasource", Bytes: func() ([]byte, error) { return json.Marshal(settings) }},
		Grace:    api.DefaultGracePeriod,
		Provides: []string{adapter.Resolving(api.ReasonDatasourceNotFound)},
	}
	for i, value := range d.Spec.ValuesFrom {
		kind, from := source.Secret, value.ValueFrom.SecretKeyRef
		if from == nil {
			kind, from = source.ConfigMap, value.ValueFrom.ConfigMapKeyRef
		}
		ref := source.Naming(fmt.Sprintf("valuesFrom[%d]", i), kind, d.Namespace, from.Name, from.Key)
		ref.Optional = from.Optional
		declaration.Layers = append(declaration.Layers, ref)
	}
	declaration.Render = func(content source.Content, values []source.Content) (adapter.Model, error) {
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
	// It is built twice: whole, and with no secret in it for the digest, which anyone may see.
	whole, public := make([]render.Insertion, len(refs)), make([]render.Insertion, len(refs))
	for i, ref := range refs {
		whole[i] = render.Insertion{Path: d.Spec.ValuesFrom[i].TargetPath, Key: ref.Key, Absent: true}
		public[i] = whole[i]
		if at := slices.IndexFunc(values, func(value source.Content) bool { return value.Field == ref.Field }); at >= 0 {
			whole[i].Value, whole[i].Absent = oneValue(values[at].Bytes), false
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

	// Whoever knows the key can already read the secrets: those in a Secret, or else those in the spec.
	seal := hmac.New(sha256.New, []byte(cmp.Or(model.salt, string(d.UID))))
	err = json.NewEncoder(seal).Encode(model.want)
	model.seal = hex.EncodeToString(seal.Sum(nil)[:16])
	return model, err
}

// oneValue drops the line end that an editor adds to a single line, and leaves a certificate as it is.
func oneValue(content []byte) string {
	text := strings.TrimPrefix(string(content), "\uFEFF")
	if line := strings.TrimRight(text, "\r\n"); !strings.Contains(line, "\n") {
		return line
	}
	return text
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
	// The API's own type says which paths exist.
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&api.Datasource{}); err != nil {
		return filled, fmt.Errorf("a targetPath doesn't fit spec.datasource: %s", fault.Decoding("", err))
	}
	err = json.Unmarshal(encoded, &filled)
	maps.DeleteFunc(filled.SecureJSONData, func(_, value string) bool { return value == "" })
	return filled, err
}

type datasource struct {
	want         grafana.Datasource
	digest, seal string
	// salt is known only to those who can read the Secrets that went into the settings.
	salt string
}

func (d datasource) UID() string    { return d.want.UID }
func (d datasource) Title() string  { return d.want.Name }
func (d datasource) Digest() string { return d.digest }
func (d datasource) Seal() string   { return d.seal }
func (d datasource) Size() int      { return len(d.want.JSONData) }

// The bindings of a datasource that asks to be the default.
const (
	isDefault  = "default"
	notDefault = "not default"
	// interimDefault fills in until the first takes it back, which one that is stuck never does.
	interimDefault = "interim default"
)

// Binder lets the first of two resources that ask to be the default keep it.
func (d datasource) Binder() adapter.Binder {
	if !d.want.IsDefault {
		return nil
	}
	return defaultBinder(d.want.UID)
}

// defaultBinder is the uid of a datasource that asks to be the default.
type defaultBinder string

func (b defaultBinder) Bind(ctx context.Context, s *adapter.Session, _ time.Duration, _ adapter.Binding) (adapter.Binding, error) {
	uid := string(b)
	listed, err := listDatasources(ctx, s, 0)
	// Marks say who asked first, whatever people have made the default since.
	var rival *ownership.Mark
	first, rivalIsDefault, filledIn := false, false, false
	for _, other := range listed {
		jsonData, _ := json.Marshal(other.JSONData) // it was just decoded
		switch mark := readStamp(jsonData, other.UID).mark(); {
		case mark == nil || mark.Released:
		case mark.Bindings != isDefault:
			filledIn = filledIn || mark.Bindings == interimDefault && other.IsDefault && other.UID != uid
		case other.UID == uid:
			first = true
		case !rivalIsDefault:
			rival, rivalIsDefault = mark, other.IsDefault
		}
	}
	// Two that asked at once are both marked, and the one that Grafana took last stays.
	switch {
	case rival == nil, first && !rivalIsDefault:
		return adapter.Binding{Description: isDefault}, err
	case rivalIsDefault, filledIn:
		return adapter.Binding{Description: notDefault, Note: "not the default, because " + rival.Resource + " asked first"}, nil
	}
	return adapter.Binding{Description: interimDefault, Note: "the default until " + rival.Resource + ", which asked first, takes it back"}, nil
}
