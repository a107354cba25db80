package source

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestFolderAnnotations(t *testing.T) {
	g := NewWithT(t)
	for written, path := range map[string]string{
		"Team/Shop": "Team/Shop", "/tmp/dashboards/Team/Shop/": "Team/Shop", "/tmp/dashboards": "General",
		"/tmp/dashboards-old": "/tmp/dashboards-old", "": "",
	} {
		g.Expect(Folder(map[string]string{"k8s-sidecar-target-directory": written}, "")).To(Equal(path))
	}
}
