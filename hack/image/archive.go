package main

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// writeArchive writes an OCI image layout as a tar archive. It replaces the destination only once the archive is complete.
func writeArchive(destination string, tag name.Tag, index v1.ImageIndex) error {
	if err := os.MkdirAll(filepath.Dir(destination), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(destination), ".image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)

	folder, err := layout.Write(work, empty.Index)
	if err != nil {
		return err
	}
	// The kubelet asks for hashboard:dev as docker.io/library/hashboard:dev, and containerd compares names as text.
	fullName := tag.Name()
	if tag.RegistryStr() == name.DefaultRegistry {
		fullName = strings.TrimPrefix(fullName, "index.")
	}
	names := map[string]string{"io.containerd.image.name": fullName, "org.opencontainers.image.ref.name": fullName}
	if err := folder.AppendIndex(index, layout.WithAnnotations(names)); err != nil {
		return err
	}
	files, err := readFolder(work)
	if err != nil {
		return err
	}
	manifest, err := dockerManifest(fullName, index)
	if err != nil {
		return err
	}
	archive, err := tarOf(append(files, file{path: "manifest.json", content: manifest}))
	if err != nil {
		return err
	}
	staged := filepath.Join(work, "image.tar")
	if err := os.WriteFile(staged, archive, 0o644); err != nil {
		return err
	}
	return os.Rename(staged, destination)
}

// dockerManifest is what Docker reads if it doesn't use containerd's image store. That format has one
// image for each name, so it lists the first platform alone.
func dockerManifest(fullName string, index v1.ImageIndex) ([]byte, error) {
	platforms, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	image, err := index.Image(platforms.Manifests[0].Digest)
	if err != nil {
		return nil, err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	blob := func(d v1.Descriptor) string { return path.Join("blobs", d.Digest.Algorithm, d.Digest.Hex) }
	entry := tarball.Descriptor{Config: blob(manifest.Config), RepoTags: []string{fullName}}
	for _, layer := range manifest.Layers {
		entry.Layers = append(entry.Layers, blob(layer))
	}
	return json.Marshal(tarball.Manifest{entry})
}
