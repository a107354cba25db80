package cli

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/tools/manifests"
)

func TestWaitTellsPathsFromNames(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	paths, names := splitPathsAndNames([]string{"-", dir, "typo.yaml", "shop", "hbds/all"})
	g.Expect(paths).To(Equal([]string{"-", dir, "typo.yaml"}))
	g.Expect(names).To(Equal([]string{"shop", "hbds/all"}))

	parsed, err := manifests.Parse(t.Context(), crds, nil, manifests.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	for want, args := range map[string][]string{
		"[a/shop GrafanaDashboardSet a/all] <nil>":    {"shop", "hbds/all"},
		"[GrafanaFolder a/b GrafanaFolder a/c] <nil>": {"folder", "b", "c"},
		"[a/folder] <nil>":                            {"folder"},
		`overlay/prod is no file or folder, and "overlay" is not one of Hashboard's kinds`: {"overlay/prod"},
		`"./overlays/prod" is no file or folder`:                                           {"./overlays/prod"},
	} {
		g.Expect(fmt.Sprint(parseNames(args, "a", parsed.Served))).To(ContainSubstring(want))
	}
}
