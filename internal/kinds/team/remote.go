package team

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

// marks are stored under the declared name. Each has its team's id, so that it follows the team through
// a rename, and doesn't fit another team that gets the name. Only a mark from before the creation has none.
const marks = shared.AnnotatedMarks("hashboard-team")

// stored is a Live's Body.
type stored struct {
	grafana.Team
	// IsNew means that the write which created the team has not finished.
	IsNew bool
}

func storedIn(live *adapter.Live) (found stored) {
	_ = json.Unmarshal(live.Body, &found) // liveOf encoded it from the same type
	return found
}

// markedWith returns the annotation that gives the team this mark. A new team stays new.
func (t stored) markedWith(mark ownership.Mark) shared.AnnotatedMark {
	if t.IsNew && mark.UID == t.Name {
		return shared.AnnotatedMark{Mark: mark}
	}
	return shared.AnnotatedMark{Mark: mark, ID: t.ID}
}

// linkTo has the team's uid, which is random. The status thus tells the team from one that has its id on another server.
func linkTo(s *adapter.Session, found grafana.Team) string {
	return s.Grafana.Link("org", "teams", "edit", cmp.Or(found.UID, strconv.FormatInt(found.ID, 10)))
}

// liveOf takes a nil mark for a team that has none.
func liveOf(s *adapter.Session, found grafana.Team, mark *shared.AnnotatedMark) *adapter.Live {
	live := &adapter.Live{
		UID: found.Name, Title: found.Name, ID: found.ID, URL: linkTo(s, found),
		Body:  alerting.Encode(stored{found, mark != nil && mark.ID == 0}),
		Label: fmt.Sprintf("team %q", found.Name), Remedy: "give this one another spec.name", ServesOthers: true,
		Provisioned: found.IsProvisioned, ProvisionedBy: "an identity provider through SCIM",
		MarkMayBeLost: true, // Grafana can be set to expire annotations
	}
	if mark != nil {
		live.Mark = &mark.Mark
	}
	return live
}

type remote struct{}

func (remote) Noun() string { return "team" }

// List returns the names that the marks are stored under. Unlike the list of teams, they need no Admin role.
func (remote) List(ctx context.Context, s *adapter.Session) ([]string, error) {
	all, _, err := marks.All(ctx, s)
	names := shared.UIDs(all, func(found shared.AnnotatedMark) string { return found.Mark.UID })
	slices.Sort(names)
	return slices.Compact(names), err
}

func (remote) Exists(ctx context.Context, s *adapter.Session, name string) (bool, error) {
	found, err := s.Grafana.TeamNamed(ctx, name)
	return found != nil, err
}

// Observe returns the team that has the declared name or, if there is none, the one that had it and was renamed.
func (remote) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	name := ownership.TargetOf(record).UID
	found, err := s.Grafana.TeamNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	mark, _, err := marks.Find(ctx, s, name)
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return observeRenamed(ctx, s, record, mark)
	case mark == nil || mark.ID != 0 && mark.ID != found.ID:
		mark, err = newestMarkOf(ctx, s, found.ID)
	}
	return liveOf(s, *found, mark), err
}

// observeRenamed finds a team by the id in the declared name's mark, which may be nil, or else by the id in the status.
func observeRenamed(ctx context.Context, s *adapter.Session, record api.InstanceStatus, mark *shared.AnnotatedMark) (*adapter.Live, error) {
	id := record.ID
	if mark != nil {
		id = mark.ID
	}
	// An orphaned team has no claim to its former name.
	if id == 0 || mark != nil && mark.Mark.Released {
		return nil, nil
	}
	found, err := s.Grafana.Team(ctx, id)
	if found == nil {
		return nil, err
	}
	mark, err = newestMarkOf(ctx, s, id)
	isMarked := mark != nil && mark.Mark.UID == ownership.TargetOf(record).UID && statusConfirms(s, mark.Mark.Resource, *found)
	isRecorded := record.Held() && record.URL == linkTo(s, *found)
	if err != nil || !isMarked && !isRecorded {
		return nil, err
	}
	return liveOf(s, *found, mark), nil
}

// statusConfirms reports whether a resource's status says that it holds a team. A mark is not enough for a team of another
// name: an Editor can write annotations, and could have any team given the declared members. A database may also use an id again.
func statusConfirms(s *adapter.Session, resource string, found grafana.Team) bool {
	if s.Name.Name == "" {
		return true // the CLI knows no status, and changes no team
	}
	return slices.ContainsFunc(s.Cluster.Resources(kindName), func(r api.Resource) bool {
		return r.GetNamespace()+"/"+r.GetName() == resource && slices.ContainsFunc(r.GetSyncStatus().Instances, func(record api.InstanceStatus) bool {
			return record.Held() && path.Base(record.URL) == path.Base(linkTo(s, found)) // Grafana's address may have changed
		})
	})
}

// newestMarkOf returns the mark of the team with this id, under whichever name it is stored, or nil.
func newestMarkOf(ctx context.Context, s *adapter.Session, id int64) (*shared.AnnotatedMark, error) {
	all, _, err := marks.All(ctx, s)
	if i := slices.IndexFunc(all, func(mark shared.AnnotatedMark) bool { return mark.ID == id }); i >= 0 {
		return &all[i], err
	}
	return nil, err
}

func (remote) SetMark(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark) error {
	return marks.Write(ctx, s, storedIn(live).markedWith(mark))
}

// Delete leaves a team that the resource has renamed to the removal of its new name.
func (remote) Delete(ctx context.Context, s *adapter.Session, name string, live *adapter.Live) error {
	if live != nil && live.Mark.UID == name {
		err := s.Grafana.DeleteTeam(ctx, live.ID)
		if shared.LookUpAgain(s, adapter.TeamNamed(live.UID)); err != nil {
			return err
		}
	}
	return marks.Delete(ctx, s, name)
}
