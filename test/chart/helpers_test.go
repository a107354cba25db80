// Package chart checks the Helm chart with real helm, offline and against a real API server.
package chart

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"hashboard.dev/hashboard/test/cluster"
)

const system = cluster.OperatorNamespace

var chart = filepath.Join(cluster.Root(), "charts", "hashboard")

// offline is a kubeconfig with no cluster in it.
const offline = os.DevNull

// helm returns standard output, and puts standard error in the error.
func helm(t *testing.T, kubeconfig, stdin string, args ...string) (string, error) {
	t.Helper()
	home := t.TempDir()
	cmd := exec.CommandContext(t.Context(), cluster.Tool("helm"), args...)
	// Nothing inherited, because HELM_KUBEAPISERVER and the like would outrank the kubeconfig.
	cmd.Env = []string{"HOME=" + home, "KUBECONFIG=" + kubeconfig}
	cmd.Stdin = strings.NewReader(stdin)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("helm %s: %w\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return string(out), nil
}

func template(t *testing.T, namespace, values string) (string, error) {
	t.Helper()
	return helm(t, offline, values, "template", "hashboard", chart, "--namespace", namespace, "--values", "-")
}

func render(t *testing.T, namespace, values string) objects {
	t.Helper()
	out, err := template(t, namespace, values)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return parse(t, out)
}

// objects are keyed by kind/namespace/name.
type objects map[string]*unstructured.Unstructured

func parse(t *testing.T, manifest string) objects {
	t.Helper()
	g := NewWithT(t)
	all := objects{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		var object *unstructured.Unstructured
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			g.Expect(all).NotTo(BeEmpty())
			return all
		}
		g.Expect(err).NotTo(HaveOccurred())
		if object != nil {
			key := object.GetKind() + "/" + object.GetNamespace() + "/" + object.GetName()
			g.Expect(all).NotTo(HaveKey(key))
			all[key] = object
		}
	}
}

// deployment fails on a field that the API server would drop.
func (o objects) deployment(t *testing.T, namespace string) appsv1.DeploymentSpec {
	t.Helper()
	g := NewWithT(t)
	object := o["Deployment/"+namespace+"/hashboard"]
	g.Expect(object).NotTo(BeNil())
	var deployment appsv1.Deployment
	g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &deployment, true)).To(Succeed())
	return deployment.Spec
}
