package standin

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

const (
	labelGroup      = "grafana.com/group"
	labelGroupIndex = "grafana.com/group-index"
)

var (
	alertRuleKind     = ruleKind("alertrules", "AlertRule", false, describeAlertRule, readAlertRule)
	recordingRuleKind = ruleKind("recordingrules", "RecordingRule", true, describeRecordingRule, readRecordingRule)
)

func ruleKind(plural, kind string, recording bool, describe func(AlertRule) any, read func(alertingObject) (AlertRule, error)) alertingKind {
	return alertingKind{
		group: rulesGroup, plural: plural, kind: kind, paged: true,
		list: func(st *store, name string) []alertingObject {
			var objects []alertingObject
			for _, r := range st.rulesWhere(func(r AlertRule) bool { return (r.Record != nil) == recording && (name == "" || name == r.UID) }) {
				objects = append(objects, alertingObject{Metadata: ruleMetadata(r), Spec: mustEncode(describe(r))})
			}
			return objects
		},
		save: func(st *store, _ *call, old *alertingObject, sent alertingObject) (string, error) {
			r, err := read(sent)
			if err != nil {
				return "", err
			}
			r.UID = uidOrNew(sent.Metadata.Name)
			return r.UID, st.saveRuleObject(r, sent.Metadata, old != nil)
		},
		remove: func(st *store, _ *call, old alertingObject) error {
			st.removeRule(old.Metadata.Name)
			return nil
		},
	}
}

func ruleMetadata(r AlertRule) alertingMeta {
	meta := alertingMeta{
		Name: r.UID, UID: fmt.Sprintf("00000000-0000-4000-9000-%012x", r.ID), ResourceVersion: strconv.FormatInt(r.Version, 10),
		Labels: map[string]string{annotationFolder: r.FolderUID},
		Annotations: map[string]string{
			annotationFolder: r.FolderUID, annotationProvenance: r.Provenance, annotationUpdatedAt: r.Updated.Format(time.RFC3339),
		},
	}
	if r.Group != "" {
		meta.Labels[labelGroup], meta.Labels[labelGroupIndex] = r.Group, strconv.Itoa(r.Index)
	}
	if r.Manager.Kind != "" {
		meta.Annotations[annotationManagedBy], meta.Annotations[annotationManagerID] = r.Manager.Kind, r.Manager.ID
	}
	return meta
}

// managerOf knows the two kinds of manager that stand for an API client. Which others Grafana keeps is unconfirmed.
func managerOf(meta alertingMeta) Manager {
	m := Manager{Kind: meta.Annotations[annotationManagedBy], ID: meta.Annotations[annotationManagerID]}
	if m.ID == "" || (m.Kind != "kubectl" && m.Kind != "terraform") {
		return Manager{}
	}
	return m
}

func (st *store) saveRuleObject(r AlertRule, meta alertingMeta, update bool) error {
	stored, exists := st.alertRules[r.UID]
	r.FolderUID, r.Group, r.Manager = meta.Annotations[annotationFolder], meta.Labels[labelGroup], managerOf(meta)
	r.Index, _ = strconv.Atoi(meta.Labels[labelGroupIndex])
	st.normalizeRule(&r)
	if problem := st.admissionProblem(r, meta, update && stored.Group != ""); problem != "" {
		return httpError(http.StatusForbidden, fmt.Sprintf("rule %q is forbidden: %s", r.UID, problem))
	}
	w := writer{provenance: meta.Annotations[annotationProvenance]}
	if r.Manager.Kind != "" {
		if w.provenance != ProvenanceNone && w.provenance != ProvenanceAPI {
			return httpError(http.StatusInternalServerError, "manager properties and provenance annotation are inconsistent")
		}
		w.provenance = ProvenanceAPI
	}
	switch {
	case !update && exists:
		return errNameTaken(fmt.Sprintf("rule %q already exists", r.UID))
	case !update:
		return st.createRule(w, r)
	case stored.Provenance != ProvenanceNone && stored.Manager.Kind != r.Manager.Kind:
		return errProvenanceMismatch(true, "update", w, stored.Provenance)
	case stored.Group != "":
		// The interval is the group's, which no write to one rule changes.
		r.Interval = stored.Interval
	}
	return st.updateRule(w, r)
}

// admissionProblem makes the checks that come before storage, and so are answered with 403 instead of 400.
func (st *store) admissionProblem(r AlertRule, meta alertingMeta, hadGroup bool) string {
	_, hasGroup := meta.Labels[labelGroup]
	index, hasIndex := meta.Labels[labelGroupIndex]
	_, isNumber := readNumber(index)
	switch settings := r.NotificationSettings; {
	case !knownProvenance(meta.Annotations[annotationProvenance]):
		return "invalid provenance status: " + meta.Annotations[annotationProvenance]
	case (hasGroup || hasIndex) && !hadGroup:
		return "cannot set group on a new or un-grouped rule"
	case (hasGroup || hasIndex) && (r.Group == "" || !isNumber):
		return labelGroup + " and " + labelGroupIndex + " must be set together"
	case r.FolderUID == "":
		return "folder is required"
	case st.folders[r.FolderUID] == nil:
		return "folder does not exist: " + r.FolderUID
	case settings != nil && st.notifications.contactPoint(settings.Receiver) == nil:
		return "invalid notification receiver: " + settings.Receiver
	case checkInterval(r.Interval) != nil:
		return asError(checkInterval(r.Interval)).Message
	}
	for _, label := range reservedLabels {
		if _, used := r.Labels[label]; used {
			return "label key is reserved and cannot be specified: " + label
		}
	}
	return ""
}
