// Package download fetches files from URLs, grafana.com and OCI registries on
// behalf of tenants, who must not reach what only the operator can.
package download

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/singleflight"
)

// Options are the admin's settings.
type Options struct {
	// Allow holds the exceptions to the address rule: CIDRs, IPs, host names or *.suffix.
	Allow []string
	// GrafanaComURL defaults to https://grafana.com. The address rule holds for it too.
	GrafanaComURL string
	// RootCAs are the system's if nil.
	RootCAs *x509.CertPool
	// CAFile names a PEM file of authorities to trust beside RootCAs.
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
	// Version is the grafana.com revision or the manifest's digest that led to them. A URL has none.
	Version string
	// At is when the server last confirmed them. It stands still for an immutable request.
	At time.Time
}

// Downloader fetches and caches files. It is safe for concurrent use.
type Downloader struct {
	grafanaCom *url.URL
	timeout    time.Duration
	network    *network
	slots      *slots
	cache      *cache
	flights    singleflight.Group
}

// New checks the options and returns a Downloader with an empty cache.
func New(o Options) (*Downloader, error) {
	rule, err := parseRule(o.Allow)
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
		network:    newNetwork(rule, roots, timeout),
		slots:      newSlots(),
		cache:      newCache(cmp.Or(o.CacheBytes, cacheBytes)),
	}, nil
}

// Fetch returns the file: from the cache if the server confirmed it less than
// maxAge ago (0 means for ever), else after a conditional request. The bytes
// are the caller's own.
func (d *Downloader) Fetch(ctx context.Context, r Request, maxAge time.Duration) (Result, []byte, error) {
	key, asked := r.key(), time.Now()
	if known, ok := d.cache.lookup(key); ok && (maxAge == 0 || r.Immutable() || asked.Sub(known.At) < maxAge) {
		// The server may have put right by now what makes a cached file unacceptable.
		if body := known.body.unpack(); r.accept(known.Revision, body) == nil {
			return known.Result, body, nil
		}
	}
	return d.await(ctx, r, key, func(ctx context.Context) (file, error) {
		known, ok := d.cache.lookup(key)
		if ok && known.At.After(asked) {
			return known, nil // another flight landed since the caller looked
		}
		return d.refresh(ctx, r, known.record)
	})
}

// FetchFresh downloads the whole file, whatever the cache has and whichever download is under way.
func (d *Downloader) FetchFresh(ctx context.Context, r Request) (Result, []byte, error) {
	return d.await(ctx, r, rand.Text(), func(ctx context.Context) (file, error) { return d.refresh(ctx, r, record{}) })
}

// ErrReplaced means that the server has another file in place of an earlier one.
var ErrReplaced = errors.New("the server has other content now")

// Restore brings the file of an earlier Result back into the cache. If the server
// has another in its place, it returns that one with ErrReplaced.
func (d *Downloader) Restore(ctx context.Context, r Request, revision, version string) (other Result, err error) {
	if d.Has(revision) {
		return Result{}, nil
	}
	// The server is always asked, as it may have gone back to the file since its last answer.
	earlier, versioned := r.atVersion(version)
	result, _, err := d.Fetch(ctx, earlier, time.Nanosecond)
	if versioned && errors.Is(err, statusProblem(http.StatusNotFound)) {
		result, _, err = d.Fetch(ctx, r, time.Nanosecond) // a registry deletes what no tag points to
	}
	if err == nil && result.Revision != revision {
		return result, ErrReplaced
	}
	return Result{}, err
}

// await runs one download for all callers that come with the same name while it lasts.
func (d *Downloader) await(ctx context.Context, r Request, name string, get func(context.Context) (file, error)) (Result, []byte, error) {
	if err := r.validate(); err != nil {
		return Result{}, nil, d.explain(r, err)
	}
	flight := d.flights.DoChan(name, func() (any, error) {
		// Others may be waiting for this download, so it outlives its first caller.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), d.timeout)
		defer cancel()
		return get(ctx)
	})
	select {
	case <-ctx.Done():
		return Result{}, nil, failed(r, ctx.Err())
	case landed := <-flight:
		if landed.Err != nil {
			return Result{}, nil, d.explain(r, landed.Err)
		}
		got := landed.Val.(file)
		body := got.body.unpack()
		if err := r.accept(got.Revision, body); err != nil {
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
	return body.unpack(), true
}

// origin is where one file comes from.
type origin interface {
	// host is whose share of the slots the download uses.
	host() string
	// get returns errUnchanged if the server still has the version known.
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
		return published{d.network, d.grafanaCom, r.GrafanaComID, r.GrafanaComRevision}, nil
	}
	return newWebFile(d.network, r)
}

// refresh asks the server. It takes the previous answer without its body, which a slow host must not keep from eviction.
func (d *Downloader) refresh(ctx context.Context, r Request, previous record) (file, error) {
	from, err := d.origin(r)
	if err != nil {
		return file{}, err
	}
	slot, err := d.slots.take(ctx, from.host())
	if err != nil {
		return file{}, err
	}
	defer slot.release()

	data, current, err := from.get(ctx, slot, previous.version)
	if errors.Is(err, errUnchanged) {
		if body, ok := d.cache.body(previous.Revision); ok {
			return d.cache.confirm(r.key(), previous.version, body), nil
		}
		data, current, err = from.get(ctx, slot, version{}) // evicted meanwhile
	}
	if err != nil {
		// A timeout surfaces in many shapes, and the message should have one.
		return file{}, cmp.Or(ctx.Err(), err)
	}
	return d.cache.confirm(r.key(), current, pack(data)), nil
}
