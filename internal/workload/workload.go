// Package workload turns a Grafana resource into the Kubernetes objects that run it,
// and decides what may happen to those that exist. It reads and writes nothing.
package workload

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
)

const (
	// digestAnnotation tells an object from which a field has to be removed from one that is up to date.
	digestAnnotation = "hashboard.dev/digest"
	iniKey           = "grafana.ini"
)

// Names are those of a Grafana's objects.
type Names struct {
	Deployment, Service, ServiceAccount, INI, Ingress, HTTPRoute, Claim string
	// Credentials holds the admin password that is wanted, and Applied the one that Grafana has.
	Credentials, Applied string
}

// NamesOf follows grafana-operator, so that what refers to its objects keeps working.
func NamesOf(g *api.Grafana) Names {
	return Names{
		Deployment: g.Name + "-deployment", Service: g.Name + "-service", ServiceAccount: g.Name + "-sa",
		INI: g.Name + "-ini", Ingress: g.Name + "-ingress", HTTPRoute: g.Name + "-httproute", Claim: g.Name + "-pvc",
		Credentials: g.Name + "-admin-credentials", Applied: g.Name + "-admin-applied",
	}
}

// Objects are ready for server-side apply. Ingress and HTTPRoute are nil unless the spec asks for them.
type Objects struct {
	ServiceAccount, INI, Service, Deployment, Ingress, HTTPRoute *unstructured.Unstructured
}

// Inputs is what goes into the objects beside the spec.
type Inputs struct {
	Config  Config
	Sources Sources
	Plugins []api.Plugin
	// Admin holds the parts of the login that AdminRefs lead to.
	Admin Admin
	// Running is the Deployment that exists, or nil.
	Running *appsv1.Deployment
	// Salt keeps the pod's annotation from confirming a guess at a Secret.
	Salt []byte
	// Claim is the one that the admin login is for.
	Claim string
	// Stopped asks for no pod, so that its claim can go.
	Stopped bool
	// postponing leaves out a setting that is not worth a restart of its own.
	postponing bool
}

// Build returns a Grafana's objects, with its overrides merged over the defaults.
// A restart loses the data of a Grafana with no claim, so a setting that can wait does so until the Deployment changes anyway.
func Build(g *api.Grafana, in Inputs) (Objects, error) {
	objects, err := build(g, in)
	if err != nil || in.Running == nil || isRunning(objects, in) {
		return objects, err
	}
	in.postponing = true
	if unchanged, err := build(g, in); err == nil && isRunning(unchanged, in) {
		return unchanged, nil
	}
	return objects, nil
}

func isRunning(objects Objects, in Inputs) bool {
	return objects.Deployment.GetAnnotations()[digestAnnotation] == in.Running.Annotations[digestAnnotation]
}

func build(g *api.Grafana, in Inputs) (Objects, error) {
	listener, err := in.Config.listener()
	if err != nil {
		return Objects{}, err
	}
	deployment, deploymentErr := deploymentOf(g, in, listener)
	service, serviceErr := serviceOf(g, listener)
	if err := cmp.Or(deploymentErr, serviceErr); err != nil {
		return Objects{}, err
	}
	ingress, ingressErr := ingressOf(g)
	route, routeErr := routeOf(g, service.Spec)
	if err := cmp.Or(ingressErr, routeErr); err != nil {
		return Objects{}, err
	}

	ini := corev1ac.Secret(NamesOf(g).INI, g.Namespace).WithData(map[string][]byte{iniKey: in.Config.INI()})
	account := cmp.Or(g.Spec.ServiceAccount, &api.ServiceAccountOverride{})
	objects := Objects{
		ServiceAccount: seal(g, serviceAccountOf(g, account), account.Metadata),
		INI:            seal(g, ini, api.Metadata{}),
		Service:        seal(g, service, metadataOf(g.Spec.Service)),
		Deployment:     seal(g, deployment, metadataOf(g.Spec.Deployment)),
	}
	if ingress != nil {
		objects.Ingress = seal(g, ingress, g.Spec.Ingress.Metadata)
	}
	if route != nil {
		objects.HTTPRoute = seal(g, route, g.Spec.HTTPRoute.Metadata)
	}
	return objects, nil
}

func serviceAccountOf(g *api.Grafana, override *api.ServiceAccountOverride) *corev1ac.ServiceAccountApplyConfiguration {
	account := corev1ac.ServiceAccount(NamesOf(g).ServiceAccount, g.Namespace).
		WithAutomountServiceAccountToken(override.AutomountServiceAccountToken)
	for _, secret := range override.ImagePullSecrets {
		account.WithImagePullSecrets(corev1ac.LocalObjectReference().WithName(secret.Name))
	}
	return account
}

func metadataOf(override *api.Override) api.Metadata {
	return cmp.Or(override, &api.Override{}).Metadata
}

// Labels mark an object as g's.
func Labels(g *api.Grafana) labels.Set { return labels.Set{api.GrafanaLabel: g.Name} }

// seal adds the user's metadata and ours.
func seal(g *api.Grafana, configuration any, metadata api.Metadata) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: treeOf(configuration)}
	object.SetLabels(labels.Merge(metadata.Labels, Labels(g)))
	object.SetOwnerReferences([]metav1.OwnerReference{ownerReference(g)})
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), metadata.Annotations))
	digest := fmt.Sprintf("%x", sha256.Sum256(encode(object.Object)))
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{digestAnnotation: digest}))
	return object
}

// encode is for API types and decoded JSON, which always encode.
func encode(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}
