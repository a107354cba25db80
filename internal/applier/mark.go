package applier

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ID identifies an object that an applier may list.
type ID struct{ Group, Kind, Namespace, Name string }

// Mark says which appliers an object claims to come from.
type Mark struct {
	// Application is the name that Argo CD tracks by: an Application's name, or namespace_name for one outside Argo CD's namespace.
	Application string
	// Kustomization is namespace/name.
	Kustomization string
}

const (
	trackingAnnotation = "argocd.argoproj.io/tracking-id"
	fluxPrefix         = "kustomize.toolkit.fluxcd.io/"
	fluxReconcile      = fluxPrefix + "reconcile"
	fluxApplyPolicy    = fluxPrefix + "ssa"
)

// Annotations lists the annotations that MarkOf reads, so that a cache can drop the others.
var Annotations = []string{trackingAnnotation, fluxReconcile, fluxApplyPolicy}

// MarkOf reads an object's tracking annotation and labels.
func MarkOf(id ID, object metav1.Object) (mark Mark) {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	if tracking, annotated := annotations[trackingAnnotation]; !annotated {
		// The first label is the one that Argo CD's Helm chart configures, and the second is the default before Argo CD 3.
		mark.Application = cmp.Or(labels["argocd.argoproj.io/instance"], labels["app.kubernetes.io/instance"])
	} else if name, own := strings.CutSuffix(tracking, ":"+id.Group+"/"+id.Kind+":"+id.Namespace+"/"+id.Name); own {
		mark.Application = name // an annotation that names another object was copied from it
	}

	// Some releases of Flux leave the objects that they skip out of the inventory, so their absence means nothing.
	has := func(key, value string) bool {
		return strings.EqualFold(annotations[key], value) || strings.EqualFold(labels[key], value)
	}
	skipped := has(fluxReconcile, "disabled") || has(fluxApplyPolicy, "Ignore") || has(fluxApplyPolicy, "IfNotPresent")
	if name := labels[fluxPrefix+"name"]; name != "" && !skipped {
		mark.Kustomization = labels[fluxPrefix+"namespace"] + "/" + name
	}
	return mark
}

// parts splits a mark into one mark for each tool. An applier is indexed under such parts.
func (m Mark) parts() (parts []Mark) {
	if m.Application != "" {
		parts = append(parts, Mark{Application: m.Application})
	}
	if m.Kustomization != "" {
		parts = append(parts, Mark{Kustomization: m.Kustomization})
	}
	return parts
}

// FluxSubstitute is the annotation or label that, set to "disabled", keeps Flux from replacing an object's ${variables}.
const FluxSubstitute = fluxPrefix + "substitute"
