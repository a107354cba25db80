package scaffold

import (
	"context"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/validation"

	"hashboard.dev/hashboard/internal/jsonnet"
	"hashboard.dev/hashboard/internal/render"
)

// evaluate returns the dashboard's content, or its output if it is Jsonnet. imports then has the files
// beside it that it imports, directly or not, by name. A ConfigMap's keys can't hold any other.
func (d Dashboard) evaluate(ctx context.Context) (_ render.Document, imports map[string][]byte, _ error) {
	if !jsonnet.NeedsEvaluation(d.FileName, d.Content) {
		return render.Document{Origin: d.FileName, Bytes: d.Content}, nil, nil
	}
	dir, main := filepath.Split(d.FileName)
	files := map[string][]byte{main: d.Content}
	for wanted := jsonnet.Imports(d.Content); len(wanted) > 0; wanted = wanted[1:] {
		name := filepath.Clean(wanted[0])
		if _, known := files[name]; known || len(validation.IsConfigMapKey(name)) > 0 {
			continue
		}
		if content, err := os.ReadFile(filepath.Join(dir, name)); err == nil { // the evaluation reports a missing file
			files[name], wanted = content, append(wanted, jsonnet.Imports(content)...)
		}
	}
	output, err := jsonnet.Evaluate(ctx, jsonnet.Program{Own: jsonnet.Files{Origin: "the ConfigMap for " + d.FileName, Keys: files}, Main: main})
	delete(files, main)
	return output, files, err
}
