package applier

import (
	"bytes"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// applicationJSON has the fields of an Argo CD Application that are read.
type applicationJSON struct {
	Metadata metadataJSON `json:"metadata"`
	// Operation is a sync that has been asked for. Argo CD removes it when the sync ends.
	Operation operationJSON `json:"operation"`
	Spec      struct {
		Project     string      `json:"project"`
		Destination destination `json:"destination"`
		Source      struct {
			TargetRevision string `json:"targetRevision"`
		} `json:"source"`
		SyncPolicy struct {
			Automated *struct {
				Enabled *bool `json:"enabled"`
			} `json:"automated"`
		} `json:"syncPolicy"`
	} `json:"spec"`
	Status struct {
		ControllerNamespace string `json:"controllerNamespace"`
		// ReconciledAt is when Argo CD last looked for a new commit. Sync and Resources compare that commit with the cluster.
		ReconciledAt time.Time `json:"reconciledAt"`
		Sync         struct {
			Status     string      `json:"status"`
			Revision   string      `json:"revision"`
			Revisions  []string    `json:"revisions"`
			ComparedTo sourcesJSON `json:"comparedTo"`
		} `json:"sync"`
		Resources      []resourceJSON `json:"resources"`
		OperationState struct {
			Operation  operationJSON `json:"operation"`
			Phase      string        `json:"phase"`
			StartedAt  time.Time     `json:"startedAt"`
			SyncResult *struct {
				revisionJSON
				Resources []resourceJSON `json:"resources"`
			} `json:"syncResult"`
		} `json:"operationState"`
	} `json:"status"`
}

type destination struct {
	Server    string `json:"server"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

type operationJSON struct {
	Sync *struct {
		revisionJSON
		DryRun      bool             `json:"dryRun"`
		Resources   []struct{}       `json:"resources"`
		Manifests   []jsontext.Value `json:"manifests"`
		SyncOptions []string         `json:"syncOptions"`
	} `json:"sync"`
}

// isWhole is false for a dry run, and for a sync of some resources, which is also what self-heal runs.
func (o operationJSON) isWhole() bool { return o.Sync != nil && !o.Sync.DryRun && !o.isPartial() }

// isLocal is true for `argocd app sync --local`, which applies files that are in no commit, whatever revision it names.
func (o operationJSON) isLocal() bool { return o.Sync != nil && len(o.Sync.Manifests) > 0 }

func (o operationJSON) isPartial() bool {
	return o.Sync != nil && !o.Sync.DryRun && len(o.Sync.Resources) > 0
}

// sourcesJSON holds the path and the parameters too, since one commit gives other objects when those change.
type sourcesJSON struct {
	Source  jsontext.Value `json:"source"`
	Sources jsontext.Value `json:"sources"`
}

// revisionJSON has either the singular fields or, for an Application with several sources, the plural ones.
type revisionJSON struct {
	sourcesJSON
	Revision  string   `json:"revision"`
	Revisions []string `json:"revisions"`
}

// isCompared reports whether a sync is of the revision that status.resources describes. A sync
// that leaves the revision or the source open gets those of the spec, as the comparison did.
func (a *applicationJSON) isCompared(r revisionJSON) bool {
	compared := a.Status.Sync
	if len(compared.Revisions) > 0 {
		return (len(r.Revisions) == 0 || slices.Equal(r.Revisions, compared.Revisions)) &&
			(r.Sources == nil || bytes.Equal(r.Sources, compared.ComparedTo.Sources))
	}
	return slices.Contains([]string{compared.Revision, "", a.Spec.Source.TargetRevision}, r.Revision) &&
		(r.Source == nil || bytes.Equal(r.Source, compared.ComparedTo.Source))
}

// resourceJSON is an entry of status.resources, or of a sync's result.
type resourceJSON struct {
	Group           string `json:"group"`
	Kind            string `json:"kind"`
	Namespace       string `json:"namespace"`
	Name            string `json:"name"`
	Status          string `json:"status"`
	RequiresPruning bool   `json:"requiresPruning"`
	Hook            bool   `json:"hook"`
	HookType        string `json:"hookType"`
}

// idsOf returns the resources that match. It leaves out hooks, which are no part of a revision.
func idsOf(resources []resourceJSON, matches func(resourceJSON) bool) (ids []ID) {
	for _, r := range resources {
		if !r.Hook && r.HookType == "" && matches(r) {
			ids = append(ids, r.id())
		}
	}
	return ids
}

func (r resourceJSON) id() ID { return ID{r.Group, r.Kind, r.Namespace, r.Name} }
