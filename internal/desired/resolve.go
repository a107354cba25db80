package desired

import (
	"cmp"
	"context"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/source"
)

// Grafanas are the Grafanas that a resource selects.
type Grafanas interface {
	// Ready fails if none of them can be asked now.
	Ready() error
	// Holding returns the generation that the mark on any of these uids names.
	Holding(ctx context.Context, uids []string) (source.Saved, error)
}

// resolve picks a generation for every reference that it can. The Content has the picks and the first failure.
func (x *load) resolve(ctx context.Context) (c Content, choices []api.Choice) {
	for _, ref := range x.Declaration.Refs() {
		if err := x.Readers.Check(x.Resource.GetNamespace(), ref.Namespace); err != nil {
			c.Err = cmp.Or(c.Err, err)
			continue
		}
		if main := x.Declaration.MainRef(); x.OfMember && main != nil && main.Field == ref.Field {
			// A member must tell ConfigMaps apart exactly as its set does.
			ref.OfMember, ref.FolderAnnotation = true, x.FolderAnnotation
		}

		past := source.RecordedChoice(x.state.Choices, ref)
		pick, err := x.Sources.Follow(ctx, ref, past, x.Now, x.ContestAfter)
		if len(past.Generations) == 0 && len(pick.Choice.Generations) > 1 {
			if past, err = x.recoverOrder(ctx, pick, c.Picks); err != nil {
				c.Err, c.Undecided = err, true
				return c, nil
			}
			past.Field = ref.Field
			pick, err = x.Sources.Follow(ctx, ref, past, x.Now, x.ContestAfter)
		}
		absent := false
		if ref.Optional {
			absent, err = x.checkOptional(ctx, &pick, err)
		}
		if err == nil && !absent {
			c.Picks = append(c.Picks, pick)
		}
		choices, c.Err = append(choices, pick.Choice), cmp.Or(c.Err, err)
	}
	return c, choices
}

// checkOptional fails for an optional layer that has only just disappeared. An applier may prune
// the old generation before it creates the new one, and nothing must be published in between.
func (x *load) checkOptional(ctx context.Context, pick *source.Pick, resolveErr error) (absent bool, err error) {
	if absent, err = x.Sources.Absent(ctx, *pick, resolveErr); err != nil {
		return false, err
	}
	until := pick.RecordAbsence(absent, x.Now, x.Declaration.Grace)
	if until.IsZero() {
		return absent, nil
	}
	x.next.NoLaterThan(until)
	return true, fault.New(api.ReasonSourceNotFound, "the optional layer spec.%s (%s) has vanished, and is dropped at %s unless it returns",
		pick.Ref.Field, pick.Ref, until.UTC().Format(time.RFC3339))
}

// recoverOrder is for a reference that matches several generations while the status has no record of their
// order, as after a restore from backup. It asks Grafana which generation it holds. guess is the pick made without that,
// and earlier has the picks of the references before this one.
func (x *load) recoverOrder(ctx context.Context, guess source.Pick, earlier []source.Pick) (api.Choice, error) {
	candidates, err := x.Sources.Catalog.Candidates(guess.Ref)
	var held source.Saved
	// The ownership mark names only the source, so Grafana can't tell about a layer.
	if err == nil && x.Declaration.IsSource(guess.Ref) {
		if err := x.Grafanas.Ready(); err != nil {
			return api.Choice{}, err
		}
		uids := x.likelyUIDs(ctx, guess, candidates, earlier)
		if x.awaited.key != "" {
			return api.Choice{}, x.awaited.err
		}
		if held, err = x.Grafanas.Holding(ctx, uids); err != nil {
			x.next.NoLaterThan(x.Now.Add(requeue.MaxRetry))
		}
	}
	return source.RecoverChoice(candidates, held, ownership.RestoredAt(x.Resource)), err
}

// likelyUIDs returns the uids that the resource has claimed. If it has none, it returns the uid of the newest generation that renders.
func (x *load) likelyUIDs(ctx context.Context, guess source.Pick, candidates []source.Object, earlier []source.Pick) (uids []string) {
	for _, claim := range ownership.ClaimsOf(x.Resource) {
		if !slices.Contains(uids, claim.UID) {
			uids = append(uids, claim.UID)
		}
	}
	in, _ := InputsOf(x.Resource.GetNamespace(), x.Declaration, earlier)
	for _, generation := range guess.Choice.Generations {
		if i := slices.IndexFunc(candidates, func(o source.Object) bool { return o.Name == generation.Name }); i >= 0 && len(uids) == 0 && x.awaited.key == "" {
			in.Main = objectInput(x.Resource.GetNamespace(), guess.Ref, candidates[i])
			if revision, err := x.render(ctx, in); err == nil {
				uids = append(uids, revision.UID)
			}
		}
	}
	return uids
}
