package pull

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/pmezard/go-difflib/difflib"

	"hashboard.dev/hashboard/internal/tools/textedit"
)

// A file is a source file, as it was read and with the changes made so far.
type file struct {
	path              string
	original, content []byte
}

// files has each file that was opened, by its path.
type files map[string]*file

func (f files) open(path string) (*file, error) {
	if f[path] == nil {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		f[path] = &file{path, content, content}
	}
	return f[path], nil
}

func (f files) changed() (changed []*file) {
	for _, path := range slices.Sorted(maps.Keys(f)) {
		if !bytes.Equal(f[path].original, f[path].content) {
			changed = append(changed, f[path])
		}
	}
	return changed
}

// dropConflicting undoes every change to a file in which any resource has a conflict.
func (f files) dropConflicting(targets []*target) {
	for _, conflicting := range targets {
		if conflicting.Result != Conflict || conflicting.File == "" {
			continue
		}
		f[conflicting.File].content = f[conflicting.File].original
		for _, t := range targets {
			if t.Result == Pulled && t.File == conflicting.File {
				t.finish(Conflict, fmt.Sprintf("%s has a conflict in the same file; to pull this edit alone, name this resource", conflicting.Identity))
			}
		}
	}
}

// diffs returns a unified diff of each changed file.
func (f files) diffs() (diffs []string) {
	lines := func(content []byte) []string {
		text, _, _ := textedit.Decode(content) // it has been decoded before
		return difflib.SplitLines(string(bytes.TrimSuffix(text, []byte("\n"))))
	}
	for _, changed := range f.changed() {
		diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{ // it writes to memory
			A: lines(changed.original), B: lines(changed.content), FromFile: changed.path, ToFile: changed.path, Context: 3,
		})
		diffs = append(diffs, diff)
	}
	return diffs
}

// write prepares every file beside its original before it replaces any, so that a full disk leaves them all as they were.
func (f files) write() error {
	var prepared []textedit.Replacement
	for _, changed := range f.changed() {
		replacement, err := changed.prepare()
		if err != nil {
			return fmt.Errorf("writing %s: %w; nothing was written", changed.path, err)
		}
		defer replacement.Discard()
		prepared = append(prepared, replacement)
	}
	for _, replacement := range prepared {
		if err := replacement.Commit(); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) prepare() (textedit.Replacement, error) {
	if now, err := os.ReadFile(f.path); err != nil || !bytes.Equal(now, f.original) {
		return textedit.Replacement{}, errors.New("it has changed since it was read; pull again")
	}
	return textedit.Prepare(f.path, f.content)
}
