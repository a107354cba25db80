package selection

import (
	"fmt"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/source"
)

// Anyone can create a Grafana resource that has another's labels and admits all namespaces. Content that is made from a
// Secret therefore goes to another namespace only if spec.instanceNamespaces lists that namespace.

// NeedsListing reports whether a resource would send secrets to namespaces that it does not name.
func NeedsListing(resource api.Resource) bool {
	if spec := resource.GetSyncSpec(); !spec.AllowCrossNamespaceImport || len(spec.InstanceNamespaces) > 0 {
		return false
	}
	if carrier, ok := resource.(api.SecretCarrier); ok {
		return carrier.CarriesSecrets()
	}
	return slices.ContainsFunc(kinds.Of(resource).Declare(resource).Refs(), func(ref source.Ref) bool { return ref.Kind == source.Secret })
}

// SecretStatus returns the Grafanas that keep getting a resource although their namespace is not listed, because they had
// its secrets before that was required. It returns nil for a resource that can have no such exception.
//
// The list is made once and can only shrink. Otherwise a Grafana that holds a harmless
// dashboard would also get a Secret that is added to the dashboard later.
func SecretStatus(resource api.Resource) *api.SecretStatus {
	// A SecretCarrier has always had to list its namespaces, so it needs no exception.
	if _, isCarrier := resource.(api.SecretCarrier); isCarrier || !NeedsListing(resource) {
		return nil
	}
	status, secrets := resource.GetSyncStatus(), &api.SecretStatus{}
	isSecret := func(from api.SourceStatus) bool { return from.Kind == source.Secret }
	sentBefore := status.ObservedGeneration == resource.GetGeneration() ||
		status.Source != nil && isSecret(*status.Source) || slices.ContainsFunc(status.Layers, isSecret)
	for _, record := range status.Instances {
		excepted := sentBefore && !strings.HasPrefix(record.Name, resource.GetNamespace()+"/")
		if status.Secrets != nil {
			excepted = slices.Contains(status.Secrets.UnlistedInstances, record.Name)
		}
		if excepted && record.Held() && !slices.Contains(secrets.UnlistedInstances, record.Name) {
			secrets.UnlistedInstances = append(secrets.UnlistedInstances, record.Name)
		}
	}
	return secrets
}

// UnlistedWarning asks the user to list the namespaces of these Grafanas.
func UnlistedWarning(grafanas []string) string {
	return fmt.Sprintf("this resource is made from a Secret, and reaches Grafana %s only because it is there already; list that namespace in spec.instanceNamespaces", fault.List(grafanas))
}

func notListed(grafanas []string) error {
	return fault.New(api.ReasonNamespaceNotAllowed,
		"this resource carries secrets, so it reaches Grafana %s only if spec.instanceNamespaces lists that namespace", fault.List(grafanas))
}

// SecretAdvice names the Grafanas whose namespace should be listed, whether
// they were refused or excepted. It is "" if there are none.
func (g Grafanas) SecretAdvice() string {
	var advice []string
	if len(g.NotListed) > 0 {
		advice = append(advice, notListed(g.NotListed).Error())
	}
	if len(g.excepted) > 0 {
		advice = append(advice, UnlistedWarning(g.excepted))
	}
	return strings.Join(advice, "; ")
}
