// Package kinds lists the kinds that are written to Grafana.
package kinds

import (
	"reflect"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/folders"
)

// All lists every kind, each one later than the kinds in its After.
var All = []adapter.Kind{Folder, Datasource, LibraryPanel, Dashboard}

// Of returns a resource's kind.
func Of(resource api.Resource) adapter.Kind {
	return All[slices.IndexFunc(All, func(kind adapter.Kind) bool { return reflect.TypeOf(kind.New()) == reflect.TypeOf(resource) })]
}

// folderByUID knows the uid by which Grafana sometimes calls the top level.
func folderByUID(uid string) folders.Ref {
	if uid == "general" {
		return folders.Ref{}
	}
	return folders.Ref{UID: uid}
}
