package download

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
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
	// An entry with one of these names deletes a file, or all of its directory, from the layers below.
	whiteoutPrefix = ".wh."
	opaqueWhiteout = ".wh..wh..opq"
	// maxSearched bounds the total size of the layers that are read for one file, both as sent and once decompressed.
	maxSearched = 64 << 20
)

var (
	errSearchTooLong = safeErrorf("the layers to search are larger than %d MiB", maxSearched>>20)
	errNoSuchFile    = safeError("the artifact has no such file")
	errNotInLayer    = errors.New("not in this layer")

	gzipMagic = []byte{0x1f, 0x8b}
	zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}
)

// A layerSearch looks for one file in the layers of a manifest.
type layerSearch struct {
	registry       registry
	slot           *slot
	path           string
	sent, unpacked int64
}

// find prefers a layer whose title is the file's path, and then the topmost archive that has the file.
func (s *layerSearch) find(ctx context.Context, layers []v1.Descriptor) ([]byte, error) {
	for _, layer := range slices.Backward(layers) {
		if cleanPath(layer.Annotations[titleAnnotation]) == s.path {
			return s.open(ctx, layer, s.readWhole)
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

// mayBeArchive relies mostly on a layer's title, because ORAS gives plain files a tar media type.
func mayBeArchive(layer v1.Descriptor) bool {
	title := layer.Annotations[titleAnnotation]
	return title == "" || strings.HasSuffix(string(layer.MediaType), "gzip") ||
		strings.HasSuffix(title, ".tar") || strings.HasSuffix(title, ".tar.gz") || strings.HasSuffix(title, ".tgz")
}

// open passes a layer to read, and returns read's result only if the layer matches its digest.
func (s *layerSearch) open(ctx context.Context, layer v1.Descriptor, read func(context.Context, io.Reader) ([]byte, error)) ([]byte, error) {
	hasher, err := v1.Hasher(layer.Digest.Algorithm)
	if err != nil {
		return nil, safeError("the manifest has a layer without a usable digest")
	}
	if layer.Size > maxSearched-s.sent {
		return nil, errSearchTooLong
	}
	resp, err := s.registry.request(ctx, http.MethodGet, "blobs", layer.Digest.String())
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	blob := io.TeeReader(countingReader{resp.Body, &s.sent}, hasher)
	data, outcome := read(ctx, blob)
	if outcome != nil && !errors.Is(outcome, errNotInLayer) {
		return nil, outcome
	}
	if _, err := io.Copy(io.Discard, blob); err != nil {
		return nil, err
	}
	if hex.EncodeToString(hasher.Sum(nil)) != layer.Digest.Hex {
		return nil, safeError("a layer does not match its digest")
	}
	return data, outcome
}

func (s *layerSearch) readWhole(ctx context.Context, r io.Reader) ([]byte, error) {
	return s.slot.read(ctx, r, maxBody, errTooLarge)
}

func (s *layerSearch) extract(ctx context.Context, blob io.Reader) (data []byte, _ error) {
	missing := errNotInLayer
	err := s.eachEntry(blob, func(header *tar.Header, content io.Reader) (done bool, err error) {
		switch name := cleanPath(header.Name); {
		case isWhiteoutFor(name, s.path):
			missing = errNoSuchFile
		case name != s.path:
		case header.Typeflag != tar.TypeReg:
			return true, safeError("the path is a directory or a link, not a file")
		default:
			missing = nil
			data, err = s.readWhole(ctx, content)
			return true, err
		}
		return false, nil
	})
	return data, cmp.Or(err, missing)
}

// eachEntry visits the entries of a layer until visit is done or fails. It returns errNotInLayer for a layer that is not an archive.
func (s *layerSearch) eachEntry(blob io.Reader, visit func(*tar.Header, io.Reader) (done bool, _ error)) error {
	stream, err := decompress(blob)
	if err != nil {
		return err
	}
	archive := tar.NewReader(countingReader{stream, &s.unpacked})
	for first := true; ; first = false {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case first && (errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)):
			return errNotInLayer
		case errors.Is(err, tar.ErrHeader):
			return safeError("a layer is a damaged archive")
		case err != nil:
			return err
		}
		if done, err := visit(header, archive); done || err != nil {
			return err
		}
	}
}

// decompress detects the format from the content, because tools disagree on media types.
func decompress(blob io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(blob)
	magic, err := buffered.Peek(len(zstdMagic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case bytes.HasPrefix(magic, gzipMagic):
		return gzip.NewReader(buffered)
	case bytes.HasPrefix(magic, zstdMagic):
		return nil, safeError("a layer is compressed with zstd; only tar and tar.gz are read")
	}
	return buffered, nil
}

// isWhiteoutFor reports whether entry is a whiteout that deletes file from the layers below.
func isWhiteoutFor(entry, file string) bool {
	dir, base := path.Split(entry)
	if base == opaqueWhiteout {
		return strings.HasPrefix(file, dir)
	}
	deleted, ok := strings.CutPrefix(base, whiteoutPrefix)
	return ok && strings.HasPrefix(file+"/", dir+deleted+"/")
}

func cleanPath(name string) string { return path.Clean("/" + name)[1:] }

// A countingReader adds to a total that all layers share, and fails once the total exceeds maxSearched.
type countingReader struct {
	io.Reader
	total *int64
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if *c.total += int64(n); *c.total > maxSearched {
		return 0, errSearchTooLong
	}
	return n, err
}
