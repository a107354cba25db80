package migrate

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/lint"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

const (
	v5 = "grafana.integreatly.org/v1beta1"
	v4 = "integreatly.org/v1alpha1"

	appliedPolicy = "operator.grafana.com/applied-notificationpolicy"
)

func files(contents ...string) (all []manifests.File) {
	for i, content := range contents {
		all = append(all, manifests.File{Name: fmt.Sprintf("%d.yaml", i+1), Content: []byte(content), Named: true})
	}
	return all
}

// manifest returns an object named shop in the namespace team, unless metadata has a name.
func manifest(apiVersion, kind, metadata, spec string, more ...string) string {
	if !strings.Contains(metadata, "name:") {
		metadata = "name: shop, namespace: team, " + metadata
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s}\nspec: {%s}\n%s\n", apiVersion, kind, metadata, spec, strings.Join(more, "\n"))
}

type outcome struct {
	*WithT
	Result
	objects []tree
	notes   []string
}

// convert converts input, and checks that converting the output again changes nothing.
func convert(t *testing.T, input string, live ...string) outcome {
	t.Helper()
	o := outcome{WithT: NewWithT(t)}
	var err error
	o.Result, err = Convert(files(input), files(live...), "")
	o.Expect(err).NotTo(HaveOccurred())
	again, err := Convert(files(o.Manifests), files(live...), "")
	o.Expect(err).NotTo(HaveOccurred())
	o.Expect(again.Manifests).To(Equal(o.Manifests))
	o.Expect(again.Converted).To(BeZero())

	documents, err := read("output", o.Manifests, new(render.AliasBudget))
	o.Expect(err).NotTo(HaveOccurred())
	for _, d := range documents {
		for _, object := range d.objects {
			o.objects = append(o.objects, object.value)
		}
	}
	for _, note := range o.Notes {
		o.notes = append(o.notes, note.Message)
	}
	return o
}

func parsed(g *WithT, yaml string) any {
	value, err := decode([]byte(yaml))
	g.Expect(err).NotTo(HaveOccurred())
	return value
}

// example is an input, the expected spec of the first converted object, and a substring of each expected note.
type example struct {
	input, live, spec string
	notes             []string
}

var nameAndNamespace = regexp.MustCompile(`(metadata: \{name: [\w-]+)(, namespace: team)?`)

// check converts each example, and lints the outputs together, each in a namespace of its own.
func check(t *testing.T, examples map[string]example) {
	var outputs []manifests.File
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			o := convert(t, e.input, e.live)
			o.Expect(o.objects[0]["spec"]).To(Equal(parsed(o.WithT, "{"+e.spec+"}")))
			var notes []any
			for _, part := range e.notes {
				notes = append(notes, ContainSubstring(part))
			}
			o.Expect(o.notes).To(ConsistOf(notes...))

			isolated := nameAndNamespace.ReplaceAllString(o.Manifests, fmt.Sprintf("$1, namespace: example-%d", len(outputs)))
			outputs = append(outputs, manifests.File{Name: name + ".yaml", Content: []byte(isolated), Named: true})
		})
	}

	g := NewWithT(t)
	report, err := lint.Check(t.Context(), os.DirFS("../../../config/crd/bases"), outputs, "")
	g.Expect(err).NotTo(HaveOccurred())
	for _, finding := range report.Findings {
		if finding.Severity == "error" {
			// The examples leave out the ConfigMaps and folders that they refer to.
			g.Expect(finding.Message).To(MatchRegexp(`^spec.configMapRef: |^no GrafanaFolder named`), finding.File)
		}
	}
}
