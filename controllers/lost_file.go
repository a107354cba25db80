package controllers

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/ownership"
)

// withoutFile completes inputs whose download has left the cache.
//
// If the server has another file by now, taking it would publish content that nobody has asked for. That
// is done only to refill a Grafana, or to render what the user has changed, and only if checkSuccessor agrees.
func (p *pass) withoutFile(ctx context.Context, in inputs) (inputs, error) {
	f, refill := p.memory.fetch, p.needsRefill()
	if r := p.memory.rendering; r != nil && r.inputs == p.fingerprintOf(in) && !refill {
		return in, nil
	}
	if err := f.missFile(false); !errors.Is(err, errLost) {
		return in, err
	}
	accepted := p.acceptedEdition(in)
	if accepted != nil && !refill {
		in.accepted = accepted
		return in, nil
	}

	err := f.needFile(false)
	if errors.Is(err, errFileGone) {
		other, retryAt := f.alternative()
		if stored := p.storedAdjustments(); refill || stored != "" && stored != in.adjustments {
			successor := p.withFile(in, other.Revision)
			unfit := p.checkSuccessor(ctx, successor)
			if unfit == nil {
				f.giveUpFor(other)
				p.memory.doubts.Add(1) // the new file may render to the same digest
				return successor, nil
			}
			err = fmt.Errorf("the server's present file won't do (%s), and %w", unfit.Error(), err) // the reason stays that of err
		}
		p.dueAt(retryAt)
	}
	if in.accepted = accepted; accepted != nil && !errors.Is(err, errAwaitingDownload) {
		return in, nil // only the place that needs the file fails
	}
	return in, err
}

// checkSuccessor says why a file can't stand in for the lost one. With another uid, the object would be deleted.
func (p *pass) checkSuccessor(ctx context.Context, in inputs) error {
	model, _, err := p.build(ctx, in)
	if err != nil {
		return err
	}
	claims := slices.DeleteFunc(p.storedClaims(), func(c ownership.Claim) bool { return c.Leaving != nil })
	if uid := model.UID(); uid != p.declaration.UID && len(claims) > 0 && !slices.ContainsFunc(claims, func(c ownership.Claim) bool { return c.UID == uid }) {
		return fmt.Errorf("it has the uid %s in place of %s", uid, claims[0].UID)
	}
	return nil
}

// missingObject marks the failure of a visit that lacked the file to restore an object that the resource held.
type missingObject struct{ error }

func (m missingObject) Unwrap() error { return m.error }

// markIfMissing asks Grafana itself, since a sync can need the file before it gets to the write, as for a changed datasource.
func markIfMissing(ctx context.Context, s *adapter.Session, c converge.Request, err error) error {
	if c.Record.Held() && (errors.Is(err, errFileGone) || errors.Is(err, errLastGoodGone)) {
		if exists, unknown := c.Remote.Exists(ctx, s, c.Record.UID); !exists && unknown == nil {
			return missingObject{err}
		}
	}
	return err
}

// needsRefill reports whether the latest visit to a selected Grafana ended in a missingObject.
func (p *pass) needsRefill() bool {
	p.memory.mu.Lock()
	defer p.memory.mu.Unlock()
	return slices.ContainsFunc(p.memory.visits, func(v *visit) bool {
		return slices.Contains(p.targets.Names, v.place.Grafana) && errors.As(v.err, new(missingObject))
	})
}

// adjustmentsOf returns a hash of all that a download is rendered with. It goes by the layers' bytes and
// the spec's values, as versions and generations also move for a label or a suspension.
func (p *pass) adjustmentsOf(ctx context.Context, in inputs) (string, error) {
	known, fingerprint := &p.memory.adjustments, p.fingerprintOf(in)
	if known.inputs == fingerprint {
		return known.hash, nil
	}
	settings, err := json.Marshal(p.declaration.Download.Settings)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	hash.Write(settings)
	for _, layer := range in.layers {
		content, err := layer.read(ctx)
		if err != nil {
			return "", err
		}
		hash.Write(fmt.Appendf(nil, " %x", sha256.Sum256(content.Bytes)))
	}
	known.inputs, known.hash = fingerprint, fmt.Sprintf("%.8x", hash.Sum(nil))
	return known.hash, nil
}

// storedAdjustments is "" in the status of an earlier release, and if nothing has rendered yet.
func (p *pass) storedAdjustments() string {
	if stored := p.resource.GetSyncStatus().Download; stored != nil {
		return stored.InputsHash
	}
	return ""
}

// acceptedEdition returns the edition that the status names, if it was rendered from these very inputs.
// It lets a resource whose file is lost go on as before, until something has to be written.
func (p *pass) acceptedEdition(in inputs) *edition {
	status, stored := p.resource.GetSyncStatus().DeepCopy(), p.storedAdjustments()
	switch {
	case status.Source == nil, *status.Source != in.main.status, stored != "" && stored != in.adjustments:
		return nil
	case stored == "" && (!isReadyForSpec(p.resource) || !slices.Equal(status.Layers, in.layerStatuses())):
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
	model := p.unloaded(ownership.TargetOf(record).UID, status.Digest, func() error { return f.needFile(true) })
	return &edition{
		uid: model.UID(), digest: status.Digest, seal: record.Seal, source: status.Source, layers: in.layerStatuses(), adjustments: in.adjustments,
		model: func(context.Context) (adapter.Model, error) { return model, nil }, binder: model.Binder(),
	}
}

func (p *pass) unloaded(uid, digest string, needed func() error) desired.WithoutFile {
	m := desired.WithoutFile{ObjectUID: uid, ContentDigest: digest, Needed: needed}
	if d := p.declaration.Download; d != nil {
		m.PastBinder = d.BinderWithoutFile
	}
	return m
}

// modelWithoutFile is what a job gets for a rendering whose file has left the cache.
func (p *pass) modelWithoutFile(f *fetch, r *rendering) (adapter.Model, error) {
	if err := f.missFile(true); !errors.Is(err, errLost) {
		return nil, err
	}
	return p.unloaded(r.uid, r.digest, func() error { return f.needFile(true) }), nil
}
