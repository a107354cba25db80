package download

import (
	"context"
	"net/http"
	"net/url"
)

// maxValidator keeps a server from filling the cache with headers.
const maxValidator = 256

// webFile is a file at a URL.
type webFile struct {
	network *network
	url     *url.URL
	// token is a bearer token, or empty.
	token string
}

func newWebFile(n *network, r Request) (origin, error) {
	u, ok := parseURL(r.URL)
	if !ok {
		return nil, problem("the URL must start with http:// or https:// and name a host")
	}
	if r.User != "" || r.Password != "" {
		u.User = url.UserPassword(r.User, r.Password)
	}
	return webFile{n, u, r.Token}, nil
}

func (w webFile) host() string { return hostPort(w.url) }

func (w webFile) get(ctx context.Context, slot *slot, known version) ([]byte, version, error) {
	return w.getUpTo(ctx, slot, known, maxBody, errTooLarge)
}

func (w webFile) getUpTo(ctx context.Context, slot *slot, known version, limit int, tooLarge error) ([]byte, version, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, w.url.String(), nil)
	if err != nil {
		return nil, version{}, err
	}
	// The client would do this too, but not again after a redirect within the server.
	if user := w.url.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	if w.token != "" {
		req.Header.Set("Authorization", "Bearer "+w.token)
	}
	// Only one of the two: a date cannot tell apart two changes in one second.
	conditional := true
	switch {
	case known.etag != "":
		req.Header.Set("If-None-Match", known.etag)
	case known.lastModified != "":
		req.Header.Set("If-Modified-Since", known.lastModified)
	default:
		conditional = false
	}
	resp, err := (&http.Client{Transport: w.network}).Do(req)
	if err != nil {
		return nil, version{}, err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusNotModified && conditional:
		return nil, version{}, errUnchanged
	case resp.StatusCode != http.StatusOK:
		return nil, version{}, statusProblem(resp.StatusCode)
	case resp.ContentLength > int64(limit):
		return nil, version{}, tooLarge
	}
	data, err := slot.read(ctx, resp.Body, limit, tooLarge)
	return data, versionOf(resp), err
}

func versionOf(resp *http.Response) version {
	v := version{etag: resp.Header.Get("ETag")}
	// A redirect may lead to an older file next time, which would count as not modified.
	if resp.Request.Response == nil {
		v.lastModified = resp.Header.Get("Last-Modified")
	}
	if len(v.etag)+len(v.lastModified) > maxValidator {
		return version{}
	}
	return v
}
