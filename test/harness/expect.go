package harness

import (
	"slices"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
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

// apiPolling is how often a wait reads from the API server, which costs more than a read from the stand-in.
const apiPolling = 100 * time.Millisecond

// Status returns a resource's status, and whether it describes the current spec.
// Every status that a test reads must keep the kstatus conventions.
func (env *Env) Status(ref Ref) (status api.SyncStatus, current bool) {
	ginkgo.GinkgoHelper()
	object := env.Get(ref)
	fields, _ := object.Object["status"].(map[string]any)
	Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status)).To(Succeed())

	explanations := 0
	for _, condition := range status.Conditions {
		Expect(condition.ObservedGeneration).To(Equal(status.ObservedGeneration))
		if condition.Type == api.ConditionReconciling || condition.Type == api.ConditionStalled {
			Expect(condition.Status).To(Equal(metav1.ConditionTrue))
			explanations++
		}
	}
	if meta.IsStatusConditionFalse(status.Conditions, api.ConditionReady) {
		Expect(explanations).To(Equal(1), "Ready=False comes with Reconciling or Stalled")
	} else {
		Expect(explanations).To(BeZero())
	}
	return status, status.ObservedGeneration == object.GetGeneration()
}

// Ready returns the Ready condition as "True Reason: message", or "" if it is out of date.
func (env *Env) Ready(ref Ref) string {
	ginkgo.GinkgoHelper()
	return readyText(env.Status(ref))
}

func readyText(status api.SyncStatus, current bool) string {
	if ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady); ready != nil && current {
		return string(ready.Status) + " " + ready.Reason + ": " + ready.Message
	}
	return ""
}

// ExpectReady waits for Ready=True, with these parts in its reason or message.
func (env *Env) ExpectReady(ref Ref, parts ...string) api.SyncStatus {
	ginkgo.GinkgoHelper()
	return env.expectCondition(ref, "True ", parts)
}

// ExpectFailure waits for Ready=False, with this reason and these parts in its message.
func (env *Env) ExpectFailure(ref Ref, reason string, parts ...string) api.SyncStatus {
	ginkgo.GinkgoHelper()
	return env.expectCondition(ref, "False "+reason+":", parts)
}

func (env *Env) expectCondition(ref Ref, prefix string, parts []string) api.SyncStatus {
	ginkgo.GinkgoHelper()
	matchers := []OmegaMatcher{HavePrefix(prefix)}
	for _, part := range parts {
		matchers = append(matchers, ContainSubstring(part))
	}
	var status api.SyncStatus
	Eventually(func() string {
		var current bool
		status, current = env.Status(ref)
		return readyText(status, current)
	}).WithPolling(apiPolling).Should(And(matchers...))
	return status
}

// Exists reports whether a resource is still there.
func (env *Env) Exists(ref Ref) bool {
	object := env.Object(ref)
	return !apierrors.IsNotFound(Kube.Get(env.Ctx, client.ObjectKeyFromObject(object), object))
}

// ExpectGone waits for a resource to disappear.
func (env *Env) ExpectGone(ref Ref) {
	ginkgo.GinkgoHelper()
	Eventually(env.Exists).WithPolling(apiPolling).WithArguments(ref).Should(BeFalse(), "%v should be gone", ref)
}

// Events returns a resource's Events as "Type Reason: note".
func (env *Env) Events(ref Ref) []string {
	var list eventsv1.EventList
	Expect(Kube.List(env.Ctx, &list, client.InNamespace(env.Namespace))).To(Succeed())
	var events []string
	for _, event := range list.Items {
		if event.Regarding.Kind == ref.Kind && event.Regarding.Name == ref.Name {
			events = append(events, event.Type+" "+event.Reason+": "+event.Note)
		}
	}
	return events
}

// ExpectEvent waits for an Event that matches a regular expression.
func (env *Env) ExpectEvent(ref Ref, pattern string) {
	ginkgo.GinkgoHelper()
	Eventually(env.Events).WithPolling(apiPolling).WithArguments(ref).Should(ContainElement(MatchRegexp(pattern)))
}

// InGrafana returns the dashboard that Grafana holds under a uid, or a zero one.
func (env *Env) InGrafana(uid string) standin.Dashboard {
	dashboard, _ := env.Org.Dashboard(uid)
	return dashboard
}

// ExpectTitle waits for Grafana to hold a dashboard of this title, or none for "".
func (env *Env) ExpectTitle(uid, title string) standin.Dashboard {
	ginkgo.GinkgoHelper()
	Eventually(func() string { return env.InGrafana(uid).Title }).Should(Equal(title))
	return env.InGrafana(uid)
}

// FolderPath returns a folder's titles from the top, joined by " > ".
func (env *Env) FolderPath(folderUID string) string {
	var titles []string
	for folder, ok := env.Org.Folder(folderUID); ok; folder, ok = env.Org.Folder(folder.ParentUID) {
		titles = append(titles, folder.Title)
	}
	slices.Reverse(titles)
	return strings.Join(titles, " > ")
}

// FolderPaths returns the FolderPath of every folder.
func (env *Env) FolderPaths() []string {
	var paths []string
	for _, folder := range env.Org.Folders() {
		paths = append(paths, env.FolderPath(folder.UID))
	}
	return paths
}

// FolderOf returns the FolderPath of a dashboard's folder.
func (env *Env) FolderOf(uid string) string { return env.FolderPath(env.InGrafana(uid).FolderUID) }
