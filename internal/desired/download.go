package desired

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

// currentDownload returns the revision that a resource's download renders to. in has the layers.
func (x *load) currentDownload(ctx context.Context, in Inputs, credentials []source.Pick) (revision *Revision, undecided bool, err error) {
	in, hash, err := x.addFile(ctx, in, credentials)
	if err == nil && !x.Downloader.Has(in.Main.Status.Revision) {
		in, revision, err = x.handleMissingFile(ctx, in, hash)
	}
	if errors.Is(err, ErrAwaitingDownload) {
		err = fault.New(api.ReasonProgressing, "downloading %s", x.state.download.Load().request)
	}
	if err != nil {
		return nil, fault.Reason(err) == api.ReasonProgressing, err
	}
	if revision == nil {
		if revision, err = x.render(ctx, in); err != nil {
			return nil, false, err
		}
	}
	revision.settingsHash = hash
	return revision, false, nil
}

// addFile starts any request that is due, and makes the file in use the main input. It also returns hashSettings' result.
func (x *load) addFile(ctx context.Context, in Inputs, credentials []source.Pick) (_ Inputs, hash string, _ error) {
	d, err := x.downloadState(ctx, credentials)
	if err != nil {
		return in, "", err
	}
	if x.state.FreshDownload {
		x.state.FreshDownload = false
		d.refresh()
	}
	file, due, err := d.advance(x.Now)
	if x.next.NoLaterThan(due); err != nil {
		return in, "", err
	}
	in.Main = Downloaded(d.request, file)
	hash, err = x.hashSettings(ctx, in)
	return in, hash, err
}

// downloadState returns the state of the resource's download. It reads the credentials only if they or the spec have changed.
func (x *load) downloadState(ctx context.Context, credentials []source.Pick) (*downloadState, error) {
	d, fingerprint := x.state.download.Load(), fmt.Sprint(x.Resource.GetGeneration())
	for _, pick := range credentials {
		fingerprint += fmt.Sprint(" ", pick.Winner.UID, " ", pick.Winner.Version)
	}
	if d != nil && d.fingerprint == fingerprint {
		return d, nil
	}
	request, err := x.DownloadRequest(ctx, x.Declaration, credentials)
	if err != nil {
		return nil, err
	}
	if d == nil {
		d = &downloadState{
			downloader: x.Downloader, lifetime: x.Lifetime, logger: log.FromContext(ctx), notify: x.OnBackgroundWork,
			inUse: storedDownload(x.Resource, request), checked: x.Now,
		}
		x.state.download.Store(d)
	}
	d.fingerprint = fingerprint
	d.setRequest(request, x.Declaration.Download.MaxAge)
	return d, nil
}

// hashSettings returns a hash of everything that a download is rendered with. It covers the layers' bytes and
// the spec's values, because versions and generations also change for a label or a suspension.
func (x *load) hashSettings(ctx context.Context, in Inputs) (string, error) {
	known, fingerprint := &x.state.settings, x.fingerprint(in)
	if known.fingerprint == fingerprint {
		return known.hash, nil
	}
	settings, err := json.Marshal(x.Declaration.Download.Settings)
	if err != nil {
		return "", err
	}
	for _, layer := range in.Layers {
		content, err := x.Read(ctx, x.Declaration, layer)
		if err != nil {
			return "", err
		}
		settings = fmt.Appendf(settings, " %x", sha256.Sum256(content.Bytes))
	}
	known.fingerprint, known.hash = fingerprint, fmt.Sprintf("%.8x", sha256.Sum256(settings))
	return known.hash, nil
}
