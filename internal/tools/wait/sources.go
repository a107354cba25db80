package wait

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tuning"
)

// readWanted returns an object's content as the manifests have it, or else as the cluster does.
func (w *waiter) readWanted(ctx context.Context, o source.Object) (source.Body, error) {
	m := w.givenSources[identityOf(o)]
	if m == nil {
		return w.cluster.readBody(ctx, o)
	}
	data, err := m.Data()
	return source.Body{Data: data, Annotations: m.GetAnnotations()}, err
}

// resolveAll returns the picks of the references, without the optional ones that are absent.
func (w *waiter) resolveAll(ctx context.Context, refs []source.Ref, choices []api.Choice) (picks []source.Pick, _ error) {
	for _, ref := range refs {
		if _, err := w.cluster.ensureListed(ctx, ref.Kind, ref.Namespace); err != nil {
			return nil, err
		}
		pick, err := w.live.Follow(ctx, ref, source.RecordedChoice(choices, ref), time.Now(), tuning.Defaults().ContestAfter)
		if errors.As(err, new(requestError)) {
			return nil, err
		}
		if err := w.checkWinner(ctx, ref, pick.Winner, err); err != nil {
			return nil, err
		}
		absent := false
		if ref.Optional {
			absent, err = w.wanted.Absent(ctx, pick, err)
		}
		if err != nil {
			return nil, err
		}
		if !absent {
			picks = append(picks, pick)
		}
	}
	return picks, nil
}

// checkWinner fails if the manifests give a reference other content than the cluster's choice does. winner and resolveErr are the cluster's answer.
func (w *waiter) checkWinner(ctx context.Context, ref source.Ref, winner source.Object, resolveErr error) error {
	given, _ := w.given.Catalog.Candidates(ref) // resolveErr reports an invalid selector
	if len(given) == 0 {
		if w.givenSources[identityOf(winner)] != nil {
			return notApplied("%s %s no longer matches spec.%s in the manifests, and still does in the cluster", winner.Kind, winner.Name, ref.Field)
		}
		return nil
	}

	pick, err := w.given.Resolve(ctx, ref, api.Choice{})
	// A selector with a key may match several families, and the manifests need not have the one that holds the key.
	if absent, _ := w.given.Absent(ctx, pick, err); (absent || err != nil) && resolveErr == nil &&
		!slices.ContainsFunc(given, func(o source.Object) bool { return o.Family == winner.Family }) {
		return nil
	}
	switch wanted := pick.Winner; {
	case len(pick.Choice.Generations) > 1:
		return fault.New(api.ReasonInvalidSpec, "spec.%s matches several generations of %s among the manifests; applied together, none of them is the newest", ref.Field, given[0].Family)
	case err != nil:
		return err
	case wanted.Name == winner.Name:
		return nil
	case !w.clusterHas(ref, wanted):
		return w.missingSource(ctx, wanted)
	case resolveErr != nil:
		return resolveErr
	case w.sameContent(ctx, pick, source.Pick{Ref: ref, Winner: winner}):
		return nil
	default:
		return fault.New(ReasonOtherGeneration, "%s %s is in use, and the manifests have %s; after a revert, prune or delete %[2]s", winner.Kind, winner.Name, wanted.Name)
	}
}

// sameContent reports whether two picks give their reference the same keys with the same bytes, as a ConfigMap and its
// renamed copy do. A Jsonnet program, its libraries and envFrom get every key of the object.
func (w *waiter) sameContent(ctx context.Context, a, b source.Pick) bool {
	one, errOne := w.wanted.Read(ctx, a)
	other, errOther := w.wanted.Read(ctx, b)
	return errOne == nil && errOther == nil && one.Key == other.Key && bytes.Equal(one.Bytes, other.Bytes) &&
		maps.EqualFunc(one.AllKeys, other.AllKeys, bytes.Equal)
}

// missingSource is the error for one of the manifests' objects that a reference doesn't find in the cluster.
func (w *waiter) missingSource(ctx context.Context, o source.Object) error {
	if live, err := w.cluster.get(ctx, identityOf(o)); err != nil {
		return err
	} else if live != nil && live.GetAnnotations()[api.SupersededAnnotation] != "" {
		return fault.New(ReasonOtherGeneration, "the manifests' %s %s was unlabelled, because another generation superseded it; to go back to it, apply it again", o.Kind, o.Name)
	}
	return notApplied("the cluster doesn't have the manifests' %s %s yet", o.Kind, o.Name)
}

// clusterHas reports whether the cluster has an object of this name that the reference matches.
func (w *waiter) clusterHas(ref source.Ref, o source.Object) bool {
	live := w.cluster.catalog.Get(o.Kind, o.Namespace, o.Name)
	return live != nil && !live.Terminating && ref.Matches(*live)
}

// checkReported fails unless a status was computed from the wanted generations, as far as status.choices shows that.
func (w *waiter) checkReported(ctx context.Context, picks []source.Pick, choices []api.Choice) error {
	for _, pick := range picks {
		o := pick.Winner
		if w.givenSources[identityOf(o)] != nil && !isHashed(o) {
			if err := w.checkSameData(ctx, o); err != nil {
				return err
			}
		}
		if !isRecorded(o, source.RecordedChoice(choices, pick.Ref)) {
			return fault.New(api.ReasonProgressing, "the operator has not reported on the current %s %s yet", o.Kind, o.Name)
		}
	}
	return nil
}

// checkSameData fails unless the cluster's object has every key of its manifest, with the same content.
func (w *waiter) checkSameData(ctx context.Context, o source.Object) error {
	wanted, err := w.readWanted(ctx, o)
	if err != nil {
		return err
	}
	live, err := w.cluster.readBody(ctx, o)
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(wanted.Data)) {
		if !bytes.Equal(wanted.Data[key], live.Data[key]) {
			return notApplied("the cluster's %s %s differs from the manifest in key %s", o.Kind, o.Name, key)
		}
	}
	return nil
}

// checkReportedAfterEdits is checkReported for a failure. status.choices misses some edits in place, and a
// failure has no digest, so the status must also have been written after each object that can be edited.
func (w *waiter) checkReportedAfterEdits(ctx context.Context, resource metav1.Object, picks []source.Pick, choices []api.Choice) error {
	if err := w.checkReported(ctx, picks, choices); err != nil {
		return err
	}
	for _, pick := range picks {
		o := pick.Winner
		object, err := w.cluster.get(ctx, identityOf(o))
		if err != nil {
			return err
		}
		if !isHashed(o) && !statusWrittenAfter(resource, object) {
			return fault.New(api.ReasonProgressing, "the status has not changed since %s %s was edited", o.Kind, o.Name)
		}
	}
	return nil
}
