package dashboard

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

var _ adapter.Replacer = dashboard{}

// isReplaceable reports whether a listed dashboard is a classic one that Hashboard saved last, on Grafana 13 or later.
// Earlier versions may keep dashboards in SQL storage, whose resourceVersion is only the dashboard's version.
func isReplaceable(served grafana.DashboardAPI, listed metav1.ObjectMeta) bool {
	return slices.Contains(served.Versions, "v2") && slices.Contains(served.Versions, grafana.ClassicVersion) &&
		strings.HasPrefix(listed.Annotations[messageAnnotation], shared.MessagePrefix) && listed.Annotations[shared.MarkAnnotation] == ""
}

// CanReplace is false for a v2 dashboard, whose annotations have to be read and kept, and for one that brings library panels.
func (d dashboard) CanReplace() bool { return !d.rendered.V2 && len(d.rendered.Panels) == 0 }

// Replace saves through /apis, because the classic route takes no resourceVersion. It stores the same as that route.
func (d dashboard) Replace(ctx context.Context, s *adapter.Session, resourceVersion string, mark ownership.Mark, origin string) (*adapter.Live, error) {
	served, err := shared.DashboardAPI(ctx, s)
	if err != nil {
		return nil, err
	}
	bound, err := shared.BindInputs(ctx, s, d.rendered, adapter.BindingIn(&mark))
	if err != nil {
		return nil, err
	}
	mark.Shared = d.sharing != nil
	// This save creates the dashboard again if it has been deleted.
	annotations := saveAnnotations(fault.Clip(classicMessage("from "+origin, mark), grafana.MaxMessage), mark.Folder, true)
	metadata := metav1.ObjectMeta{Name: mark.UID, ResourceVersion: resourceVersion, Annotations: annotations}
	saved, err := s.Grafana.SaveResource(ctx, served, grafana.ClassicVersion, metadata, slices.Concat(withMark(bound.JSON, mark, 0)...))
	if err != nil {
		return nil, err
	}
	live := savedLive(s, saved, mark, mark.Folder)
	live.ResourceVersion = saved.Metadata.ResourceVersion
	return live, nil
}
