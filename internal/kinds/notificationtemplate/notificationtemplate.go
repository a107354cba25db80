// Package notificationtemplate is the adapter for GrafanaNotificationTemplate.
package notificationtemplate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

var Kind = adapter.Kind{
	Name:    "GrafanaNotificationTemplate",
	New:     func() api.Resource { return &api.GrafanaNotificationTemplate{} },
	NewList: func() client.ObjectList { return &api.GrafanaNotificationTemplateList{} },
	Declare: adapter.Typed(declare),
	Lock:    shared.NotificationLock,
	Remote:  remote{},
}

func declare(t *api.GrafanaNotificationTemplate) adapter.Declaration {
	name := cmp.Or(t.Spec.Name, t.Name)
	return adapter.Declaration{UID: name, Render: func(source.Content, []source.Content) (adapter.Rendered, error) {
		_, unmarked := splitMark(t.Spec.Template, name) // the text may have been copied from Grafana
		text, err := alerting.NormalizeTemplate(name, unmarked)
		if err != nil {
			return nil, fault.New(api.ReasonInvalidSpec, "spec.template: %w", err)
		}
		return template{name, text, ptr.Deref(t.Spec.Editable, true)}, nil
	}}
}

// The ownership mark is a comment on the first line. Text outside a definition is never sent to anyone.
const markStart, markEnd = "{{/* hashboard ", " */}}\n"

func withMark(text string, mark ownership.Mark) string {
	return markStart + strings.ReplaceAll(string(alerting.Encode(mark)), "*/", `*\/`) + markEnd + text
}

// splitMark returns a nil mark unless the text has one for this name.
func splitMark(text, name string) (mark *ownership.Mark, rest string) {
	comment, rest, closed := strings.Cut(text, markEnd)
	encoded, opened := strings.CutPrefix(comment, markStart)
	if !opened || !closed {
		return nil, text
	} else if json.Unmarshal([]byte(encoded), &mark) != nil || mark == nil || mark.UID != name || mark.Owner == "" {
		return nil, rest
	}
	return mark, rest
}

// template is both the model and a Live's Body. Its text has no mark.
type template struct {
	Name     string `json:"name"`
	Text     string `json:"template"`
	Editable bool   `json:"editable"`
}

func (t template) UID() string    { return t.Name }
func (t template) Digest() string { return render.Digest(alerting.Encode(t)) }
func (t template) Size() int      { return len(t.Text) }

func (t template) Matches(_ context.Context, _ *adapter.Session, live *adapter.Live) (bool, error) {
	return alerting.Hash(t.Text) == live.Fingerprint, nil
}

func (t template) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	found, err := templates.FindUnchanged(ctx, s, t.Name, write.Live)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(t.checkDefinitions(ctx, s, found, write.MayTake), write.StillWanted()); err != nil {
		return nil, err
	}
	wanted := ptr.Deref(found.Stored, alerting.Template{Name: t.Name})
	err = shared.SaveAs(alerting.ProvenanceFor(t.Editable), wanted.Provenance, func(provenance alerting.Provenance) error {
		wanted.Text, wanted.Provenance = withMark(t.Text, write.Mark), provenance
		return found.SaveTemplate(ctx, wanted)
	})
	if err != nil {
		return nil, err
	}
	return templates.ReadBack(ctx, s, t.Name)
}

func (t template) Check(ctx context.Context, s *adapter.Session, plan adapter.Plan, _ adapter.Applied) error {
	found, err := templates.Find(ctx, s, t.Name)
	return cmp.Or(err, t.checkDefinitions(ctx, s, found, plan.MayTake))
}

// checkDefinitions fails if the text newly defines a name that someone else's template defines. Grafana would accept both, and use only one.
func (t template) checkDefinitions(ctx context.Context, s *adapter.Session, found shared.Found[alerting.Template], mayTake adapter.MayTake) error {
	before := alerting.Defined(ptr.Deref(found.Stored, alerting.Template{}).Text)
	added := slices.DeleteFunc(alerting.Defined(t.Text), func(name string) bool { return slices.Contains(before, name) })
	for _, other := range found.Others {
		defined := alerting.Defined(other.Text)
		// Grafana's built-in templates are meant to be overridden.
		if i := slices.IndexFunc(added, func(name string) bool { return slices.Contains(defined, name) }); i >= 0 && other.Provenance != "system" {
			live := liveOf(s, other)
			live.Label, live.Remedy = fmt.Sprintf("the definition %q in template %q", added[i], other.Name), "define another name"
			if err := mayTake(ctx, live); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t template) Preview([]render.Datasource, adapter.Binding) (adapter.Preview, error) {
	return adapter.Preview{Title: t.Name, JSON: alerting.Encode(t), Diff: func(_ context.Context, _ *adapter.Session, plan adapter.Plan) (adapter.Diff, error) {
		return adapter.Diff{Before: shared.WithoutMark(plan.Live.Body), After: alerting.AsObject(t)}, nil
	}}, nil
}

type remote struct{}

func (remote) Noun() string { return "template" }

func (remote) List(ctx context.Context, s *adapter.Session) ([]string, error) {
	return templates.Names(ctx, s)
}

var templates = shared.ByName[alerting.Template]{List: grafana.Alerting.Templates, NameOf: func(t alerting.Template) string { return t.Name }, LiveOf: liveOf}

func liveOf(s *adapter.Session, stored alerting.Template) *adapter.Live {
	mark, text := splitMark(stored.Text, stored.Name)
	body := template{stored.Name, text, !stored.Provenance.Locked()}
	live := shared.Named(s, remote{}.Noun(), stored.Name, stored.Provenance, body, "notifications", "templates")
	live.Mark, live.MarkMayBeLost, live.Fingerprint = mark, true, alerting.Hash(text)
	return live
}

func (remote) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	found, err := templates.Find(ctx, s, record.UID)
	return found.Live, err
}

func (remote) Exists(ctx context.Context, s *adapter.Session, name string) (bool, error) {
	return templates.Exists(ctx, s, name)
}

func (remote) SetMark(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark) error {
	found, err := templates.FindUnchanged(ctx, s, live.UID, live)
	if err != nil {
		return err
	}
	found.Stored.Text = withMark(Export(*found.Stored), mark)
	return shared.WriteError(found.SaveTemplate(ctx, *found.Stored))
}

// Delete waits while the template is in use. Grafana would delete it, and the notifications that use it would fail.
func (remote) Delete(ctx context.Context, s *adapter.Session, name string, live *adapter.Live) error {
	if live == nil {
		return nil
	}
	found, err := templates.Find(ctx, s, name)
	if found.Stored == nil {
		return err
	}
	needed := slices.DeleteFunc(alerting.Defined(found.Stored.Text), func(defined string) bool {
		return slices.ContainsFunc(found.Others, func(other alerting.Template) bool { return slices.Contains(alerting.Defined(other.Text), defined) })
	})
	points, err := found.ContactPoints(ctx)
	if err != nil {
		return err
	}
	var users []string
	for _, point := range points {
		if callsAny(point, found.Others, needed) {
			users = append(users, fmt.Sprintf("contact point %q", point.Name))
		}
	}
	if len(users) > 0 {
		return fault.New(api.ReasonInUse, "template %q is still used by %s", name, fault.List(users))
	}
	return shared.WriteError(found.DeleteTemplate(ctx, *found.Stored))
}

// callsAny reports whether a contact point runs any of the named templates, directly or through others.
func callsAny(point alerting.ContactPoint, others []alerting.Template, names []string) bool {
	var texts []string
	for _, integration := range point.Integrations {
		texts = append(texts, fmt.Sprint(integration.Settings))
	}
	calls := func(name string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return alerting.Calls(text, name) })
	}
	for others = slices.Clone(others); !slices.ContainsFunc(names, calls); {
		i := slices.IndexFunc(others, func(t alerting.Template) bool { return slices.ContainsFunc(alerting.Defined(t.Text), calls) })
		if i < 0 {
			return false
		}
		texts = append(texts, others[i].Text)
		others = slices.Delete(others, i, i+1)
	}
	return true
}
