// Package download fetches files from URLs, grafana.com and OCI registries on
// behalf of tenants, who must not reach what only the operator can.
package download

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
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
	// Timeout covers one whole download, waiting included. The default is 30 seconds.
	Timeout time.Duration
}

// Result identifies what was downloaded.
type Result struct {
	// Revision is "sha256:" and the hash of the bytes.
	Revision string
	// At is when the server last confirmed them. It stands still for a pinned request.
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
	timeout := cmp.Or(o.Timeout, 30*time.Second)
	return &Downloader{
		grafanaCom: grafanaCom,
		timeout:    timeout,
		network:    newNetwork(rule, o.RootCAs, timeout),
		slots:      newSlots(),
		cache:      newCache(cacheBytes),
	}, nil
}

// Fetch returns the file: from the cache if the server confirmed it less than
// maxAge ago (0 means for ever), else after a conditional request. The bytes
// are the caller's own.
func (d *Downloader) Fetch(ctx context.Context, r Request, maxAge time.Duration) (Result, []byte, error) {
	if err := r.validate(); err != nil {
		return Result{}, nil, d.explain(r, err)
	}
	key, asked := r.key(), time.Now()
	if known, ok := d.cache.lookup(key); ok && (maxAge == 0 || r.pinned() || asked.Sub(known.At) < maxAge) {
		return known.Result, known.body.unpack(), nil
	}
	flight := d.flights.DoChan(key, func() (any, error) {
		// Others may be waiting for this download, so it outlives its first caller.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), d.timeout)
		defer cancel()
		return d.refresh(ctx, r, key, asked)
	})
	select {
	case <-ctx.Done():
		return Result{}, nil, failed(r, ctx.Err())
	case landed := <-flight:
		if landed.Err != nil {
			return Result{}, nil, d.explain(r, landed.Err)
		}
		got := landed.Val.(file)
		return got.Result, got.body.unpack(), nil
	}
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

func (d *Downloader) refresh(ctx context.Context, r Request, key string, asked time.Time) (file, error) {
	known, ok := d.cache.lookup(key)
	if ok && known.At.After(asked) {
		return known, nil // another flight landed since the caller looked
	}
	from, err := d.origin(r)
	if err != nil {
		return file{}, err
	}
	previous := known.record // without the body, which a slow host must not keep from eviction
	slot, err := d.slots.take(ctx, from.host())
	if err != nil {
		return file{}, err
	}
	defer slot.release()

	data, current, err := from.get(ctx, slot, previous.version)
	if errors.Is(err, errUnchanged) {
		if body, ok := d.cache.body(previous.Revision); ok {
			return d.cache.confirm(key, previous.version, body), nil
		}
		data, current, err = from.get(ctx, slot, version{}) // evicted meanwhile
	}
	if err != nil {
		// A timeout surfaces in many shapes, and the message should have one.
		return file{}, cmp.Or(ctx.Err(), err)
	}
	return d.cache.confirm(key, current, pack(data)), nil
}
