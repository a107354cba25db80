package applier

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

// application is an Argo CD Application. Its status has two lists, and neither is always what is deployed.
//
// The comparison is of the newest commit, whether or not anyone has synced it. The result is of the last
// sync, but an automated Application runs no sync for a commit that needs only pruning, such as a revert.
type application struct {
	name        string
	names       []Mark
	project     Name
	destination destination

	comparedAt time.Time
	// compared is empty if the commit doesn't build. result is empty if the last sync was a dry run or partial, or is the compared one.
	compared, result listing
	// lastSync identifies the last sync by when it started.
	lastSync string

	// comparedIsSynced means that the last sync applied the compared revision, and comparedIsRequested that one is about to.
	comparedIsSynced, comparedIsRequested bool
	// automated means that Argo CD deploys the compared revision by itself, unless a sync window forbids it.
	automated         bool
	lastSyncIsPartial bool
}

func (a *application) marks() []Mark { return a.names }

func (a *application) inventory(around surroundings) inventory {
	if cluster := cmp.Or(a.destination.Server, a.destination.Name); !slices.Contains(around.clusterNames, cluster) {
		return inventory{proposed: a.compared, doubt: fmt.Sprintf("its destination is %s; if that is this cluster, add it to the operator's --argocd-cluster-names", cluster)}
	}

	// AppProjects exist only in Argo CD's own namespace. This keeps an Application elsewhere from
	// passing for one of Argo CD's namespace, whose marks have no namespace in them.
	project := around.project(a.project)
	if project == nil {
		return inventory{proposed: a.compared, doubt: fmt.Sprintf("its %s can't be read", a.project)}
	}

	// Argo CD checks the windows when it compares, so their state at that time is the one that it has acted on.
	allowsManual, _ := project.allowsSync(a, manual)
	allowsAutomated, windowErr := project.allowsSync(a, automated)
	switch {
	case a.comparedIsSynced, a.comparedIsRequested && allowsManual:
		return inventory{deployed: a.compared}
	case a.automated && allowsAutomated:
		return inventory{deployed: a.compared, outdatedSync: a.lastSync}
	}

	fromResult := inventory{deployed: a.result, sync: a.lastSync}
	switch {
	case a.automated && windowErr != nil:
		fromResult.proposed, fromResult.doubt = a.compared, fmt.Sprintf("a sync window of its %s is invalid: %v", a.project, windowErr)
	case a.lastSyncIsPartial && !a.automated:
		fromResult.proposed, fromResult.doubt = a.compared, "its last sync was of only some resources; sync all of them"
	}
	return fromResult
}

func parseApplication(encoded []byte) (Record, error) {
	var a applicationJSON
	if err := json.Unmarshal(encoded, &a); err != nil {
		return nil, err
	}
	namespace, name, last := a.Metadata.Namespace, a.Metadata.Name, a.Status.OperationState
	argoNamespace := cmp.Or(a.Status.ControllerNamespace, namespace)
	parsed := &application{
		name: name, names: []Mark{{Application: namespace + "_" + name}}, project: Name{Projects.Kind, argoNamespace, a.Spec.Project},
		destination: a.Spec.Destination, comparedAt: a.Status.ReconciledAt, lastSyncIsPartial: last.Operation.isPartial(),
	}
	if namespace == argoNamespace {
		parsed.names = append(parsed.names, Mark{Application: name})
	}
	// If the commit doesn't build, the status is Unknown and every object is listed as requiring pruning.
	if status := a.Status.Sync.Status; status != "Synced" && status != "OutOfSync" {
		return parsed, nil
	}

	parsed.compared = listing{
		wanted:   newIDSet(idsOf(a.Status.Resources, func(r resourceJSON) bool { return !r.RequiresPruning })),
		unwanted: newIDSet(idsOf(a.Status.Resources, func(r resourceJSON) bool { return r.RequiresPruning })),
	}
	parsed.comparedIsRequested = a.Operation.isWhole() && !a.Operation.isLocal() && a.isCompared(a.Operation.Sync.revisionJSON)
	if last.Operation.isWhole() && last.SyncResult != nil {
		isCompared := !last.Operation.isLocal() && a.isCompared(last.SyncResult.revisionJSON)
		if last.Phase == "Running" {
			parsed.comparedIsRequested = isCompared // the result has the commit that a branch name has resolved to
		}
		hasApplied := last.Phase == "Succeeded" || slices.ContainsFunc(last.SyncResult.Resources, func(r resourceJSON) bool { return r.HookType == "" && wasApplied(r) })
		if parsed.comparedIsSynced = isCompared && hasApplied; hasApplied && !isCompared {
			parsed.result, parsed.lastSync = a.resultListing(), last.StartedAt.Format(time.RFC3339)
		}
	}

	// A comparison from before the last sync may be of an older commit than the one that was synced.
	policy := a.Spec.SyncPolicy.Automated
	parsed.automated = policy != nil && (policy.Enabled == nil || *policy.Enabled) &&
		a.Metadata.DeletionTimestamp == "" && !a.Status.ReconciledAt.Before(last.StartedAt)
	return parsed, nil
}

func wasApplied(r resourceJSON) bool { return r.Status == "Synced" }
func wasDropped(r resourceJSON) bool { return r.Status == "Pruned" || r.Status == "PruneSkipped" }

// resultListing returns what the last sync deployed.
func (a *applicationJSON) resultListing() listing {
	last := a.Status.OperationState
	applied, dropped := idsOf(last.SyncResult.Resources, wasApplied), idsOf(last.SyncResult.Resources, wasDropped)
	inResult := newIDSet(idsOf(last.SyncResult.Resources, func(resourceJSON) bool { return true }))
	omitted := idsOf(a.Status.Resources, func(r resourceJSON) bool { return !inResult.has(r.id()) })
	switch {
	case !slices.Contains(last.Operation.Sync.SyncOptions, "ApplyOutOfSyncOnly=true"):
		dropped = append(dropped, omitted...) // PruneLast has yet to reach them
	case last.Phase == "Succeeded":
		applied = append(applied, omitted...) // they needed no change
	}
	return listing{wanted: newIDSet(applied), unwanted: newIDSet(dropped)}
}
