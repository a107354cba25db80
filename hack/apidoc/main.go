// Command apidoc writes the API reference from the CRDs, so that it says what the API server enforces.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: apidoc CRD-FOLDER OUTPUT")
	}
	crds, err := readCRDs(os.Args[1])
	if err == nil {
		err = os.WriteFile(os.Args[2], []byte(reference(crds)), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func readCRDs(folder string) ([]apiextensions.CustomResourceDefinition, error) {
	files, err := os.ReadDir(folder)
	crds := make([]apiextensions.CustomResourceDefinition, len(files))
	for i, file := range files {
		text, err := os.ReadFile(filepath.Join(folder, file.Name()))
		if err != nil {
			return nil, err
		}
		if err := yaml.UnmarshalStrict(text, &crds[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
	}
	slices.SortFunc(crds, func(a, b apiextensions.CustomResourceDefinition) int {
		return strings.Compare(a.Spec.Names.Kind, b.Spec.Names.Kind)
	})
	return crds, err
}
