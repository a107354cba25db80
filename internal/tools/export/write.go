package export

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

func requireEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if len(entries) > 0 {
		return fmt.Errorf("%s is not empty; export into a new folder", dir)
	}
	return err
}

// write overwrites nothing. kustomization.yaml is written last, so a folder that has that file is complete.
func (b *bundle) write(dir string) (err error) {
	var made []string
	defer func() {
		for _, name := range slices.Backward(made) {
			if err != nil {
				_ = os.Remove(name) // fails for a folder that someone else has put something in
			}
		}
	}()
	var makeFolder func(name string) error
	makeFolder = func(name string) error {
		if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) || name == filepath.Dir(name) {
			return err
		}
		if err := makeFolder(filepath.Dir(name)); err != nil {
			return err
		}
		if err := os.Mkdir(name, 0o755); err != nil {
			return err
		}
		made = append(made, name)
		return nil
	}
	makeFile := func(name string, content []byte) error {
		name = filepath.Join(dir, filepath.FromSlash(name))
		if err := makeFolder(filepath.Dir(name)); err != nil {
			return err
		}
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		made = append(made, name)
		_, err = file.Write(content)
		return errors.Join(err, file.Close())
	}

	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		if err := makeFile(name, b.files[name]); err != nil {
			return err
		}
	}
	kustomization, err := b.kustomization()
	if err != nil {
		return err
	}
	return makeFile("kustomization.yaml", kustomization)
}
