package datasource

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

type datasource struct {
	want         grafana.Datasource
	digest, seal string
	// salt is known only to those who can read the Secrets that went into the settings.
	salt string
	// secretFields has the paths of the settings that come from Secrets.
	secretFields []string
}

func (d datasource) UID() string    { return d.want.UID }
func (d datasource) Title() string  { return d.want.Name }
func (d datasource) Digest() string { return d.digest }
func (d datasource) Seal() string   { return d.seal }
func (d datasource) Size() int      { return len(d.want.JSONData) }

// Fingerprint is needed because an update that sends no version sets the version back to 1. Another
// datasource can also become the default in place of this one, which changes no version.
func (d datasource) Fingerprint(_ context.Context, _ *adapter.Session, live *adapter.Live) (string, error) {
	found := datasourceIn(live)
	if !shared.ReadMark(found.JSONData, found.UID).Unedited(found.Version) || found.IsDefault != d.bound(*live.Mark).IsDefault {
		return "", nil
	}
	keyed := hmac.New(sha256.New, []byte(d.salt))
	keyed.Write(live.Body)
	return hex.EncodeToString(keyed.Sum(nil)[:16]), nil
}

func (d datasource) Matches(_ context.Context, _ *adapter.Session, live *adapter.Live) (bool, error) {
	found := datasourceIn(live)
	want := asStored(d.bound(*live.Mark), found)
	for key := range want.SecureJSONData {
		if !found.SecureJSONFields[key] {
			return false, nil
		}
	}
	// Only the version shows that a secret was changed or added, because some servers go on listing a secret that was
	// cleared. An update can also leave the version unchanged, so the settings are compared too.
	return shared.ReadMark(found.JSONData, found.UID).Unedited(found.Version) && found.DatasourceSettings == want.DatasourceSettings &&
		render.SameObject(want.JSONData, found.JSONData), nil
}

// asStored returns what Grafana is known to make of want when it is saved over found.
func asStored(want, found grafana.Datasource) grafana.Datasource {
	// Grafana's update skips these two fields if they are empty.
	want.URL, want.BasicAuthUser = cmp.Or(want.URL, found.URL), cmp.Or(want.BasicAuthUser, found.BasicAuthUser)
	// Grafana answers with a plugin's current id.
	if (render.Input{PluginID: want.Type}).Accepts(render.Datasource{Type: found.Type}) {
		want.Type = found.Type
	}
	// In Grafana Enterprise only another API changes these rules.
	const teamRules = "teamHttpHeaders"
	if rules, ok := shared.WithoutMark(found.JSONData)[teamRules]; ok {
		jsonData := shared.WithoutMark(want.JSONData)
		jsonData[teamRules] = rules
		want.JSONData, _ = json.Marshal(jsonData) // it was just decoded
	}
	return want
}

func (d datasource) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	var found grafana.Datasource
	if write.Live != nil {
		found = datasourceIn(write.Live)
	}
	want := d.bound(write.Mark)
	want.ID, want.Version, want.SecureJSONData = found.ID, found.Version, map[string]string{}
	for key := range found.SecureJSONFields {
		want.SecureJSONData[key] = "" // Grafana keeps a secret that is left out, and clears one that is empty
	}
	maps.Copy(want.SecureJSONData, d.want.SecureJSONData)
	var err error
	if want.JSONData, err = shared.WithMark(want.JSONData, shared.VersionedMark{Mark: write.Mark, Version: want.Version + 1}); err != nil {
		return nil, err
	}

	// The name is checked first, because Grafana's refusal of a taken name looks the same as a lost race.
	if write.Live == nil || write.Live.Title != want.Name {
		if other, err := d.FindByTitle(ctx, s, ""); err != nil {
			return nil, err
		} else if other != "" {
			return nil, fault.New(api.ReasonTitleConflict,
				"datasource %s has the same name and is left alone; to take it over, set spec.uid to that and spec.adopt: true", other)
		}
	}
	if err = saveDatasource(ctx, s, want); err != nil {
		return nil, err
	}
	return d.readBack(ctx, s, write)
}

// readBack returns what Grafana has made of a write.
func (d datasource) readBack(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	held, err := s.Grafana.Datasource(ctx, d.UID())
	if held == nil {
		return nil, cmp.Or(err, adapter.ErrStale)
	}
	live, err := liveDatasource(s, held)
	if err != nil {
		return nil, err
	}
	live.Mark = &write.Mark
	// Grafana makes an organisation's first datasource the default. A second write
	// undoes that now, or the next edit would do so unexpectedly.
	if write.Live == nil && held.IsDefault && !d.bound(write.Mark).IsDefault && shared.ReadMark(held.JSONData, held.UID).Unedited(held.Version) {
		write.Live = live
		return d.Put(ctx, s, write)
	}
	live.Fingerprint, err = d.Fingerprint(ctx, s, live)
	return live, err
}

func (d datasource) FindByTitle(ctx context.Context, s *adapter.Session, _ string) (string, error) {
	listed, err := shared.ListDatasources(ctx, s, 0)
	for _, other := range listed {
		if other.Name == d.want.Name && other.UID != d.want.UID {
			return other.UID, err
		}
	}
	return "", err
}

func (datasource) Retitle(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark, title string) (err error) {
	found := datasourceIn(live)
	found.Name, found.SecureJSONFields = title, nil
	if found.JSONData, err = shared.ReplaceMark(found.JSONData, found.Version, mark); err == nil {
		err = saveDatasource(ctx, s, found)
	}
	return err
}
