package rulegroup

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

type remote struct{}

var _ adapter.Lister = remote{}

func (remote) Noun() string { return "rule group" }

// stored is a Live's Body.
type stored struct {
	Group alerting.Group
	// Own has the rules that the group's holder has written. Someone may have moved some to other groups.
	Own []alerting.Rule
	// Details has each rule's Stored, by uid, which a rule's JSON leaves out.
	Details map[string]alerting.StoredRule
}

func storedIn(live *adapter.Live) (found stored) {
	if live != nil {
		_ = json.Unmarshal(live.Body, &found) // liveOf encoded it from the same type
	}
	for _, rules := range [][]alerting.Rule{found.Group.Rules, found.Own} {
		for i := range rules {
			rules[i].Stored = found.Details[rules[i].UID]
		}
	}
	return found
}

func (s stored) at() location { return location{s.Group.FolderUID, s.Group.Name} }

func (s stored) owns(uid string) bool {
	return slices.ContainsFunc(s.Own, func(rule alerting.Rule) bool { return rule.UID == uid })
}

func urlOf(s *adapter.Session, at location) string {
	return s.Grafana.Link("alerting", "grafana", "namespaces", at.folderUID, "groups", at.name, "view")
}

// liveOf describes a group that is known under uid, and whose holder has written the rules in own.
func liveOf(s *adapter.Session, uid string, g alerting.Group, own []alerting.Rule) *adapter.Live {
	body := stored{g, own, map[string]alerting.StoredRule{}}
	for _, rule := range slices.Concat(g.Rules, own) {
		body.Details[rule.UID] = rule.Stored
	}
	live := &adapter.Live{
		UID: uid, Title: g.Name, FolderUID: g.FolderUID, URL: urlOf(s, body.at()), Body: alerting.Encode(body), Fingerprint: fingerprint(g),
		Provisioned: len(own) == 0 && slices.ContainsFunc(g.Rules, func(rule alerting.Rule) bool { return rule.Provenance.Provisioned() }),
		Label:       fmt.Sprintf("rule group %q", g.Name), Remedy: "give this group another spec.name or folder",
	}
	var uids []string
	for _, rule := range own {
		if mark := markOf(rule); mark != nil && (live.Mark == nil || mark.Digest != "") {
			live.Mark = mark
		}
		uids = append(uids, rule.UID)
	}
	live.Parts = shared.ListParts(uids)
	return live
}

// Observe ignores another owner's group of the same uid, which is in the way only if it has the same folder and name.
func (remote) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	x, err := indexOf(ctx, s, indexAge)
	if err != nil {
		return nil, err
	}
	isOwn := func(e entry) bool {
		if e.group == "" {
			return !e.provenance.Provisioned() && e.at.folderUID == record.FolderUID && shared.WasWritten(s, record, e.uid)
		}
		return e.group == record.UID && !e.provenance.Provisioned() && (s.Owner == "" || e.owner == s.Owner || e.owner == record.OwnerID)
	}
	var locations []location
	for _, e := range x.where(isOwn) {
		if !slices.Contains(locations, e.at) {
			locations = append(locations, e.at)
		}
	}

	var main *alerting.Group
	var own []alerting.Rule
	for _, at := range locations {
		g, err := x.read(ctx, at)
		if err != nil {
			return nil, err
		} else if g == nil {
			continue
		}
		ownHere := slices.DeleteFunc(slices.Clone(g.Rules), func(rule alerting.Rule) bool { return !isOwn(entryOf(rule)) })
		if own = append(own, ownHere...); len(ownHere) > 0 && (main == nil || urlOf(s, at) == record.URL) {
			main = g
		}
	}
	if main == nil {
		if record.Held() {
			s.Invalidate(folderName(record.FolderUID)) // the rules may have been deleted along with their folder
		}
		return nil, nil
	}
	live := liveOf(s, record.UID, *main, own)
	if live.Mark == nil {
		// Only the status shows that these rules are the resource's.
		live.Mark = &ownership.Mark{Owner: record.OwnerID, Resource: record.UID, UID: record.UID, Writer: record.Writer, Adopted: record.Adopted}
	}
	if live.Mark.Digest == "" {
		shared.CompleteMark(live.Mark, record)
	}
	return live, nil
}

// Exists reads one rule, and needs no new list.
func (remote) Exists(ctx context.Context, s *adapter.Session, uid string) (bool, error) {
	x, err := indexOf(ctx, s, math.MaxInt64)
	if err != nil {
		return false, err
	}
	if own := x.where(func(e entry) bool { return e.group == uid }); len(own) > 0 {
		return x.HasRule(ctx, own[0].reference())
	}
	return false, nil
}

func (remote) List(ctx context.Context, s *adapter.Session) (uids []string, _ error) {
	x, err := indexOf(ctx, s, indexAge)
	if err != nil {
		return nil, err
	}
	for _, e := range x.where(func(entry) bool { return true }) {
		if e.group != "" {
			uids = append(uids, e.group)
		} else if holder := x.recordedHolder(e.uid); holder != nil {
			uids = append(uids, holder.UID)
		}
	}
	return uids, nil
}

func (remote) Summaries(ctx context.Context, s *adapter.Session) (map[string]adapter.Summary, error) {
	a, err := shared.Alerting(ctx, s)
	if err != nil {
		return nil, err
	}
	groups, err := a.Groups(ctx)
	summaries := map[string]adapter.Summary{}
	for _, g := range groups {
		for _, rule := range g.Rules {
			if mark := markOf(rule); mark != nil && mark.Owner == s.Owner {
				summaries[mark.UID] = adapter.Summary{FolderUID: g.FolderUID, Fingerprint: fingerprint(g)}
				break
			}
		}
	}
	return summaries, err
}

// SetMark saves the rules one by one, since saving the group would also write any rule of someone else's in it.
func (remote) SetMark(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark) error {
	return eachOwnRule(ctx, s, live, func(x index, rule alerting.Rule) error {
		marked := withMark(rule, shared.Holder(mark))
		if cmp.Or(markOf(rule), &ownership.Mark{}).Digest != "" {
			marked = withMark(rule, mark)
		}
		err := x.UpdateRule(ctx, marked)
		if err == nil {
			x.record(nil, []alerting.Rule{marked})
		}
		return shared.WriteError(err)
	})
}

// Delete leaves any rule of someone else's in the group.
func (remote) Delete(ctx context.Context, s *adapter.Session, uid string, live *adapter.Live) error {
	if err := awaitSuccessor(s, uid); live != nil && err != nil {
		return err
	}
	return eachOwnRule(ctx, s, live, func(x index, rule alerting.Rule) error {
		err := x.DeleteRule(ctx, rule)
		if err == nil {
			x.record([]alerting.Rule{rule}, nil)
		}
		return err
	})
}

// eachOwnRule keeps other groups from taking the rules over in the meantime, and skips those that they have taken since live was read.
func eachOwnRule(ctx context.Context, s *adapter.Session, live *adapter.Live, write func(index, alerting.Rule) error) error {
	own := storedIn(live).Own
	if len(own) == 0 {
		return nil
	}
	x, err := indexOf(ctx, s, indexAge)
	if err != nil {
		return err
	}
	release, err := x.reserve(ctx, uidsOf(own))
	if err != nil {
		return err
	}
	defer release()
	if slices.ContainsFunc(x.withUIDs(uidsOf(own)), func(e entry) bool { return e.group != "" && e.group != live.UID }) {
		return adapter.ErrStale
	}
	for _, rule := range own {
		if err := write(x, rule); err != nil {
			return err
		}
	}
	return nil
}

func uidsOf(rules []alerting.Rule) (uids []string) {
	for _, rule := range rules {
		if rule.UID != "" {
			uids = append(uids, rule.UID)
		}
	}
	return uids
}
