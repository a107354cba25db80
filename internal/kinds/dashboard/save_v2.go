package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

const maxMarkInMessage = grafana.MaxMessage - len(shared.MessagePrefix+"… ")

const (
	messageAnnotation = "grafana.app/message"
	// grantAnnotation is for a new top-level dashboard. That inherits no permissions, so only admins could see it otherwise.
	grantAnnotation = "grafana.app/grant-permissions"
)

// firstServedBy names the first Grafana that serves each v2 version.
var firstServedBy = map[string]string{"v2": "13.0", "v2beta1": "12.2", "v2alpha1": "12.0"}

// apiVersionFor returns the API version to save a dashboard in, or "" for the classic route.
func apiVersionFor(ctx context.Context, s *adapter.Session, rendered render.Dashboard) (string, error) {
	if !rendered.V2 {
		return "", nil
	}
	served, err := shared.DashboardAPI(ctx, s)
	if err != nil {
		return "", err
	}
	apiVersion := cmp.Or(rendered.APIVersion, "v2beta1")
	if rendered.APIVersion == "" && slices.Contains(served.Versions, "v2") {
		apiVersion = "v2"
	}
	if !slices.Contains(served.Versions, apiVersion) {
		return "", fault.New(api.ReasonUnsupported,
			"this is a schema %s dashboard, which needs Grafana %s or later; upgrade Grafana, or export it in the classic model",
			apiVersion, cmp.Or(firstServedBy[apiVersion], "13"))
	}
	return apiVersion, nil
}

// markedMessage returns a version message that ends in the mark. To fit Grafana's limit it
// clips the description, and then drops the mark's fields that ownership does not need. If the
// mark is still too long by excess bytes, the message has no mark.
func markedMessage(why string, mark ownership.Mark) (message string, excess int) {
	encoded := encodeMark(mark)
	if len(encoded) > maxMarkInMessage {
		mark.Inputs, mark.Writer = "", ""
		encoded = encodeMark(mark)
	}
	if len(encoded) > maxMarkInMessage {
		mark.Source, mark.SourceUID = "", ""
		encoded = encodeMark(mark)
	}
	if len(encoded) > maxMarkInMessage {
		return fault.Clip(shared.MessagePrefix+why, grafana.MaxMessage), len(encoded) - maxMarkInMessage
	}
	return fault.Clip(shared.MessagePrefix+why, grafana.MaxMessage-len(encoded)-1) + " " + encoded, 0
}

func encodeMark(mark ownership.Mark) string {
	encoded, _ := json.Marshal(mark) // a Mark has no field that can fail to encode
	return string(encoded)
}

// saveResource saves a schema v2 dashboard through /apis, over live unless that is nil.
func saveResource(ctx context.Context, s *adapter.Session, apiVersion string, spec []byte, live *adapter.Live, mark ownership.Mark, folderUID, why string) (*adapter.Live, error) {
	served, err := shared.DashboardAPI(ctx, s)
	if err != nil {
		return nil, err
	}
	metadata := metav1.ObjectMeta{Name: mark.UID}
	if live != nil {
		current, err := s.Grafana.Resource(ctx, served, apiVersion, mark.UID)
		if err != nil {
			return nil, err
		}
		if current == nil || current.Metadata.Generation != live.Version {
			return nil, adapter.ErrStale
		}
		if shared.HasOtherManager(current) {
			return nil, adapter.RefuseProvisioned(remote{}.Noun(), mark.UID)
		}
		metadata.ResourceVersion, metadata.Labels, metadata.Annotations = current.Metadata.ResourceVersion, current.Metadata.Labels, current.Metadata.Annotations
	}
	message, excess := markedMessage(why, mark)
	if keepsAnnotations := slices.Contains(served.Versions, "v2"); excess > 0 && !keepsAnnotations {
		return nil, fault.New(api.ReasonUnsupported,
			"before Grafana 13, the mark of a schema v2 dashboard has to fit in a version message; shorten this resource's name or its Grafana's spec.ownerID by %d bytes", excess)
	}
	metadata.Annotations = labels.Merge(metadata.Annotations, saveAnnotations(message, folderUID, live == nil))
	metadata.Annotations[shared.MarkAnnotation] = encodeMark(mark)

	saved, err := s.Grafana.SaveResource(ctx, served, apiVersion, metadata, spec)
	if err != nil {
		return nil, explainSave(err, mark.UID, "{timeSettings: {autoRefresh: 1m}}")
	}
	return savedLive(s, saved, mark, folderUID), nil
}

// saveAnnotations returns the annotations that /apis takes in place of the classic route's parameters.
func saveAnnotations(message, folderUID string, mayCreate bool) labels.Set {
	annotations := labels.Set{messageAnnotation: message, shared.FolderAnnotation: folderUID}
	if mayCreate && folderUID == "" {
		annotations[grantAnnotation] = "default" // an update ignores this
	}
	return annotations
}

func savedLive(s *adapter.Session, saved *grafana.Resource, mark ownership.Mark, folderUID string) *adapter.Live {
	return &adapter.Live{UID: mark.UID, URL: s.Grafana.Link("d", mark.UID), ID: saved.ID(), Version: saved.Metadata.Generation, FolderUID: folderUID, Mark: &mark}
}
