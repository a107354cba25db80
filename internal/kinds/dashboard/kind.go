// Package dashboard is the adapter for GrafanaDashboard.
package dashboard

import (
	"cmp"
	"encoding/json"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

var Kind = adapter.Kind{
	Name:     "GrafanaDashboard",
	After:    []string{"GrafanaFolder", "GrafanaDatasource", "GrafanaLibraryPanel"},
	New:      func() api.Resource { return &api.GrafanaDashboard{} },
	NewList:  func() client.ObjectList { return &api.GrafanaDashboardList{} },
	Declare:  adapter.Typed(declare),
	InFolder: true,
	Remote:   remote{},
	Puller:   puller{},
}

// DefaultUID is the uid of a dashboard whose spec and content give none.
func DefaultUID(resource api.Resource) string {
	return render.DeriveUID("dashboard", resource.GetNamespace(), resource.GetName())
}

func declare(d *api.GrafanaDashboard) adapter.Declaration {
	spec := &d.Spec
	declaration := adapter.Declaration{UID: spec.UID, FolderRef: spec.FolderRef, Folder: folders.Ref{UID: shared.FolderUID(spec.FolderUID)}}
	if spec.FolderRef == "" && spec.FolderUID == "" {
		declaration.Folder.Path = folders.ParsePath(cmp.Or(spec.Folder, d.Namespace))
	}

	shared.DeclareSource(&declaration, d.Namespace, spec.ContentSource, shared.RenderSettings{
		Adjustments: spec.Adjustments, UID: spec.UID, DefaultUID: spec.DefaultUID, Shared: spec.PublicSharing != nil,
	})
	declaration.Layers, declaration.Grace = shared.DeclareLayers(d.Namespace, spec.ValuesFrom), spec.Grace()
	declaration.SetAccess, declaration.Uses = accessSetter(spec, string(d.UID)), shared.UsedByPermissions(spec.Permissions)

	declaration.Render = func(content source.Content, layers []source.Content) (adapter.Rendered, error) {
		folderField := "spec.folder"
		if d.Labels[api.SetLabel] != "" {
			folderField = fmt.Sprintf("the folder %q, from the ConfigMap's folder annotation or the set", spec.Folder)
		}
		if err := shared.CheckPath(folderField, declaration.Folder); err != nil {
			return nil, err
		}
		permissions, err := shared.ParsePermissions(spec.Permissions)
		if err != nil {
			return nil, fault.New(api.ReasonInvalidSpec, "spec.permissions: %w", err)
		}
		options, err := renderOptions(spec.Adjustments, layers)
		if err != nil {
			return nil, fault.New(api.ReasonInvalidSpec, "spec.patches: %w", err)
		}
		options.UID, options.DefaultUID = spec.UID, cmp.Or(spec.DefaultUID, DefaultUID(d))
		rendered, err := render.Render(shared.Document(content), options)
		if err != nil {
			return nil, fault.New(api.ReasonInvalidContent, "%w", err)
		}
		return dashboard{rendered, spec.PublicSharing, permissions}, nil
	}
	return declaration
}

func renderOptions(adjustments api.Adjustments, layers []source.Content) (options render.Options, err error) {
	options.Layers = shared.Layers(layers, adjustments.Values)
	for _, variable := range adjustments.Variables {
		options.Variables = append(options.Variables, render.Variable(variable))
	}
	options.Datasources = shared.Mappings(adjustments.Datasources)
	if len(adjustments.Patches) > 0 {
		options.Patches, err = json.Marshal(adjustments.Patches)
	}
	return options, err
}
