package rulegroup

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/grafana/grafana-openapi-client-go/models"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

type group struct {
	uid string
	// declared has no folder, and may lack uids and a datasource.
	declared   alerting.Group
	editable   bool
	datasource datasourceBinder
}

func (g group) UID() string    { return g.uid }
func (g group) Digest() string { return render.Digest(alerting.Encode([]any{g.declared, g.editable})) }
func (g group) Size() int      { return len(alerting.Encode(g.declared)) }

// forGrafana returns the group with its datasource, and without the fields that this Grafana would drop.
func (g group) forGrafana(features grafana.Features, bindings string) alerting.Group {
	wanted := g.bound(bindings)
	wanted.Rules = slices.Clone(wanted.Rules)
	for i := range wanted.Rules {
		if rule := &wanted.Rules[i]; !features.KeepFiringFor {
			if rule.KeepFiringFor, rule.MissingSeriesEvals = "", 0; rule.Record != nil {
				rule.Record = &alerting.Record{Metric: rule.Record.Metric, From: rule.Record.From}
			}
		}
	}
	return wanted
}

func (g group) Matches(ctx context.Context, s *adapter.Session, live *adapter.Live) (bool, error) {
	a, err := shared.Alerting(ctx, s)
	wanted, found := g.forGrafana(a.Features, live.Mark.Bindings), storedIn(live)
	wanted.Rules = alerting.Identify(wanted.Rules, found.Own, g.uid, nil)
	return contentHash(wanted) == contentHash(found.Group) && len(found.Own) == len(wanted.Rules), err
}

// Require fails for a rule that Grafana would refuse, or would store without the part that matters.
func (g group) Require(ctx context.Context, s *adapter.Session) error {
	var routes []alerting.Route
	for _, rule := range g.declared.Rules {
		routes = append(routes, rule.Route())
	}
	destinations, listErr := shared.ListDestinations(ctx, s, routes...)
	a, err := shared.Alerting(ctx, s)
	if err = cmp.Or(listErr, err); err != nil {
		return err
	}
	for i, rule := range g.declared.Rules {
		switch {
		case rule.Record != nil && !a.RecordingRules:
			err = fault.New(api.ReasonUnsupported, "recording rules need Grafana 11.4; leave it out with a layer of values")
		case rule.NotificationSettings != nil && !a.NotificationSettings:
			err = fault.New(api.ReasonUnsupported, "notification settings need Grafana 10.4; route it by its labels")
		case rule.NotificationSettings != nil:
			err = destinations.Check(rule.Route())
		}
		if err != nil {
			return fmt.Errorf("rule %q%s: %w", rule.Title, alerting.Ordinals(g.declared.Rules)[i], err)
		}
	}
	return nil
}

// Substitute returns the group that has this one's folder and name, or else one that has one of its rules. Such
// a group is in the way, unless it is adopted or its resource was renamed.
func (g group) Substitute(ctx context.Context, s *adapter.Session, folderUID string, _ func(string) bool) (*adapter.Live, error) {
	x, err := indexOf(ctx, s, indexAge)
	if err != nil {
		return nil, err
	}
	declared := uidsOf(g.declared.Rules)
	for n, at := range x.locationsOf(location{folderUID, g.declared.Name}, declared) {
		found, err := x.read(ctx, at)
		if err != nil {
			return nil, err
		} else if found == nil {
			continue
		}
		i := slices.IndexFunc(found.Rules, func(rule alerting.Rule) bool { return slices.Contains(declared, rule.UID) })
		if n == 0 && i < 0 {
			i = max(0, slices.IndexFunc(found.Rules, func(rule alerting.Rule) bool { return x.holderOf(rule) != nil }))
		} else if i < 0 {
			continue
		}
		mark, uid := x.holderOf(found.Rules[i]), g.uid
		var own []alerting.Rule
		if mark != nil {
			uid, own = mark.UID, slices.DeleteFunc(slices.Clone(found.Rules), func(rule alerting.Rule) bool {
				return holderKey(x.holderOf(rule)) != holderKey(mark) || rule.Provenance.Provisioned()
			})
		}
		live := liveOf(s, uid, *found, own)
		if live.Mark = cmp.Or(live.Mark, mark); live.Mark != nil && live.Mark.Digest == "" {
			completeFromHolder(s, live)
		}
		if n > 0 {
			part := x.partOf(found.Rules[i], true)
			live.Label, live.Remedy = part.Label, part.Remedy
		}
		return live, nil
	}
	return nil, nil
}

// completeFromHolder takes the digest from the holder's status, so that a renamed resource can stand by on any Grafana.
func completeFromHolder(s *adapter.Session, live *adapter.Live) {
	for _, resource := range s.Cluster.Resources(kindName) {
		for _, record := range resource.GetSyncStatus().Instances {
			if record.URL == live.URL && shared.CompleteMark(live.Mark, record) {
				return
			}
		}
	}
}

// locationsOf returns first, and then the other groups that have any of the rules.
func (x index) locationsOf(first location, uids []string) []location {
	locations := []location{first}
	for _, e := range x.withUIDs(uids) {
		if !slices.Contains(locations, e.at) {
			locations = append(locations, e.at)
		}
	}
	return locations
}

func (g group) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	x, err := indexOf(ctx, s, indexAge)
	if err != nil {
		return nil, err
	}
	at := location{write.Mark.Folder, g.declared.Name}
	// Where titles are unique in a folder, the groups in it take turns, so that each sees the others' titles.
	scope := "group " + at.folderUID
	if x.RepeatedTitles {
		scope += "/" + at.name
	}
	release, err := x.reserve(ctx, slices.Concat(uidsOf(g.declared.Rules), uidsOf(storedIn(write.Live).Own), []string{scope}))
	if err != nil {
		return nil, err
	}
	defer release()

	// Another write may have changed the group while this one waited for its turn.
	if write.Live != nil {
		if now, err := x.read(ctx, storedIn(write.Live).at()); err != nil {
			return nil, err
		} else if now == nil || fingerprint(*now) != write.Live.Fingerprint {
			return nil, adapter.ErrStale
		}
	}
	p, err := g.plan(ctx, x, write.Live, write.Mark, write.MayTake)
	if err != nil {
		return nil, err
	} else if p.isDone(x.Features) {
		return liveOf(s, g.uid, *p.stored, p.stored.Rules), nil
	}
	if err := cmp.Or(checkFolder(ctx, s, at.folderUID), write.StillWanted()); err != nil {
		return nil, err
	}
	var was alerting.Provenance
	for _, rule := range p.before {
		was = cmp.Or(was, rule.Provenance)
	}
	err = shared.SaveAs(p.provenance, was, func(provenance alerting.Provenance) error {
		p.provenance = provenance
		return x.SaveGroup(ctx, p.wanted, p.before, provenance)
	})
	if err != nil {
		s.Invalidate(listName) // a part of the write may have been made
		return nil, err
	}
	x.record(p.before, p.written().Rules)

	// A new group isn't read back, which saves a third of a cold sync. If Grafana has rewritten
	// something unforeseen, the first resync saves the group once more, and then records what it reads.
	result := new(p.written())
	if write.Live != nil {
		// A rule may have been deleted since its save. What is left must not be recorded as the declared group.
		if result, err = x.read(ctx, at); result == nil || !sets.New(uidsOf(result.Rules)...).HasAll(uidsOf(p.wanted.Rules)...) {
			return nil, cmp.Or(err, adapter.ErrStale)
		}
	}
	return liveOf(s, g.uid, *result, p.written().Rules), nil
}

// folderName is the name under which the session caches a folder.
func folderName(uid string) string { return "folder " + uid }

// checkFolder is needed because Grafana saves a group in a folder that doesn't exist, where its rules run unseen.
func checkFolder(ctx context.Context, s *adapter.Session, uid string) error {
	name := folderName(uid)
	folder, err := adapter.Cached(ctx, s, name, indexAge, func(ctx context.Context) (*models.Folder, error) { return s.Grafana.Folder(ctx, uid) })
	if folder == nil && err == nil {
		s.Invalidate(name)
		return fault.New(api.ReasonFolderNotFound, "the folder does not exist")
	}
	return err
}

var _ interface {
	adapter.Dependent
	adapter.Substitutable
	adapter.Bindable
} = group{}
