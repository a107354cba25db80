package render

import (
	"bytes"
	"compress/gzip"
	"testing"

	. "github.com/onsi/gomega"
)

func doc(text string) Document { return Document{Origin: "main", Bytes: []byte(text)} }

func layer(origin, text string) Document { return Document{Origin: origin, Bytes: []byte(text)} }

func gzipped(text string) string {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

func mustRender(t testing.TB, text string, options Options) Dashboard {
	t.Helper()
	options.DefaultUID = "derived"
	d, err := Render(doc(text), options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return d
}

func canonical(t testing.TB, value any) string {
	t.Helper()
	encoded, err := Canonical(value)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(encoded)
}

// renderInFull bypasses the fast path.
func renderInFull(text []byte, options Options) (Dashboard, error) {
	var lock largeInputLock
	defer lock.release()
	return renderTree(Document{Origin: "main"}, text, options, lock.newBudget())
}
