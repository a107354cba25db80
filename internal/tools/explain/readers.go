package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/workload"
)

// The reasons in the verdict on a ConfigMap that no resource's status gives.
const (
	reasonNotRead    = "NotRead"
	reasonNotVisible = "NotVisible"
)

// sourceKindCalled returns the kind of object with content that a user means, or "".
func sourceKindCalled(typed string) string {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(typed), "."+source.PrometheusRules.Group), "s")
	return map[string]string{
		"configmap": source.ConfigMap, "cm": source.ConfigMap, "secret": source.Secret, "prometheusrule": source.PrometheusRule, "promrule": source.PrometheusRule,
	}[name]
}

// explainReaders says what has become of a ConfigMap, Secret or PrometheusRule. A name without a hash stands for all its generations.
func (e *explainer) explainReaders(ctx context.Context, kind string) error {
	ref := source.RefByName("", kind, e.Namespace, e.Name, "")
	if listed, err := e.list(ctx, ref); err != nil {
		return err
	} else if listed.forbidden {
		return fmt.Errorf("you may not list %ss in namespace %s", kind, e.Namespace)
	}
	objects, _ := e.resolver.Catalog.Candidates(ref) // only a selector can be invalid
	if len(objects) == 0 {
		return notFound(kind, e.Request, e.resolver.Catalog.SimilarNames(ref))
	}

	var otherSets []string
	for _, setKind := range members.Kinds {
		all, err := e.listEverywhere(ctx, setKind.NewList())
		if err != nil {
			return err
		}
		for _, set := range all {
			if set := set.(api.Set); !e.addSet(ctx, set, objects) && members.SourceRef(set, members.FamilyOf(objects[0])).Selector != nil {
				otherSets = append(otherSets, fmt.Sprintf("%s %s selects a %s", setKind.Name, client.ObjectKeyFromObject(set), members.Wants(set)))
			}
		}
	}
	if err := e.addResources(ctx, objects); err != nil {
		return err
	}
	sortFailuresFirst(e.report.Members)
	e.report.Verdict = e.verdictOfReaders(ctx, objects)
	if e.report.Reason == reasonNotRead && len(otherSets) > 0 {
		e.note("%s.", fault.List(otherSets))
	}
	return nil
}

// addSet reports whether a set reads any of the objects, and adds the failures that it has recorded for them.
func (e *explainer) addSet(ctx context.Context, set api.Set, objects []source.Object) bool {
	name := members.KindName(set) + " " + client.ObjectKeyFromObject(set).String()
	if matchesAny(members.EnvRefs(set), objects) {
		e.addReader(set, set.GetSetStatus().Status)
		return true
	} else if !slices.ContainsFunc(objects, func(o source.Object) bool { return members.Selects(set, o) }) {
		return false
	}
	if selector, _ := metav1.LabelSelectorAsSelector(set.GetNamespaceSelector()); set.GetNamespaceSelector() != nil && objects[0].Kind != source.Secret &&
		selector != nil && !selector.Matches(e.namespaceLabels(ctx)) {
		e.note("%s selects its labels, but not its namespace.", name)
		return true
	}
	verdict := VerdictOf(set, set.GetSetStatus().Status)
	e.note("%s selects it, and is %s: %s", name, verdict.Reason, verdict.Message)
	for _, failure := range set.GetSetStatus().Failures {
		if slices.ContainsFunc(objects, func(o source.Object) bool { return o.String() == failure.Source }) {
			e.report.Failures = append(e.report.Failures, failure)
		}
	}
	return true
}

func matchesAny(refs []source.Ref, objects []source.Object) bool {
	return slices.ContainsFunc(refs, func(ref source.Ref) bool { return slices.ContainsFunc(objects, ref.Matches) })
}

// addResources adds the resources and the Grafanas that refer to any of the objects, or were made from one.
func (e *explainer) addResources(ctx context.Context, objects []source.Object) error {
	lists := []client.ObjectList{&api.GrafanaList{}}
	for _, kind := range kinds.All {
		lists = append(lists, kind.NewList())
	}
	for _, list := range lists {
		all, err := e.listEverywhere(ctx, list)
		if err != nil {
			return err
		}
		for _, object := range all {
			switch object := object.(type) {
			case *api.Grafana:
				if matchesAny(workload.Refs(object), objects) {
					e.addReader(object, object.Status.Status)
				}
			case api.Resource:
				e.addResource(object, objects)
			}
		}
	}
	return nil
}

func (e *explainer) addResource(resource api.Resource, objects []source.Object) {
	var inUse []string
	for _, ref := range kinds.Of(resource).Declare(resource).Refs() {
		if slices.ContainsFunc(objects, ref.Matches) {
			inUse = append(inUse, source.RecordedChoice(resource.GetSyncStatus().Choices, ref).Winner)
		}
	}
	for _, from := range members.CopiedFrom(resource) {
		if members.FamilyOf(from) == members.FamilyOf(objects[0]) {
			inUse = append(inUse, from.Name)
		}
	}
	if len(inUse) == 0 {
		return
	}
	e.addReader(resource, resource.GetSyncStatus().Status)
	if inUse[0] != "" && !slices.ContainsFunc(objects, func(o source.Object) bool { return slices.Contains(inUse, o.Name) }) {
		e.note("%s is in use instead, so the states below are that one's.", inUse[0])
	}
}

func (e *explainer) addReader(object client.Object, status api.Status) {
	e.report.Members = append(e.report.Members, Member{
		Name: object.GetName(), Kind: members.KindName(object), Namespace: object.GetNamespace(), Verdict: VerdictOf(object, status),
	})
}

// verdictOfReaders is the first failure, if there is one. A user who can't see the readers gets the operator's Events instead.
func (e *explainer) verdictOfReaders(ctx context.Context, objects []source.Object) Verdict {
	switch report := e.report; {
	case len(report.Failures) > 0:
		return Verdict{false, metav1.ConditionFalse, report.Failures[0].Reason, report.Failures[0].Message}
	case len(report.Members) > 0 && !report.Members[0].Ready:
		return report.Members[0].Verdict
	case len(report.Members) > 0:
		return Verdict{true, metav1.ConditionTrue, api.ReasonSynced, "everything that reads it is ready"}
	case !e.seesOneNamespace:
		return Verdict{false, metav1.ConditionFalse, reasonNotRead, "no resource reads it"}
	}
	warnings := e.warningsAbout(ctx, objects)
	if len(warnings) == 0 {
		return Verdict{false, metav1.ConditionUnknown, reasonNotVisible, "nothing in this namespace reads it, and the operator has no Warning on it; Events expire after an hour"}
	}
	for _, warning := range warnings[1:] {
		e.note("An earlier Warning was %s: %s", warning.Reason, warning.Message)
	}
	return Verdict{false, metav1.ConditionFalse, warnings[0].Reason, warnings[0].Message}
}

// warningsAbout returns the operator's Warnings on the newest of the objects, since it last recovered. The newest Warning is first.
func (e *explainer) warningsAbout(ctx context.Context, objects []source.Object) []corev1.Event {
	newest := slices.MaxFunc(objects, func(a, b source.Object) int {
		return cmp.Or(a.Declared.Compare(b.Declared), cmp.Compare(a.Version, b.Version))
	})
	var events corev1.EventList
	err := e.kube.List(ctx, &events, client.InNamespace(e.Namespace), client.MatchingFields{
		"involvedObject.kind": newest.Kind, "involvedObject.name": newest.Name, "reportingComponent": source.FieldManager,
	})
	if err != nil {
		e.note("Its Events can't be read: %v", err)
	}
	slices.SortFunc(events.Items, func(a, b corev1.Event) int { return b.EventTime.Compare(a.EventTime.Time) })
	if i := slices.IndexFunc(events.Items, func(event corev1.Event) bool { return event.Reason == api.ReasonRecovered }); i >= 0 {
		return events.Items[:i]
	}
	return events.Items
}

// listEverywhere lists a kind in all namespaces or, if the user may not, in the one that was asked about.
func (e *explainer) listEverywhere(ctx context.Context, list client.ObjectList) ([]client.Object, error) {
	err := e.kube.List(ctx, list)
	if apierrors.IsForbidden(err) {
		e.seesOneNamespace = true
		e.note("You may not list Hashboard's resources in all namespaces, so a set elsewhere is known only by its Events.")
		if err = e.kube.List(ctx, list, client.InNamespace(e.Namespace)); apierrors.IsForbidden(err) {
			return nil, nil
		}
	}
	return itemsOf(list), err
}
