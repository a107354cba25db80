// Command schemas writes a JSON Schema for each CRD, for editors and kubeconform.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: schemas CRD-FOLDER OUTPUT-FOLDER")
	}
	if err := writeAll(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

// schema is one node of a JSON Schema.
type schema = map[string]any

type crd struct {
	Spec struct {
		Group    string
		Names    struct{ Kind string }
		Versions []struct {
			Name   string
			Schema struct{ OpenAPIV3Schema schema }
		}
	}
}

// writeAll names the files GROUP/KIND_VERSION.json, in lower case, as catalogs of CRD schemas do.
func writeAll(from, to string) error {
	files, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(from, file.Name()))
		if err != nil {
			return err
		}
		var definition crd
		if err := yaml.Unmarshal(text, &definition); err != nil {
			return fmt.Errorf("%s: %w", file.Name(), err)
		}
		group, kind := definition.Spec.Group, definition.Spec.Names.Kind
		if err := os.MkdirAll(filepath.Join(to, group), 0o755); err != nil {
			return err
		}
		for _, version := range definition.Spec.Versions {
			encoded, err := json.MarshalIndent(ofKind(version.Schema.OpenAPIV3Schema, group+"/"+version.Name, kind), "", "  ")
			if err != nil {
				return err
			}
			if err := os.WriteFile(filepath.Join(to, group, strings.ToLower(kind)+"_"+version.Name+".json"), append(encoded, '\n'), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

func ofKind(root schema, apiVersion, kind string) schema {
	convert(root)
	fields := root["properties"].(schema)
	fields["apiVersion"], fields["kind"] = schema{"enum": []string{apiVersion}}, schema{"enum": []string{kind}}
	required, _ := root["required"].([]any)
	root["$schema"], root["title"], root["required"] = "http://json-schema.org/draft-04/schema#", kind, append(required, "apiVersion", "kind")
	return root
}

// convert turns Kubernetes' extensions into plain JSON Schema, where that can express them. It can't express the CEL rules.
func convert(node schema) {
	fields, _ := node["properties"].(schema)
	if node["x-kubernetes-preserve-unknown-fields"] != true && fields != nil {
		node["additionalProperties"] = false
	}
	if node["nullable"] == true && node["type"] != nil {
		node["type"] = []any{node["type"], "null"}
	}
	for key := range node {
		if key == "nullable" || strings.HasPrefix(key, "x-kubernetes-") {
			delete(node, key)
		}
	}
	children := []any{node["items"], node["additionalProperties"]}
	for _, field := range fields {
		children = append(children, field)
	}
	for _, child := range children {
		if child, ok := child.(schema); ok {
			convert(child)
		}
	}
}
