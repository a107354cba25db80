// Package download fetches files from URLs, grafana.com and OCI registries on
// behalf of tenants, who must not reach what only the operator can.
package download

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/singleflight"
)

// Options are the admin's settings.
type Options struct {
	// Allow holds the exceptions to the address policy: CIDRs, IPs, host names or *.suffix.
	Allow []string
	// GrafanaComURL defaults to https://grafana.com. The address policy applies to it too.
	GrafanaComURL string
	// CAFile names a PEM file of authorities to trust beside the system's.
	CAFile string
	// CacheBytes bounds the compressed files that are kept. The default is 24 MiB.
	CacheBytes int
	// Timeout covers one whole download, waiting included. The default is 30 seconds.
	Timeout time.Duration
}

// Result identifies what was downloaded.
type Result struct {
	// Revision is "sha256:" and the hash of the bytes.
	Revision string
	// Version is the file's grafana.com revision or OCI manifest digest. It is empty for a URL.
	Version string
	// At is when the server last confirmed the file. It doesn't advance for an immutable request, which is never rechecked.
	At time.Time
}

// Downloader fetches and caches files. It is safe for concurrent use.
type Downloader struct {
	grafanaCom *url.URL
	timeout    time.Duration
	network    *guardedTransport
	slots      *slots
	cache      *cache
	flights    singleflight.Group
}

// New checks the options and returns a Downloader with an empty cache.
func New(o Options) (*Downloader, error) {
	policy, err := parsePolicy(o.Allow)
	if err != nil {
		return nil, err
	}
	grafanaCom, ok := parseURL(cmp.Or(o.GrafanaComURL, "https://grafana.com"))
	if !ok {
		return nil, errors.New("the address of grafana.com must be an http or https URL")
	}
	if o.Timeout < 0 {
		return nil, errors.New("the download timeout cannot be negative")
	}
	roots, err := o.roots()
	if err != nil {
		return nil, err
	}
	timeout := cmp.Or(o.Timeout, 30*time.Second)
	return &Downloader{
		grafanaCom: grafanaCom,
		timeout:    timeout,
		network:    newGuardedTransport(policy, roots, timeout),
		slots:      newSlots(),
		cache:      newCache(cmp.Or(o.CacheBytes, cacheBytes)),
	}, nil
}

// Fetch returns the file from the cache if the server confirmed it less than maxAge ago (0 means any age). Otherwise it
// makes a conditional request. The caller may modify the returned bytes.
func (d *Downloader) Fetch(ctx context.Context, r Request, maxAge time.Duration) (Result, []byte, error) {
	key, asked := r.key(), time.Now()
	if known, ok := d.cache.lookup(key); ok && (maxAge == 0 || r.Immutable() || asked.Sub(known.At) < maxAge) {
		// If the cached file fails the check, the server is asked again, because it may have the right file by now.
		if body := known.body.decompress(); r.checkContent(known.Revision, body) == nil {
			return known.Result, body, nil
		}
	}
	return d.shareDownload(ctx, r, key, func(ctx context.Context) (cachedFile, error) {
		known, ok := d.cache.lookup(key)
		if ok && known.At.After(asked) {
			return known, nil // another download finished after the lookup above
		}
		return d.refresh(ctx, r, known.record)
	})
}

// FetchFresh downloads the whole file, ignoring the cache and any download that is under way.
func (d *Downloader) FetchFresh(ctx context.Context, r Request) (Result, []byte, error) {
	return d.shareDownload(ctx, r, rand.Text(), func(ctx context.Context) (cachedFile, error) { return d.refresh(ctx, r, record{}) })
}

// ErrReplaced means that the server has replaced the file that was asked for.
var ErrReplaced = errors.New("the server has other content now")

// Restore downloads the file of an earlier Result into the cache again. If the server has replaced that file, Restore
// returns the new file's Result with ErrReplaced.
func (d *Downloader) Restore(ctx context.Context, r Request, revision, version string) (other Result, err error) {
	if d.Has(revision) {
		return Result{}, nil
	}
	// The server is always asked, because it may have gone back to the earlier file since its last answer.
	earlier := r.AtVersion(version)
	result, _, err := d.Fetch(ctx, earlier, time.Nanosecond)
	if earlier != r && errors.Is(err, statusError(http.StatusNotFound)) {
		result, _, err = d.Fetch(ctx, r, time.Nanosecond) // a registry may delete a manifest that no tag points to
	}
	if err == nil && result.Revision != revision {
		return result, ErrReplaced
	}
	return Result{}, err
}

// shareDownload runs get once for all concurrent callers that pass the same name.
func (d *Downloader) shareDownload(ctx context.Context, r Request, name string, get func(context.Context) (cachedFile, error)) (Result, []byte, error) {
	if err := r.validate(); err != nil {
		return Result{}, nil, d.userError(r, err)
	}
	done := d.flights.DoChan(name, func() (any, error) {
		// Other callers may be waiting for this download, so it goes on if its first caller is cancelled.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), d.timeout)
		defer cancel()
		return get(ctx)
	})
	select {
	case <-ctx.Done():
		return Result{}, nil, downloadError(r, ctx.Err())
	case shared := <-done:
		if shared.Err != nil {
			return Result{}, nil, d.userError(r, shared.Err)
		}
		got := shared.Val.(cachedFile)
		body := got.body.decompress()
		if err := r.checkContent(got.Revision, body); err != nil {
			return Result{}, nil, err
		}
		return got.Result, body, nil
	}
}

// Has reports whether the cache has the bytes of an earlier Result.
func (d *Downloader) Has(revision string) bool {
	_, ok := d.cache.body(revision)
	return ok
}

// Body returns the bytes of an earlier Result, while the cache has them.
func (d *Downloader) Body(revision string) ([]byte, bool) {
	body, ok := d.cache.body(revision)
	if !ok {
		return nil, false
	}
	return body.decompress(), true
}

// An origin is where a file comes from: a URL, grafana.com or an OCI registry.
type origin interface {
	// host returns the host whose concurrency limits the download counts against.
	host() string
	// get downloads the file, or returns errUnchanged if the server still has the known version.
	get(ctx context.Context, slot *slot, known version) ([]byte, version, error)
}

// version is what a server needs to tell whether a file has changed.
type version struct {
	etag, lastModified string
	// id is a grafana.com revision or a manifest's digest.
	id string
}

var errUnchanged = errors.New("unchanged")

func (d *Downloader) origin(r Request) (origin, error) {
	switch r.Kind() {
	case kindOCI:
		return newArtifact(d.network, r)
	case kindGrafanaCom:
		return grafanaComDashboard{d.network, d.grafanaCom, r.GrafanaComID, r.GrafanaComRevision}, nil
	}
	return newWebFile(d.network, r)
}

// refresh makes a conditional request. It takes the previous record without the body, so that a slow host can't keep an evicted body
// in memory.
func (d *Downloader) refresh(ctx context.Context, r Request, previous record) (cachedFile, error) {
	from, err := d.origin(r)
	if err != nil {
		return cachedFile{}, err
	}
	slot, err := d.slots.acquire(ctx, from.host())
	if err != nil {
		return cachedFile{}, err
	}
	defer slot.release()

	data, current, err := from.get(ctx, slot, previous.version)
	if errors.Is(err, errUnchanged) {
		if body, ok := d.cache.body(previous.Revision); ok {
			return d.cache.store(r.key(), previous.version, body), nil
		}
		data, current, err = from.get(ctx, slot, version{}) // the body was evicted during the request
	}
	if err != nil {
		// A timeout causes many different errors, so the context's error is preferred for a stable message.
		return cachedFile{}, cmp.Or(ctx.Err(), err)
	}
	return d.cache.store(r.key(), current, compress(data)), nil
}
