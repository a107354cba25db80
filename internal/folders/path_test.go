package folders

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestParsePath(t *testing.T) {
	for _, test := range []struct {
		reason, path string
		want         []string
	}{
		{"nothing is the top level", "", nil},
		{"slashes nest", "A/B/C", []string{"A", "B", "C"}},
		{"spaces and empty titles go", "/ A // B c /", []string{"A", "B c"}},
		{"an escaped slash is text", `CI\/CD/Jobs`, []string{"CI/CD", "Jobs"}},
		{"an escaped backslash escapes nothing", `A\\/B`, []string{`A\`, "B"}},
		{"any other backslash is text", `A\B\`, []string{`A\B\`}},
		{"General is the top level", "general", nil},
		{"but only at the start", "General/A/General", []string{"A", "General"}},
		{"any script will do", "Läden/店", []string{"Läden", "店"}},
	} {
		NewWithT(t).Expect(ParsePath(test.path)).To(HaveExactElements(test.want), test.reason)
	}
}

// These uids are in people's URLs, and are how later releases recognise our folders.
func TestUIDsNeverChange(t *testing.T) {
	g := NewWithT(t)
	g.Expect(implicitPrefix("ops/main")).To(Equal("hbda9e4452-"))
	g.Expect(implicitUID("ops/main", "", "Shop", 0)).To(Equal("hbda9e4452-c99c960e3de26fd9"))
	g.Expect(implicitUID("ops/main", "", "SHOP", 0)).To(Equal("hbda9e4452-c99c960e3de26fd9"))
	g.Expect(implicitUID("ops/main", "team", "Shop", 2)).To(Equal("hbda9e4452-ec966a62e001f03f"))
}
