package scaffold

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/internal/tools/kustomization"
)

var (
	//go:embed starter/managed.yaml
	managedGrafana []byte
	//go:embed starter/external.yaml
	externalGrafana string
	//go:embed starter/welcome.json
	welcome []byte
)

// Target is the Grafana that a new kustomization is for. With neither field set, Hashboard runs one.
type Target struct {
	// URL is the address of a Grafana that runs already.
	URL string
	// InstanceSelector chooses among Grafana resources that are declared elsewhere.
	InstanceSelector *metav1.LabelSelector
}

// Init writes a kustomization with one dashboard into dir. It returns the paths that it wrote, and overwrites nothing.
func Init(ctx context.Context, dir string, target Target) (written []string, err error) {
	if existing := kustomization.FileIn(dir); existing != "" {
		return nil, fmt.Errorf("%s exists; add dashboards to it with hashboard add", existing)
	}
	files := newFiles{dir: dir}
	defer files.undoIf(&err)
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, err
		}
		files.undo = append(files.undo, func() error { return os.Remove(dir) })
	}

	resources := "resources: []\n"
	if target.InstanceSelector == nil {
		grafana := managedGrafana
		if target.URL != "" {
			url, err := json.Marshal(target.URL) // a JSON string is a YAML string too
			if err != nil {
				return nil, err
			}
			grafana = fmt.Appendf(nil, externalGrafana, url)
		}
		if err := files.create("grafana.yaml", grafana); err != nil {
			return nil, err
		}
		resources = "resources:\n  - grafana.yaml\n"
	}
	const head = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"
	if err := files.create("kustomization.yaml", []byte(head+resources+"configMapGenerator: []\n")); err != nil {
		return nil, err
	}
	first := Dashboard{FileName: "welcome.json", Content: welcome}
	first.Spec.InstanceSelector = target.InstanceSelector
	added, err := Add(ctx, dir, first)
	if err != nil {
		return nil, err
	}
	return append(files.written[:len(files.written)-1], added...), nil // Add lists the kustomization too
}
