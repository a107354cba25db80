package workload

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	networkingv1ac "k8s.io/client-go/applyconfigurations/networking/v1"
	"k8s.io/utils/ptr"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/jsonlist"
)

const servicePort = "grafana"

// HTTPRoute is handled as an unstructured object, because its CRD is optional and has many versions.
var HTTPRoute = schema.GroupVersionKind{Group: "gateway.networking.k8s.io", Version: "v1", Kind: "HTTPRoute"}

func serviceOf(g *api.Grafana, l listener) (*corev1ac.ServiceApplyConfiguration, error) {
	defaults := treeOf(corev1ac.ServiceSpec().WithSelector(Labels(g)).WithPorts(corev1ac.ServicePort().
		WithName(servicePort).WithPort(l.port).WithTargetPort(intstr.FromString(containerPort)).
		WithProtocol(corev1.ProtocolTCP).WithAppProtocol(l.scheme)))
	override := specOf(g.Spec.Service)
	dropOverriddenSelector(defaults, override)
	// A strategic merge matches ports by number, so an override of the number would add a second port.
	if port := jsonlist.Named(override["ports"], servicePort); port != nil {
		base := jsonlist.Named(defaults["ports"], servicePort)
		maps.Copy(base, port)
		maps.Copy(port, base)
	}
	spec, err := merge[corev1.ServiceSpec, corev1ac.ServiceSpecApplyConfiguration]("service", defaults, override)
	if err != nil {
		return nil, err
	}
	if portOf(spec) == nil {
		return nil, fault.New(api.ReasonInvalidSpec, "spec.service must keep a port named %s", servicePort)
	}
	return corev1ac.Service(NamesOf(g).Service, g.Namespace).WithSpec(spec), nil
}

func portOf(spec *corev1ac.ServiceSpecApplyConfiguration) *int32 {
	for _, port := range spec.Ports {
		if ptr.Deref(port.Name, "") == servicePort {
			return port.Port
		}
	}
	return nil
}

// URL returns the address at which the operator reaches Grafana, or "". Grafana serves /api without its sub-path.
func URL(service *corev1.Service) string {
	for _, port := range service.Spec.Ports {
		if port.Name == servicePort {
			scheme := "http"
			if ptr.Deref(port.AppProtocol, "") == "https" {
				scheme = "https"
			}
			return fmt.Sprintf("%s://%s.%s.svc:%d", scheme, service.Name, service.Namespace, port.Port)
		}
	}
	return ""
}

func ingressOf(g *api.Grafana) (*networkingv1ac.IngressApplyConfiguration, error) {
	if g.Spec.Ingress == nil {
		return nil, nil
	}
	spec, err := merge[networkingv1.IngressSpec, networkingv1ac.IngressSpecApplyConfiguration]("ingress", tree{}, specOf(g.Spec.Ingress))
	if err != nil {
		return nil, err
	}
	if len(spec.Rules) == 0 && spec.DefaultBackend == nil {
		spec.WithRules(networkingv1ac.IngressRule())
	}
	for i := range spec.Rules {
		rule := &spec.Rules[i]
		if rule.HTTP == nil {
			rule.WithHTTP(networkingv1ac.HTTPIngressRuleValue().WithPaths(networkingv1ac.HTTPIngressPath().WithPath("/")))
		}
		for j := range rule.HTTP.Paths {
			path := &rule.HTTP.Paths[j]
			if path.PathType == nil {
				path.WithPathType(networkingv1.PathTypePrefix)
			}
			if path.Backend == nil {
				path.WithBackend(networkingv1ac.IngressBackend().WithService(networkingv1ac.IngressServiceBackend().
					WithName(NamesOf(g).Service).WithPort(networkingv1ac.ServiceBackendPort().WithName(servicePort))))
			}
		}
	}
	return networkingv1ac.Ingress(NamesOf(g).Ingress, g.Namespace).WithSpec(spec), nil
}

func httpRouteOf(g *api.Grafana, service *corev1ac.ServiceSpecApplyConfiguration) (tree, error) {
	if g.Spec.HTTPRoute == nil {
		return nil, nil
	}
	spec := specOf(g.Spec.HTTPRoute)
	if len(jsonlist.Objects(spec["parentRefs"])) == 0 {
		return nil, fault.New(api.ReasonInvalidSpec, "spec.httpRoute.spec.parentRefs must name a Gateway")
	}
	if spec["rules"] == nil {
		spec["rules"] = []any{tree{}}
	}
	for _, rule := range jsonlist.Objects(spec["rules"]) {
		redirects := slices.ContainsFunc(jsonlist.Objects(rule["filters"]), func(filter tree) bool { return filter["type"] == "RequestRedirect" })
		if rule["backendRefs"] == nil && !redirects {
			rule["backendRefs"] = []any{tree{"name": NamesOf(g).Service, "port": *portOf(service)}}
		}
	}
	return tree{
		"apiVersion": HTTPRoute.GroupVersion().String(), "kind": HTTPRoute.Kind,
		"metadata": tree{"name": NamesOf(g).HTTPRoute, "namespace": g.Namespace}, "spec": spec,
	}, nil
}
