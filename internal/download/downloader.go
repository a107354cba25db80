// Package download fetches files from URLs, grafana.com and OCI registries.
package download

import (
	"context"
	"crypto/x509"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// Options are the admin's settings.
type Options struct {
	Allow         []string
	GrafanaComURL string
	RootCAs       *x509.CertPool
	Timeout       time.Duration
}

// Result identifies what was downloaded.
type Result struct {
	Revision string
	At       time.Time
}

// Downloader fetches and caches files.
type Downloader struct{}

// New checks the options.
func New(Options) (*Downloader, error) { return &Downloader{}, nil }

// Fetch returns the file.
func (d *Downloader) Fetch(ctx context.Context, r Request, maxAge time.Duration) (Result, []byte, error) {
	return Result{}, nil, fault.New(api.ReasonDownloadFailed, "cannot download %s: not implemented", r)
}

// Body returns earlier bytes.
func (d *Downloader) Body(revision string) ([]byte, bool) { return nil, false }

func (r Request) reference() (string, error) { return r.OCIReference, nil }
