package main

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// epoch is the time of every file and image, so that the time of a build doesn't change its digest.
var epoch = time.Unix(0, 0).UTC()

// file is a regular file that anyone may read. Its path is relative, with slashes.
type file struct {
	path       string
	content    []byte
	executable bool
}

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

// tarOf returns a tar archive of the files and their folders, all of which belong to root.
func tarOf(files []file) ([]byte, error) {
	var archive bytes.Buffer
	w, written := tar.NewWriter(&archive), map[string]bool{}
	for _, f := range files {
		for i, c := range f.path {
			if folder := f.path[:i+1]; c == '/' && !written[folder] {
				written[folder] = true
				if err := w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: folder, Mode: 0o755, ModTime: epoch}); err != nil {
					return nil, err
				}
			}
		}
		if err := w.WriteHeader(&tar.Header{Name: f.path, Mode: int64(f.mode()), Size: int64(len(f.content)), ModTime: epoch}); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}

func writeFolder(folder string, files []file) error {
	for _, f := range files {
		path := filepath.Join(folder, f.path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, f.content, f.mode()); err != nil {
			return err
		}
	}
	return nil
}

func readFolder(folder string) (files []file, _ error) {
	root := os.DirFS(folder)
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(root, path)
		files = append(files, file{path: path, content: content})
		return err
	})
	return files, err
}
