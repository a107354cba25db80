package shared

import (
	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
)

// FolderByUID refers to a folder by uid. Some of Grafana's routes call the top level "general".
func FolderByUID(uid string) folders.Ref {
	if uid == "general" {
		return folders.Ref{}
	}
	return folders.Ref{UID: uid}
}

// CheckPath fails for a folder path with a title that Grafana refuses. field says where the path was declared.
func CheckPath(field string, folder folders.Ref) error {
	if err := folders.CheckTitles(folder.Path...); err != nil {
		return fault.New(api.ReasonInvalidSpec, "%s: %w", field, err)
	}
	return nil
}
