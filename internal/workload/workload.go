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
	"k8s.io/apimachinery/pkg/util/validation"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
)

const (
	// digestAnnotation is a digest of the applied object. It reveals a removed field, which UpToDate would miss.
	digestAnnotation = "hashboard.dev/digest"
	iniKey           = "grafana.ini"
)

// Names holds the names of a Grafana's Kubernetes objects.
type Names struct {
	Deployment, Service, ServiceAccount, INI, Ingress, HTTPRoute, Route, PVC string
	// Alerting is the headless Service by which replicas find each other.
	Alerting string
	// Credentials is the Secret with the desired admin login, and Applied the Secret with the login that Grafana has.
	Credentials, Applied string
}

// NamesOf uses the same names as grafana-operator, so references to those objects survive a migration.
func NamesOf(g *api.Grafana) Names {
	alerting := g.Name + "-alerting"
	return Names{
		// The longest name of a Grafana leaves too little room in a Service's for the whole suffix.
		Alerting: alerting[:min(len(alerting), validation.DNS1035LabelMaxLength)], Route: g.Name + "-route",
		Deployment: g.Name + "-deployment", Service: g.Name + "-service", ServiceAccount: g.Name + "-sa",
		INI: g.Name + "-ini", Ingress: g.Name + "-ingress", HTTPRoute: g.Name + "-httproute", PVC: g.Name + "-pvc",
		Credentials: g.Name + "-admin-credentials", Applied: g.Name + "-admin-applied",
	}
}

// Objects are ready for server-side apply.
type Objects struct {
	ServiceAccount, INI, Service, Deployment *unstructured.Unstructured
	// These are nil unless the spec calls for them.
	Ingress, HTTPRoute, Route, AlertingService *unstructured.Unstructured
	// GossipPostponed means that the replicas don't share their notifications yet, because that takes a restart.
	GossipPostponed bool
}

// Inputs holds everything besides the spec that the objects depend on.
type Inputs struct {
	Config  Config
	Sources Sources
	Plugins []api.Plugin
	// Admin holds the values of spec.adminUser and spec.adminPassword.
	Admin Admin
	// Running is the Deployment that exists, or nil.
	Running *appsv1.Deployment
	// Salt keys the pod's inputs digest, so that the digest cannot be used to guess a Secret.
	Salt []byte
	// PVC is the name of the PVC whose database the admin login belongs to.
	PVC string
	// Stopped scales the Deployment to zero, so that its PVC can be deleted.
	Stopped bool
	// KubeAuthNamespace is the namespace of the ServiceAccount whose tokens client.useKubeAuth sends.
	KubeAuthNamespace string
	// These leave out settings that are not worth a restart of their own.
	postponeGossip, postponeAutoUpdate bool
}

// Build returns a Grafana's objects, with its overrides merged over the defaults. A restart loses the data of a
// Grafana without a PVC, so a setting that is not urgent is left out until the Deployment changes for another reason.
func Build(g *api.Grafana, in Inputs) (Objects, error) {
	objects, err := build(g, in)
	if err != nil || in.Running == nil || matchesRunning(objects, in) {
		return objects, err
	}
	// A pod that has the settings for gossip also has the one for plugins, so the second is never left out alone.
	in.postponeGossip = true
	for _, in.postponeAutoUpdate = range []bool{false, true} {
		if unchanged, err := build(g, in); err == nil && matchesRunning(unchanged, in) {
			return unchanged, nil
		}
	}
	return objects, nil
}

func matchesRunning(objects Objects, in Inputs) bool {
	return objects.Deployment.GetAnnotations()[digestAnnotation] == in.Running.Annotations[digestAnnotation]
}

func build(g *api.Grafana, in Inputs) (Objects, error) {
	listener, err := in.Config.listener()
	if err != nil {
		return Objects{}, err
	}
	if in.Config, err = withKubeAuth(g, in); err != nil {
		return Objects{}, err
	}
	deployment, gossip, deploymentErr := deploymentOf(g, in, listener)
	service, serviceErr := serviceOf(g, listener)
	if err := cmp.Or(deploymentErr, serviceErr); err != nil {
		return Objects{}, err
	}
	ingress, ingressErr := ingressOf(g)
	httpRoute, httpRouteErr := httpRouteOf(g, service.Spec)
	if err := cmp.Or(ingressErr, httpRouteErr); err != nil {
		return Objects{}, err
	}

	ini := corev1ac.Secret(NamesOf(g).INI, g.Namespace).WithData(map[string][]byte{iniKey: in.Config.INI()})
	account := cmp.Or(g.Spec.ServiceAccount, &api.ServiceAccountOverride{})
	objects := Objects{
		ServiceAccount: withMetadata(g, serviceAccountOf(g, account, in.Config), account.Metadata),
		INI:            withMetadata(g, ini, api.Metadata{}),
		Service:        withMetadata(g, service, metadataOf(g.Spec.Service)),
		Deployment:     withMetadata(g, deployment, metadataOf(g.Spec.Deployment)),

		GossipPostponed: gossip.postponed,
	}
	if ingress != nil {
		objects.Ingress = withMetadata(g, ingress, g.Spec.Ingress.Metadata)
	}
	if httpRoute != nil {
		objects.HTTPRoute = withMetadata(g, httpRoute, g.Spec.HTTPRoute.Metadata)
	}
	if route := routeOf(g, listener); route != nil {
		objects.Route = withMetadata(g, route, g.Spec.Route.Metadata)
	}
	if gossip.needsService {
		objects.AlertingService = withMetadata(g, alertingServiceOf(g), api.Metadata{})
	}
	return objects, nil
}

func serviceAccountOf(g *api.Grafana, override *api.ServiceAccountOverride, config Config) *corev1ac.ServiceAccountApplyConfiguration {
	account := corev1ac.ServiceAccount(NamesOf(g).ServiceAccount, g.Namespace).
		WithAutomountServiceAccountToken(override.AutomountServiceAccountToken || readsClusterKeys(g, config))
	for _, secret := range override.ImagePullSecrets {
		account.WithImagePullSecrets(corev1ac.LocalObjectReference().WithName(secret.Name))
	}
	return account
}

func metadataOf(override *api.Override) api.Metadata {
	return cmp.Or(override, &api.Override{}).Metadata
}

// Labels returns the labels that identify g's objects.
func Labels(g *api.Grafana) labels.Set { return labels.Set{api.GrafanaLabel: g.Name} }

// withMetadata adds the user's labels and annotations, g's label and owner reference, and the digest annotation.
func withMetadata(g *api.Grafana, configuration any, metadata api.Metadata) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: treeOf(configuration)}
	object.SetLabels(labels.Merge(metadata.Labels, Labels(g)))
	object.SetOwnerReferences([]metav1.OwnerReference{ownerReference(g)})
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), metadata.Annotations))
	digest := fmt.Sprintf("%x", sha256.Sum256(encode(object.Object)))
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{digestAnnotation: digest}))
	return object
}

// encode marshals an API type or decoded JSON, which cannot fail.
func encode(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}
