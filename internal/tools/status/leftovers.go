package status

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/ownership"
)

const workers = 8

// markedObjects returns every object in Grafana that a resource holds, by its mark. notes name the kinds that could not be read.
func markedObjects(ctx context.Context, client *grafana.Client) (marked []Leftover, notes []string, _ error) {
	// A session without an owner accepts the marks of every owner.
	s := adapter.NewSession(client, "", folders.NewTree(client, "", 0))
	for _, kind := range kinds.All {
		found, err := markedOfKind(ctx, s, kind)
		switch fault.Reason(err) {
		case api.ReasonForbidden, api.ReasonUnsupported:
			notes = append(notes, fmt.Sprintf("No %s was looked at: %v", kind.Remote.Noun(), err))
		default:
			if marked = append(marked, found...); err != nil {
				return nil, nil, fmt.Errorf("reading each %s in Grafana: %w", kind.Remote.Noun(), err)
			}
		}
	}
	return marked, notes, nil
}

func markedOfKind(ctx context.Context, s *adapter.Session, kind adapter.Kind) ([]Leftover, error) {
	listed, err := kind.Remote.List(ctx, s)
	if err != nil {
		return nil, err
	}
	uids := sets.List(sets.New(listed...))
	found := make([]Leftover, len(uids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i, uid := range uids {
		group.Go(func() error {
			live, err := kind.Remote.Observe(ctx, s, api.InstanceStatus{UID: uid})
			if live != nil && live.Mark != nil && !live.Mark.Released {
				found[i] = Leftover{Kind: kind.Name, UID: uid, Title: live.Title, URL: live.URL, Resource: live.Mark.Resource, Owner: live.Mark.Owner}
			}
			return err
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(found, func(object Leftover) bool { return object.Resource == "" }), err
}

// accountsFor reports whether an object's resource exists, or would be in a namespace that was not read.
func (s *survey) accountsFor(object Leftover) bool {
	return s.resources.Has([2]string{object.Kind, object.Resource}) || s.namespace != "" && ownership.NamespaceOf(object.Resource) != s.namespace
}
