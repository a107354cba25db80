package jsonnet

import (
	"archive/tar"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/render"
)

// Published mixins have their own licences, so they come from a folder. See docs/testing.md.
func TestMixinsRenderAsByTheCommand(t *testing.T) {
	dir := os.Getenv("HASHBOARD_JSONNET")
	if dir == "" {
		t.Skip("HASHBOARD_JSONNET names no folder of Jsonnet programs")
	}
	g := NewWithT(t)
	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	g.Expect(archive.AddFS(os.DirFS(dir))).To(Succeed())
	g.Expect(archive.Close()).To(Succeed())
	own := Files{Origin: dir, Archive: render.Gzip(files.Bytes())}

	programs, _ := filepath.Glob(filepath.Join(dir, "*.jsonnet"))
	g.Expect(programs).NotTo(BeEmpty())
	for _, program := range programs {
		name := filepath.Base(program)
		t.Run(name, func(t *testing.T) {
			g, command := NewWithT(t), exec.CommandContext(t.Context(), "jsonnet", "-J", vendor, name)
			command.Dir, command.Stderr = dir, t.Output()
			want, err := command.Output()
			g.Expect(err).NotTo(HaveOccurred())
			got, err := Evaluate(t.Context(), Program{Own: own, Main: name})
			g.Expect(got.Bytes, err).To(MatchJSON(want))
			g.Expect(render.Render(got, render.Options{DefaultUID: "mixin"})).Error().NotTo(HaveOccurred())
		})
	}
}
