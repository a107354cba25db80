// Package explain says why a resource is, or isn't, in Grafana. It repeats the operator's decisions on what the cluster
// holds now, and shows them beside the status. It only reads, and of a Secret it reads only the metadata.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/workload"
)

// Request names a resource, or a ConfigMap, Secret or PrometheusRule.
type Request struct {
	// Kind is any name that kubectl knows the kind by. If it is empty, Name means a dashboard, or else the only resource of that name.
	Kind, Namespace, Name string
}

type explainer struct {
	Request
	kube     client.Client
	resolver *source.Resolver
	listings map[listKey]listing
	report   Report
	// seesOneNamespace means that the user may not list Hashboard's resources in all namespaces.
	seesOneNamespace bool
}

// Explain reports on one resource. What the user may not read is named in the report, and is no error.
func Explain(ctx context.Context, config *rest.Config, request Request) (Report, error) {
	scheme := runtime.NewScheme()
	if err := (&runtime.SchemeBuilder{clientscheme.AddToScheme, api.AddToScheme}).AddToScheme(scheme); err != nil {
		return Report{}, err
	}
	kube, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return Report{}, err
	}
	e := &explainer{Request: request, kube: kube, listings: map[listKey]listing{}}
	e.resolver = source.NewResolver(&source.Catalog{}, e.readConfigMap)

	e.report = Report{Kind: sourceKindCalled(e.Kind), Namespace: e.Namespace, Name: e.Name, Notes: []string{}, Sources: []Source{}, Instances: []Instance{}}
	if e.report.Kind != "" {
		err = e.explainReaders(ctx, e.report.Kind)
		return e.report, err
	}
	var object client.Object
	if e.report.Kind, object, err = e.find(ctx, config); err != nil {
		return Report{}, err
	}
	switch object := object.(type) {
	case *api.Grafana:
		e.explainStatus(object, object.Status.Status)
		err = e.explainGrafana(ctx, object)
	case api.Set:
		e.explainStatus(object, object.GetSetStatus().Status)
		err = e.explainSet(ctx, object)
	case api.Resource:
		e.explainStatus(object, object.GetSyncStatus().Status)
		err = e.explainResource(ctx, object)
	}
	return e.report, err
}

func (e *explainer) explainResource(ctx context.Context, resource api.Resource) error {
	declaration, status := kinds.Of(resource).Declare(resource), resource.GetSyncStatus()
	if declaration.Source == nil && status.Source != nil {
		e.note("Grafana last accepted content from %s.", status.Source.Name)
	}
	for _, from := range members.CopiedFrom(resource) {
		e.note("Its spec was made from %s.", from)
	}
	if e.report.Reason == api.ReasonFolderNotFound && declaration.FolderRef != "" {
		e.note("Its folder is grafanafolder/%s, which can be explained too.", declaration.FolderRef)
	}
	e.noteLastCorrection(ctx, resource)
	if err := e.explainSources(ctx, declaration.Refs(), *status); err != nil {
		return err
	}
	return e.explainInstances(ctx, resource, "the operator has reported nothing for it")
}

// noteLastCorrection shows the latest change in Grafana that was reverted, for as long as the cluster keeps its Event.
func (e *explainer) noteLastCorrection(ctx context.Context, resource api.Resource) {
	var events corev1.EventList
	fields := client.MatchingFields{"involvedObject.uid": string(resource.GetUID()), "reason": api.ReasonDriftCorrected}
	if e.kube.List(ctx, &events, client.InNamespace(e.Namespace), fields) != nil || len(events.Items) == 0 {
		return // a user who may not read Events misses only this note
	}
	last := slices.MaxFunc(events.Items, func(a, b corev1.Event) int { return a.EventTime.Compare(b.EventTime.Time) })
	e.note("At %s, %s", last.EventTime.UTC().Format(time.RFC3339), last.Message)
}

// explainGrafana shows the layers of settings, and which Secrets the operator took for credentials.
func (e *explainer) explainGrafana(ctx context.Context, g *api.Grafana) error {
	for _, choice := range g.Status.Choices {
		if !strings.HasPrefix(choice.Field, "configFrom") {
			e.report.Sources = append(e.report.Sources, Source{
				Field: choice.Field, Wants: source.Secret, Winner: choice.Winner, Applier: cmp.Or(choice.Applier, &api.ApplierVerdict{}).Name,
				Candidates: recorded(g.Namespace, choice),
			})
		}
	}
	return e.explainSources(ctx, workload.LayerRefs(g), api.SyncStatus{Status: g.Status.Status})
}

func (e *explainer) explainStatus(object metav1.Object, status api.Status) {
	e.report.Verdict = VerdictOf(object, status)
	if status.ObservedGeneration != object.GetGeneration() {
		e.note("If this lasts, check that the operator runs, and that its --watch-namespaces and --watch-label-selector take this resource in.")
	}
	if value := object.GetAnnotations()[api.SyncNowAnnotation]; value != "" && value != status.LastHandledSyncNow {
		e.note("The request %s=%s has not been handled yet.", api.SyncNowAnnotation, value)
	}
	if object.GetDeletionTimestamp() != nil {
		e.note("It is being deleted.")
	}
	if owner := metav1.GetControllerOf(object); owner != nil {
		e.note("It belongs to %s %s.", owner.Kind, owner.Name)
	}
	for _, condition := range status.Conditions {
		// Reconciling and Stalled only repeat Ready.
		if !slices.Contains([]string{api.ConditionReady, api.ConditionReconciling, api.ConditionStalled}, condition.Type) {
			e.note("%s is %s (%s): %s", condition.Type, condition.Status, condition.Reason, condition.Message)
		}
	}
}

// VerdictOf returns the Ready condition as it stands for the current spec.
func VerdictOf(object metav1.Object, status api.Status) Verdict {
	ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady)
	switch {
	case ready == nil:
		return Verdict{false, metav1.ConditionUnknown, api.ReasonProgressing, "the operator has not reported on it yet"}
	case status.ObservedGeneration != object.GetGeneration():
		return Verdict{false, metav1.ConditionUnknown, api.ReasonProgressing,
			fmt.Sprintf("the operator has not reported on the latest spec yet; the one before was %s: %s", ready.Reason, ready.Message)}
	}
	return Verdict{ready.Status == metav1.ConditionTrue, ready.Status, ready.Reason, ready.Message}
}

func (e *explainer) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(e.report.Notes, note) {
		e.report.Notes = append(e.report.Notes, note)
	}
}
