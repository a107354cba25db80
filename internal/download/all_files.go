package download

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

const maxPathBytes = 1024

// A layerMerge writes the files of a manifest's layers to one archive. It takes the topmost layer first.
type layerMerge struct {
	*layerSearch
	archive *tar.Writer
	// hidden has the paths that the layers above have written or deleted. Each hides what is below it too.
	hidden sets.Set[string]
	// written counts the files' bytes. A sparse file can have far more of them than its layer.
	written *int64
}

// allFiles returns the files of all layers as a tar.gz archive.
func (s *layerSearch) allFiles(ctx context.Context, layers []v1.Descriptor) ([]byte, error) {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		packed, _ := gzip.NewWriterLevel(writer, gzip.BestSpeed) // it fails only for an unknown level
		m := layerMerge{s, tar.NewWriter(packed), sets.New[string](), new(int64)}
		writer.CloseWithError(m.write(ctx, layers, packed))
	}()
	return s.readWhole(ctx, reader)
}

func (m layerMerge) write(ctx context.Context, layers []v1.Descriptor, packed io.Closer) error {
	for _, layer := range slices.Backward(layers) {
		_, err := m.open(ctx, layer, func(_ context.Context, blob io.Reader) ([]byte, error) {
			if mayBeArchive(layer) {
				return nil, m.addArchive(blob)
			}
			file := &tar.Header{Typeflag: tar.TypeReg, Name: cleanPath(layer.Annotations[titleAnnotation]), Size: layer.Size}
			defer m.hidden.Insert(file.Name)
			return nil, m.add(file, blob)
		})
		if err != nil && !errors.Is(err, errNotInLayer) {
			return err
		}
	}
	return errors.Join(m.archive.Close(), packed.Close())
}

func (m layerMerge) addArchive(blob io.Reader) error {
	var hides []string
	err := m.eachEntry(blob, func(header *tar.Header, content io.Reader) (bool, error) {
		name := cleanPath(header.Name)
		directory, base := path.Split(name)
		switch deleted, isWhiteout := strings.CutPrefix(base, whiteoutPrefix); {
		case base == opaqueWhiteout:
			hides = append(hides, path.Clean(directory))
		case isWhiteout:
			hides = append(hides, directory+deleted)
		case slices.Contains([]byte{tar.TypeReg, tar.TypeSymlink, tar.TypeLink}, header.Typeflag):
			hides = append(hides, name)
			return false, m.add(&tar.Header{Typeflag: header.Typeflag, Name: name, Linkname: header.Linkname, Size: header.Size}, content)
		}
		return false, nil
	})
	m.hidden.Insert(hides...)
	return err
}

// add writes an entry, unless a layer above hides it.
func (m layerMerge) add(header *tar.Header, content io.Reader) error {
	if len(header.Name) > maxPathBytes {
		return safeErrorf("a layer has a path of more than %d bytes", maxPathBytes)
	}
	for name := header.Name; ; name = path.Dir(name) {
		if m.hidden.Has(name) {
			return nil
		} else if name == "." {
			break
		}
	}
	if err := m.archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(m.archive, countingReader{content, m.written})
	return err
}
