package dashboard

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/version"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/browser"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

// An editReader adds the trees to an edit whose Version is chosen.
type editReader struct {
	adapter.EditQuery
	adapter.Edit
	session *adapter.Session
	// base is the version that the edit was made from, or 0 if the history lacks that.
	base int64
}

// treeAt returns a version converted to apiVersion, or as the classic route has it if that is "".
func (r *editReader) treeAt(ctx context.Context, apiVersion string, version int64) (map[string]any, error) {
	if version == r.Live.Version && apiVersion == r.Live.APIVersion {
		return treeOf(r.Live.Body)
	}
	content, err := contentAt(ctx, r.session, r.Live.UID, apiVersion, version)
	if err != nil {
		return nil, err
	}
	return treeOf(content)
}

func (r *editReader) read(ctx context.Context) error {
	var rendered map[string]any
	var err error
	switch {
	case r.Rendered.JSON != nil:
		if rendered, err = treeOf(r.Rendered.JSON); err != nil {
			return err
		}
	case r.base == 0 || r.Live.APIVersion != "":
		// A dashboard that Grafana stores as v2 may have a source in either schema.
		r.Refusal = "its edit can't be worked out without its Secret; add that to the kustomization, decrypted"
		return nil
	}
	v2, ofBase, ofEdit := render.IsV2Spec(rendered), "", ""
	if v2 {
		ofBase = r.Live.APIVersion
	}
	if v2 || r.Edit.Version == r.Live.Version {
		ofEdit = r.Live.APIVersion
	}
	if r.Edited, err = r.treeAt(ctx, ofEdit, r.Edit.Version); err != nil {
		return err
	}
	if r.Base = rendered; r.base != 0 {
		if r.Base, err = r.treeAt(ctx, ofBase, r.base); err != nil {
			return err
		}
	} else if r.Reverted || r.Live.Mark == nil || r.Live.Mark.Digest != r.Digest {
		r.Unsure = "the version that Hashboard saved is not in the history that Grafana shows"
	}

	switch baseV2, editedV2 := render.IsV2Spec(r.Base), render.IsV2Spec(r.Edited); {
	case !v2 && !baseV2 && editedV2 && r.base != 0:
		return r.readConverted(ctx)
	case baseV2 != v2 || editedV2 != v2:
		r.refuseSchema(errors.New("it is stored in another schema than its source has"))
	case r.Verbatim:
	case v2:
		r.Edited = browser.DashboardV2(r.Base, r.Edited)
	default:
		if browser.WasMigrated(r.Base, r.Edited) {
			r.Notes = append(r.Notes, "the browser has migrated it from an old schema, which can't be told from the edit")
		}
		r.Edited = browser.Dashboard(r.Base, r.Edited)
	}
	return nil
}

// readConverted is for a classic dashboard that the browser has saved in schema v2.
func (r *editReader) readConverted(ctx context.Context) error {
	served, err := shared.DashboardAPI(ctx, r.session)
	if err != nil {
		return err
	}
	apiVersion := r.Live.APIVersion
	if v2 := slices.DeleteFunc(slices.Clone(served.Versions), func(name string) bool { return firstServedBy[name] == "" }); apiVersion == "" && len(v2) > 0 {
		apiVersion = slices.MaxFunc(v2, version.CompareKubeAwareVersionStrings)
	}
	saved, err := r.treeAt(ctx, apiVersion, r.base)
	if err != nil {
		return err
	}
	edited, err := r.treeAt(ctx, apiVersion, r.Edit.Version)
	if err != nil {
		return err
	}
	if !r.Verbatim {
		edited = browser.DashboardV2(saved, edited)
	}
	if r.Edited, err = browser.ClassicEdit(r.Base, saved, edited); err != nil {
		r.refuseSchema(err)
		return nil
	}
	r.Notes = append(r.Notes, "the browser saved it in schema v2; what only that schema has is not pulled")
	return nil
}

func (r *editReader) refuseSchema(why error) {
	r.Refusal = why.Error() + "; replace the source with Grafana's export of the dashboard"
}
