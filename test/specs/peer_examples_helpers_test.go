package specs

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/internal/render"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func textAt(tree map[string]any, path string) string {
	text, _, _ := unstructured.NestedString(tree, strings.Split(path, ".")...)
	return text
}

func setAt(tree map[string]any, path string, value any) {
	Expect(unstructured.SetNestedField(tree, value, strings.Split(path, ".")...)).To(Succeed())
}

// eachField visits every field of every map in a tree.
func eachField(tree any, visit func(key string, value any)) {
	switch tree := tree.(type) {
	case map[string]any:
		for key, value := range tree {
			visit(key, value)
			eachField(value, visit)
		}
	case []any:
		for _, item := range tree {
			eachField(item, visit)
		}
	}
}

// moveToOwnNamespaces gives an example one namespace, or one for each that it declares.
func (e *example) moveToOwnNamespaces(objects []*object) {
	declared := map[string]string{}
	for _, o := range objects {
		if o.GetKind() == "Namespace" {
			declared[o.GetName()] = e.Namespace
			if len(declared) > 1 {
				declared[o.GetName()] = e.NewNamespace()
				e.Options.Namespaces = append(e.Options.Namespaces, declared[o.GetName()])
			}
		}
	}
	for _, o := range objects {
		namespace, ok := declared[o.GetNamespace()]
		if !ok {
			namespace = e.Namespace
		}
		o.SetNamespace(namespace)
	}
}

// serveLocally points each address that the operator would request at a server of the spec's own.
func (e *example) serveLocally(original *object) {
	serve := func(handler http.Handler) string {
		server := httptest.NewServer(handler)
		DeferCleanup(server.Close)
		e.Options.Downloads.Allow = []string{"127.0.0.1"}
		return server.URL
	}
	dashboards := http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if uid := render.DeriveUID(request.URL.Path); strings.HasPrefix(request.URL.Path, "/api/dashboards/") && !strings.HasSuffix(request.URL.Path, "/download") {
			fmt.Fprint(reply, `{"revision": 1, "items": [{"revision": 1}]}`)
		} else {
			fmt.Fprint(reply, JSON(uid, uid))
		}
	})
	spec := original.Object["spec"].(map[string]any)
	if spec["grafanaCom"] != nil {
		e.Options.Downloads.GrafanaComURL = serve(dashboards)
	}
	if textAt(spec, "url") != "" {
		address, err := url.Parse(textAt(spec, "url"))
		Expect(err).NotTo(HaveOccurred())
		spec["url"] = serve(dashboards) + address.RequestURI()
	}
	// An external Grafana of the same example may connect before the pod is reported as started.
	if user := textAt(spec, "config.security.admin_user"); user != "" {
		e.Grafana.RenameAdmin(user)
		e.Grafana.SetAdminPassword(textAt(spec, "config.security.admin_password"))
	}
	if spec["external"] != nil {
		setAt(spec, "external.url", e.Grafana.URL())
	}
	if spec["oci"] != nil {
		image, err := crane.Image(map[string][]byte{textAt(spec, "oci.path"): []byte(JSON(render.DeriveUID(original.GetName()), original.GetName()))})
		Expect(err).NotTo(HaveOccurred())
		reference := strings.TrimPrefix(serve(registry.New(registry.Logger(log.New(io.Discard, "", 0)))), "http://") + "/dashboards:v1"
		Expect(crane.Push(image, reference, crane.Insecure, crane.WithAuth(authn.Anonymous))).To(Succeed())
		if strings.Contains(textAt(spec, "oci.reference"), "@") {
			digest, err := image.Digest()
			Expect(err).NotTo(HaveOccurred())
			reference = strings.TrimSuffix(reference, ":v1") + "@" + digest.String()
		}
		setAt(spec, "oci.reference", reference)
		setAt(spec, "oci.insecurePlainHTTP", true)
	}
}

func (e *example) declares(kind string, fits func(*object) bool) bool {
	return slices.ContainsFunc(e.originals, func(o *object) bool { return o.GetKind() == kind && fits(o) })
}

// supplyReferences creates what an example refers to and leaves to its reader: a Grafana, Secrets, ConfigMaps,
// folders, contact points, and the datasource for an export's input.
func (e *example) supplyReferences(original *object) {
	env, spec := e.In(original.GetNamespace()), original.Object["spec"].(map[string]any)
	if wanted, found, _ := unstructured.NestedMap(spec, "instanceSelector", "matchLabels"); found && !e.declares("Grafana", func(*object) bool { return true }) {
		if !env.Exists(Grafana("main")) {
			env.Connect("main", e.Grafana)
		}
		grafana := env.Get(Grafana("main"))
		setAt(grafana.Object, "metadata.labels", wanted)
		Expect(Kube.Update(e.Ctx, grafana)).To(Succeed())
	}
	create := func(object client.Object) {
		Expect(client.IgnoreAlreadyExists(Kube.Create(e.Ctx, object))).To(Succeed())
	}
	eachField(spec, func(key string, value any) {
		ref, _ := value.(map[string]any)
		name, _ := value.(string)
		named := metav1.ObjectMeta{Namespace: env.Namespace, Name: textAt(ref, "name")}
		switch key {
		case "secretKeyRef":
			create(&corev1.Secret{ObjectMeta: named, StringData: map[string]string{textAt(ref, "key"): "someone@example.com"}})
		case "configMapKeyRef":
			create(&corev1.ConfigMap{ObjectMeta: named, Data: map[string]string{textAt(ref, "key"): "value"}})
		case "secret":
			create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: textAt(ref, "secretName")}})
		case "configMap":
			create(&corev1.ConfigMap{ObjectMeta: named})
		case "pullSecretRef":
			create(&corev1.Secret{ObjectMeta: named, StringData: map[string]string{".dockerconfigjson": `{"auths": {}}`}})
		case "folderRef":
			if !e.declares("GrafanaFolder", func(o *object) bool { return o.GetName() == name }) {
				env.Apply(Folder(name), "{}")
			}
		case "grafana.app/folder":
			Expect(e.Org.CreateFolder(name, "Examples", "")).To(Succeed())
		case "json":
			if strings.Contains(name, "__inputs") && spec["datasources"] == nil {
				env.Apply(Ref{Kind: "GrafanaDatasource", Name: "prometheus"}, "datasource: {type: prometheus, url: 'http://prometheus:9090'}")
			}
		case "receiver":
			env.Apply(Ref{Kind: "GrafanaContactPoint", Name: name}, "{adopt: true, receivers: [{type: email, settings: {addresses: someone@example.com}}]}")
		}
	})
}

// expectAllReady waits until each original has a resource of Hashboard's that is Ready. Meanwhile it reports each Grafana's pod as started.
func (e *example) expectAllReady() {
	GinkgoHelper()
	Eventually(func() (notReady []string) {
		for _, original := range e.originals {
			env, ref := e.In(original.GetNamespace()), Ref{Kind: original.GetKind(), Name: original.GetName()}
			if !env.Exists(ref) {
				notReady = append(notReady, fmt.Sprint(ref, " does not exist: ", env.Events(ref)))
			} else if ready := env.Ready(ref); !strings.HasPrefix(ready, "True") {
				notReady = append(notReady, fmt.Sprint(ref, " ", ready))
				e.startPod(ref)
			}
		}
		return notReady
	}).WithPolling(200 * time.Millisecond).Should(BeEmpty())
}

// startPod gives the stand-in the login and the auth.jwt that a Grafana's pod would start with.
func (e *example) startPod(grafana Ref) {
	deployment := getObject[appsv1.Deployment](e.managedEnv, grafana.Name+"-deployment")
	if grafana.Kind != "Grafana" || deployment == nil || deployment.Status.ObservedGeneration == deployment.Generation {
		return
	}
	setters := map[string]func(*standin.Server, string){"GF_SECURITY_ADMIN_USER": (*standin.Server).RenameAdmin, passwordKey: (*standin.Server).SetAdminPassword}
	for _, container := range deployment.Spec.Template.Spec.Containers {
		for _, variable := range container.Env {
			if set := setters[variable.Name]; set != nil && container.Name == "grafana" {
				from := variable.ValueFrom.SecretKeyRef
				set(e.Grafana, string(e.secret(from.Name).Data[from.Key]))
			}
		}
	}
	configureJWT(e.Env, e.Grafana, string(e.secret(grafana.Name + "-ini").Data["grafana.ini"]))
	e.finishRollout(grafana.Name)
}
