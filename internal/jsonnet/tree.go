package jsonnet

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
)

// These limits are for all of a program's archives together.
const (
	maxUnpackedBytes = 64 << 20
	maxEntries       = 20_000
	// maxLinks is how many links one path may lead through.
	maxLinks = 32
)

var (
	errTooLarge   = fmt.Errorf("the archives unpack to more than %d MiB or %d files", maxUnpackedBytes>>20, maxEntries)
	errNotArchive = errors.New("it is not a tar.gz archive, or is cut short; make it with tar -czf")
)

// budget is what further archives may still unpack to.
type budget struct{ bytes, entries int64 }

func newBudget() *budget { return &budget{maxUnpackedBytes, maxEntries} }

// tree is Files with their archives unpacked. Its paths start with the Prefix.
type tree struct {
	Files
	// id starts the id of each file.
	id      string
	content map[string][]byte
	// links has the target of each link, as a path from the top. jsonnet-bundler makes a link for each dependency.
	links map[string]string
}

func newTree(id string, files Files, b *budget) (*tree, error) {
	files.Prefix = belowTop(files.Prefix)
	t := &tree{Files: files, id: id, content: map[string][]byte{}, links: map[string]string{}}
	if files.Archive != nil {
		if err := t.unpack(files.Archive, b); err != nil {
			return nil, err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(files.Keys)) {
		if !isArchive(key) {
			continue
		}
		if err := t.unpack(files.Keys[key], b); err != nil {
			return nil, fmt.Errorf("key %s: %w", key, err)
		}
	}
	for key, content := range files.Keys {
		t.content[t.withPrefix(key)] = content
	}
	return t, nil
}

// belowTop cleans a path, and drops whatever would lead above the top.
func belowTop(name string) string { return path.Clean("/" + name)[1:] }

func (t *tree) withPrefix(name string) string { return path.Join(t.Prefix, belowTop(name)) }

func (t *tree) withoutPrefix(name string) string { return strings.TrimPrefix(name, t.Prefix+"/") }

func (t *tree) unpack(archive []byte, b *budget) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return errNotArchive
	}
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errNotArchive
		}
		if b.entries--; b.entries < 0 || header.Size > b.bytes {
			return errTooLarge
		}
		switch name := t.withPrefix(header.Name); {
		case strings.HasPrefix(path.Base(name), "._"): // the tar of macOS adds these for extended attributes
		case header.Typeflag == tar.TypeSymlink && !path.IsAbs(header.Linkname):
			t.links[name] = path.Join(path.Dir(name), header.Linkname)
		case header.Typeflag == tar.TypeLink:
			t.links[name] = t.withPrefix(header.Linkname)
		case header.Typeflag == tar.TypeReg:
			b.bytes -= header.Size
			t.content[name] = make([]byte, header.Size)
			if _, err := io.ReadFull(entries, t.content[name]); err != nil {
				return errNotArchive
			}
		}
	}
}

// read returns a file's content, following links.
func (t *tree) read(name string) (_ []byte, found bool) {
	name = path.Clean(name)
	for range maxLinks {
		if content, found := t.content[name]; found {
			return content, true
		}
		link := name
		for t.links[link] == "" && link != path.Dir(link) {
			link = path.Dir(link)
		}
		if t.links[link] == "" {
			break
		}
		name = path.Join(t.links[link], name[len(link):])
	}
	return nil, false
}

// onlyDirectory returns the directory at the top that holds all files, or "" if there is none.
func (t *tree) onlyDirectory() (only string) {
	for name := range t.content {
		top, _, nested := strings.Cut(name, "/")
		if !nested || only != "" && top != only {
			return ""
		}
		only = top
	}
	return only
}
