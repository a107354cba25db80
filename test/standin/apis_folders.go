package standin

import (
	"encoding/json"
	"strconv"
)

type folderSpec struct {
	Title string `json:"title"`
}

// folderKind serves the same folders as /api/folders. It keeps no description, and none of a client's own metadata.
var folderKind = objectKind{
	group: "folder.grafana.app", plural: "folders", kind: "Folder",
	versions: func(t traits) []string {
		switch {
		case t.unified:
			return []string{"v1", "v1beta1"}
		case t.apis && !t.alphaAPIs:
			return []string{"v1beta1"}
		}
		return nil
	},
	read: func(st *store, name string) (resource, bool) {
		f := st.folders[name]
		if f == nil {
			return resource{}, false
		}
		metadata := objectMeta{
			Name: f.UID, UID: fingerprint(f.ID), ResourceVersion: strconv.FormatInt(f.Version, 10), Generation: f.Version, CreationTimestamp: f.created.at,
			Labels:      map[string]string{labelInternalID: strconv.FormatInt(f.ID, 10)},
			Annotations: map[string]string{annotationCreatedBy: f.created.by.reference()},
		}
		if f.ParentUID != "" {
			metadata.Annotations[annotationFolder] = f.ParentUID
		}
		return resource{Metadata: metadata, Spec: mustEncode(folderSpec{f.Title})}, true
	},
	checkVersion: refuseStale,
	save: func(st *store, sent resource, by identity) (string, error) {
		var spec folderSpec
		if json.Unmarshal(sent.Spec, &spec) != nil {
			return "", errBadRequestData
		}
		name, parentUID := sent.Metadata.Name, rootAsEmpty(sent.Metadata.Annotations[annotationFolder])
		f := st.folders[name]
		if f == nil {
			_, err := st.createFolder(name, spec.Title, parentUID, by)
			return name, err
		}
		if parentUID != f.ParentUID {
			if _, err := st.moveFolder(name, parentUID, by); err != nil {
				return "", err
			}
		}
		return name, st.updateFolder(f, spec.Title, parentUID, by)
	},
	remove: func(st *store, name string) error { return st.dropFolder(name, false) },
}
