package download

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const (
	titleAnnotation = "org.opencontainers.image.title"
	// maxSearched bounds all the layers read for one file, as sent and again as unpacked.
	maxSearched = 64 << 20
)

var (
	errSearchTooLong = problemf("the layers to search are larger than %d MiB", maxSearched>>20)
	errNoSuchFile    = problem("the artifact has no such file")
	errNotInLayer    = errors.New("not in this layer")

	gzipMagic = []byte{0x1f, 0x8b}
	zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}
)

// search looks for one file in the layers of a manifest.
type search struct {
	registry       registry
	slot           *slot
	path           string
	sent, unpacked int64
}

// through prefers a layer with the file's title, and then the topmost archive that has it.
func (s *search) through(ctx context.Context, layers []v1.Descriptor) ([]byte, error) {
	for _, layer := range slices.Backward(layers) {
		if cleanPath(layer.Annotations[titleAnnotation]) == s.path {
			return s.open(ctx, layer, s.whole)
		}
	}
	for _, layer := range slices.Backward(layers) {
		if !mayBeArchive(layer) {
			continue
		}
		if data, err := s.open(ctx, layer, s.extract); !errors.Is(err, errNotInLayer) {
			return data, err
		}
	}
	return nil, errNoSuchFile
}

// mayBeArchive goes by a layer's title first, because ORAS gives plain files a tar media type.
func mayBeArchive(layer v1.Descriptor) bool {
	title := layer.Annotations[titleAnnotation]
	return title == "" || strings.HasSuffix(string(layer.MediaType), "gzip") ||
		strings.HasSuffix(title, ".tar") || strings.HasSuffix(title, ".tar.gz") || strings.HasSuffix(title, ".tgz")
}

// open hands a layer to read, and believes the outcome only if the layer matches its digest.
func (s *search) open(ctx context.Context, layer v1.Descriptor, read func(context.Context, io.Reader) ([]byte, error)) ([]byte, error) {
	hasher, err := v1.Hasher(layer.Digest.Algorithm)
	if err != nil {
		return nil, problem("the manifest has a layer without a usable digest")
	}
	if layer.Size > maxSearched-s.sent {
		return nil, errSearchTooLong
	}
	resp, err := s.registry.request(ctx, http.MethodGet, "blobs", layer.Digest.String())
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	blob := io.TeeReader(metered{resp.Body, &s.sent}, hasher)
	data, outcome := read(ctx, blob)
	if outcome != nil && !errors.Is(outcome, errNotInLayer) {
		return nil, outcome
	}
	if _, err := io.Copy(io.Discard, blob); err != nil {
		return nil, err
	}
	if hex.EncodeToString(hasher.Sum(nil)) != layer.Digest.Hex {
		return nil, problem("a layer does not match its digest")
	}
	return data, outcome
}

func (s *search) whole(ctx context.Context, r io.Reader) ([]byte, error) {
	return s.slot.read(ctx, r, maxBody, errTooLarge)
}

func (s *search) extract(ctx context.Context, blob io.Reader) ([]byte, error) {
	stream, err := decompress(blob)
	if err != nil {
		return nil, err
	}
	archive := tar.NewReader(metered{stream, &s.unpacked})
	missing := errNotInLayer
	for first := true; ; first = false {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil, missing
		case first && (errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)):
			return nil, errNotInLayer // no archive at all
		case errors.Is(err, tar.ErrHeader):
			return nil, problem("a layer is a damaged archive")
		case err != nil:
			return nil, err
		}
		switch name := cleanPath(header.Name); {
		case hides(name, s.path):
			missing = errNoSuchFile
		case name != s.path:
		case header.Typeflag != tar.TypeReg:
			return nil, problem("the path is a directory or a link, not a file")
		default:
			return s.whole(ctx, archive)
		}
	}
}

// decompress goes by content, because tools disagree on media types.
func decompress(blob io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(blob)
	magic, err := buffered.Peek(len(zstdMagic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case bytes.HasPrefix(magic, gzipMagic):
		return gzip.NewReader(buffered)
	case bytes.HasPrefix(magic, zstdMagic):
		return nil, problem("a layer is compressed with zstd; only tar and tar.gz are read")
	}
	return buffered, nil
}

// hides reports whether entry is a whiteout that deletes file from the layers below.
func hides(entry, file string) bool {
	dir, base := path.Split(entry)
	if base == ".wh..wh..opq" {
		return strings.HasPrefix(file, dir)
	}
	deleted, ok := strings.CutPrefix(base, ".wh.")
	return ok && strings.HasPrefix(file+"/", dir+deleted+"/")
}

func cleanPath(name string) string { return path.Clean("/" + name)[1:] }

// metered fails once a total that spans layers passes maxSearched.
type metered struct {
	io.Reader
	total *int64
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if *m.total += int64(n); *m.total > maxSearched {
		return 0, errSearchTooLong
	}
	return n, err
}
