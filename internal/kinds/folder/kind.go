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
	uid := cmp.Or(spec.UID, render.DeriveUID("folder", f.Namespace, f.Name))
	title := cmp.Or(strings.TrimSpace(spec.Title), f.Name)
	return adapter.Declaration{
		UID:       spec.UID,
		Folder:    folders.Ref{UID: shared.FolderUID(spec.ParentFolderUID)},
		FolderRef: spec.ParentFolderRef,
		Provides:  []string{adapter.FolderNamed(f.Namespace, f.Name), adapter.FolderWithUID(uid), adapter.FolderTitled(title)},
		Uses:      shared.UsedByPermissions(spec.Permissions),
		Render: func(source.Content, []source.Content) (adapter.Rendered, error) {
			if err := cmp.Or(folders.CheckTitles(title), folders.CheckUID(uid)); err != nil {
				return nil, fault.New(api.ReasonInvalidSpec, "%w", err)
			}
			permissions, err := shared.ParsePermissions(spec.Permissions)
			if err != nil {
				return nil, fault.New(api.ReasonInvalidSpec, "spec.permissions: %w", err)
			}
			return folder{uid: uid, title: title, namespace: f.Namespace, permissions: permissions, byTitle: spec.UID == "", adopt: spec.Adopt}, nil
		},
	}
}
