package manifest

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

// counterpart is the kind of Hashboard's that writes the same objects as a kind under /apis.
type counterpart struct {
	kind string
	// field is the field of the spec that has the uid by which that kind knows an object. If it is "", that is metadata.name.
	field string
}

const ruleGroupKind, serviceAccountKind = "GrafanaAlertRuleGroup", "GrafanaServiceAccount"

var counterparts = map[schema.GroupKind]counterpart{
	dashboardKind: {kind: "GrafanaDashboard"},
	folderKind:    {kind: "GrafanaFolder"},
	{Group: dashboardKind.Group, Kind: "LibraryPanel"}: {kind: "GrafanaLibraryPanel"},
	{Group: rulesGroup, Kind: "AlertRule"}:             {kind: ruleGroupKind},
	{Group: rulesGroup, Kind: "RecordingRule"}:         {kind: ruleGroupKind},
	{Group: notificationsGroup, Kind: "Receiver"}:      {"GrafanaContactPoint", "title"},
	{Group: notificationsGroup, Kind: "TimeInterval"}:  {"GrafanaMuteTiming", "name"},
	{Group: notificationsGroup, Kind: "TemplateGroup"}: {"GrafanaNotificationTemplate", "title"},
	{Group: notificationsGroup, Kind: "RoutingTree"}:   {kind: "GrafanaNotificationPolicy"},
	{Group: "iam.grafana.app", Kind: "Team"}:           {"GrafanaTeam", "title"},
	{Group: "iam.grafana.app", Kind: "ServiceAccount"}: {serviceAccountKind, "title"},
}

// counterpart is zero for a kind that only a manifest can write.
func (t target) counterpart() counterpart {
	// Each datasource plugin has a group of its own.
	if t.Kind == "DataSource" && strings.HasSuffix(t.Group, "datasource.grafana.app") {
		return counterpart{kind: "GrafanaDatasource"}
	}
	return counterparts[t.GroupKind]
}

func (c counterpart) uidOf(object *grafana.Resource) string {
	switch {
	case c.field == "":
		return object.Metadata.Name
	case c.kind == serviceAccountKind:
		return shared.ServiceAccountUID(textIn(object.Spec, c.field))
	}
	return textIn(object.Spec, c.field)
}

// addOtherHolder finds out whether a resource of another kind holds an object. Its mark counts before a manifest's.
func (r *remote) addOtherHolder(ctx context.Context, s *adapter.Session, live *adapter.Live) error {
	t, object := parseUID(live.UID), foundIn(live).Object
	c := t.counterpart()
	i := slices.IndexFunc(r.otherKinds, func(kind adapter.Kind) bool { return kind.Name == c.kind })
	if i < 0 {
		return nil
	}
	other, err := c.observe(ctx, s, r.otherKinds[i].Remote, object)
	switch {
	case other == nil:
	case other.Mark != nil && !other.Mark.Released && other.Mark.Resource != "":
		live.HeldBy = c.kind + " " + other.Mark.Resource
	case other.Mark != nil && !other.Mark.Released:
		live.Mark, live.MadeFor = other.Mark, other.MadeFor // a folder that is to be removed once it is empty
	case t.GroupKind == folderKind && live.Mark == nil && s.Folders.IsImplicit(t.name):
		live.HeldBy = "the resources that have it in their folder path"
	}
	return err
}

// markInRule matches the annotation with a rule's mark. A recording rule has it in the model of a query.
var markInRule = regexp.MustCompile(`"` + alerting.MarkAnnotation + `":\s*("(?:[^"\\]|\\.)*")`)

// observe returns an object as the other kind sees it, or nil. If an edit has dropped that kind's mark, it is taken from the statuses.
func (c counterpart) observe(ctx context.Context, s *adapter.Session, remote adapter.Remote, object *grafana.Resource) (*adapter.Live, error) {
	if c.kind == ruleGroupKind {
		return &adapter.Live{Mark: holderOfRule(s, object)}, nil
	}
	uid := c.uidOf(object)
	holder, record := recordedHolder(s, resourcesOf(s, c.kind), uid)
	live, err := remote.Observe(ctx, s, record)
	// A GrafanaFolder may declare this uid and use another folder.
	if live == nil || c.field == "" && live.UID != uid {
		return nil, err
	}
	if live.Mark == nil && live.MarkMayBeLost && record.Held() && live.IsRecordedIn(record) {
		live.Mark = &ownership.Mark{Resource: holder}
	}
	return live, err
}

func holderOfRule(s *adapter.Session, rule *grafana.Resource) *ownership.Mark {
	if match := markInRule.FindSubmatch(rule.Spec); match != nil {
		var mark *shared.PartMark
		if text, err := strconv.Unquote(string(match[1])); err == nil && json.Unmarshal([]byte(text), &mark) == nil && mark.ValidFor(rule.Metadata.Name) {
			return &mark.Mark
		}
	}
	if s.Cluster == nil {
		return nil
	}
	return shared.RecordedHolders(s, ruleGroupKind)(rule.Metadata.Name)
}

// resourcesOf returns none for a command that reads only Grafana.
func resourcesOf(s *adapter.Session, kind string) []api.Resource {
	if s.Cluster == nil {
		return nil
	}
	return s.Cluster.Resources(kind)
}

// recordedHolder returns the resource whose status says that it holds a uid on this server, and that entry. If there is none, the entry has only the uid.
func recordedHolder(s *adapter.Session, resources []api.Resource, uid string) (string, api.InstanceStatus) {
	for _, resource := range resources {
		for _, record := range resource.GetSyncStatus().Instances {
			if record.UID == uid && shared.IsHeldHere(s, record) {
				return resource.GetNamespace() + "/" + resource.GetName(), record
			}
		}
	}
	return "", api.InstanceStatus{UID: uid}
}

// HolderOf implements adapter.Overlapper. It sends no request unless a manifest may name the object.
func (*remote) HolderOf(ctx context.Context, s *adapter.Session, kind, uid string) (string, error) {
	manifests := resourcesOf(s, kindName)
	for _, resource := range manifests {
		t := placementOf(resource.(*api.GrafanaManifest)).target
		c := t.counterpart()
		if nameIsUID := c.field == "" || t.nameField() != ""; c.kind != kind || nameIsUID && t.name != uid {
			continue
		}
		holder, record := recordedHolder(s, manifests, t.uid())
		live, err := observe(ctx, s, record)
		switch {
		case fault.Unfit(err), fault.Reason(err) == api.ReasonForbidden:
			// No manifest can write such an object, and one that tries must not stop other resources.
		case err != nil:
			return "", err
		case live == nil || c.uidOf(foundIn(live).Object) != uid:
		case live.Mark != nil && !live.Mark.Released:
			return kindName + " " + live.Mark.Resource, nil
		case live.Mark == nil && live.MarkMayBeLost && record.Held() && live.IsRecordedIn(record):
			return kindName + " " + holder, nil
		}
	}
	return "", nil
}
