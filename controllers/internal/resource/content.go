package resource

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/requeue"
)

// loadContent resolves and renders the resource's sources.
func (r *Reconciler) loadContent(ctx context.Context, s *scope) desired.Content {
	name := s.name // a download or an evaluation keeps OnBackgroundWork, which must not keep the scope in memory
	request := desired.Request{
		Resource: s.resource, Declaration: s.declaration, Now: s.now, Claims: s.storedClaims, Invalid: r.checkCycle(ctx, s),
		Grafanas: selectedGrafanas{r.Pool, r.Kind.Remote, name, &s.grafanas},
		MissingFromGrafana: s.state.anyTarget(func(t *targetState) bool {
			return t.err != nil && slices.Contains(s.grafanas.Names, t.target.Grafana) && errors.As(t.err, new(missingObjectError))
		}),
		OnBackgroundWork: func(recheck bool) {
			if recheck {
				r.Recheck(name)
			} else {
				r.enqueuer.Enqueue(name, kube.PriorityNew)
			}
		},
	}
	// A set that is gone counts as one with default settings.
	set, isMember := r.Cluster.SetOf(ctx, s.resource)
	request.OfMember, request.FolderAnnotation = isMember, members.SourceRef(set, members.FamilyName{}).FolderAnnotation

	content := r.Loader.Load(ctx, &s.state.content, request)
	content.LastGood = s.state.lastGood(content, s.resource.GetSyncStatus().Digest)
	s.next.NoLaterThan(content.RequeueAt)
	if content.Recheck {
		s.state.rechecks.Add(1)
	}
	if fault.Unexpected(content.Err) {
		s.next.NoLaterThan(s.now.Add(time.Second)) // no watch shows when the API server recovers
	}
	return content
}

// checkCycle fails for a folder that is its own ancestor.
func (r *Reconciler) checkCycle(ctx context.Context, s *scope) error {
	if len(s.declaration.Provides) == 0 || len(s.declaration.Needs(s.name.Namespace)) == 0 {
		return nil // nothing can be inside it, or it is inside nothing
	}
	err := desired.CheckCycle(r.Kind.Kind, s.resource,
		func(keys []string) []api.Resource {
			// Other namespaces don't count, or one tenant could stop another's folder by declaring the uid of its parent.
			return slices.DeleteFunc(r.Kind.Providing(ctx, keys), func(parent api.Resource) bool {
				return parent.GetNamespace() != s.name.Namespace || kube.Terminating(parent)
			})
		},
		func(other api.Resource) bool {
			theirs, err := r.Cluster.SelectGrafanas(ctx, other)
			return err != nil || sets.New(theirs.Names...).HasAny(s.grafanas.Names...)
		})
	if err != nil {
		s.next.NoLaterThan(s.now.Add(requeue.MaxRetry)) // the edit that ends a cycle enqueues only that folder's children
	}
	return err
}

// folderOn returns the resource's folder on one Grafana, following a reference to a GrafanaFolder.
func (r *Reconciler) folderOn(ctx context.Context, s *scope, grafana string) (folders.Ref, error) {
	name := s.declaration.FolderRef
	if name == "" {
		return s.declaration.Folder, nil
	}
	var folder api.GrafanaFolder
	if r.Cluster.Cache.Get(ctx, types.NamespacedName{Namespace: s.name.Namespace, Name: name}, &folder) != nil || kube.Terminating(&folder) {
		return folders.Ref{}, fault.New(api.ReasonFolderNotFound, "no GrafanaFolder named %s", name)
	}
	for _, claim := range ownership.ClaimsOf(&folder) {
		// A folder's record has a URL once the folder exists.
		if record := ownership.RecordOf(&folder, claim.Target); claim.Grafana == grafana && claim.RemovingSince == nil && record.URL != "" {
			return folders.Ref{UID: record.UID}, nil
		}
	}
	return folders.Ref{}, fault.New(api.ReasonFolderNotFound, "GrafanaFolder %s is not on this Grafana yet; see its status", name)
}
