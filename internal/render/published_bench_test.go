package render

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
)

// BenchmarkPublished compares the two hand-written encoders with what would replace them:
// the fast path with the full pipeline, and encode with Canonical.
func BenchmarkPublished(b *testing.B) {
	g, options := NewWithT(b), Options{DefaultUID: "d"}
	var texts [][]byte
	var trees []any
	for _, file := range publishedDashboards(b) {
		text, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		tree, err := ParseJSON(text)
		g.Expect(err).NotTo(HaveOccurred())
		texts, trees = append(texts, text), append(trees, tree)
	}
	run := func(name string, work func(i int, limits *budget) (any, error)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				for i := range texts {
					var lock largeInputLock
					_, err := work(i, lock.newBudget())
					if lock.release(); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
	run("with the fast path", func(i int, _ *budget) (any, error) { return Render(Document{Bytes: texts[i]}, options) })
	run("without the fast path", func(i int, _ *budget) (any, error) { return renderInFull(texts[i], options) })
	run("encode", func(i int, limits *budget) (any, error) { return encode(trees[i], limits) })
	run("Canonical", func(i int, limits *budget) (any, error) {
		if _, _, err := measure(trees[i], limits, 0); err != nil {
			return nil, err
		}
		return Canonical(trees[i])
	})
}
