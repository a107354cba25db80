package grafana

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/Masterminds/semver/v3"

	"hashboard.dev/hashboard/internal/alerting"
)

// Alerting is one Grafana's alerting. Grafana 13 deprecates the provisioning routes, and 14 is to
// remove some. Nothing outside this package knows whether those or the routes under /apis are used.
type Alerting struct {
	RuleAPI
	NotificationAPI
	Features
}

// Features says what this version of Grafana can store. Older versions drop a field that they don't know, without an error.
type Features struct {
	NotificationSettings, InheritedReceivers, RecordingRules, ActiveTimings bool
	// RuleOrder means that a group keeps the order of its rules.
	RuleOrder bool
	// RepeatedTitles means that a folder may have several rules of one title.
	RepeatedTitles bool
	// KeepFiringFor stands also for a rule's missingSeriesEvalsToResolve and a recording rule's target.
	KeepFiringFor bool
	// AnnotationsKeepState means that a firing alert is known to survive a change to its rule's annotations.
	AnnotationsKeepState bool
}

// RuleAPI reads and writes alert and recording rules. Every rule that it returns has its folder and group.
type RuleAPI interface {
	// Rules lists the organisation's rules, with their provenance.
	Rules(ctx context.Context) ([]alerting.Rule, error)
	// Groups lists the organisation's groups, with their intervals.
	Groups(ctx context.Context) ([]alerting.Group, error)
	// Group returns nil if the group has no rules, and may leave out their provenance. listed has the rules that Rules last showed in it.
	Group(ctx context.Context, folderUID, name string, listed []alerting.Rule) (*alerting.Group, error)
	HasRule(ctx context.Context, rule alerting.Rule) (bool, error)
	// SaveGroup makes the group's rules replace those in before, which must have every stored
	// rule that is in the group or has one of its uids. It writes the group's first rule last.
	SaveGroup(ctx context.Context, group alerting.Group, before []alerting.Rule, provenance alerting.Provenance) error
	// UpdateRule saves a rule that was read, with its provenance.
	UpdateRule(ctx context.Context, rule alerting.Rule) error
	// DeleteRule succeeds if the rule is already gone.
	DeleteRule(ctx context.Context, rule alerting.Rule) error
}

// NotificationAPI reads and writes the objects that Grafana keeps in one document for each organisation.
// Any two writes to that document can collide, which IsCollision reports. Each write stores its object's provenance.
type NotificationAPI interface {
	ContactPoints(ctx context.Context) ([]alerting.ContactPoint, error)
	ChangeContactPoint(ctx context.Context, change ContactPointChange) error

	Tree(ctx context.Context) (Tree, error)
	SaveTree(ctx context.Context, tree Tree) error
	ResetTree(ctx context.Context) error

	Timings(ctx context.Context) ([]alerting.Timing, error)
	SaveTiming(ctx context.Context, timing alerting.Timing, create bool) error
	DeleteTiming(ctx context.Context, timing alerting.Timing) error

	Templates(ctx context.Context) ([]alerting.Template, error)
	SaveTemplate(ctx context.Context, template alerting.Template) error
	DeleteTemplate(ctx context.Context, template alerting.Template) error
}

// TreeName is Grafana's name for an organisation's tree.
const TreeName = "user-defined"

// Tree is the notification policy tree.
type Tree struct {
	alerting.Route
	Provenance alerting.Provenance `json:"provenance,omitempty"`
	// Version is set only under /apis. Elsewhere the last writer wins.
	Version string `json:"-"`
}

// ContactPointChange edits the integrations of one contact point, and deletes the contact point if none is left.
type ContactPointChange struct {
	// Stored has only a name if the contact point is new.
	Stored alerting.ContactPoint
	// Update may have an integration of another contact point, which is then moved.
	Add, Update []alerting.Integration
	// Remove has uids.
	Remove []string
}

// Alerting finds out which routes and features Grafana has.
func (c *Client) Alerting(ctx context.Context) (Alerting, error) {
	settings, err := c.settings(ctx)
	if StatusCode(err)/100 == 4 {
		// Guessing would reset alerts on an old Grafana, so the refusal stands unless the health check has the version.
		if settings.BuildInfo.Version, _ = c.Health(ctx); settings.BuildInfo.Version != "" {
			err = nil
		}
	}
	if err != nil {
		return Alerting{}, err
	}
	// A version that is no number, as of a development build, is taken for the newest. A suffix such as -pre doesn't make one older.
	version, unknown := semver.NewVersion(settings.BuildInfo.Version)
	since := func(major, minor, patch uint64) bool {
		return unknown != nil || !semver.New(version.Major(), version.Minor(), version.Patch(), "", "").LessThan(semver.New(major, minor, patch, "", ""))
	}
	a := Alerting{Features: Features{
		NotificationSettings: since(10, 4, 0), InheritedReceivers: since(11, 0, 0), RecordingRules: since(11, 4, 0), RuleOrder: since(11, 5, 2),
		RepeatedTitles: since(12, 0, 0), KeepFiringFor: since(12, 0, 0), AnnotationsKeepState: since(12, 0, 0), ActiveTimings: since(12, 1, 0),
	}}
	a.RuleAPI, a.NotificationAPI = provisionedRules{c, since(11, 5, 2), a.RepeatedTitles}, provisionedNotifications{c}
	if !since(14, 0, 0) {
		return a, nil
	}

	var failures [2]error
	if failures[0] = c.get(ctx, c.provisioningLink("alert-rules"), nil); IsNotFound(failures[0]) {
		a.RuleAPI, a.RuleOrder, failures[0] = ruleResources{c.resourcesOf(rulesGroup, settings)}, false, nil
	}
	if failures[1] = c.get(ctx, c.provisioningLink("contact-points"), nil); IsNotFound(failures[1]) {
		a.NotificationAPI, failures[1] = notificationResources{c.resourcesOf(notificationsGroup, settings)}, nil
	}
	// Credentials may be allowed only one of the two, and the other's own requests will then say so.
	for _, err := range failures {
		if err != nil && StatusCode(err) != http.StatusForbidden {
			return Alerting{}, err
		}
	}
	return a, nil
}

// IsCollision reports whether a write failed because another changed the object, or the document that holds it, first.
func IsCollision(err error) bool {
	statusErr, ok := errors.AsType[*StatusError](err)
	if !ok {
		return false
	}
	text := strings.ToLower(statusErr.Status + " " + statusErr.Message)
	if statusErr.Code == http.StatusConflict {
		return !strings.Contains(text, "provenance") && !strings.Contains(text, "used") && !strings.Contains(text, "referenced")
	}
	return strings.Contains(text, "provided id and hash")
}

func ignoreNotFound(err error) error {
	if IsNotFound(err) {
		return nil
	}
	return err
}
