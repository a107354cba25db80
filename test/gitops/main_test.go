// Package gitops tests what Hashboard ships for kustomize, Argo CD and Flux. kustomize, the API
// server and the operator are real. Argo CD and Flux are not: their health checks run on their
// own libraries, and their order of applying and pruning is replayed.
package gitops

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
)

func TestMain(m *testing.M) { Main(m, cluster.Options{ControllerManager: true}) }

type object = unstructured.Unstructured

func shipped(path string) string { return filepath.Join(cluster.Root(), path) }

func read(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return content
}

// project writes a user's repository, with a copy of config/component in its folder hashboard.
func project(t *testing.T, files map[string]string) string {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.CopyFS(filepath.Join(dir, "hashboard"), os.DirFS(shipped("config/component")))).To(Succeed())
	for name, content := range files {
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}
	return dir
}

func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var stderr strings.Builder
	command := exec.Command(program, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), stderr.String())
	return output
}

// build runs the real kustomize.
func build(t *testing.T, dir string) []*object {
	t.Helper()
	return decode(t, run(t, cluster.Tool("kustomize"), "build", dir))
}

func decode(t *testing.T, manifests []byte) (objects []*object) {
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests))
	for {
		next := &object{}
		err := decoder.Decode(next)
		if errors.Is(err, io.EOF) {
			return objects
		}
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		objects = append(objects, next)
	}
}

func id(o *object) string { return o.GetKind() + "/" + o.GetName() }

// find returns the object whose id starts with prefix.
func find(t *testing.T, objects []*object, prefix string) *object {
	t.Helper()
	for _, o := range objects {
		if strings.HasPrefix(id(o), prefix) {
			return o
		}
	}
	t.Fatalf("no %s", prefix)
	return nil
}

// manifest is a document of one of our kinds.
func manifest(kind, name, spec string) string {
	return "---\n{apiVersion: hashboard.dev/v1beta1, kind: " + kind + ", metadata: {name: " + name + "}, spec: " + spec + "}\n"
}
