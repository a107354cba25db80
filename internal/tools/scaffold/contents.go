package scaffold

import (
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/kustomization"
)

// contents is what a new dashboard has to know about a kustomization.
type contents struct {
	// sync chooses the Grafanas of the last dashboard, or else the only Grafana in the kustomization.
	sync api.SyncSpec
	// namespace is the one that manifests must name themselves. It is empty if the kustomization sets one.
	namespace string
	// fileOfName and fileOfUID say where each name and each dashboard uid is in use.
	fileOfName, fileOfUID map[string]string
}

func readContents(dir string) (contents, error) {
	c := contents{fileOfName: map[string]string{}, fileOfUID: map[string]string{}}
	objects, err := kustomization.Build(dir)
	if err != nil {
		return c, err
	}
	var grafanas []metav1.ObjectMeta
	hasDashboard := false
	for _, object := range objects {
		var head metav1.PartialObjectMetadata
		if yaml.Unmarshal(object.YAML, &head) != nil {
			continue // lint reports a manifest that is invalid
		}
		switch head.GroupVersionKind() {
		case api.GroupVersion.WithKind("Grafana"):
			grafanas = append(grafanas, head.ObjectMeta)
		case api.GroupVersion.WithKind("GrafanaDashboard"):
			var dashboard api.GrafanaDashboard
			if yaml.Unmarshal(object.YAML, &dashboard) == nil {
				c.sync, c.namespace, hasDashboard = *dashboard.GetSyncSpec(), dashboard.Namespace, true
				c.fileOfName[dashboard.Name], c.fileOfUID[dashboard.Spec.UID] = object.File, object.File
			}
		case corev1.SchemeGroupVersion.WithKind("ConfigMap"):
			c.noteConfigMap(object)
		}
	}
	if !hasDashboard && len(grafanas) == 1 {
		if c.namespace = grafanas[0].Namespace; len(grafanas[0].Labels) > 0 {
			c.sync.InstanceSelector = &metav1.LabelSelector{MatchLabels: grafanas[0].Labels}
		}
	}
	if setsNamespace(dir) {
		c.namespace = ""
	}
	return c, nil
}

func (c contents) noteConfigMap(object kustomization.Object) {
	var configMap corev1.ConfigMap
	if yaml.Unmarshal(object.YAML, &configMap) != nil {
		return
	}
	c.fileOfName[configMap.Labels["dashboard"]] = object.File
	note := func(key string, content []byte) {
		if render.LooksLikeDashboardFile(key, content) {
			file, generated := object.KeyFiles[key]
			if !generated {
				file = object.File
			}
			c.fileOfUID[render.Identify(content).UID] = file
		}
	}
	for key, text := range configMap.Data {
		note(key, []byte(text))
	}
	for key, content := range configMap.BinaryData {
		note(key, content)
	}
}

func setsNamespace(dir string) bool {
	var top struct {
		Namespace string `json:"namespace"`
	}
	text, err := os.ReadFile(kustomization.FileIn(dir))
	return err == nil && yaml.Unmarshal(text, &top) == nil && top.Namespace != ""
}

// checkRoomFor refuses a dashboard that would compete with one that is there. A dashboard may have no uid.
func (c contents) checkRoomFor(name, uid string) error {
	if file, used := c.fileOfUID[uid]; used && uid != "" {
		return fmt.Errorf("the uid %q is that of %s; to update that dashboard replace its file, and to add a copy change the uid", uid, file)
	}
	if file, used := c.fileOfName[name]; used {
		return fmt.Errorf("the name %q is used in %s; rename the file that you are adding", name, file)
	}
	return nil
}
