// Package kustomization builds a kustomization with kustomize's own library, and tells which file each part of the result came from.
package kustomization

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// Object is one manifest of a build.
type Object struct {
	YAML []byte
	// File has the manifest or its generator, at Line. For an object from a remote base it is the kustomization that was built, and Line is 0.
	File string
	Line int
	// KeyFiles names the file that each key was generated from. It lacks the keys that are literals, or that a patch has changed.
	KeyFiles map[string]string
	// Source is the content of File, if Line is known.
	Source []byte

	id resid.ResId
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

// Result is the outcome of one build.
type Result struct {
	Dir string
	// Objects is empty if Err is set.
	Objects  []Object
	Err      *Problem
	Warnings []Problem
	// Read has the RealPath of each file that kustomize has read.
	Read []string
}

// Failure returns Err as an error that names the folder, or nil.
func (r Result) Failure() error {
	if r.Err == nil {
		return nil
	}
	return fmt.Errorf("building %s: %w", r.Dir, r.Err)
}

// Overlaps reports whether two builds have an object of the same name, or one that is made from the same manifest.
func (r Result) Overlaps(other Result) bool {
	return slices.ContainsFunc(r.Objects, func(mine Object) bool {
		return slices.ContainsFunc(other.Objects, func(theirs Object) bool {
			// Applications that are applied together often declare the Namespace that they share.
			return mine.id.Kind != "Namespace" && (mine.id == theirs.id || mine.Line > 0 && mine.Line == theirs.Line && mine.File == theirs.File)
		})
	})
}

// Build returns what `kustomize build dir` prints. Paths are relative to the working directory if dir is.
func Build(dir string, options ...Option) ([]Object, error) {
	result := Run(dir, options...)
	return result.Objects, result.Failure()
}

// Run is Build for a caller that also wants kustomize's warnings, and the position of an error.
// Remote bases are fetched as kustomize does, with git or HTTP. Neither Helm nor a plugin is run.
func Run(dir string, options ...Option) Result {
	if FileIn(dir) == "" {
		return Result{Dir: dir, Err: &Problem{File: dir, Message: "it has no kustomization.yaml"}}
	}
	settings := &krusty.Options{Reorder: krusty.ReorderOptionUnspecified, LoadRestrictions: types.LoadRestrictionsRootOnly, PluginConfig: types.DisabledPluginConfig()}
	for _, option := range options {
		option(settings)
	}
	disk := &recordingDisk{FileSystem: filesys.MakeFsOnDisk(), root: RealPath(dir), dir: dir, read: map[string][]byte{}}
	result := Result{Dir: dir}
	var err error
	logged := captureLog(func() { result.Objects, err = disk.build(settings) })
	result.Warnings, result.Read = disk.warnings(logged), slices.Sorted(maps.Keys(disk.read))

	const aboutComponents = "a Component is a part of other kustomizations, so name one that lists it under components"
	switch {
	case err != nil:
		if result.Objects, result.Err = nil, disk.explain(err); isComponent(dir) {
			result.Err.Message += "; " + aboutComponents
		}
	case len(result.Objects) == 0 && isComponent(dir):
		result.Err = &Problem{File: FileIn(dir), Message: "it builds nothing by itself; " + aboutComponents}
	}
	return result
}

func (d *recordingDisk) build(settings *krusty.Options) (objects []Object, err error) {
	defer func() {
		if cause := recover(); cause != nil { // kustomize panics on some malformed input
			err = fmt.Errorf("kustomize failed: %v", cause)
		}
	}()
	built, err := krusty.MakeKustomizer(settings).Run(d, d.root)
	if err != nil {
		return nil, err
	}
	objects = make([]Object, built.Size())
	for i, r := range built.Resources() {
		if objects[i], err = d.objectOf(r); err != nil {
			return nil, err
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
	object.File, object.id = FileIn(d.dir), r.CurId()
	if origin != nil && origin.Repo == "" && !strings.Contains(origin.Path, ":/") {
		file, generated := filepath.Join(d.root, origin.Path+origin.ConfiguredIn), origin.ConfiguredIn != ""
		object.File, object.Line, object.Source = d.shown(file), lineOf(d.read[file], r, generated), d.read[file]
		if slices.Contains([]string{"ConfigMap", "Secret"}, r.GetKind()) {
			object.KeyFiles = d.keyFiles(r, file)
		}
	}
	object.YAML, err = r.AsYAML()
	return object, err
}
