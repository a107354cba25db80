package applier

import (
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// kustomizationJSON has the fields of a Flux Kustomization that are read.
type kustomizationJSON struct {
	Metadata metadataJSON `json:"metadata"`
	Spec     struct {
		KubeConfig *struct{} `json:"kubeConfig"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration  int64              `json:"observedGeneration"`
		LastAppliedRevision string             `json:"lastAppliedRevision"`
		Conditions          []metav1.Condition `json:"conditions"`
		Inventory           *struct {
			Entries []struct {
				ID string `json:"id"`
			} `json:"entries"`
		} `json:"inventory"`
	} `json:"status"`
}

// kustomization lists what Flux last applied, whether or not it prunes. A build or an apply that fails leaves that list as it was.
type kustomization struct {
	mark  Mark
	known inventory
}

func (k *kustomization) marks() []Mark                    { return []Mark{k.mark} }
func (k *kustomization) inventory(surroundings) inventory { return k.known }

func parseKustomization(encoded []byte) (Record, error) {
	var k kustomizationJSON
	if err := json.Unmarshal(encoded, &k); err != nil {
		return nil, err
	}
	parsed := &kustomization{mark: Mark{Kustomization: k.Metadata.Namespace + "/" + k.Metadata.Name}}
	if k.Spec.KubeConfig != nil || k.Status.Inventory == nil {
		return parsed, nil // it applies to another cluster, or has applied nothing yet
	}

	var ids []ID
	for _, entry := range k.Status.Inventory.Entries {
		// An id is namespace_name_group_kind, and no name of the kinds that matter here has an underscore.
		if parts := strings.Split(entry.ID, "_"); len(parts) == 4 {
			ids = append(ids, ID{Namespace: parts[0], Name: parts[1], Group: parts[2], Kind: parts[3]})
		}
	}
	// Flux creates an object before it lists it. One that was never listed is therefore unwanted only once the apply is known to be over.
	wanted := newIDSet(ids)
	parsed.known = inventory{deployed: listing{wanted: wanted, complete: k.hasListedAll()}, dropsUnlisted: true}
	if !parsed.known.deployed.complete && meta.IsStatusConditionFalse(k.Status.Conditions, "Ready") {
		parsed.known.proposed, parsed.known.doubt = listing{wanted: wanted, complete: true}, "its last reconcile failed"
	}
	return parsed, nil
}

// hasListedAll reports that the inventory is from the last apply, and that no other apply is under way.
func (k kustomizationJSON) hasListedAll() bool {
	ready := meta.FindStatusCondition(k.Status.Conditions, "Ready")
	switch {
	case ready == nil:
		return false
	case ready.Status == metav1.ConditionTrue:
		// Flux writes the conditions first, and then the inventory together with these two fields.
		return k.Status.ObservedGeneration == k.Metadata.Generation && strings.HasSuffix(ready.Message, " "+k.Status.LastAppliedRevision)
	}
	return ready.Reason == "HealthCheckFailed" // the health checks start after the inventory is written
}
