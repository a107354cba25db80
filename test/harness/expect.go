package harness

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/standin"
)

// Status returns a resource's status, and whether it describes the current spec.
// Every status that a test reads must keep the kstatus conventions.
func (w *World) Status(ref Ref) (status api.SyncStatus, current bool) {
	w.T.Helper()
	object := w.Object(ref)
	w.Expect(Kube.Get(w.Ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	fields, _ := object.Object["status"].(map[string]any)
	w.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status)).To(Succeed())

	explanations := 0
	for _, condition := range status.Conditions {
		w.Expect(condition.ObservedGeneration).To(Equal(status.ObservedGeneration))
		if condition.Type == api.ConditionReconciling || condition.Type == api.ConditionStalled {
			w.Expect(condition.Status).To(Equal(metav1.ConditionTrue))
			explanations++
		}
	}
	if meta.IsStatusConditionFalse(status.Conditions, api.ConditionReady) {
		w.Expect(explanations).To(Equal(1), "Ready=False comes with Reconciling or Stalled")
	} else {
		w.Expect(explanations).To(BeZero())
	}
	return status, status.ObservedGeneration == object.GetGeneration()
}

// Ready returns the Ready condition as "True Reason: message", or "" if it is out of date.
func (w *World) Ready(ref Ref) string {
	w.T.Helper()
	status, current := w.Status(ref)
	if ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady); ready != nil && current {
		return string(ready.Status) + " " + ready.Reason + ": " + ready.Message
	}
	return ""
}

// ExpectReady waits for Ready=True, with these parts in its reason or message.
func (w *World) ExpectReady(ref Ref, parts ...string) api.SyncStatus {
	w.T.Helper()
	return w.expectCondition(ref, "True ", parts)
}

// ExpectFailure waits for Ready=False, with this reason and these parts in its message.
func (w *World) ExpectFailure(ref Ref, reason string, parts ...string) api.SyncStatus {
	w.T.Helper()
	return w.expectCondition(ref, "False "+reason+":", parts)
}

func (w *World) expectCondition(ref Ref, prefix string, parts []string) api.SyncStatus {
	w.T.Helper()
	matchers := []OmegaMatcher{HavePrefix(prefix)}
	for _, part := range parts {
		matchers = append(matchers, ContainSubstring(part))
	}
	w.Eventually(w.Ready).WithArguments(ref).Should(And(matchers...))
	status, _ := w.Status(ref)
	return status
}

// Exists reports whether a resource is still there.
func (w *World) Exists(ref Ref) bool {
	object := w.Object(ref)
	return !apierrors.IsNotFound(Kube.Get(w.Ctx, client.ObjectKeyFromObject(object), object))
}

// ExpectGone waits for a resource to disappear.
func (w *World) ExpectGone(ref Ref) {
	w.T.Helper()
	w.Eventually(w.Exists).WithArguments(ref).Should(BeFalse(), "%v should be gone", ref)
}

// Events returns a resource's Events as "Type Reason: note".
func (w *World) Events(ref Ref) []string {
	var list eventsv1.EventList
	w.Expect(Kube.List(w.Ctx, &list, client.InNamespace(w.Namespace))).To(Succeed())
	var events []string
	for _, event := range list.Items {
		if event.Regarding.Kind == ref.Kind && event.Regarding.Name == ref.Name {
			events = append(events, event.Type+" "+event.Reason+": "+event.Note)
		}
	}
	return events
}

// ExpectEvent waits for an Event that matches a regular expression.
func (w *World) ExpectEvent(ref Ref, pattern string) {
	w.T.Helper()
	w.Eventually(w.Events).WithArguments(ref).Should(ContainElement(MatchRegexp(pattern)))
}

// Held returns the dashboard that Grafana holds under a uid, or a zero one.
func (w *World) Held(uid string) standin.Dashboard {
	dashboard, _ := w.Org.Dashboard(uid)
	return dashboard
}

// ExpectTitle waits for Grafana to hold a dashboard of this title, or none for "".
func (w *World) ExpectTitle(uid, title string) standin.Dashboard {
	w.T.Helper()
	w.Eventually(func() string { return w.Held(uid).Title }).Should(Equal(title))
	return w.Held(uid)
}

// Path returns a folder's titles from the top, joined by " > ".
func (w *World) Path(folderUID string) string {
	var titles []string
	for folder, ok := w.Org.Folder(folderUID); ok; folder, ok = w.Org.Folder(folder.ParentUID) {
		titles = append(titles, folder.Title)
	}
	slices.Reverse(titles)
	return strings.Join(titles, " > ")
}

// Paths returns the Path of every folder.
func (w *World) Paths() []string {
	var paths []string
	for _, folder := range w.Org.Folders() {
		paths = append(paths, w.Path(folder.UID))
	}
	return paths
}

// PathOf returns the Path of a dashboard's folder.
func (w *World) PathOf(uid string) string { return w.Path(w.Held(uid).FolderUID) }
