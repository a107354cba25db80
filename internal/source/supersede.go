package source

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// unlabelNote is the value of the superseded annotation.
type unlabelNote struct {
	Label string `json:"label"`
	Value string `json:"value"`
	By    string `json:"by"`
	// Version is the object's resourceVersion when the label was removed, so each removal has a different note.
	Version string `json:"resourceVersion"`
}

func readUnlabelNote(meta metav1.Object) (note unlabelNote) {
	_ = json.Unmarshal([]byte(meta.GetAnnotations()[api.SupersededAnnotation]), &note) // a missing or invalid note is empty
	return note
}

// Unlabelled returns the label that `superseded: Unlabel` removed from an object, and the generation that
// superseded the object. The label is "" if none is missing.
func Unlabelled(meta metav1.Object) (label, value, by string) {
	note := readUnlabelNote(meta)
	if _, back := meta.GetLabels()[note.Label]; back {
		return "", "", ""
	}
	return note.Label, note.Value, note.By
}

// Superseded returns the older generations that the reference's policy unlabels or deletes.
func (p Pick) Superseded() []Object {
	if !p.Ref.RemovesSuperseded() || p.OrderUncertain || p.Contested || p.cannotUnlabel() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.Older), p.mustKeep)
}

// mustKeep reports whether an older object must be left alone, because nothing shows it to be a generation of the winner.
func (p Pick) mustKeep(older Object) bool {
	// Unlabel needs less proof than Delete, because the next apply puts a removed label back. Otherwise a revert
	// would not work for a broken release, or for a hashed layer, which has no dashboard to compare.
	likely := CountReadable(p.groups) == 1 || !p.Ref.OfMember && p.Winner.endsInLetters() && older.endsInLetters()
	if p.groups == nil || p.Ref.Superseded == api.SupersededUnlabel && likely {
		return false
	}
	return !slices.ContainsFunc(p.groups, func(g Group) bool {
		names := g.Names()
		return slices.Contains(names, older.Name) && slices.Contains(names, p.Winner.Name)
	})
}

// UnlabelPatch returns the merge patch that takes loser out of the selector. The patch fails if loser has changed
// since it was read.
func (p Pick) UnlabelPatch(loser Object) ([]byte, error) {
	label, version := p.Ref.removableLabel(), strconv.FormatUint(loser.Version, 10)
	note, _ := json.Marshal(unlabelNote{Label: label, Value: loser.Labels[label], By: p.Winner.Name, Version: version}) // strings always encode
	return json.Marshal(map[string]any{"metadata": map[string]any{
		"resourceVersion": version,
		"labels":          map[string]*string{label: nil},
		"annotations":     map[string]string{api.SupersededAnnotation: string(note)},
	}})
}

// Advice returns the status message about the objects that match and are not used, or "" if none is needed.
func (p Pick) Advice() string {
	switch {
	case len(p.Equals) > 0:
		return fmt.Sprintf("the selector also matches %s, with the same content; an edit to only one of them will fail", fault.List(names(p.Equals)))
	case len(p.RuledOut) > 0:
		return fmt.Sprintf("%s no longer wants %s", p.Choice.Applier.Name, fault.List(names(p.RuledOut)))
	}
	return p.adviceOnOlder()
}

func (p Pick) adviceOnOlder() string {
	older := fmt.Sprintf("%d older generations", len(p.Older))
	if len(p.Older) == 1 {
		older = "1 older generation"
	}
	kept := slices.DeleteFunc(slices.Clone(p.Older), func(o Object) bool { return !p.mustKeep(o) })
	switch {
	case len(p.Older) == 0:
		return ""
	case p.OrderUncertain:
		return fmt.Sprintf("the order of %d generations is not known for sure, so none is touched until a new one is applied", len(p.Older)+1)
	case len(kept) > 0 && p.Ref.RemovesSuperseded():
		return fmt.Sprintf("cannot tell whether %s supersedes %s, so each is kept; set the annotation %s on them",
			p.Winner.Name, fault.List(names(kept)), api.FamilyAnnotation)
	case p.Choice.Applier != nil:
		return "" // the applier's verdict shows a revert
	case p.cannotUnlabel():
		return older + " left labelled: the selector requires no label that is safe to remove, so a revert needs pruning"
	case p.Ref.Kind == Secret:
		return older + ": a revert needs pruning"
	case p.Ref.hasSelectorForm():
		return older + ": a revert needs pruning, or configMapSelector with superseded: Unlabel"
	case p.Ref.Selector == nil:
		return older + ": a revert needs pruning, or the kustomize Component"
	case !p.Ref.RemovesSuperseded():
		return older + ": a revert needs pruning or superseded: Unlabel"
	}
	return ""
}

func (p Pick) cannotUnlabel() bool {
	return p.Ref.Superseded == api.SupersededUnlabel && p.Ref.removableLabel() == ""
}

// removableLabel returns a label that the selector requires and no tool tracks its objects by.
func (r Ref) removableLabel() string {
	required := slices.Sorted(maps.Keys(r.Selector.MatchLabels))
	for _, expression := range r.Selector.MatchExpressions {
		if expression.Operator == metav1.LabelSelectorOpIn || expression.Operator == metav1.LabelSelectorOpExists {
			required = append(required, expression.Key)
		}
	}
	required = slices.DeleteFunc(required, isTrackingLabel)
	if len(required) == 0 {
		return ""
	}
	// Grafana's sidecar deletes its dashboard file when grafana_dashboard is removed, so any other label is preferred.
	return required[max(0, slices.IndexFunc(required, func(name string) bool { return name != "grafana_dashboard" }))]
}

func isTrackingLabel(name string) bool {
	if name == "app.kubernetes.io/instance" || name == "app.kubernetes.io/managed-by" {
		return true
	}
	domain, _, _ := strings.Cut(name, "/")
	return slices.ContainsFunc(
		[]string{"argoproj.io", "fluxcd.io", "helm.sh", "applyset.kubernetes.io", "kapp.k14s.io", "cattle.io", "tanka.dev"},
		func(tool string) bool { return domain == tool || strings.HasSuffix(domain, "."+tool) },
	)
}
