// Package folder is the adapter for GrafanaFolder.
package folder

import (
	"cmp"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// Kind is the GrafanaFolder kind.
var Kind = adapter.Kind{
	Name:     "GrafanaFolder",
	New:      func() api.Resource { return &api.GrafanaFolder{} },
	NewList:  func() client.ObjectList { return &api.GrafanaFolderList{} },
	Declare:  adapter.Typed(declare),
	InFolder: true,
	Remote:   remote{},
}

func declare(f *api.GrafanaFolder) adapter.Declaration {
	spec := f.Spec
	model := folder{
		uid:       cmp.Or(spec.UID, render.DeriveUID("folder", f.Namespace, f.Name)),
		title:     cmp.Or(strings.TrimSpace(spec.Title), f.Name),
		namespace: f.Namespace,
		byTitle:   spec.UID == "",
		adopt:     spec.Adopt,
	}
	return adapter.Declaration{
		UID:       spec.UID,
		Folder:    shared.FolderByUID(spec.ParentFolderUID),
		FolderRef: spec.ParentFolderRef,
		Provides:  []string{adapter.FolderNamed(f.Namespace, f.Name), adapter.FolderWithUID(model.uid), adapter.FolderTitled(model.title)},
		Render: func(source.Content, []source.Content) (adapter.Rendered, error) {
			rendered := model
			err := cmp.Or(folders.CheckTitles(model.title), folders.CheckUID(model.uid))
			if err != nil {
				return nil, fault.New(api.ReasonInvalidSpec, "%w", err)
			}
			if rendered.permissions, err = shared.ParsePermissions(spec.Permissions); err != nil {
				return nil, fault.New(api.ReasonInvalidSpec, "spec.permissions: %w", err)
			}
			return rendered, nil
		},
	}
}
