package controllers

import (
	"context"
	"fmt"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

// maxDownloadRetry is how long a server that keeps failing is left alone.
const maxDownloadRetry = time.Minute

// fetch is the state of a resource's download. Like a visit, it runs outside the
// pass and wakes the resource, so a slow server holds up nothing else.
type fetch struct {
	// secrets identifies the spec and Secrets that request was made from.
	secrets string
	request download.Request

	pending  bool
	revision string
	err      error
	failures int
	// due is zero while a download is good for ever.
	due time.Time
}

func (p *pass) downloadInput(ctx context.Context, secrets []source.Pick) (input, error) {
	if err := p.prepareDownload(ctx, secrets); err != nil {
		return input{}, err
	}
	m := p.memory
	m.mu.Lock()
	defer m.mu.Unlock()

	f := *m.fetch
	switch answered := f.revision != "" || f.err != nil; {
	case f.pending:
	case !answered, !f.due.IsZero() && !p.now.Before(f.due):
		m.fetch.pending = true
		go func() { _, _ = p.download(p.lifetime, f.request) }()
	case !f.due.IsZero():
		p.dueAt(f.due)
	}
	if f.err != nil {
		return input{}, f.err
	}
	if f.revision == "" {
		return input{}, fault.New(api.ReasonProgressing, "downloading %s", f.request)
	}
	return input{
		status: api.SourceStatus{Kind: f.request.Kind(), Name: f.request.String(), Revision: f.revision},
		read: func(ctx context.Context) (content source.Content, err error) {
			body, kept := p.downloader.Body(f.revision)
			if !kept {
				body, err = p.download(ctx, f.request)
			}
			return source.Content{Origin: f.request.String(), Bytes: body}, err
		},
	}, nil
}

// prepareDownload reads the credentials, if they or the spec have changed.
func (p *pass) prepareDownload(ctx context.Context, secrets []source.Pick) error {
	m, identity := p.memory, fmt.Sprint(p.resource.GetGeneration())
	for _, pick := range secrets {
		identity += fmt.Sprint(" ", pick.Winner.UID, pick.Winner.Version)
	}
	m.mu.Lock()
	known := m.fetch != nil && m.fetch.secrets == identity
	m.mu.Unlock()
	if known {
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
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fetch = &fetch{secrets: identity, request: p.declaration.Download.Request(values)}
	return nil
}

// download fetches, notes the outcome and wakes the resource.
func (p *pass) download(ctx context.Context, request download.Request) ([]byte, error) {
	maxAge := p.declaration.Download.MaxAge
	if maxAge > 0 {
		maxAge = max(maxAge, time.Second)
	}
	result, body, err := p.downloader.Fetch(ctx, request, maxAge)

	m := p.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	if f := m.fetch; f.request == request {
		f.pending, f.err, f.due = false, err, time.Time{}
		if err != nil {
			f.due = time.Now().Add(min(time.Second<<min(f.failures, 10), maxDownloadRetry))
			f.failures++
		} else if f.revision, f.failures = result.Revision, 0; maxAge > 0 {
			f.due = result.At.Add(maxAge)
		}
		p.ring(p.name, priorityNew)
	}
	return body, err
}
