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

// Anyone can create a Grafana that has another's labels and admits all namespaces. So what
// is made from a Secret goes to another namespace only if instanceNamespaces names it.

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

// SecretStatus returns the Grafanas that keep getting a resource although the rule would refuse them,
// because they held its secrets before the rule applied. It is nil where no exception can be made.
//
// The list is made once and can only shrink. Otherwise a Grafana that holds a harmless
// dashboard would also get the Secret that is added to it later.
func SecretStatus(resource api.Resource) *api.SecretStatus {
	// The rule has always applied to a SecretCarrier.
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

// UnlistedWarning asks for the namespaces of these Grafanas to be listed.
func UnlistedWarning(grafanas []string) string {
	return fmt.Sprintf("this resource is made from a Secret, and reaches Grafana %s only because it is there already; list that namespace in spec.instanceNamespaces", fault.List(grafanas))
}

func notListed(grafanas []string) error {
	return fault.New(api.ReasonNamespaceNotAllowed,
		"this resource carries secrets, so it reaches Grafana %s only if spec.instanceNamespaces lists that namespace", fault.List(grafanas))
}

// SecretAdvice tells of the Grafanas that the rule refuses or makes an exception for. It is empty if there are none.
func (t Targets) SecretAdvice() string {
	var advice []string
	if len(t.NotListed) > 0 {
		advice = append(advice, notListed(t.NotListed).Error())
	}
	if len(t.excepted) > 0 {
		advice = append(advice, UnlistedWarning(t.excepted))
	}
	return strings.Join(advice, "; ")
}
