// Package kustomization builds a kustomization with kustomize's own library, and tells which file each part of the result came from.
package kustomization

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// Object is one manifest of a build.
type Object struct {
	YAML []byte
	// File has the manifest or its generator, at Line. For an object from a remote base it is the kustomization that was built, and Line is 0.
	File string
	Line int
	// KeyFiles names the file that each key was generated from. It lacks the keys that are literals, or that a patch has changed.
	KeyFiles map[string]string
}

// FileIn returns the path of the kustomization file in a folder, or "".
func FileIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// Build returns what `kustomize build dir` prints with default flags. Paths are relative to the working directory if dir is.
func Build(dir string) ([]Object, error) {
	disk := &recordingDisk{FileSystem: filesys.MakeFsOnDisk(), read: map[string][]byte{}}
	root, _, err := disk.CleanedAbs(dir)
	if err != nil {
		return nil, err
	}
	disk.root, disk.dir = root.String(), dir
	built, err := krusty.MakeKustomizer(&krusty.Options{
		Reorder: krusty.ReorderOptionUnspecified, LoadRestrictions: types.LoadRestrictionsRootOnly, PluginConfig: types.DisabledPluginConfig(),
	}).Run(disk, disk.root)
	if err != nil {
		return nil, fmt.Errorf("building %s: %w", dir, err)
	}

	objects := make([]Object, built.Size())
	for i, r := range built.Resources() {
		if objects[i], err = disk.objectOf(r); err != nil {
			return nil, fmt.Errorf("building %s: %w", dir, err)
		}
	}
	return objects, nil
}

func (d *recordingDisk) objectOf(r *resource.Resource) (object Object, err error) {
	origin, err := r.GetOrigin()
	if err != nil {
		return object, err
	}
	if !d.wantsOrigins {
		if err := r.SetOrigin(nil); err != nil {
			return object, err
		}
	}
	object.File = FileIn(d.dir)
	if origin != nil && origin.Repo == "" {
		file, generated := filepath.Join(d.root, origin.Path+origin.ConfiguredIn), origin.ConfiguredIn != ""
		object.File, object.Line = d.shown(file), lineOf(d.read[file], r, generated)
		if slices.Contains([]string{"ConfigMap", "Secret"}, r.GetKind()) {
			object.KeyFiles = d.keyFiles(r, filepath.Dir(file))
		}
	}
	object.YAML, err = r.AsYAML()
	return object, err
}
