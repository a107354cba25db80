package textedit

import (
	"errors"
	"os"
	"path/filepath"
)

// Replacement is a file's new content, in a temporary file beside it. It is renamed over the
// file only once it is complete, so that a full disk can't leave the file empty.
type Replacement struct{ temporary, path string }

// Prepare writes the replacement for the file at path, or for the file that path links to, with the same permissions.
func Prepare(path string, content []byte) (Replacement, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return Replacement{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return Replacement{}, err
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".hashboard-*")
	if err != nil {
		return Replacement{}, err
	}
	replacement := Replacement{temporary.Name(), path}
	_, err = temporary.Write(content)
	if err = errors.Join(err, temporary.Chmod(info.Mode().Perm()), temporary.Sync(), temporary.Close()); err != nil {
		replacement.Discard()
	}
	return replacement, err
}

// Commit replaces the file.
func (r Replacement) Commit() error { return os.Rename(r.temporary, r.path) }

// Discard removes the temporary file. After Commit there is none, so Discard can be deferred.
func (r Replacement) Discard() { _ = os.Remove(r.temporary) }
