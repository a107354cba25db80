package controllers

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

// errNotCached is what reading a download gives once it has left the cache. Nothing is fetched on the spot.
var errNotCached = fault.New(api.ReasonProgressing, "the download has left the cache, and is fetched again")

// addDownload completes inputs that have their layers.
func (p *pass) addDownload(ctx context.Context, in inputs, secrets []source.Pick) (inputs, error) {
	if err := p.prepareDownload(ctx, secrets); err != nil {
		return in, err
	}
	f := p.memory.fetch
	if p.memory.wantsFreshDownload {
		p.memory.wantsFreshDownload = false
		f.refresh()
	}
	revision, due, err := f.advance(p.now)
	if !due.IsZero() {
		p.dueAt(due)
	}
	if err != nil {
		return in, err
	}
	in = p.withFile(in, revision)
	if in.adjustments, err = p.adjustmentsOf(ctx, in); err != nil || p.downloader.Has(revision) {
		return in, err
	}
	if in, err = p.withoutFile(ctx, in); errors.Is(err, errAwaitingDownload) {
		err = f.downloading()
	}
	return in, err
}

func (p *pass) withFile(in inputs, revision string) inputs {
	request := p.memory.fetch.request
	in.main = p.cachedInput(api.SourceStatus{Kind: request.Kind(), Name: request.String(), Revision: revision})
	return in
}

func (p *pass) cachedInput(from api.SourceStatus) input {
	return input{status: from, read: func(context.Context) (source.Content, error) {
		if body, kept := p.downloader.Body(from.Revision); kept {
			return source.Content{Origin: from.Name, Bytes: body}, nil
		}
		return source.Content{}, errNotCached
	}}
}

// prepareDownload reads the credentials, if they or the spec have changed.
func (p *pass) prepareDownload(ctx context.Context, secrets []source.Pick) error {
	m, identity := p.memory, fmt.Sprint(p.resource.GetGeneration())
	for _, pick := range secrets {
		identity += fmt.Sprint(" ", pick.Winner.UID, pick.Winner.Version)
	}
	if m.fetch != nil && m.fetch.secrets == identity {
		return nil
	}

	values := make([]string, len(secrets))
	for i, pick := range secrets {
		content, err := p.sources.Read(ctx, pick)
		if err != nil {
			return err
		}
		values[i] = content.Credential()
	}
	request := p.declaration.Download.Request(values)
	if m.fetch == nil {
		r, name := p.resourceReconciler, p.name // the fetch must not keep the pass
		m.fetch = &fetch{downloader: p.downloader, lifetime: p.lifetime, logger: log.FromContext(ctx), inUse: storedDownload(p.resource, request), checked: p.now}
		m.fetch.wake = func(revisit bool) {
			if revisit {
				m.doubts.Add(1)
			}
			r.ring(name, priorityNew)
		}
	}
	m.fetch.secrets = identity
	m.fetch.setRequest(request, p.declaration.Download.MaxAge)
	return nil
}

// storedDownload returns the download that an earlier process used, or a zero one.
func storedDownload(resource api.Resource, request download.Request) api.DownloadStatus {
	status := resource.GetSyncStatus()
	if status.Download != nil {
		return *status.Download
	}
	// Earlier releases stored only the source. Its name has no query, so with one,
	// only a status that is Ready for this very spec shows that the address is the same.
	from, ready := status.Source, meta.FindStatusCondition(status.Conditions, api.ConditionReady)
	if from == nil || ready == nil || from.Kind != request.Kind() || from.Name != request.String() ||
		strings.Contains(request.URL, "?") && !isReadyForSpec(resource) {
		return api.DownloadStatus{}
	}
	return api.DownloadStatus{AddressHash: request.AddressHash(), Revision: from.Revision, Since: ready.LastTransitionTime}
}

func isReadyForSpec(resource api.Resource) bool {
	status := resource.GetSyncStatus()
	return status.ObservedGeneration == resource.GetGeneration() && meta.IsStatusConditionTrue(status.Conditions, api.ConditionReady)
}

// recordDownload puts the download in use in the status.
func (p *pass) recordDownload(status *api.SyncStatus) {
	stored, current := status.Download, p.content.current
	switch {
	case p.declaration.Download == nil:
		status.Download = nil
		return
	case p.memory.fetch == nil:
		return // its credentials are missing
	}
	switch status.Download = p.memory.fetch.status(); {
	case status.Download == nil:
	case current != nil && (current.digest == status.Digest || status.Digest == ""):
		status.Download.InputsHash = current.adjustments
	case stored != nil:
		status.Download.InputsHash = stored.InputsHash
	}
}

// announceChangedDownload emits an Event when Grafana has accepted another file under the same name.
func (p *pass) announceChangedDownload(from, to api.SourceStatus) {
	if from.Name != to.Name || from.Revision == to.Revision || from.Revision == "" || to.Revision == "" {
		return
	}
	note := fmt.Sprintf("%s changed from %s to %s", to.Name, from.Revision, to.Revision)
	if f := p.memory.fetch; f != nil && f.gaveUp(from.Revision) {
		note += "; the earlier file was needed again, and the server no longer has it; set spec.sha256 to refuse other content"
	}
	p.event(p.resource, corev1.EventTypeNormal, api.ReasonContentChanged, note)
}
