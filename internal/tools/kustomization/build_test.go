package kustomization

import (
	"fmt"
	"os"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

func write(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	NewWithT(t).Expect(os.CopyFS(".", tree)).To(Succeed())
}

func TestEachObjectAndKeyIsTracedToItsFile(t *testing.T) {
	write(t, map[string]string{
		"base/kustomization.yaml": `resources: [all.yaml]
configMapGenerator:
- name: shop
  files: [shop.json, renamed.json=boards/cart.json]
- name: shop-two
  files: [boards/shop.json]
  literals: [a=b]
secretGenerator: [{name: private, files: [boards/cart.json]}]`,
		"base/all.yaml":         "kind: Service\napiVersion: v1\nmetadata: {name: shop}\n---\n# second\nkind: Service\napiVersion: v1\nmetadata: {name: shop-two}\n",
		"base/shop.json":        `{"title": "Shop"}`,
		"base/boards/shop.json": `{"title": "Two"}`,
		"base/boards/cart.json": "\xff not text",
		"prod/Kustomization":    "{resources: [../base], namePrefix: prod-}",
	})
	g := NewWithT(t)
	objects, err := Build("prod")
	g.Expect(err).NotTo(HaveOccurred())
	var traced []string
	for _, object := range objects {
		g.Expect(string(object.YAML)).To(And(ContainSubstring("name: prod-"), Not(ContainSubstring("annotations"))))
		traced = append(traced, fmt.Sprintf("%s:%d %v", object.File, object.Line, object.KeyFiles))
	}
	g.Expect(traced).To(ConsistOf(
		"base/all.yaml:1 map[]", "base/all.yaml:6 map[]",
		"base/kustomization.yaml:3 map[renamed.json:base/boards/cart.json shop.json:base/shop.json]",
		"base/kustomization.yaml:5 map[shop.json:base/boards/shop.json]",
		"base/kustomization.yaml:8 map[cart.json:base/boards/cart.json]",
	))
}

func TestAKustomizationThatDoesNotBuildSaysWhy(t *testing.T) {
	for content, want := range map[string]string{
		"resources: [absent.yaml]": "absent.yaml",
		"resource: [a]":            `unknown field "resource"`,
		"":                         "empty",
		"configMapGenerator: [{name: a, files: [../outside]}]": "is not in or below",
	} {
		write(t, map[string]string{"app/kustomization.yaml": content, "outside": "x"})
		_, err := Build("app")
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("building app: "), ContainSubstring(want))))
	}
}
