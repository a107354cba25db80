package specs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/test/cluster"
)

var _ = Describe("Condition types and reasons", Label("upgrade"), func() {
	It("keep the names that scripts and alerts match", func() {
		files, err := filepath.Glob(filepath.Join(cluster.Root(), "api", "v1beta1", "*.go"))
		Expect(err).NotTo(HaveOccurred())
		constant, declared := regexp.MustCompile(`\b((?:Condition|Reason)\w+) += "(.*?)"`), sets.New[string]()
		for _, file := range files {
			for _, match := range constant.FindAllStringSubmatch(string(readFile(file)), -1) {
				declared.Insert(match[1] + " " + match[2])
			}
		}
		expectGolden("testdata/conditions.txt", declared)
	})
})

// metricNames returns each of Hashboard's metrics with the names of its labels, and the name of each controller.
func metricNames(exposed map[string]float64) sets.Set[string] {
	names := sets.New[string]()
	for series := range exposed {
		switch metric, _, _ := strings.Cut(series, "{"); {
		case strings.HasPrefix(metric, "hashboard_"):
			for _, match := range exposedLabel.FindAllStringSubmatch(series, -1) {
				metric += " " + match[1]
			}
			names.Insert(metric)
		case metric == "controller_runtime_active_workers":
			names.Insert(series)
		}
	}
	return names
}

// expectGolden requires that a file lists exactly these lines. Users rely on each line, so a change may only add some.
func expectGolden(path string, lines sets.Set[string]) {
	GinkgoHelper()
	text, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	golden := sets.New(strings.Split(strings.TrimSpace(strings.ReplaceAll(string(text), "\r", "")), "\n")...)
	Expect(sets.List(golden.Difference(lines))).To(BeEmpty(), "these are in %s, and must not go or change", path)
	Expect(sets.List(lines.Difference(golden))).To(BeEmpty(), "add these to %s", path)
}
