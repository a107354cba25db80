package source

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestFolderAnnotations(t *testing.T) {
	for _, c := range []struct{ root, written, want string }{
		{"", "", ""},
		{"", "Team/Shop", "Team/Shop"},
		{"", " ./Team//Shop/\n", "Team/Shop"},
		{"", ".", "General"},
		{"", "/", "General"},
		{"", "a/../Shop", "Shop"},
		{"", "../Shop", "Shop"},
		{"", "../dashboards/Shop", "Shop"},
		{"", `In\//Out\/..`, `In\//Out\/..`},
		{"", "tmp/dashboards/Shop", "tmp/dashboards/Shop"},
		{"", "/tmp/dashboards", "General"},
		{"", "/tmp/dashboards/Team/Shop/", "Team/Shop"},
		{"", "/tmp//dashboards/./Shop", "Shop"},
		{"", "/var/lib/grafana/dashboards/shop", "shop"},
		{"", "/etc/dashboards/shop", "shop"},
		{"", "/tmp/dashboards-old", "/tmp/dashboards-old"},
		{"", "/srv/boards/shop", "/srv/boards/shop"},
		{"/srv/boards/", "/srv/boards/shop", "shop"},
		{"/srv/boards", "/srv/boards", "General"},
		{"/srv/boards", "shop", "shop"},
		{"/srv/boards", "/tmp/dashboards/shop", "shop"},
		{"/tmp/dashboards/all", "/tmp/dashboards/all/shop", "shop"},
		{"/", "/tmp/dashboards/shop", "tmp/dashboards/shop"},
	} {
		for _, annotation := range []string{"k8s-sidecar-target-directory", "grafana_folder", "mine"} {
			rule := FolderRule{Root: c.root}
			if annotation == "mine" {
				rule.Annotation = annotation
			}
			NewWithT(t).Expect(rule.Folder(map[string]string{annotation: c.written})).To(Equal(c.want), "%+v in %s", c, annotation)
		}
	}
}
