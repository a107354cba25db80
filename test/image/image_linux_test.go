package image

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/registry"
	"hashboard.dev/hashboard/test/standin"
)

// The specs build on each other, as the life of one installation.
var _ = Describe("The image", Matrix, Ordered, func() {
	var n *node
	var env *Env
	shop := Dashboard("shop")
	declare := func() {
		for _, resource := range []struct {
			ref  Ref
			spec string
		}{
			{shop, Inline("shop", "Shop") + "folder: Teams/Shop"},
			{Ref{Kind: "GrafanaDatasource", Name: "logs"}, "datasource: {type: loki}"},
			{Ref{Kind: "GrafanaDashboardSet", Name: "all"}, "configMapSelector: {matchLabels: {grafana_dashboard: '1'}}"},
		} {
			Eventually(env.TryApply).WithArguments(resource.ref, resource.spec).Should(Succeed())
			env.ExpectReady(resource.ref)
		}
	}

	BeforeAll(func() {
		// This applies config/default client-side.
		UseOwnCluster(cluster.Options{ControllerManager: true})
		if !Cluster.HasControllerManager {
			Skip("deleting the operator's namespace needs kube-controller-manager")
		}
		server := registry.Start(GinkgoT())
		GinkgoT().Setenv("DOCKER_CONFIG", server.DockerConfig(registry.Password))
		GinkgoT().Setenv("IMAGE_PLATFORMS", "linux/"+runtime.GOARCH)
		GinkgoT().Setenv("VERSION", "dev")
		n = &node{registry: server.Host}
		DeferCleanup(n.stopPod)
		env = Prepare(standin.Options{})
		env.SetConfigMap("keys", map[string]string{"grafana_dashboard": "1"}, map[string]string{"member.json": JSON("member", "Member")})
	})

	It("is deployed by its digest over a client-side apply, less what the manifests no longer have", func() {
		const args = "        - run\n"
		earlier := env.Kubectl("", "kustomize", filepath.Join(cluster.Root(), "config", "manager"))
		Expect(earlier).To(ContainSubstring("        name: hashboard\n        ports:\n"))
		earlier = strings.NewReplacer(args, args+"        - --dropped\n", "        ports:\n", "        env: [{name: DROPPED, value: x}]\n        ports:\n").Replace(earlier)
		_, err := Cluster.Kubectl(earlier, "apply", "--filename", "-")
		Expect(err).NotTo(HaveOccurred())
		Expect(deployment().Spec.Template.Spec.Containers[0].Env).To(ContainElement(HaveField("Name", "DROPPED")))

		n.follow("Upgrading")
		running := n.pod.spec.Containers[0]
		Expect(running.Image).To(MatchRegexp("^" + n.registry + "/hashboard:dev@sha256:[0-9a-f]{64}$"))
		Expect(running.Env).NotTo(ContainElement(HaveField("Name", "DROPPED")))
		Expect(running.Args).NotTo(ContainElement("--dropped"))
	})

	It("is written to an archive under the same digest", func() {
		dist := filepath.Join(GinkgoT().TempDir(), "a release")
		out, err := exec.Command("make", "-C", cluster.Root(), "image-archive", "DIST="+dist, "IMG="+n.registry+"/hashboard:dev").CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", out)
		_, digest, _ := strings.Cut(n.pod.spec.Containers[0].Image, "@")
		Expect(exec.Command("tar", "-xOf", filepath.Join(dist, "image.tar"), "index.json").Output()).To(ContainSubstring(digest))
	})

	It("runs without privileges, on a root that can't be written", func() {
		process := fmt.Sprintf("/proc/%d/", n.pod.process.Process.Pid)
		Expect(os.ReadFile(process + "status")).To(And(MatchRegexp(`CapEff:\s+0+\n`), MatchRegexp(`NSpid:.*\s1\n`)))
		Expect(os.ReadFile(process + "uid_map")).To(MatchRegexp(`^\s*65532\s`))
		Expect(os.WriteFile(process+"root/written", nil, 0o600)).To(MatchError(syscall.EROFS))
		Expect(fileNames(process + "root")).To(ConsistOf("LICENSE", "etc", "hashboard", "sbom.cdx.json", "dev", "proc", "var"))
	})

	It("wins the lease, serves metrics and syncs", func() {
		Eventually(leader).ShouldNot(BeEmpty())
		Eventually(n.pod.get).WithArguments("metrics", "/metrics").Should(ContainSubstring(`leader_election_master_status{name="hashboard.dev"} 1`))
		declare()
		env.ExpectTitle("shop", "Shop")
		env.ExpectTitle("member", "Member")
	})

	// The evaluation runs in a child process, which has the same read-only root.
	It("evaluates Jsonnet", func() {
		program := env.Apply(Dashboard("program"), `jsonnet: "{uid: 'program', title: 'Sum %d' % std.sum([1, 2, 3])}"`)
		env.ExpectReady(program)
		env.ExpectTitle("program", "Sum 6")
		env.Delete(program)
		env.ExpectGone(program)
	})

	It("gives up the lease and exits with 0 on SIGTERM", func() {
		log := n.pod.log
		n.stopPod()
		Expect(leader()).To(BeEmpty())
		Expect(string(log.Contents())).NotTo(Or(ContainSubstring("read-only file system"), ContainSubstring("forbidden"), ContainSubstring("panic")))
	})

	It("trusts its own certificates, and those of --download-ca-file too", func() {
		public, publicCA := serveDashboard("public")
		private, privateCA := serveDashboard("private")
		unknown, _ := serveDashboard("unknown")
		c := containerFor(n.template.Spec, podFolder())
		// No public authority signs for a test, so one is added to the image's file.
		const roots = "/etc/ssl/certs/ca-certificates.crt"
		shipped, err := os.ReadFile(filepath.Join(c.Root, roots))
		Expect(err).NotTo(HaveOccurred())
		files := Files(map[string]string{"roots": string(shipped) + publicCA, "ca.crt": privateCA})
		c.Mounts[roots], c.Mounts["/ca.crt"] = filepath.Join(files, "roots"), filepath.Join(files, "ca.crt")
		c.Args = append(c.Args, "--download-ca-file=/ca.crt", "--allow-download-from=127.0.0.1")
		n.pod = startPod(n.template.Spec, c)

		env.ExpectReady(env.Apply(Dashboard("public"), "url: "+public))
		env.ExpectReady(env.Apply(Dashboard("private"), "url: "+private))
		Eventually(env.Ready).WithArguments(env.Apply(Dashboard("unknown"), "url: "+unknown)).Should(ContainSubstring("--download-ca-file"))
		env.Kubectl("", "delete", "hbd", "public", "private", "unknown")
		n.stopPod()
	})

	It("keeps the pull secret that the guide adds, and its pod, when the same sources are deployed again", func() {
		n.follow("A private registry", "REGISTRY_USER="+registry.User, "REGISTRY_PASSWORD="+registry.Password)
		before := n.pod
		n.follow("Upgrading")
		Expect(n.pod).To(BeIdenticalTo(before), "the second build should have the same digest")
		Expect(Cluster.Kubectl("", "get", "serviceaccount/hashboard", "--namespace", cluster.OperatorNamespace, "--output=jsonpath={.imagePullSecrets[*].name}")).To(Equal("pull"))
	})

	It("replaces the pod when another image is deployed under the same tag", func() {
		Eventually(leader).ShouldNot(BeEmpty())
		image, holder := n.pod.spec.Containers[0].Image, leader()
		n.follow("Upgrading", "VERSION=v1.2.3")
		Expect(n.pod.spec.Containers[0].Image).To(And(HavePrefix(n.registry+"/hashboard:dev@"), Not(Equal(image))))
		Eventually(leader).ShouldNot(BeElementOf("", holder))

		c := containerFor(n.template.Spec, podFolder())
		c.Args = []string{c.Args[0], "--version"}
		Expect(c.command().Output()).To(ContainSubstring("v1.2.3"))
	})

	It("is uninstalled with Grafana left as it is, and takes everything back when it is installed again", func() {
		dashboards, datasources := env.Org.Dashboards(), env.Org.Datasources()
		n.follow("Keeping what is in Grafana")
		expectUninstalled(n)
		Expect(env.Org.Dashboards()).To(Equal(dashboards))

		n.follow("Installing")
		env.Connect("main", env.Grafana)
		declare()
		Expect(env.Org.Dashboards()).To(Equal(dashboards))
		Expect(env.Org.Datasources()).To(Equal(datasources))
	})

	It("is uninstalled with Grafana emptied of all but other people's work", func() {
		Expect(env.Org.SaveDashboard(map[string]any{"uid": "theirs", "title": "Theirs"}, "")).To(Succeed())
		n.follow("Emptying Grafana")
		expectUninstalled(n)
		Expect(env.Org.Dashboards()).To(ConsistOf(HaveField("UID", "theirs")))
		Expect(env.Org.Datasources()).To(BeEmpty())
		Expect(env.FolderPaths()).To(BeEmpty())
	})

	It("is not deployed over a Helm release", func() {
		env.Kubectl("", "create", "deployment", "hashboard", "--image", "hashboard:dev")
		env.Kubectl("", "label", "deployment", "hashboard", "app.kubernetes.io/managed-by=Helm")
		deploy := exec.Command("make", "-C", cluster.Root(), "deploy", "IMG="+n.registry+"/hashboard:dev")
		deploy.Env = append(os.Environ(), "KUBECONFIG="+Cluster.AdminKubeconfig, "PATH="+filepath.Dir(cluster.Tool("kubectl"))+":"+os.Getenv("PATH"))
		out, err := deploy.CombinedOutput()
		Expect(err).To(HaveOccurred())
		Expect(string(out)).To(And(ContainSubstring("installed there with Helm"), Not(ContainSubstring("Building"))))
	})
})

func deployment() (d appsv1.Deployment) {
	GinkgoHelper()
	Expect(Kube.Get(context.Background(), deploymentKey, &d)).To(Succeed())
	return d
}

// leader returns who holds the operator's lease, or "".
func leader() string {
	GinkgoHelper()
	var lease coordinationv1.Lease
	err := Kube.Get(context.Background(), client.ObjectKey{Namespace: cluster.OperatorNamespace, Name: "hashboard.dev"}, &lease)
	Expect(client.IgnoreNotFound(err)).To(Succeed())
	return ptr.Deref(lease.Spec.HolderIdentity, "")
}

func expectUninstalled(n *node) {
	GinkgoHelper()
	Expect(n.pod).To(BeNil())
	Expect(Cluster.Kubectl("", "get", "crds,clusterroles,clusterrolebindings,namespaces", "--output=name")).NotTo(ContainSubstring("hashboard"))
}

func fileNames(folder string) (names []string, _ error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

// serveDashboard serves a dashboard over TLS, under an authority of its own.
func serveDashboard(uid string) (url, authority string) {
	GinkgoHelper()
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	Expect(err).NotTo(HaveOccurred())
	pair, err := tls.X509KeyPair(chain, key)
	Expect(err).NotTo(HaveOccurred())
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, JSON(uid, uid)) }))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	DeferCleanup(server.Close)
	return server.URL, string(chain)
}
