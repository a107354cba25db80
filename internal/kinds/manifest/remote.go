package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

const marks = shared.AnnotatedMarks("hashboard-manifest")

type remote struct{ otherKinds []adapter.Kind }

func (*remote) Noun() string { return "object" }

// found is a Live's Body.
type found struct {
	Object *grafana.Resource
	// Marked is zero unless the object has a mark that was finished.
	Marked shared.MarkedObject
}

func foundIn(live *adapter.Live) (f found) {
	_ = json.Unmarshal(live.Body, &f) // liveOf encoded it from the same type
	return f
}

// createdAt is "" for a kind that doesn't say.
func createdAt(object *grafana.Resource) string {
	if object.Metadata.CreationTimestamp.IsZero() {
		return ""
	}
	return object.Metadata.CreationTimestamp.UTC().Format(time.RFC3339)
}

func liveOf(kind target, objects grafana.Objects, f found) *adapter.Live {
	t := kind.of(f.Object)
	live := &adapter.Live{
		UID: t.uid(), URL: objects.Link(f.Object.Metadata.Name), ID: f.Object.ID(), Created: createdAt(f.Object), Body: alerting.Encode(f),
		Label: t.label(), Remedy: "give this one another spec.template.metadata.name", ServesOthers: t.Group == notificationsGroup,
	}
	if field := t.nameField(); field != "" {
		live.Remedy = "give this one another spec.template.spec." + field
	}
	return live
}

func (*remote) List(ctx context.Context, s *adapter.Session) (uids []string, _ error) {
	all, _, err := marks.All(ctx, s)
	for _, mark := range all {
		uids = append(uids, mark.Mark.UID)
	}
	return uids, err
}

func (r *remote) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	live, err := observe(ctx, s, record)
	if fault.Reason(err) == api.ReasonUnsupported {
		return nil, nil // Bind and Delete each say what it means that the kind is not served
	}
	if live == nil {
		return nil, err
	}
	if err := checkUnrecorded(s, live, record); err != nil {
		return nil, err
	}
	// No other kind's resource can have written to an object that is as a manifest left it.
	if live.Mark != nil && !live.Mark.Released && live.Created != "" && live.Created == foundIn(live).Marked.Created && live.Fingerprint != "" {
		return live, nil
	}
	return live, r.addOtherHolder(ctx, s, live)
}

// checkUnrecorded stops a removal from a group that is not allowed, unless the status shows that the resource held the
// object. The mark alone is not enough there, because any Editor in Grafana can write annotations.
func checkUnrecorded(s *adapter.Session, live *adapter.Live, record api.InstanceStatus) error {
	if live.Mark == nil || record.Held() {
		return nil
	}
	g, err := s.GrafanaResource()
	if err == nil && parseUID(live.UID).checkGroup(g) != nil {
		return fault.New(api.ReasonLeftBehind, "%s stays, because its API group is not allowed and the status doesn't show that this resource wrote it", live.Label)
	}
	return err
}

// observe reads an object and the mark that a manifest gave it.
func observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	declared := ownership.TargetOf(record).UID
	mark, available, err := marks.Find(ctx, s, declared)
	if err != nil {
		return nil, err
	}
	// The object is read under the name that Grafana gave it, and in the version that its fingerprint is of.
	t := parseUID(record.UID)
	version := versionIn(record.URL, t.Group)
	if mark != nil && mark.Object != nil {
		t.name, version = parseUID(mark.Object.UID).name, mark.Object.Version
	}
	objects, err := t.objects(ctx, s, version)
	if err != nil {
		return nil, err
	}
	object, err := t.read(ctx, objects)
	if object == nil {
		return nil, err
	}
	// MySQL finds a name in any case, so two manifests can reach one object under different names.
	if actual := t.of(object).uid(); actual != t.uid() && mark == nil {
		if mark, _, err = marks.Find(ctx, s, actual); err != nil {
			return nil, err
		}
	}

	f, fingerprint := found{Object: object}, fingerprintOf(object, "")
	if mark != nil && mark.Object != nil {
		if f.Marked = *mark.Object; !isSameObject(f.Marked, object) && fingerprint != f.Marked.Fingerprint {
			f.Marked, mark = shared.MarkedObject{}, nil
		}
	}
	live := liveOf(t, objects, f)
	if mark != nil {
		live.Mark = &mark.Mark
	}
	// A fingerprint without a key must not reach the status of an object with secrets. Such an object's has a key, so it never matches here.
	if fingerprint == f.Marked.Fingerprint || fingerprint == record.Fingerprint {
		live.Fingerprint = fingerprint
	}
	live.MarkMayBeLost = !available || live.Created != "" || live.Fingerprint != ""
	live.Provisioned = shared.HasOtherManager(object) || mark == nil && grafana.ProvenanceIn(object.Metadata).Provisioned()
	live.ProvisionedBy = "a file, or by a tool such as Git Sync or Terraform (see its annotation grafana.app/managerId)"
	return live, nil
}

// isSameObject is false if someone has deleted the marked object and made another of its name. It does
// not go by metadata.uid, which Grafana computes differently once it has moved a kind to unified storage.
func isSameObject(marked shared.MarkedObject, object *grafana.Resource) bool {
	return marked.Created == createdAt(object) && (marked.ID == 0 || object.ID() == 0 || marked.ID == object.ID())
}

// versionIn returns the version in an object's address, or "".
func versionIn(address, group string) string {
	_, rest, _ := strings.Cut(address, "/apis/"+group+"/")
	version, _, _ := strings.Cut(rest, "/")
	return version
}

// Exists reads the version that Grafana lists last. For dashboards that is the one which needs no migration.
func (*remote) Exists(ctx context.Context, s *adapter.Session, uid string) (bool, error) {
	t := parseUID(uid)
	versions, err := t.versions(ctx, s, "")
	if len(versions) == 0 {
		return err == nil, err // a kind that is no longer served is no sign of lost data
	}
	objects, err := t.objects(ctx, s, versions[len(versions)-1].Version)
	if err != nil {
		return false, err
	}
	object, err := t.read(ctx, objects)
	return object != nil, err
}

func (*remote) SetMark(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark) error {
	t := parseUID(live.UID)
	return marks.Write(ctx, s, shared.AnnotatedMark{Mark: mark, Object: &shared.MarkedObject{
		UID: live.UID, Version: versionIn(live.URL, t.Group), ID: live.ID, Created: live.Created, Fingerprint: cmp.Or(foundIn(live).Marked.Fingerprint, live.Fingerprint),
	}})
}

// Delete does not ask whether the group is still allowed.
func (*remote) Delete(ctx context.Context, s *adapter.Session, uid string, live *adapter.Live) error {
	t := parseUID(uid)
	if live == nil {
		return confirmGone(ctx, s, t)
	}
	object := foundIn(live).Object
	if t.GroupKind == folderKind {
		return deleteFolder(ctx, s, live, object.Metadata.Name)
	}
	objects, err := t.objects(ctx, s, versionIn(live.URL, t.Group))
	if err == nil {
		err = shared.WriteError(objects.Delete(ctx, object.Metadata))
	}
	if err != nil {
		return err
	}
	return marks.Delete(ctx, s, uid)
}

// confirmGone deletes the mark of an object that was not found. A read in a version that is no longer served finds nothing either.
func confirmGone(ctx context.Context, s *adapter.Session, t target) error {
	mark, _, err := marks.Find(ctx, s, t.uid())
	if mark == nil {
		return err
	}
	s.Invalidate(t.discoveryName())
	switch live, err := observe(ctx, s, api.InstanceStatus{UID: t.uid()}); {
	case fault.Reason(err) == api.ReasonUnsupported:
		return fault.New(api.ReasonLeftBehind, "%s may be left, because this Grafana no longer serves that kind", t.label())
	case err != nil:
		return err
	case live != nil:
		return adapter.ErrStale
	}
	return marks.Delete(ctx, s, t.uid())
}
