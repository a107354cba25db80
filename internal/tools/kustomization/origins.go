package kustomization

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	kubeyaml "sigs.k8s.io/yaml"
)

// recordingDisk remembers each file that kustomize reads. It also has the top kustomization ask for origin annotations,
// which name the file of each manifest. Nothing on the disk is changed.
type recordingDisk struct {
	filesys.FileSystem
	// root is the absolute path of dir, which is as the user typed it.
	root, dir string
	read      map[string][]byte
	lastRead  string
	// wantsOrigins means that the kustomization asks for those annotations itself, so they stay.
	wantsOrigins bool
}

func (d *recordingDisk) ReadFile(path string) ([]byte, error) {
	content, err := d.FileSystem.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d.read[path], d.lastRead = content, path
	if filepath.Dir(path) != d.root || !isKustomizationFile(path) {
		return content, nil
	}
	var top types.Kustomization
	if invalid := top.Unmarshal(content) != nil || top.CheckEmpty() != nil; invalid {
		return content, nil // kustomize reads it next, and says what is wrong
	}
	if d.wantsOrigins = slices.Contains(top.BuildMetadata, types.OriginAnnotations); !d.wantsOrigins {
		top.BuildMetadata = append(top.BuildMetadata, types.OriginAnnotations)
	}
	return kubeyaml.Marshal(top)
}

func isKustomizationFile(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// shown returns an absolute path as it would be typed beside dir.
func (d *recordingDisk) shown(path string) string {
	relative, err := filepath.Rel(d.root, path)
	if err != nil {
		return path
	}
	return filepath.Join(d.dir, relative)
}

// keyFiles goes by content, because kustomize doesn't say where a key came from. Of several files with that content
// it prefers the one that the generator in origin lists, then one that is named as the key, and then one below origin's folder.
func (d *recordingDisk) keyFiles(r *resource.Resource, origin string) map[string]string {
	folder, listed := filepath.Dir(origin), sync.OnceValue(func() map[string]string { return d.listedFiles(r, origin) })
	contents := map[string][]byte{}
	for key, text := range r.GetDataMap() {
		if contents[key] = []byte(text); r.GetKind() == "Secret" {
			contents[key], _ = base64.StdEncoding.DecodeString(text) // a key that isn't base64 came from no file
		}
	}
	for key, text := range r.GetBinaryDataMap() {
		contents[key], _ = base64.StdEncoding.DecodeString(text)
	}

	files, paths := map[string]string{}, slices.Sorted(maps.Keys(d.read))
	for key, content := range contents {
		best, equal := -1, slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return len(content) == 0 || !bytes.Equal(d.read[path], content) })
		for _, path := range equal {
			score := 0
			if len(equal) > 1 && path == listed()[key] {
				score += 4
			}
			if filepath.Base(path) == key {
				score += 2
			}
			if strings.HasPrefix(path, folder+string(filepath.Separator)) {
				score++
			}
			if score > best {
				best, files[key] = score, d.shown(path)
			}
		}
	}
	return files
}

// listedFiles returns the RealPath of the file that an object's generator lists for each key. It finds the generator as lineOf does.
func (d *recordingDisk) listedFiles(r *resource.Resource, origin string) map[string]string {
	var generators []types.GeneratorArgs
	var fields map[string]json.RawMessage
	if !isKustomizationFile(origin) || kubeyaml.Unmarshal(d.read[origin], &fields) != nil {
		return nil
	}
	field := "configMapGenerator"
	if r.GetKind() == "Secret" {
		field = "secretGenerator"
	}
	_ = json.Unmarshal(fields[field], &generators) // kustomize has just parsed it
	var found types.GeneratorArgs
	for _, generator := range generators {
		if len(generator.Name) > len(found.Name) && strings.Contains(r.GetName(), generator.Name) {
			found = generator
		}
	}
	listed := map[string]string{}
	for _, source := range found.FileSources {
		key, file, hasKey := strings.Cut(source, "=")
		if !hasKey {
			key, file = filepath.Base(source), source
		}
		listed[key] = RealPath(filepath.Join(filepath.Dir(origin), file))
	}
	return listed
}

// lineOf returns the line at which a file has a manifest or its generator, or 0. Overlays
// add prefixes and suffixes to a name, so it takes the longest name that is part of the built one.
func lineOf(file []byte, r *resource.Resource, generated bool) (line int) {
	var documents []yaml.Node
	_ = yaml.Load(file, &documents, yaml.WithAllDocuments()) // kustomize has just parsed it
	longest := 0
	consider := func(node, name *yaml.Node) {
		if len(name.Value) > longest && strings.Contains(r.GetName(), name.Value) {
			line, longest = node.Line, len(name.Value)
		}
	}
	for _, document := range documents {
		for _, root := range document.Content {
			if generated {
				for _, generator := range child(root, strings.ToLower(r.GetKind()[:1])+r.GetKind()[1:]+"Generator").Content {
					consider(generator, child(generator, "name"))
				}
				continue
			}
			for _, manifest := range append([]*yaml.Node{root}, child(root, "items").Content...) {
				if child(manifest, "kind").Value == r.GetKind() {
					consider(manifest, child(child(manifest, "metadata"), "name"))
				}
			}
		}
	}
	return line
}

// child returns an empty node if the mapping lacks the key.
func child(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if mapping.Kind == yaml.MappingNode && pair[0].Value == key {
			return pair[1]
		}
	}
	return &yaml.Node{}
}
