package controllers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/ownership"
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
	in.main = p.cachedInput(api.SourceStatus{Kind: f.request.Kind(), Name: f.request.String(), Revision: revision})
	if r := p.memory.rendering; r != nil && r.inputs == p.fingerprintOf(in) || p.downloader.Has(revision) {
		return in, nil
	}

	// There is something to render, and no file to render it from.
	if err = f.missFile(false); errors.Is(err, errLost) {
		if in.accepted = p.acceptedEdition(in); in.accepted != nil {
			return in, nil
		}
		err = f.needFile(false)
	}
	if errors.Is(err, errAwaitingDownload) {
		err = f.downloading()
	}
	return in, err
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
		m.fetch = &fetch{downloader: p.downloader, lifetime: p.lifetime, inUse: storedDownload(p.resource, request), checked: p.now}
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

// inputsHash is the form in which the status stores a rendering's fingerprint.
func inputsHash(fingerprint string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(fingerprint)))
}

// acceptedEdition returns the edition that the status names, if it was rendered from these very inputs.
// It lets a resource whose file is lost go on as before, until something has to be written.
func (p *pass) acceptedEdition(in inputs) *edition {
	status, fingerprint := p.resource.GetSyncStatus().DeepCopy(), p.fingerprintOf(in)
	if status.Source == nil || *status.Source != in.main.status {
		return nil
	}
	if status.Download != nil && status.Download.InputsHash != "" {
		if status.Download.InputsHash != inputsHash(fingerprint) {
			return nil
		}
	} else if !isReadyForSpec(p.resource) || !slices.Equal(status.Layers, in.layerStatuses()) {
		return nil // all that an earlier release's status can show
	}
	// A place that stands by or borrows records no digest.
	i := slices.IndexFunc(status.Instances, func(record api.InstanceStatus) bool {
		return record.Digest == status.Digest || record.Reason == api.ReasonStandby || record.Reason == api.ReasonBorrowed
	})
	if i < 0 {
		return nil
	}

	f, record := p.memory.fetch, status.Instances[i]
	model := p.unloaded(ownership.PlaceOf(record).UID, status.Digest, func() error { return f.needFile(true) })
	return &edition{
		uid: model.UID(), digest: status.Digest, seal: record.Seal, source: status.Source, layers: status.Layers, inputs: fingerprint,
		model: func(context.Context) (converge.Model, error) { return model, nil }, binder: model.Binder(),
	}
}

func (p *pass) unloaded(uid, digest string, needed func() error) kinds.Unloaded {
	return kinds.Unloaded{ObjectUID: uid, ContentDigest: digest, Datasources: kinds.MappingsOf(p.resource), Needed: needed}
}

// modelWithoutFile is what a job gets for a rendering whose file has left the cache.
func (p *pass) modelWithoutFile(f *fetch, r *rendering) (converge.Model, error) {
	if err := f.missFile(true); !errors.Is(err, errLost) {
		return nil, err
	}
	return p.unloaded(r.uid, r.digest, func() error { return f.needFile(true) }), nil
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
	case current != nil && current.digest == status.Digest:
		status.Download.InputsHash = inputsHash(current.inputs)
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
