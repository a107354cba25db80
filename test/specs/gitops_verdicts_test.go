package specs

import (
	"context"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

const (
	healthy     = "Healthy"
	progressing = "Progressing"
	degraded    = "Degraded"
	suspended   = "Suspended"

	healthKey = "resource.customizations.health.hashboard.dev_"
)

// scripts returns the data of the shipped argocd-cm patch.
func scripts() map[string]string {
	var patch corev1.ConfigMap
	Expect(yaml.UnmarshalStrict(readFile(shipped("config/argocd/argocd-cm.yaml")), &patch)).To(Succeed())
	return patch.Data
}

var shippedScripts = sync.OnceValue(scripts)

// argoHealth runs the shipped check as Argo CD does without useOpenLibs: no string or math library.
// Argo CD adds a reduced os library, which the check must do without too.
func argoHealth(o *object) (health, message string) {
	GinkgoHelper()
	vm := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer vm.Close()
	for _, open := range []lua.LGFunction{lua.OpenPackage, lua.OpenBase, lua.OpenTable} {
		open(vm)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	vm.SetContext(ctx)
	vm.SetGlobal("obj", toLua(vm, o.Object))

	script := shippedScripts()[healthKey+o.GetKind()]
	Expect(script).NotTo(BeEmpty(), "config/argocd has no check for %s", o.GetKind())
	Expect(vm.DoString(script)).To(Succeed())
	return vm.GetField(vm.Get(-1), "status").String(), vm.GetField(vm.Get(-1), "message").String()
}

func toLua(vm *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case []any:
		table := vm.NewTable()
		for _, item := range value {
			table.Append(toLua(vm, item))
		}
		return table
	case map[string]any:
		table := vm.NewTable()
		for key, item := range value {
			table.RawSetString(key, toLua(vm, item))
		}
		return table
	}
	return lua.LNil
}

// fluxHealth is the verdict of kstatus, which Flux waits on.
func fluxHealth(o *object) status.Status {
	result, err := status.Compute(o)
	Expect(err).NotTo(HaveOccurred())
	return result.Status
}

// verdictsDuring returns the verdict on every state that a dashboard or set enters, however briefly.
func (a *app) verdictsDuring(act func()) (verdicts []string) {
	watcher, err := client.NewWithWatch(Cluster.Admin, client.Options{Mapper: Kube.RESTMapper()})
	Expect(err).NotTo(HaveOccurred())
	ctx, stop := context.WithCancel(a.Ctx)
	defer stop()
	var watching sync.WaitGroup
	var states [2][]*object
	for i, kind := range []string{"GrafanaDashboard", "GrafanaDashboardSet"} {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(api.GroupVersion.WithKind(kind))
		Expect(Kube.List(ctx, &list, client.InNamespace(a.Namespace))).To(Succeed())
		watch, err := watcher.Watch(ctx, &list, &client.ListOptions{
			Namespace: a.Namespace, Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()},
		})
		Expect(err).NotTo(HaveOccurred())
		watching.Go(func() {
			for event := range watch.ResultChan() {
				if o, ok := event.Object.(*object); ok && o.GetKind() == kind {
					states[i] = append(states[i], o)
				}
			}
		})
	}
	act()
	stop()
	watching.Wait()
	for _, o := range slices.Concat(states[:]...) {
		health, message := argoHealth(o)
		verdicts = append(verdicts, health+" "+message)
	}
	return verdicts
}
