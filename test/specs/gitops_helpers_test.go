package specs

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"hashboard.dev/hashboard/test/cluster"
)

type object = unstructured.Unstructured

func shipped(path string) string { return filepath.Join(cluster.Root(), path) }

func readFile(path string) []byte {
	content, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	return content
}

// project writes a user's repository, with a copy of config/component in its folder hashboard.
func project(files map[string]string) string {
	dir := GinkgoT().TempDir()
	Expect(os.CopyFS(filepath.Join(dir, "hashboard"), os.DirFS(shipped("config/component")))).To(Succeed())
	for name, content := range files {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}
	return dir
}

func outputOf(program string, args ...string) []byte {
	GinkgoHelper()
	var stderr strings.Builder
	command := exec.Command(program, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	Expect(err).NotTo(HaveOccurred(), stderr.String())
	return output
}

// kustomizeBuild runs the real kustomize.
func kustomizeBuild(dir string) []*object {
	GinkgoHelper()
	return decode(outputOf(cluster.Tool("kustomize"), "build", dir))
}

func decode(manifests []byte) (objects []*object) {
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests))
	for {
		next := &object{}
		err := decoder.Decode(next)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Expect(err).NotTo(HaveOccurred())
		objects = append(objects, next)
	}
}

func id(o *object) string { return o.GetKind() + "/" + o.GetName() }

// findByID returns the object whose id starts with prefix.
func findByID(objects []*object, prefix string) *object {
	GinkgoHelper()
	for _, o := range objects {
		if strings.HasPrefix(id(o), prefix) {
			return o
		}
	}
	GinkgoT().Fatalf("no %s", prefix)
	return nil
}

// manifest is a document of one of our kinds.
func manifest(kind, name, spec string) string {
	return "---\n{apiVersion: hashboard.dev/v1beta1, kind: " + kind + ", metadata: {name: " + name + "}, spec: " + spec + "}\n"
}
