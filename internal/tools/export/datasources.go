package export

import (
	"context"
	"fmt"
	"path"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/kinds/datasource"
	"hashboard.dev/hashboard/internal/render"
)

const datasourcesDir = "datasources"

// addDatasources returns an error only if Grafana fails.
func (e *exporter) addDatasources(ctx context.Context) error {
	listed, err := e.session.Grafana.Datasources(ctx)
	for _, item := range listed {
		if err == nil {
			err = e.addDatasource(ctx, Object{Kind: datasource.Kind.Name, UID: item.UID, Title: item.Name})
		}
	}
	if err != nil {
		return fmt.Errorf("reading datasources: %w", err)
	}
	return nil
}

func (e *exporter) addDatasource(ctx context.Context, object Object) error {
	live, err := datasource.Kind.Remote.Observe(ctx, e.session, api.InstanceStatus{UID: object.UID})
	switch {
	case err != nil:
		return err
	case live == nil:
		e.note(object, Failed, "Grafana lists it and doesn't return it")
		return nil
	case e.skip(object, live.Provisioned, holderOf(live)):
		return nil
	case !render.IsUID(object.UID):
		e.note(object, Failed, "the operator would refuse its uid, which must be at most 40 letters, digits, - and _")
		return nil
	}
	secret := Secret{Name: nameFor(object)}
	spec := api.GrafanaDatasourceSpec{SyncSpec: e.syncSpec, UID: object.UID}
	if spec.Datasource, spec.ValuesFrom, err = datasource.Export(live, secret.Name); err != nil {
		return err
	}
	if notInYAML.Match(alerting.Encode(spec)) {
		e.note(object, Failed, errControlCharacter.Error())
		return nil
	}
	for _, value := range spec.ValuesFrom {
		secret.Keys = append(secret.Keys, value.ValueFrom.SecretKeyRef.Key)
	}
	return e.add(object.needing(secret), path.Join(datasourcesDir, nameFor(object)), spec, nil)
}
