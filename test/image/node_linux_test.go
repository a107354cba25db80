package image

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
)

var deploymentKey = client.ObjectKey{Namespace: cluster.OperatorNamespace, Name: "hashboard"}

// node plays the Deployment controller and a kubelet for the operator's Deployment. Its pods share
// their ports, so it stops the old one before it starts the new one.
type node struct {
	// registry is the only host from which the node pulls.
	registry string
	// pod is nil while none runs, and template is what it was made from.
	pod      *pod
	template corev1.PodTemplateSpec
}

// sync brings the pod in line with the Deployment, and reports a finished rollout in its status.
func (n *node) sync() {
	GinkgoHelper()
	var deployment appsv1.Deployment
	err := Kube.Get(context.Background(), deploymentKey, &deployment)
	if apierrors.IsNotFound(err) {
		n.stopPod()
		return
	}
	Expect(err).NotTo(HaveOccurred())
	template := deployment.Spec.Template
	if !strings.HasPrefix(template.Spec.Containers[0].Image, n.registry+"/") {
		return
	}
	if n.pod == nil || !equality.Semantic.DeepEqual(template, n.template) {
		n.stopPod()
		n.pod, n.template = startPod(template.Spec, containerFor(template.Spec, podFolder())), template
	}
	if deployment.Status.ObservedGeneration != deployment.Generation {
		patch := client.MergeFrom(deployment.DeepCopy())
		deployment.Status = appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
		Expect(Kube.Status().Patch(context.Background(), &deployment, patch)).To(Succeed())
	}
}

func (n *node) stopPod() {
	GinkgoHelper()
	if running := n.pod; running != nil {
		n.pod = nil
		Expect(running.stop()).To(Succeed(), "the operator should exit with 0 on SIGTERM")
	}
}

// podFolder outlives the current spec, as a pod may.
func podFolder() string {
	GinkgoHelper()
	folder, err := Cluster.TempDir("pod")
	Expect(err).NotTo(HaveOccurred())
	return folder
}

// follow runs the first shell block below a heading of docs/install.md, with the node at work meanwhile.
func (n *node) follow(heading string, variables ...string) {
	GinkgoHelper()
	page, err := os.ReadFile(filepath.Join(cluster.Root(), "docs", "install.md"))
	Expect(err).NotTo(HaveOccurred())
	block := regexp.MustCompile("(?s)# " + heading + "\n.*?```sh\n(.*?)```").FindSubmatch(page)
	Expect(block).NotTo(BeNil(), "docs/install.md should have commands below %q", heading)

	command := exec.Command("bash", "-euo", "pipefail", "-c", strings.ReplaceAll(string(block[1]), "registry.example.com", n.registry))
	command.Dir = cluster.Root()
	// MAKEFLAGS would pass on the variables of the make that runs these specs.
	command.Env = append(os.Environ(), "MAKEFLAGS=", "KUBECONFIG="+Cluster.AdminKubeconfig, "KUBECACHEDIR="+GinkgoT().TempDir(), "KUBERC=off",
		"PATH="+filepath.Dir(cluster.Tool("kubectl"))+":"+os.Getenv("PATH"))
	command.Env = append(command.Env, variables...)
	session, err := gexec.Start(command, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill() })
	Eventually(func() *gexec.Session {
		n.sync()
		return session
	}, "45m").Should(gexec.Exit())
	Expect(session.ExitCode()).To(BeZero())
	n.sync()
}
