// Package scaffold starts a kustomization for Hashboard, and adds dashboards to one.
package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/kustomization"
	"hashboard.dev/hashboard/internal/tools/textedit"
)

// Dashboard is a dashboard to add.
type Dashboard struct {
	// FileName is the path that the content came from, or just a name. The new files and resources are named after it.
	FileName string
	Content  []byte
	// Spec gets its source from Add. Without an instanceSelector, it gets that of the kustomization's other dashboards.
	Spec api.GrafanaDashboardSpec
}

// Add puts a dashboard's file, a generator for it and a GrafanaDashboard into the kustomization in dir. It returns the
// paths that it wrote. It overwrites no file but the kustomization's own, and after an error the folder is as it was.
func Add(ctx context.Context, dir string, d Dashboard) (written []string, err error) {
	kustomizationFile := kustomization.FileIn(dir)
	if kustomizationFile == "" {
		return nil, fmt.Errorf("%s has no kustomization.yaml; start one with hashboard init", dir)
	}
	document, imports, err := d.evaluate(ctx)
	if err != nil {
		return nil, err
	}
	rendered, err := render.Render(document, render.Options{UID: d.Spec.UID, DefaultUID: "none"})
	if err != nil {
		return nil, err
	}
	present, err := readContents(dir)
	if err != nil {
		return nil, err
	}
	name, extension := nameOf(d.FileName, rendered)
	if err := present.checkRoomFor(name, cmp.Or(d.Spec.UID, render.Identify(document.Bytes).UID)); err != nil {
		return nil, fmt.Errorf("%s: %w", d.FileName, err)
	}

	files := newFiles{dir: dir}
	defer files.undoIf(&err)
	keys := make([]any, 1+len(imports))
	if keys[0], err = files.addKey(name+extension, d.FileName, d.Content); err != nil {
		return nil, err
	}
	for i, key := range slices.Sorted(maps.Keys(imports)) {
		if keys[i+1], err = files.addKey(key, filepath.Join(filepath.Dir(d.FileName), key), imports[key]); err != nil {
			return nil, err
		}
	}
	var key string
	if len(imports) > 0 {
		key = name + extension
	}
	resourceFile := name + "-dashboard.yaml"
	manifest, err := manifestOf(name, key, d.Spec, present)
	if err != nil {
		return nil, err
	}
	if err := files.create(resourceFile, manifest); err != nil {
		return nil, err
	}
	generator := generatorOf(name, present.namespace, keys)
	if err := files.edit(kustomizationFile, func(text []byte) ([]byte, error) { return listIn(text, resourceFile, generator) }); err != nil {
		return nil, fmt.Errorf("%s: %w", kustomizationFile, err)
	}
	if _, err := kustomization.Build(dir); err != nil {
		return nil, fmt.Errorf("with %s added: %w", d.FileName, err)
	}
	return files.written, nil
}

var (
	extensions = regexp.MustCompile(`(?i)(\.(json|jsonnet|ya?ml))?(\.gz)?$`)
	// exportTime is the Unix time in milliseconds that Grafana appends to the name of an export.
	exportTime = regexp.MustCompile(`-\d{13}$`)
)

// nameOf returns a name that is valid for a file, a resource and a label's value, and the extension of the content's file.
func nameOf(fileName string, d render.Dashboard) (name, extension string) {
	slug := func(text string) string {
		text = strings.Trim(render.Slug(text), "-")
		return strings.TrimRight(text[:min(len(text), 48)], "-")
	}
	base := filepath.Base(fileName)
	extension = extensions.FindString(base)
	name = cmp.Or(slug(exportTime.ReplaceAllString(strings.TrimSuffix(base, extension), "")), slug(d.Title), "dashboard-"+render.DeriveUID(d.Title)[:6])
	return name, cmp.Or(strings.ToLower(extension), ".json")
}

// addKey copies a file into the folder, unless it is there already, and returns its entry for a generator.
func (f *newFiles) addKey(key, file string, content []byte) (entry string, _ error) {
	for _, candidate := range []string{file, filepath.Join(f.dir, key)} {
		switch path, inPlace := pathWithin(f.dir, candidate, content); {
		case inPlace && path == key:
			return key, nil
		case inPlace:
			return key + "=" + path, nil // the file's own name may not be a valid key
		}
	}
	return key, f.create(key, content)
}

// pathWithin returns the path of a file relative to dir, if it is below dir already and has this content.
func pathWithin(dir, file string, content []byte) (relative string, ok bool) {
	absoluteDir, _ := filepath.Abs(dir) // both fail only without a working directory, and then the file is copied
	absolute, _ := filepath.Abs(file)
	relative, err := filepath.Rel(absoluteDir, absolute)
	if err != nil || !filepath.IsLocal(relative) || strings.Contains(relative, "=") { // kustomize splits a generator's file at "="
		return "", false
	}
	stored, err := os.ReadFile(file)
	return filepath.ToSlash(relative), err == nil && string(stored) == string(content)
}

func manifestOf(name, key string, spec api.GrafanaDashboardSpec, present contents) ([]byte, error) {
	if spec.InstanceSelector == nil {
		spec.InstanceSelector, spec.AllowCrossNamespaceImport, spec.InstanceNamespaces = present.sync.InstanceSelector, present.sync.AllowCrossNamespaceImport, present.sync.InstanceNamespaces
	}
	spec.ContentSource = api.ContentSource{ConfigMapSelector: &api.SourceSelector{ConfigMapSelector: api.ConfigMapSelector{GenerationSelector: api.GenerationSelector{
		LabelSelector: metav1.LabelSelector{MatchLabels: map[string]string{"dashboard": name}}, Superseded: api.SupersededUnlabel,
	}, Key: key}}}
	return resourceOf("GrafanaDashboard", metav1.ObjectMeta{Name: name, Namespace: present.namespace}, spec)
}

func resourceOf(kind string, metadata metav1.ObjectMeta, spec any) ([]byte, error) {
	return yaml.Marshal(map[string]any{"apiVersion": api.GroupVersion.String(), "kind": kind, "metadata": metadata, "spec": spec})
}

func generatorOf(name, namespace string, keys []any) map[string]any {
	generator := map[string]any{"name": name, "files": keys, "options": map[string]any{
		"labels": map[string]any{"dashboard": name},
		// This keeps Flux from blanking the ${variables} of Grafana.
		"annotations": map[string]any{applier.FluxSubstitute: "disabled"},
	}}
	if namespace != "" {
		generator["namespace"] = namespace
	}
	return generator
}

// listIn appends a resource and a generator to a kustomization, and leaves the rest of its text as it is.
func listIn(text []byte, resource string, generator map[string]any) ([]byte, error) {
	document := render.Document{Origin: "the kustomization", Bytes: text}
	fields, err := render.ParseValues(document)
	if err != nil {
		return nil, err
	}
	resources, _ := fields["resources"].([]any)
	generators, _ := fields["configMapGenerator"].([]any)
	fields["resources"], fields["configMapGenerator"] = append(resources, resource), append(generators, generator)
	return textedit.Apply(document, fields)
}
