package packaging

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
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
func helm(kubeconfig, stdin string, args ...string) (string, error) {
	GinkgoHelper()
	home := GinkgoT().TempDir()
	cmd := exec.Command(cluster.Tool("helm"), args...)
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

func template(namespace, values string) (string, error) {
	GinkgoHelper()
	return helm(offline, values, "template", "hashboard", chart, "--namespace", namespace, "--values", "-")
}

func render(namespace, values string) objects {
	GinkgoHelper()
	out, err := template(namespace, values)
	Expect(err).NotTo(HaveOccurred())
	return parse(out)
}

// objects are keyed by kind/namespace/name.
type objects map[string]*unstructured.Unstructured

func parse(manifest string) objects {
	GinkgoHelper()
	all := objects{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		var object *unstructured.Unstructured
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			Expect(all).NotTo(BeEmpty())
			return all
		}
		Expect(err).NotTo(HaveOccurred())
		if object != nil {
			key := object.GetKind() + "/" + object.GetNamespace() + "/" + object.GetName()
			Expect(all).NotTo(HaveKey(key))
			all[key] = object
		}
	}
}

// deployment fails on a field that the API server would drop.
func (o objects) deployment(namespace string) appsv1.DeploymentSpec {
	GinkgoHelper()
	object := o["Deployment/"+namespace+"/hashboard"]
	Expect(object).NotTo(BeNil())
	var deployment appsv1.Deployment
	Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &deployment, true)).To(Succeed())
	return deployment.Spec
}
