package gitops

import (
	"os"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/internal/tuning"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/recording"
	"hashboard.dev/hashboard/test/standin"
)

type state = recording.Expectation

// scenario is one repository, one operator and one Grafana.
type scenario struct {
	*Env
	repository
	from      source
	recorder  *recording.Recorder
	inGrafana standin.Dashboard
}

// newScenario saves a recording under this name if RECORD is set and the spec passes. With no name it saves none.
func newScenario(from source, recordAs string) *scenario {
	SetDefaultEventuallyTimeout(90 * time.Second)
	SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	s := &scenario{Env: Prepare(standin.Options{}), repository: newRepository(), from: from}
	s.Options.SuccessorWait = tuning.Defaults().SuccessorWait
	s.StartOperator()
	s.recorder = recording.Record(s.Env)
	DeferCleanup(func() {
		if recordAs != "" && os.Getenv("RECORD") != "" && !CurrentSpecReport().Failed() {
			s.recorder.Save(recordAs)
		}
	})
	return s
}

func (s *scenario) by(text string) {
	By(text)
	s.recorder.Note(recording.Step{By: text})
}

func (s *scenario) expect(want state) {
	GinkgoHelper()
	s.inGrafana = want.Check(s.Env, s.inGrafana)
	s.recorder.Note(recording.Step{Expect: &want})
}

func (s *scenario) restartOperator() {
	s.RestartOperator()
	s.recorder.Note(recording.Step{Restart: true})
}

// create makes one of the tools' objects. It is deleted when the spec ends, after the recording's last step.
func (s *scenario) create(manifest string) *unstructured.Unstructured {
	GinkgoHelper()
	object := &unstructured.Unstructured{}
	Expect(yaml.Unmarshal([]byte(manifest), &object.Object)).To(Succeed())
	Expect(Kube.Create(s.Ctx, object)).To(Succeed())
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() && Kube.Get(s.Ctx, client.ObjectKeyFromObject(object), object) == nil {
			object.SetManagedFields(nil)
			printed, _ := yaml.Marshal(object)
			GinkgoWriter.Printf("%s\n", printed)
		}
		Expect(client.IgnoreNotFound(Kube.Delete(s.Ctx, object))).To(Succeed())
	})
	return object
}

func (s *scenario) patch(object *unstructured.Unstructured, patch string) {
	GinkgoHelper()
	encoded, err := yaml.YAMLToJSON([]byte(patch))
	Expect(err).NotTo(HaveOccurred())
	Expect(Kube.Patch(s.Ctx, object, client.RawPatch(types.MergePatchType, encoded))).To(Succeed())
}

// field reads the object again, and returns one of its strings.
func (s *scenario) field(object *unstructured.Unstructured, path ...string) string {
	Expect(Kube.Get(s.Ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}

// tool deploys a release, and waits until it has nothing more to do about it.
type tool interface {
	deploy(r release, want state)
}

// everyChange is the series of commits that must all arrive, however the tool prunes.
func (s *scenario) everyChange(t tool) {
	for _, step := range []struct {
		text string
		release
		want state
	}{
		{"the first release", release{title: "A"}, state{Title: "A"}},
		{"an edit", release{title: "B"}, state{Title: "B", NoWarning: true}},
		{"a revert", release{title: "A"}, state{Title: "A", NoWarning: true}},
		{"a new edit after the revert", release{title: "C"}, state{Title: "C", NoWarning: true}},
		{"a broken release", release{title: broken}, state{Title: "C", Failure: "InvalidContent"}},
		{"its revert", release{title: "C"}, state{Title: "C"}},
		{"a renamed ConfigMap", release{title: "C", configMap: "store"}, state{Title: "C"}},
		{"an edit of that", release{title: "D", configMap: "store"}, state{Title: "D"}},
		{"the revert of both", release{title: "C"}, state{Title: "C"}},
		{"a renamed resource", release{title: "C", resource: "store"}, state{Title: "C"}},
		{"a renamed resource with an edit", release{title: "E", resource: "market"}, state{Title: "E"}},
		{"its revert", release{title: "C", resource: "store"}, state{Title: "C"}},
	} {
		s.by(step.text)
		t.deploy(step.release, step.want)
	}
}
