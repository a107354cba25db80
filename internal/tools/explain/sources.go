package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tuning"
)

func (e *explainer) explainSources(ctx context.Context, refs []source.Ref, status api.SyncStatus) error {
	for _, ref := range refs {
		explained, err := e.explainRef(ctx, ref, status)
		if err != nil {
			return err
		}
		e.report.Sources = append(e.report.Sources, explained)
	}
	return nil
}

func (e *explainer) explainRef(ctx context.Context, ref source.Ref, status api.SyncStatus) (Source, error) {
	listed, err := e.list(ctx, ref)
	if err != nil {
		return Source{}, err
	}
	past := source.RecordedChoice(status.Choices, ref)
	explained := Source{Field: ref.Field, Wants: e.describe(ref), Candidates: []Candidate{}}
	if past.Applier != nil {
		explained.Applier = past.Applier.Name
	}
	if listed.forbidden {
		explained.Winner, explained.Candidates = past.Winner, recorded(ref.Namespace, past)
	} else {
		e.choose(ctx, &explained, ref, past, listed.entries)
	}
	for i, c := range explained.Candidates {
		explained.Candidates[i].Live = isLive(c, ref, e.Namespace, status)
	}
	return explained, nil
}

// choose picks the winner as the operator's next reconcile would.
func (e *explainer) choose(ctx context.Context, explained *Source, ref source.Ref, past api.Choice, entries []entry) {
	pick, err := e.resolver.Follow(ctx, ref, past, time.Now(), tuning.Defaults().ContestAfter)
	if err == nil {
		explained.Winner = pick.Winner.Name
		explained.Candidates = append(explained.Candidates, ranking(pick)...)
	}
	explained.Message = e.messageFor(ctx, pick, past, err)
	explained.Candidates = append(explained.Candidates, unranked(pick, entries)...)

	family := cmp.Or(pick.Winner.Family, source.Family(past.Winner))
	var similar []string
	var otherNamespaces []Candidate
	missing := fault.Reason(err) == api.ReasonSourceNotFound
	if missing {
		similar = e.resolver.Catalog.SimilarNames(source.RefByName("", ref.Kind, ref.Namespace, cmp.Or(ref.Name, ref.Family, e.Name), ""))
		otherNamespaces = e.matchesInOtherNamespaces(ctx, ref)
	}
	explained.Candidates = append(explained.Candidates, nearMisses(ref, entries, family, similar, missing)...)
	explained.Candidates = append(explained.Candidates, otherNamespaces...)
}

// messageFor says what is wrong with a choice, or worth knowing about it.
func (e *explainer) messageFor(ctx context.Context, pick source.Pick, past api.Choice, resolveErr error) string {
	problem := cmp.Or(resolveErr, pick.ContestedError())
	if problem == nil && pick.Ref.Kind == source.ConfigMap && !e.isSet() {
		_, problem = e.resolver.Read(ctx, pick)
	}
	var notes []string
	if problem != nil {
		notes = append(notes, problem.Error())
	}
	if pick.Ref.Optional && problem != nil {
		notes = append(notes, "it is optional")
	}
	if resolveErr == nil && past.Winner != "" && past.Winner != pick.Winner.Name {
		notes = append(notes, "the status still has the earlier choice, "+past.Winner)
	}
	if advice := pick.Advice(); advice != "" {
		notes = append(notes, advice)
	}
	return strings.Join(notes, "; ")
}

func (e *explainer) describe(ref source.Ref) string {
	text := ref.String()
	if ref.Namespace != e.Namespace {
		text += " in namespace " + ref.Namespace
	}
	if ref.Key != "" {
		text += ", key " + ref.Key
	}
	return text
}

func isLive(c Candidate, ref source.Ref, namespace string, status api.SyncStatus) bool {
	from := status.Source
	if i := slices.IndexFunc(status.Layers, func(layer api.SourceStatus) bool { return layer.Field == ref.Field }); i >= 0 {
		from = &status.Layers[i]
	}
	return from != nil && from.Kind == ref.Kind && from.Name == c.Name && cmp.Or(from.Namespace, namespace) == c.Namespace
}

func candidate(o source.Object, state State, why string, args ...any) Candidate {
	return Candidate{Namespace: o.Namespace, Name: o.Name, State: state, DeclaredAt: o.Declared.UTC(), Why: fmt.Sprintf(why, args...)}
}
