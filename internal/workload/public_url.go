package workload

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/jsonlist"
)

// plainPath matches a path that is no pattern, and so can be part of an address.
var plainPath = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*/?$`)

// address is where a Route, HTTPRoute or Ingress says that Grafana is.
type address struct {
	host, port, path string
	https            bool
}

// PublicURL returns the address for client.preferIngress, from the first of the live objects that gives one which the
// credentials may be sent to. Its error says why the first gives none.
func PublicURL(g *api.Grafana, objects []*unstructured.Unstructured) (string, error) {
	// Skipping verification already accepts that anyone on the way can read the credentials.
	allowsHTTP := g.Spec.Client.TLS != nil && g.Spec.Client.TLS.InsecureSkipVerify
	var firstErr error
	for _, object := range objects {
		addresses, admitted := addressesOf(object, NamesOf(g).Service)
		addresses = slices.DeleteFunc(addresses, func(a address) bool {
			return a.host == "" || strings.Contains(a.host, "*") || !plainPath.MatchString(a.path)
		})
		var problem string
		switch secure := slices.IndexFunc(addresses, func(a address) bool { return a.https }); {
		case !OwnedBy(g, object):
			problem = "is not this Grafana's"
		case !admitted:
			problem = "has not been admitted by its controller"
		case len(addresses) == 0:
			problem = "has no host and plain path that lead only to Grafana's Service"
		case secure >= 0:
			return addresses[secure].url(), nil
		case allowsHTTP:
			return addresses[0].url(), nil
		default:
			problem = "has no TLS for its host, so the credentials would travel in clear text; add TLS, or accept that with spec.client.tls.insecureSkipVerify"
		}
		firstErr = cmp.Or(firstErr, fmt.Errorf("%s %s %s", object.GetKind(), object.GetName(), problem))
	}
	return "", cmp.Or(firstErr, errors.New("there is no Route, HTTPRoute or Ingress"))
}

func (a address) url() string {
	scheme, usualPort := "http", "80"
	if a.https {
		scheme, usualPort = "https", "443"
	}
	// Some gateways don't match a Host header that has the usual port.
	host := strings.TrimSuffix(net.JoinHostPort(a.host, cmp.Or(a.port, usualPort)), ":"+usualPort)
	return scheme + "://" + host + strings.TrimSuffix(a.path, "/")
}

// addressesOf returns the addresses that lead to the Service alone, and whether a controller serves the object.
func addressesOf(object *unstructured.Unstructured, service string) (addresses []address, admitted bool) {
	spec, status := at(object.Object, "spec"), at(object.Object, "status")
	switch object.GroupVersionKind() {
	case Route:
		return routeAddresses(spec, status, service)
	case HTTPRoute:
		return httpRouteAddresses(object.GetNamespace(), spec, status, service)
	}
	return ingressAddresses(spec, status, service)
}

// routeAddresses takes the hosts from the status, since a router refuses a host that an older Route has.
func routeAddresses(spec, status tree, service string) (addresses []address, admitted bool) {
	onlyGrafana := at(spec, "to")["name"] == service && len(jsonlist.Objects(spec["alternateBackends"])) == 0
	for _, router := range jsonlist.Objects(status["ingress"]) {
		if !hasCondition(router, "Admitted") {
			continue
		}
		if admitted = true; onlyGrafana {
			addresses = append(addresses, address{host: textOf(router["host"]), path: textOf(spec["path"]), https: spec["tls"] != nil})
		}
	}
	return addresses, admitted
}

// httpRouteAddresses assumes HTTPS on any port but 80. Only the Gateway has the protocol, and the operator may not read it.
func httpRouteAddresses(namespace string, spec, status tree, service string) (addresses []address, admitted bool) {
	var paths []string
	for _, rule := range jsonlist.Objects(spec["rules"]) {
		backends := jsonlist.Objects(rule["backendRefs"])
		if len(backends) != 1 || backends[0]["name"] != service || cmp.Or(textOf(backends[0]["namespace"]), namespace) != namespace {
			continue
		}
		matches := jsonlist.Objects(rule["matches"])
		if len(matches) == 0 {
			paths = append(paths, "")
		}
		for _, match := range matches {
			conditional := match["headers"] != nil || match["queryParams"] != nil || match["method"] != nil
			if path := at(match, "path"); !conditional && cmp.Or(textOf(path["type"]), "PathPrefix") == "PathPrefix" {
				paths = append(paths, textOf(path["value"]))
			}
		}
	}
	hosts, _ := spec["hostnames"].([]any)
	for _, parent := range jsonlist.Objects(status["parents"]) {
		if !hasCondition(parent, "Accepted") {
			continue
		}
		admitted = true
		port := fmt.Sprint(cmp.Or(at(parent, "parentRef")["port"], any(443)))
		for _, host := range hosts {
			for _, path := range paths {
				addresses = append(addresses, address{host: textOf(host), port: port, path: path, https: port != "80"})
			}
		}
	}
	return addresses, admitted
}

// ingressAddresses gives a rule without a host the address of the load balancer.
func ingressAddresses(spec, status tree, service string) (addresses []address, admitted bool) {
	balancers := jsonlist.Objects(at(status, "loadBalancer")["ingress"])
	if len(balancers) == 0 {
		return nil, false
	}
	for _, rule := range jsonlist.Objects(spec["rules"]) {
		host := cmp.Or(textOf(rule["host"]), textOf(balancers[0]["hostname"]), textOf(balancers[0]["ip"]))
		_, domain, _ := strings.Cut(host, ".")
		https := slices.ContainsFunc(jsonlist.Objects(spec["tls"]), func(tls tree) bool {
			hosts, _ := tls["hosts"].([]any)
			return len(hosts) == 0 || slices.Contains(hosts, any(host)) || slices.Contains(hosts, any("*."+domain))
		})
		for _, path := range jsonlist.Objects(at(rule, "http")["paths"]) {
			if at(path, "backend", "service")["name"] == service && path["pathType"] != "Exact" {
				addresses = append(addresses, address{host: host, path: textOf(path["path"]), https: https})
			}
		}
	}
	return addresses, true
}

func hasCondition(status tree, name string) bool {
	return slices.ContainsFunc(jsonlist.Objects(status["conditions"]), func(c tree) bool { return c["type"] == name && c["status"] == "True" })
}

func textOf(value any) string {
	text, _ := value.(string)
	return text
}
