package download

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"hashboard.dev/hashboard/internal/render"
)

const (
	manifestTypes = string(types.OCIManifestSchema1 + "," + types.OCIImageIndex + "," +
		types.DockerManifestSchema2 + "," + types.DockerManifestList)
	maxManifest = smallBody
	// A manifest of empty objects would take fifty times its size once decoded.
	maxManifestObjects = 8192
)

var errManifestTooLarge = safeErrorf("the manifest is larger than %d MiB or has too many entries", maxManifest>>20)

// artifact is a file in an OCI artifact or image.
type artifact struct {
	network *guardedTransport
	ref     name.Reference
	base    *url.URL
	auth    authn.Authenticator
	// path is "" for all files.
	path string
}

func newArtifact(network *guardedTransport, r Request) (origin, error) {
	ref, err := r.reference()
	if err != nil {
		return nil, err
	}
	repo := ref.Context()
	auth, err := credentials(r.DockerConfig, repo)
	if err != nil {
		return nil, err
	}
	base := &url.URL{Scheme: "https", Host: repo.RegistryStr(), Path: "/v2/" + repo.RepositoryStr()}
	if r.PlainHTTP {
		base.Scheme = "http"
	}
	return artifact{network, ref, base, auth, cleanPath(r.OCIPath)}, nil
}

func (a artifact) host() string { return hostPort(a.base) }

func (a artifact) get(ctx context.Context, slot *slot, known version) ([]byte, version, error) {
	reg, err := login(ctx, a.network, a.ref.Context(), a.base, a.auth)
	if err != nil {
		return nil, version{}, err
	}
	if known.id != "" && reg.digest(ctx, a.ref.Identifier()) == known.id {
		return nil, version{}, errUnchanged
	}
	m, digest, err := reg.manifest(ctx, slot, a.ref.Identifier())
	if err != nil {
		return nil, version{}, err
	}
	if digest == known.id {
		return nil, version{}, errUnchanged
	}
	if len(m.Manifests) > 0 {
		if m, _, err = reg.manifest(ctx, slot, chooseManifest(m.Manifests).Digest.String()); err != nil {
			return nil, version{}, err
		}
	}
	search := &layerSearch{registry: reg, slot: slot, path: a.path}
	read := search.find
	if a.path == "" {
		read = search.allFiles
	}
	data, err := read(ctx, m.Layers)
	return data, version{id: digest}, err
}

// manifest is an image manifest or an index.
type manifest struct {
	Layers    []v1.Descriptor `json:"layers"`
	Manifests []v1.Descriptor `json:"manifests"`
}

// digest gets a manifest's digest with HEAD, which doesn't count against pull quotas. It returns "" on failure, because
// the GET that follows reports the error.
func (r registry) digest(ctx context.Context, id string) string {
	resp, err := r.request(ctx, http.MethodHead, "manifests", id)
	if err != nil {
		return ""
	}
	defer resp.Body.Close()
	return resp.Header.Get("Docker-Content-Digest")
}

// manifest downloads the manifest for a tag or a digest, and returns it with its digest.
func (r registry) manifest(ctx context.Context, slot *slot, id string) (manifest, string, error) {
	resp, err := r.request(ctx, http.MethodGet, "manifests", id)
	if err != nil {
		return manifest{}, "", err
	}
	defer resp.Body.Close()
	data, err := slot.read(ctx, resp.Body, maxManifest, errManifestTooLarge)
	if err != nil {
		return manifest{}, "", err
	}
	digest := render.Digest(data)
	var m manifest
	switch {
	case strings.Contains(id, ":") && id != digest:
		return manifest{}, "", safeError("the manifest does not match its digest")
	// Counting commas too catches lists of null.
	case bytes.Count(data, []byte("{")) > maxManifestObjects, bytes.Count(data, []byte(",")) > 4*maxManifestObjects:
		return manifest{}, "", errManifestTooLarge
	case json.Unmarshal(data, &m) != nil:
		return manifest{}, "", safeError("the manifest is malformed")
	}
	return m, digest, nil
}

// chooseManifest returns an index's first entry that is not an attestation. It ignores the operator's own platform, so
// that every replica reads the same file.
func chooseManifest(entries []v1.Descriptor) v1.Descriptor {
	first := slices.IndexFunc(entries, func(e v1.Descriptor) bool { return e.Platform == nil || e.Platform.OS != "unknown" })
	return entries[max(first, 0)]
}
