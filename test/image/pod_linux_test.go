package image

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/registry"
)

// pod is the one container of a pod, running.
type pod struct {
	spec    corev1.PodSpec
	process *exec.Cmd
	log     *gbytes.Buffer
	exited  chan error
}

// containerFor pulls and unpacks a pod's image into an empty folder, and returns what a kubelet would run.
func containerFor(spec corev1.PodSpec, folder string) container {
	GinkgoHelper()
	Expect(spec.Containers).To(HaveLen(1))
	declared := spec.Containers[0]
	for _, unsupported := range []any{
		spec.InitContainers, spec.Volumes, spec.AutomountServiceAccountToken, spec.SecurityContext.RunAsUser, spec.SecurityContext.RunAsGroup,
		declared.Command, declared.WorkingDir, declared.EnvFrom, declared.SecurityContext.RunAsUser, declared.SecurityContext.RunAsGroup,
	} {
		Expect(unsupported).To(BeZero(), "the Deployment uses a field that this imitation of a kubelet doesn't")
	}

	image, err := crane.Pull(declared.Image, crane.WithPlatform(&v1.Platform{OS: "linux", Architecture: runtime.GOARCH}),
		crane.WithAuth(&authn.Basic{Username: registry.User, Password: registry.Password}))
	Expect(err).NotTo(HaveOccurred())
	file, err := image.ConfigFile()
	Expect(err).NotTo(HaveOccurred())
	server, err := url.Parse(Cluster.Admin.Host)
	Expect(err).NotTo(HaveOccurred())
	c := container{
		Root: filepath.Join(folder, "root"),
		Args: slices.Concat(file.Config.Entrypoint, declared.Args),
		Env:  append(file.Config.Env, "HOME=/", "KUBERNETES_SERVICE_HOST="+server.Hostname(), "KUBERNETES_SERVICE_PORT="+server.Port()),
		Mounts: map[string]string{
			"/dev/null": "/dev/null", "/dev/urandom": "/dev/urandom",
			"/var/run/secrets/kubernetes.io/serviceaccount": tokenVolume(spec.ServiceAccountName, filepath.Join(folder, "token")),
		},
	}
	unpack(image, c.Root)
	_, err = fmt.Sscanf(file.Config.User, "%d:%d", &c.UID, &c.GID)
	Expect(c.UID, err).NotTo(BeZero(), "runAsNonRoot needs a numeric user other than root")
	for _, variable := range declared.Env {
		Expect(variable.ValueFrom).To(BeNil(), "this imitation of a kubelet has no valueFrom")
		c.Env = append(c.Env, variable.Name+"="+variable.Value)
	}
	return c
}

// unpack writes an image's files. They belong to root in the image, but to the container's user here,
// so that user gets only the permissions that the image gives to others.
func unpack(image v1.Image, root string) {
	GinkgoHelper()
	Expect(os.Mkdir(root, 0o755)).To(Succeed())
	for archive := tar.NewReader(mutate.Extract(image)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		Expect(err).NotTo(HaveOccurred())
		path, others := filepath.Join(root, header.Name), fs.FileMode(header.Mode&0o7)
		if header.Typeflag == tar.TypeDir {
			Expect(os.Mkdir(path, others<<6)).To(Succeed())
			continue
		}
		content, err := io.ReadAll(archive)
		Expect(err).NotTo(HaveOccurred())
		Expect(os.WriteFile(path, content, others<<6)).To(Succeed())
	}
}

func tokenVolume(serviceAccount, folder string) string {
	GinkgoHelper()
	config, _, err := Cluster.ServiceAccountConfig(cluster.OperatorNamespace, serviceAccount)
	Expect(err).NotTo(HaveOccurred())
	Expect(os.Mkdir(folder, 0o755)).To(Succeed())
	for name, content := range map[string]string{"token": config.BearerToken, "ca.crt": string(config.CAData), "namespace": cluster.OperatorNamespace} {
		Expect(os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644)).To(Succeed())
	}
	return folder
}

// startPod returns once the pod has passed both of its probes.
func startPod(spec corev1.PodSpec, c container) *pod {
	GinkgoHelper()
	p := &pod{spec: spec, process: c.command(), log: gbytes.NewBuffer(), exited: make(chan error, 1)}
	p.process.Stdout = io.MultiWriter(p.log, GinkgoWriter)
	p.process.Stderr = p.process.Stdout
	Expect(p.process.Start()).To(Succeed())
	go func() { p.exited <- p.process.Wait() }()
	for _, probe := range []*corev1.Probe{spec.Containers[0].LivenessProbe, spec.Containers[0].ReadinessProbe} {
		Eventually(func() (string, error) {
			Expect(p.exited).NotTo(Receive(), "the operator should keep running")
			return p.get(probe.HTTPGet.Port.StrVal, probe.HTTPGet.Path)
		}).Should(Equal("ok"))
	}
	return p
}

// get requests a path from the container's port of this name.
func (p *pod) get(portName, path string) (string, error) {
	ports := p.spec.Containers[0].Ports
	i := slices.IndexFunc(ports, func(port corev1.ContainerPort) bool { return port.Name == portName })
	if i < 0 {
		return "", fmt.Errorf("the container has no port named %q", portName)
	}
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d%s", ports[i].ContainerPort, path))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

// stop sends SIGTERM, and returns how the process ended. It must end within the pod's grace period.
func (p *pod) stop() (exit error) {
	GinkgoHelper()
	Expect(p.process.Process.Signal(syscall.SIGTERM)).To(Succeed(), "the operator should have kept running")
	Eventually(p.exited, time.Duration(*p.spec.TerminationGracePeriodSeconds)*time.Second).Should(Receive(&exit))
	return exit
}
