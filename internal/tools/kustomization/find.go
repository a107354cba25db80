package kustomization

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
)

// Tree is the kustomizations below a folder.
type Tree struct {
	// Folders has every folder with a kustomization file.
	Folders []string
	// Tops has those that no other one includes, apart from Components.
	Tops []string
}

// Find looks for kustomizations at any depth, except in hidden folders.
func Find(dir string) (tree Tree, _ error) {
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch folder := filepath.Join(dir, name); {
		case err != nil || !entry.IsDir():
			return err
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case FileIn(folder) != "":
			tree.Folders = append(tree.Folders, folder)
		}
		return nil
	})
	// The paths are absolute because a kustomization may reach a folder by way of one above dir.
	included := map[string]bool{}
	for _, folder := range tree.Folders {
		k := readLeniently(folder)
		for _, path := range slices.Concat(k.Resources, k.Components, k.Generators, k.Transformers, k.Validators) {
			included[RealPath(filepath.Join(folder, path))] = true
		}
	}
	for _, folder := range tree.Folders {
		if !included[RealPath(folder)] && !isComponent(folder) {
			tree.Tops = append(tree.Tops, folder)
		}
	}
	return tree, err
}

// RealPath returns an absolute path without symbolic links, or "" if there is no such file.
func RealPath(path string) string {
	absolute, _ := filepath.Abs(path) // EvalSymlinks fails too if this does
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved
}

// readLeniently returns an empty kustomization for a file that is invalid. Building it says what is wrong.
func readLeniently(folder string) (k types.Kustomization) {
	if content, err := os.ReadFile(FileIn(folder)); err == nil && k.Unmarshal(content) == nil {
		k.FixKustomization()
	}
	return k
}

func isComponent(folder string) bool { return readLeniently(folder).Kind == types.ComponentKind }
