package packaging

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("A release", Label("install"), func() {
	Describe("installs from outside the checkout", Matrix, Ordered, ContinueOnFailure, Slow, func() {
		var c *cluster.Cluster
		BeforeAll(func() { c = StartCluster(cluster.Options{}) })

		It("with the files of make dist", func() {
			const img = "registry.example.com:5000/team/hashboard:1.10"
			dist := filepath.Join(GinkgoT().TempDir(), "a release")
			// For the host and with its usual settings, so that everything is in the build cache.
			cgo := strings.TrimSpace(run(cluster.Root(), "go", "env", "CGO_ENABLED"))
			run(cluster.Root(), "make", "dist", "VERSION=v1.2.3-rc.1", "IMG="+img, "DIST="+dist,
				"PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "DISTFLAGS=", "CGO_ENABLED="+cgo)

			archive, chart := "hashboard-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz", "hashboard-1.2.3-rc.1.tgz"
			var sums []string
			for _, name := range []string{archive, chart, "install.yaml", "schemas.tar.gz"} {
				content, err := os.ReadFile(filepath.Join(dist, name))
				Expect(err).NotTo(HaveOccurred())
				sums = append(sums, fmt.Sprintf("%x  %s", sha256.Sum256(content), name))
			}
			Expect(os.ReadDir(dist)).To(HaveLen(len(sums) + 1))
			listed, err := os.ReadFile(filepath.Join(dist, "checksums.txt"))
			Expect(strings.Split(strings.TrimSpace(string(listed)), "\n"), err).To(ConsistOf(sums))

			run(dist, "tar", "-xzf", "schemas.tar.gz")
			Expect(filepath.Join(dist, "schemas/hashboard.dev/grafanadashboard_v1beta1.json")).To(BeARegularFile())
			run(dist, "tar", "-xzf", archive)
			Expect(filepath.Join(dist, "LICENSE")).To(BeARegularFile())
			Expect(run(dist, "./hashboard", "--version")).To(ContainSubstring("v1.2.3-rc.1"))
			// It can check a manifest only if it carries the CRDs.
			folder := "{apiVersion: hashboard.dev/v1beta1, kind: GrafanaFolder, metadata: {name: a}, spec: {title: A}}"
			Expect(os.WriteFile(filepath.Join(dist, "folder.yaml"), []byte("---\n"+folder), 0o600)).To(Succeed())
			Expect(run(dist, "./hashboard", "lint", "folder.yaml")).To(ContainSubstring("checked: 1, errors: 0"))

			rendered := run(dist, cluster.Tool("helm"), "template", "hashboard", chart, "--kubeconfig", os.DevNull)
			Expect(rendered).To(And(ContainSubstring(`image: "`+img+`"`), ContainSubstring("grafanadashboards.hashboard.dev")))

			kubectl(c, "delete", "deployment/hashboard", "--namespace", system)
			kubectl(c, "delete", "crds", "--all")
			kubectl(c, "apply", "-f", filepath.Join(dist, "install.yaml"))
			Expect(image(c)).To(Equal(img))
			kubectl(c, "set", "image", "deployment/hashboard", "hashboard=hashboard:dev", "--namespace", system)
			Expect(kubectl(c, "diff", "-k", configDir("default"))).To(BeEmpty(), "only the image differs from config/default")
		})

		It("with kustomize on a git URL", func() {
			repository, overlay := GinkgoT().TempDir(), GinkgoT().TempDir()
			Expect(os.CopyFS(filepath.Join(repository, "config"), os.DirFS(configDir("")))).To(Succeed())
			GinkgoT().Setenv("GIT_CONFIG_GLOBAL", os.DevNull) // no signing, no hooks
			for _, args := range []string{"init", "add .", "-c user.name=test -c user.email=test@example.com commit -m config", "tag v1.2.3"} {
				run(repository, "git", strings.Fields(args)...)
			}
			url := func(folder string) string { return "file://" + repository + "//config/" + folder + "?ref=v1.2.3" }

			kubectl(c, "delete", "deployment/hashboard", "--namespace", system)
			kubectl(c, "apply", "-k", url("default"))
			Expect(image(c)).To(Equal("hashboard:dev"))

			kustomization := "resources: ['" + url("default") + "']\nimages: [{name: hashboard, newName: registry.example.com/hashboard, newTag: v1.2.3}]"
			Expect(os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), []byte(kustomization), 0o600)).To(Succeed())
			kubectl(c, "apply", "-k", overlay)
			Expect(image(c)).To(Equal("registry.example.com/hashboard:v1.2.3"))

			for _, folder := range []string{"namespaced", "monitoring"} {
				Expect(kubectl(c, "kustomize", url(folder))).To(Equal(kubectl(c, "kustomize", configDir(folder))))
			}
		})
	})

	It("is not built with bad settings, and nothing is written", func() {
		for _, setting := range []string{"VERSION=1.2", "IMG=hashboard", "IMG=registry.example.com:5000/hashboard", "IMG=Team/hashboard:v1", "PLATFORMS=linux", "PLATFORMS="} {
			dist := filepath.Join(GinkgoT().TempDir(), "dist")
			out, err := exec.Command("make", "-C", cluster.Root(), "dist", "DIST="+dist, setting).CombinedOutput()
			name, _, _ := strings.Cut(setting, "=")
			Expect(err).To(HaveOccurred(), setting)
			Expect(string(out)).To(MatchRegexp("(?m)^"+name), setting)
			Expect(dist).NotTo(BeADirectory())
		}
	})
})

// run runs a program in dir, and must succeed.
func run(dir, program string, args ...string) string {
	GinkgoHelper()
	command := exec.Command(program, args...)
	command.Dir = dir
	out, err := command.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s %v\n%s", program, args, out)
	return string(out)
}

func image(c *cluster.Cluster) string {
	GinkgoHelper()
	return get[appsv1.Deployment](c, "deployment/hashboard").Spec.Template.Spec.Containers[0].Image
}
