// Package status lists the resources that need attention, and the objects in Grafana that have lost their resource. It only reads.
package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/tools/explain"
)

// pageSize bounds the memory that a list takes, since specs can hold whole dashboards.
const pageSize = 500

// survey is what has been read of the cluster.
type survey struct {
	report Report
	// namespace is "" for all of them.
	namespace string
	// resources has each resource's kind and namespace/name.
	resources sets.Set[[2]string]
}

// Read reports on a namespace, or on all if that is "". If live is not nil, it also searches that Grafana.
func Read(ctx context.Context, config *rest.Config, namespace string, live *grafana.Client) (Report, error) {
	scheme := runtime.NewScheme()
	if err := api.AddToScheme(scheme); err != nil {
		return Report{}, err
	}
	kube, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return Report{}, err
	}
	s := &survey{report: Report{Causes: []Cause{}}, namespace: namespace, resources: sets.New[[2]string]()}

	// Grafana is read first. An object that it has was written for a resource that existed by then, so a new resource is not missed.
	var marked []Leftover
	if live != nil {
		if marked, s.report.Notes, err = markedObjects(ctx, live); err != nil {
			return Report{}, err
		}
	}
	for _, kind := range kindNames() {
		if err := s.readKind(ctx, kube, kind); meta.IsNoMatchError(err) && kind == "Grafana" {
			return Report{}, errors.New("this cluster doesn't have Hashboard's CRDs; check --context")
		} else if err != nil && !meta.IsNoMatchError(err) { // the cluster may have an earlier release, with fewer kinds
			return Report{}, fmt.Errorf("listing %s: %w", kind, err)
		}
	}
	if live != nil {
		s.report.Leftovers = new(append([]Leftover{}, slices.DeleteFunc(marked, s.accountsFor)...))
	}
	// A Grafana's failure is the cause of many others, so it comes first. Drift is no failure, and comes last.
	rank := func(c Cause) int {
		switch {
		case c.Resources[0].Kind == "Grafana":
			return 0
		case c.Reason == api.ReasonDrifted:
			return 2
		}
		return 1
	}
	slices.SortFunc(s.report.Causes, func(a, b Cause) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(len(b.Resources), len(a.Resources)), cmp.Compare(a.Reason, b.Reason))
	})
	return s.report, nil
}

func kindNames() []string {
	names := []string{"Grafana"}
	for _, kind := range members.Kinds {
		names = append(names, kind.Name)
	}
	for _, kind := range kinds.All {
		names = append(names, kind.Name)
	}
	return names
}

func (s *survey) readKind(ctx context.Context, kube client.Client, kind string) error {
	for token := ""; ; {
		empty, err := kube.Scheme().New(api.GroupVersion.WithKind(kind + "List"))
		if err != nil {
			return err
		}
		list := empty.(client.ObjectList)
		if err := kube.List(ctx, list, client.InNamespace(s.namespace), client.Limit(pageSize), client.Continue(token)); err != nil {
			return err
		}
		err = meta.EachListItem(list, func(item runtime.Object) error {
			s.add(kind, item.(client.Object))
			return nil
		})
		if token = list.GetContinue(); err != nil || token == "" {
			return err
		}
	}
}

func (s *survey) add(kind string, object client.Object) {
	s.report.Checked++
	s.resources.Insert([2]string{kind, client.ObjectKeyFromObject(object).String()})
	var status api.Status
	var records []api.InstanceStatus
	switch object := object.(type) {
	case *api.Grafana:
		status = object.Status.Status
	case api.Set:
		status = object.GetSetStatus().Status
	case api.Resource:
		status, records = object.GetSyncStatus().Status, object.GetSyncStatus().Instances
	}
	list := func(reason, message string, onlyDrifted bool) {
		resource := Resource{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName(), Message: message, URLs: []string{}}
		for _, record := range records {
			if record.URL != "" && (!onlyDrifted || record.Reason == api.ReasonDrifted) {
				resource.URLs = append(resource.URLs, record.URL)
			}
		}
		s.report.list(reason, resource)
	}
	if verdict := explain.VerdictOf(object, status); !verdict.Ready {
		s.report.NotReady++
		list(verdict.Reason, verdict.Message, false)
	}
	if meta.IsStatusConditionTrue(status.Conditions, api.ConditionDrifted) {
		s.report.Drifted++
		list(api.ReasonDrifted, meta.FindStatusCondition(status.Conditions, api.ConditionDrifted).Message, true)
	}
}
