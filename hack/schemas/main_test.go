package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"
)

// validator returns a function that checks a manifest against the schema that its apiVersion and kind name.
func validator(t *testing.T) func(manifest string) error {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(writeAll("../../config/crd/bases", dir)).To(Succeed())
	return func(manifest string) error {
		var object map[string]any
		g.Expect(yaml.Unmarshal([]byte(manifest), &object)).To(Succeed())
		text, err := os.ReadFile(filepath.Join(dir, "hashboard.dev", strings.ToLower(object["kind"].(string))+"_v1beta1.json"))
		g.Expect(string(text), err).NotTo(ContainSubstring(`"x-kubernetes-`))
		var parsed spec.Schema
		g.Expect(json.Unmarshal(text, &parsed)).To(Succeed())
		return validate.AgainstSchema(&parsed, object, strfmt.Default)
	}
}

func TestTheExamplesAreValid(t *testing.T) {
	g, check, checked := NewWithT(t), validator(t), 0
	g.Expect(filepath.WalkDir("../../examples", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yaml" {
			return err
		}
		text, err := os.ReadFile(path)
		for manifest := range strings.SplitSeq("\n"+string(text), "\n---") {
			if strings.Contains(manifest, "\napiVersion: hashboard.dev/") {
				g.Expect(check(manifest)).To(Succeed(), path)
				checked++
			}
		}
		return err
	})).To(Succeed())
	g.Expect(checked).To(BeNumerically(">", 10))
}

func TestMistakesAreFound(t *testing.T) {
	g, check := NewWithT(t), validator(t)
	const head = "apiVersion: hashboard.dev/v1beta1\nkind: GrafanaDashboard\nmetadata: {name: shop, labels: {a: b}}\n"
	g.Expect(check(head + "spec: {json: '{}', values: {anything: [null]}, instanceSelector: {matchLabels: {any: thing}}}")).To(Succeed())
	for manifest, want := range map[string]string{
		head + "spec: {foldr: Shop}":                           "spec.foldr",
		head + "spec: {configMapSelector: {matchLabel: {}}}":   "spec.configMapSelector.matchLabel",
		head + "spec: {variables: [{name: a, valeu: b}]}":      "valeu",
		head + "spec: {driftPolicy: correct}":                  "spec.driftPolicy",
		head + "spec: {adopt: 'yes'}":                          "spec.adopt",
		head + "spec: {uid: a b}":                              "spec.uid",
		head + "spec: {}\nsepc: {}":                            "sepc",
		"{apiVersion: v1, kind: GrafanaDashboard, spec: {}}\n": "apiVersion",
	} {
		g.Expect(check(manifest)).To(MatchError(ContainSubstring(want)), manifest)
	}
}
