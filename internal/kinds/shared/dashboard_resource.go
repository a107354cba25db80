package shared

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/version"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

// The annotations by which Grafana's /apis routes give a dashboard's folder, and the tool that manages it.
const (
	FolderAnnotation    = "grafana.app/folder"
	ManagedByAnnotation = "grafana.app/managedBy"
	managerIDAnnotation = "grafana.app/managerId"
)

// DashboardAPI returns the versions of the dashboard API that Grafana serves under /apis.
func DashboardAPI(ctx context.Context, s *adapter.Session) (grafana.DashboardAPI, error) {
	return adapter.Cached(ctx, s, "dashboard API", time.Minute, s.Grafana.DashboardAPI)
}

func isV2(version string) bool { return strings.HasPrefix(version, "v2") }

// observeResource adds to live what only /apis shows: the annotations, and the schema that the dashboard is stored in.
// For a dashboard stored as v2 it replaces the rest of live too, because the classic route returns a lossy conversion
// that must never be saved back. v2Only means that the classic route refused the dashboard.
func observeResource(ctx context.Context, s *adapter.Session, live *adapter.Live, v2Only bool) error {
	served, err := DashboardAPI(ctx, s)
	versions := slices.DeleteFunc(slices.Clone(served.Versions), func(apiVersion string) bool { return !isV2(apiVersion) })
	switch {
	case err == nil && len(versions) == 0 && v2Only:
		return fault.New(api.ReasonUnsupported,
			"dashboard %s is stored in schema v2, which needs Grafana 12 or later; upgrade Grafana, or let requests for /apis through to it", live.UID)
	case err != nil, len(versions) == 0:
		return err
	}
	newest := slices.MaxFunc(versions, version.CompareKubeAwareVersionStrings)
	resource, err := s.Grafana.Resource(ctx, served, newest, live.UID)
	if resource == nil {
		return err
	}
	live.Provisioned = HasOtherManager(resource)
	live.SharedWithTool = !live.Provisioned && resource.Metadata.Annotations[managerIDAnnotation] != ""
	live.Mark = decodeMark(resource.Metadata.Annotations[MarkAnnotation], live.UID)

	// After a dashboard is saved in a second API version, unified storage still names the first
	// as the stored version, and a read in that version is a conversion too. The real version
	// is then unknown, so the newest is used, which loses nothing.
	apiVersion, conversion := newest, resource.Status.Conversion
	if named := cmp.Or(conversion.StoredVersion, newest); named != newest {
		savedAgain := !conversion.Failed && resource.Metadata.Generation > 1
		hasV2Writer := served.BrowserSavesV2 || live.Mark != nil // only Hashboard's v2 saves put the mark in an annotation
		if mayBeV2 := v2Only || isV2(named) || savedAgain && hasV2Writer; !mayBeV2 {
			return nil
		}
		switch inNamed, err := s.Grafana.Resource(ctx, served, named, live.UID); {
		case fault.Reason(err) == api.ReasonForbidden && !conversion.Failed:
			// The stored version stays unknown, so the newest is used.
		case inNamed == nil:
			return err
		case inNamed.Status.Conversion.StoredVersion == "", conversion.Failed && isV2(named):
			apiVersion, resource = named, inNamed
		}
	}
	if isV2(apiVersion) {
		live.APIVersion, live.Body, live.Title = apiVersion, resource.Spec, ReadDashboardHeader(resource.Spec).Title
		live.ID, live.Version = resource.ID(), resource.Metadata.Generation
		live.FolderUID = FolderUID(resource.Metadata.Annotations[FolderAnnotation])
	}
	return nil
}

// IsManagedElsewhere reads a dashboard's annotations for HasOtherManager. The classic route shows only provisioning from a file.
func IsManagedElsewhere(ctx context.Context, s *adapter.Session, uid string) (bool, error) {
	served, err := DashboardAPI(ctx, s)
	if err != nil || len(served.Versions) == 0 {
		return false, err
	}
	resource, err := s.Grafana.Resource(ctx, served, served.UnmigratedVersion(), uid)
	if fault.Reason(err) == api.ReasonForbidden {
		return false, nil // a classic dashboard has to work without /apis
	}
	return resource != nil && HasOtherManager(resource), err
}

// HasOtherManager reports whether a file or another tool manages the dashboard, so that Hashboard must not write to it.
func HasOtherManager(resource *grafana.Resource) bool {
	annotations := resource.Metadata.Annotations
	if annotations[managerIDAnnotation] == "" {
		return false
	}
	switch annotations[ManagedByAnnotation] {
	case "plugin":
		return false // the plugin only installed it
	case "classic-file-provisioning", "repo":
		// This holds even if they allow edits: a file reverts an edit, and Git Sync commits it to its repository.
		return true
	}
	// Adopting a v2 dashboard leaves the tool's annotations beside the mark.
	mark := decodeMark(annotations[MarkAnnotation], resource.Metadata.Name)
	adopted := mark != nil && mark.Adopted && !mark.Released
	return annotations["grafana.app/managerAllowsEdits"] != "true" && !adopted
}
