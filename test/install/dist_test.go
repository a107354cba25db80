package install

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"hashboard.dev/hashboard/test/cluster"
)

// run runs a program in dir, and must succeed.
func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	out, err := command.CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s %v\n%s", program, args, out)
	return string(out)
}

func image(t *testing.T, c *cluster.Cluster) string {
	t.Helper()
	return get[appsv1.Deployment](t, c, "deployment/hashboard").Spec.Template.Spec.Containers[0].Image
}

func TestInstallingFromOutsideTheCheckout(t *testing.T) {
	c := start(t)

	t.Run("the files of make dist", func(t *testing.T) {
		const img = "registry.example.com:5000/team/hashboard:1.10"
		g, dist := NewWithT(t), filepath.Join(t.TempDir(), "a release")
		// For the host and with its usual settings, so that everything is in the build cache.
		cgo := strings.TrimSpace(run(t, cluster.Root(), "go", "env", "CGO_ENABLED"))
		run(t, cluster.Root(), "make", "dist", "VERSION=v1.2.3-rc.1", "IMG="+img, "DIST="+dist,
			"PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "DISTFLAGS=", "CGO_ENABLED="+cgo)

		archive, chart := "hashboard-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz", "hashboard-1.2.3-rc.1.tgz"
		var sums []string
		for _, name := range []string{archive, chart, "install.yaml"} {
			content, err := os.ReadFile(filepath.Join(dist, name))
			g.Expect(err).NotTo(HaveOccurred())
			sums = append(sums, fmt.Sprintf("%x  %s", sha256.Sum256(content), name))
		}
		g.Expect(os.ReadDir(dist)).To(HaveLen(len(sums) + 1))
		listed, err := os.ReadFile(filepath.Join(dist, "checksums.txt"))
		g.Expect(strings.Split(strings.TrimSpace(string(listed)), "\n"), err).To(ConsistOf(sums))

		run(t, dist, "tar", "-xzf", archive)
		g.Expect(filepath.Join(dist, "LICENSE")).To(BeARegularFile())
		g.Expect(run(t, dist, "./hashboard", "--version")).To(ContainSubstring("v1.2.3-rc.1"))
		// It can check a manifest only if it carries the CRDs.
		folder := "{apiVersion: hashboard.dev/v1beta1, kind: GrafanaFolder, metadata: {name: a}, spec: {title: A}}"
		g.Expect(os.WriteFile(filepath.Join(dist, "folder.yaml"), []byte("---\n"+folder), 0o600)).To(Succeed())
		g.Expect(run(t, dist, "./hashboard", "lint", "folder.yaml")).To(ContainSubstring("checked: 1, errors: 0"))

		rendered := run(t, dist, cluster.Tool("helm"), "template", "hashboard", chart, "--kubeconfig", os.DevNull)
		g.Expect(rendered).To(And(ContainSubstring(`image: "`+img+`"`), ContainSubstring("grafanadashboards.hashboard.dev")))

		kubectl(t, c, "delete", "deployment/hashboard", "--namespace", system)
		kubectl(t, c, "delete", "crds", "--all")
		kubectl(t, c, "apply", "-f", filepath.Join(dist, "install.yaml"))
		g.Expect(image(t, c)).To(Equal(img))
		kubectl(t, c, "set", "image", "deployment/hashboard", "hashboard=hashboard:dev", "--namespace", system)
		g.Expect(kubectl(t, c, "diff", "-k", configDir("default"))).To(BeEmpty(), "only the image differs from config/default")
	})

	t.Run("kustomize on a git URL", func(t *testing.T) {
		g, repository, overlay := NewWithT(t), t.TempDir(), t.TempDir()
		g.Expect(os.CopyFS(filepath.Join(repository, "config"), os.DirFS(configDir("")))).To(Succeed())
		t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull) // no signing, no hooks
		for _, args := range []string{"init", "add .", "-c user.name=test -c user.email=test@example.com commit -m config", "tag v1.2.3"} {
			run(t, repository, "git", strings.Fields(args)...)
		}
		url := func(folder string) string { return "file://" + repository + "//config/" + folder + "?ref=v1.2.3" }

		kubectl(t, c, "delete", "deployment/hashboard", "--namespace", system)
		kubectl(t, c, "apply", "-k", url("default"))
		g.Expect(image(t, c)).To(Equal("hashboard:dev"))

		kustomization := "resources: ['" + url("default") + "']\nimages: [{name: hashboard, newName: registry.example.com/hashboard, newTag: v1.2.3}]"
		g.Expect(os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), []byte(kustomization), 0o600)).To(Succeed())
		kubectl(t, c, "apply", "-k", overlay)
		g.Expect(image(t, c)).To(Equal("registry.example.com/hashboard:v1.2.3"))

		for _, folder := range []string{"namespaced", "monitoring"} {
			g.Expect(kubectl(t, c, "kustomize", url(folder))).To(Equal(kubectl(t, c, "kustomize", configDir(folder))))
		}
	})
}

func TestDistRefusesBadSettingsAndWritesNothing(t *testing.T) {
	for _, setting := range []string{"VERSION=1.2", "IMG=hashboard", "IMG=registry.example.com:5000/hashboard", "IMG=Team/hashboard:v1", "PLATFORMS=linux", "PLATFORMS="} {
		g, dist := NewWithT(t), filepath.Join(t.TempDir(), "dist")
		out, err := exec.CommandContext(t.Context(), "make", "-C", cluster.Root(), "dist", "DIST="+dist, setting).CombinedOutput()
		name, _, _ := strings.Cut(setting, "=")
		g.Expect(err).To(HaveOccurred(), setting)
		g.Expect(string(out)).To(MatchRegexp("(?m)^"+name), setting)
		g.Expect(dist).NotTo(BeADirectory())
	}
}
