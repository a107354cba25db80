package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/tools/manifests"
)

// maxInput is far above any set of manifests that a cluster would take in one apply.
const maxInput = 256 << 20

// inputExtensions are those of the files that are read from a folder.
var inputExtensions = []string{".json", ".yaml", ".yml", ".gz"}

func needsInput(_ *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return errors.New("name files or folders, or - for standard input")
	}
	return nil
}

func addNamespaceFlag(command *cobra.Command, namespace *string, otherwise string) {
	command.Flags().StringVarP(namespace, "namespace", "n", otherwise, "the namespace of manifests that name none")
}

// readFiles reads files, "-" for stdin, and the JSON, YAML and gzip files below folders that aren't hidden.
func readFiles(paths []string, stdin io.Reader) (files []manifests.File, err error) {
	add := func(name string, named bool, from io.Reader) error {
		content, err := io.ReadAll(io.LimitReader(from, maxInput+1))
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", name, err)
		case len(content) > maxInput:
			return fmt.Errorf("%s is larger than %d MiB", name, maxInput>>20)
		}
		files = append(files, manifests.File{Name: name, Content: content, Named: named})
		return nil
	}
	opened := map[string]bool{}
	open := func(name string, named bool) error {
		if opened[filepath.Clean(name)] {
			return nil
		}
		opened[filepath.Clean(name)] = true
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		return add(name, named, file)
	}

	for _, path := range paths {
		switch info, statErr := os.Stat(path); {
		case path == "-":
			err = add(manifests.Stdin, true, stdin)
		case statErr != nil || !info.IsDir():
			err = open(path, true)
		default:
			err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
				switch {
				case err != nil:
					return fmt.Errorf("%s: %w", path, err)
				case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
					return fs.SkipDir
				case entry.IsDir(), strings.HasPrefix(entry.Name(), "."), !slices.Contains(inputExtensions, strings.ToLower(filepath.Ext(name))):
					return nil
				}
				return open(filepath.Join(path, name), false)
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
