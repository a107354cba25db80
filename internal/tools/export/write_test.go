package export

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAWriteThatFindsAnExistingFileRemovesOnlyItsOwnFiles(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	theirs := filepath.Join(dir, "kustomization.yaml")
	g.Expect(os.WriteFile(theirs, []byte("theirs"), 0o600)).To(Succeed())

	b := bundle{files: map[string][]byte{"a/b/c.json": nil, "d.yaml": nil}}
	g.Expect(b.write(dir)).To(MatchError(fs.ErrExist))
	g.Expect(os.ReadDir(dir)).To(HaveLen(1))
	g.Expect(os.ReadFile(theirs)).To(BeEquivalentTo("theirs"))
}
