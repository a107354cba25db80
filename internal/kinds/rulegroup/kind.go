// Package rulegroup is the adapter for GrafanaAlertRuleGroup.
//
// Grafana knows a group only by its folder and name, and both may change. A group's uid is therefore its
// resource's namespace/name, which the mark on each of its rules has. index.go finds the rules by that.
package rulegroup

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/source"
)

const kindName = "GrafanaAlertRuleGroup"

var Kind = adapter.Kind{
	Name:     kindName,
	After:    []string{"GrafanaFolder", "GrafanaDatasource", "GrafanaContactPoint", "GrafanaMuteTiming"},
	New:      func() api.Resource { return &api.GrafanaAlertRuleGroup{} },
	NewList:  func() client.ObjectList { return &api.GrafanaAlertRuleGroupList{} },
	Declare:  adapter.Typed(declare),
	InFolder: true,
	Remote:   remote{},
	Puller:   puller{},
}

func declare(g *api.GrafanaAlertRuleGroup) adapter.Declaration {
	spec, invalid := &g.Spec, api.ReasonInvalidContent
	declaration := adapter.Declaration{
		UID: g.Namespace + "/" + g.Name, FolderRef: spec.FolderRef, Folder: folders.Ref{UID: shared.FolderUID(spec.FolderUID)},
		Layers: shared.DeclareLayers(g.Namespace, spec.ValuesFrom), Grace: api.DefaultGracePeriod,
		Provides: []string{adapter.Resolving(api.ReasonInUse)},
	}
	if spec.FolderRef == "" && spec.FolderUID == "" {
		declaration.Folder.Path = folders.ParsePath(cmp.Or(spec.Folder, g.Namespace, metav1.NamespaceDefault)) // a manifest may have no namespace
	}
	switch {
	case spec.ConfigMapSelector != nil:
		declaration.Source = new(source.RefBySelector("configMapSelector", g.Namespace, spec.ConfigMapSelector))
	case spec.ConfigMapRef != nil:
		declaration.Source = new(source.RefByName("configMapRef", source.ConfigMap, g.Namespace, spec.ConfigMapRef.Name, spec.ConfigMapRef.Key))
	default:
		invalid = api.ReasonInvalidSpec
		declaration.Inline = &adapter.Inline{Field: "spec.rules", Bytes: func() ([]byte, error) { return alerting.Encode(map[string]any{"rules": spec.Rules}), nil }}
	}

	declaration.Render = func(content source.Content, layers []source.Content) (adapter.Rendered, error) {
		if err := shared.CheckPath("spec.folder", declaration.Folder); err != nil {
			return nil, err
		} else if spec.FolderRef == "" && declaration.Folder.UID == "" && len(declaration.Folder.Path) == 0 {
			return nil, fault.New(api.ReasonInvalidSpec, "Grafana keeps no rules at the top level; name a folder in spec.folder")
		}
		read, err := alerting.ReadGroup(shared.Document(content), alerting.GroupOptions{
			Name: spec.Name, DefaultName: g.Name, Interval: spec.Interval, Layers: shared.Layers(layers, spec.Values),
		})
		if err != nil {
			return nil, fault.New(invalid, "%w", err)
		}
		model := group{uid: declaration.UID, declared: read, editable: spec.Editable}
		if read.NeedsDatasource() {
			if model.datasource = (datasourceBinder{g.Namespace, spec.DatasourceRef, spec.DatasourceUID}); spec.DatasourceRef+spec.DatasourceUID == "" {
				return nil, fault.New(invalid, "%s: some queries name no datasource, as in any Prometheus rule; set spec.datasourceUID or spec.datasourceRef", content.Origin)
			}
		}
		return model, nil
	}
	return declaration
}
