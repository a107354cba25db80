package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func TestTheStackExampleComesAndGoesInOrder(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Delete(mainGrafana)
		w.Kubectl("", "delete", "secret", "main")
		dir := w.T.TempDir()
		w.Expect(os.CopyFS(dir, os.DirFS(filepath.Join(cluster.Root(), "examples/stack")))).To(Succeed())
		for file, replacement := range map[string][2]string{
			"grafana.yaml":       {"https://grafana.example.com", w.Grafana.URL()},
			"kustomization.yaml": {"token=replace-me", "token=" + standin.Token},
		} {
			content, err := os.ReadFile(filepath.Join(dir, file))
			w.Expect(string(content), err).To(ContainSubstring(replacement[0]))
			w.Expect(os.WriteFile(filepath.Join(dir, file), []byte(strings.ReplaceAll(string(content), replacement[0], replacement[1])), 0o600)).To(Succeed())
		}
		complete := func(g Gomega) {
			g.Expect(w.Org.Datasources()).To(ConsistOf(HaveField("SecureJSONData", HaveKeyWithValue("basicAuthPassword", "replace-me"))))
			g.Expect(w.Org.LibraryPanels()).To(HaveLen(1))
			g.Expect([]string{w.PathOf("shop-overview"), w.PathOf("shop-checkout")}).To(HaveEach("Shop"))
			g.Expect(fmt.Sprint(w.Held("shop-checkout").JSON["panels"])).To(ContainSubstring("uid:prometheus"))
		}

		// The resync period is ten minutes, so none of this can wait for one.
		w.Kubectl("", "apply", "-k", dir)
		w.Eventually(complete).Should(Succeed())
		w.ExpectReady(Ref{Kind: "GrafanaDashboardSet", Name: "shop"})
		w.Grafana.Wipe()
		w.Eventually(complete).Should(Succeed())

		w.ResetRequests()
		w.StopOperator()
		w.Kubectl("", "delete", "hbf,hbsrc,hblp,hbds,hbd", "--all", "--wait=false")
		w.StartOperator()
		w.ExpectGone(Folder("shop"))
		w.ExpectGone(Ref{Kind: "GrafanaDatasource", Name: "prometheus"})
		var removed []string
		for _, write := range w.Writes() {
			if rest, ok := strings.CutPrefix(write, "DELETE /api/"); ok && !strings.HasPrefix(rest, "annotations") {
				removed = append(removed, strings.Split(rest, "/")[0])
			}
		}
		w.Expect(removed).To(HaveLen(5))
		w.Expect(removed[:3]).To(Equal([]string{"dashboards", "dashboards", "library-elements"}))
		w.Expect(removed[3:]).To(ConsistOf("folders", "datasources"))
	})
}
