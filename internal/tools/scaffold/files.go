package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"hashboard.dev/hashboard/internal/tools/textedit"
)

// newFiles writes files in a folder, and can take all of that back.
type newFiles struct {
	dir     string
	written []string
	undo    []func() error
}

func (f *newFiles) create(name string, content []byte) error {
	path := filepath.Join(f.dir, name)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is not overwritten; move it, or rename the file that you are adding", path)
	} else if err != nil {
		return err
	}
	f.written, f.undo = append(f.written, path), append(f.undo, func() error { return os.Remove(path) })
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func (f *newFiles) edit(path string, change func([]byte) ([]byte, error)) error {
	before, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	after, err := change(before)
	if err != nil {
		return err
	}
	if err := replace(path, after); err != nil {
		return err
	}
	f.written, f.undo = append(f.written, path), append(f.undo, func() error { return replace(path, before) })
	return nil
}

func replace(path string, content []byte) error {
	replacement, err := textedit.Prepare(path, content)
	if err != nil {
		return err
	}
	defer replacement.Discard()
	return replacement.Commit()
}

// undoIf is deferred, with the address of the caller's error.
func (f *newFiles) undoIf(err *error) {
	if *err != nil {
		for _, undo := range slices.Backward(f.undo) {
			*err = errors.Join(*err, undo())
		}
	}
}
