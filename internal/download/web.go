package download

import (
	"context"
	"net/http"
	"net/url"
)

// maxValidator bounds the stored ETag and Last-Modified, so that a server can't fill the cache with them.
const maxValidator = 256

// webFile is a file at a URL.
type webFile struct {
	network *guardedTransport
	url     *url.URL
	// token is a bearer token, or empty.
	token string
}

func newWebFile(network *guardedTransport, r Request) (origin, error) {
	u, ok := parseURL(r.URL)
	if !ok {
		return nil, safeError("the URL must start with http:// or https:// and name a host")
	}
	if r.User != "" || r.Password != "" {
		u.User = url.UserPassword(r.User, r.Password)
	}
	return webFile{network, u, r.Token}, nil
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
	// http.Client would send the URL's credentials too, but not after a redirect within the same server.
	if user := w.url.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	if w.token != "" {
		req.Header.Set("Authorization", "Bearer "+w.token)
	}
	// The ETag is preferred, because a date can't distinguish two changes in one second.
	switch {
	case known.etag != "":
		req.Header.Set("If-None-Match", known.etag)
	case known.lastModified != "":
		req.Header.Set("If-Modified-Since", known.lastModified)
	}
	resp, err := (&http.Client{Transport: w.network}).Do(req)
	if err != nil {
		return nil, version{}, err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusNotModified && (known.etag != "" || known.lastModified != ""):
		return nil, version{}, errUnchanged
	case resp.StatusCode != http.StatusOK:
		return nil, version{}, statusError(resp.StatusCode)
	case resp.ContentLength > int64(limit):
		return nil, version{}, tooLarge
	}
	data, err := slot.read(ctx, resp.Body, limit, tooLarge)
	return data, versionOf(resp), err
}

func versionOf(resp *http.Response) version {
	v := version{etag: resp.Header.Get("ETag")}
	// Last-Modified is ignored after a redirect, which may next lead to an older file that would count as not modified.
	if resp.Request.Response == nil {
		v.lastModified = resp.Header.Get("Last-Modified")
	}
	if len(v.etag)+len(v.lastModified) > maxValidator {
		return version{}
	}
	return v
}
