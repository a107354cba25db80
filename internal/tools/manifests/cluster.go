// Package manifests reads files as one `kubectl apply`, and works out without a cluster what the operator would do
// with them. It validates, resolves and renders with the API server's and the operator's own code.
package manifests

import (
	"context"
	"io/fs"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// Options say how the files would be applied.
type Options struct {
	// Namespace is given to manifests that have none.
	Namespace string
	// Downloader is nil to download nothing.
	Downloader *download.Downloader
	// SkipMissing makes a ConfigMap that isn't among the manifests a warning, for a caller that goes on without its resource.
	SkipMissing bool
	// External matches the references that aren't reported if they lead to nothing among the manifests.
	External External
	// Ignore has the codes of the findings to leave out.
	Ignore []Code
}

// Cluster is the manifests, arranged as the operator would see them once applied.
type Cluster struct {
	Report
	// Manifests has every manifest that was read, valid or not.
	Manifests []*Manifest
	Grafanas  []Grafana
	// Resources have no Model until Render is called.
	Resources []*Resource
	// IncompleteSets has the sets that may have more members than Resources shows, as something that they read is missing or broken.
	IncompleteSets []*Manifest
	// UnreadSets has those among them that select something here, and can't read any of it without their variables.
	UnreadSets []*Manifest
	// Served has the names of Hashboard's kinds, as an API server lists them.
	Served []metav1.APIResource

	options Options
	schemas schemas
	aliases render.AliasBudget
	sources *source.Resolver
	// sourceByUID has the manifest of each ConfigMap, Secret and PrometheusRule, by the UID of its source.Object.
	sourceByUID map[string]*Manifest
	wasRead     map[*Manifest]bool
	namespaces  map[string]labels.Set
	// declaring has the valid manifests of sets and of the kinds that are written to Grafana.
	declaring []*Manifest
}

// Grafana is a Grafana resource and its manifest.
type Grafana struct {
	*api.Grafana
	Manifest *Manifest
}

// Key is namespace/name, as in a Resource's Grafanas.
func (g Grafana) Key() string { return g.Namespace + "/" + g.Name }

// Load reads and validates the files. What is wrong with them goes in the
// Cluster's Report. crds holds the CustomResourceDefinitions.
func Load(ctx context.Context, crds fs.FS, files []File, options Options) (*Cluster, error) {
	c, err := Parse(ctx, crds, files, options)
	if err != nil {
		return nil, err
	}
	for _, m := range c.declaring {
		if err := c.declare(ctx, m); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Sources resolves references among the manifests' ConfigMaps and Secrets.
func (c *Cluster) Sources() *source.Resolver { return c.sources }

// Parse is the part of Load that checks each manifest by itself, for a caller that has a
// real cluster to find the rest in. The only Resources that it returns are bare dashboard files.
func Parse(ctx context.Context, crds fs.FS, files []File, options Options) (*Cluster, error) {
	schemas, err := loadSchemas(crds)
	if err != nil {
		return nil, err
	}
	c := &Cluster{
		Report: Report{Findings: []Finding{}, ignore: options.Ignore}, Served: schemas.served(), options: options, schemas: schemas,
		sourceByUID: map[string]*Manifest{}, wasRead: map[*Manifest]bool{}, namespaces: map[string]labels.Set{},
	}
	c.sources = source.NewResolver(&source.Catalog{}, func(_ context.Context, o source.Object) (source.Body, error) {
		data, err := c.sourceByUID[o.UID].Data()
		return source.Body{Data: data, Annotations: c.sourceByUID[o.UID].GetAnnotations()}, err
	})
	var read []*Manifest
	for _, file := range files {
		read = append(read, c.parse(ctx, file)...)
	}
	c.addManifests(read)

	for _, m := range c.Manifests {
		problems := basicProblems(m)
		invalid, err := schemas.validate(ctx, m)
		if err != nil {
			return nil, err
		}
		problems = append(problems, invalid...)
		for _, problem := range problems {
			c.About(m, InvalidManifest, "%s", problem)
		}
		switch {
		case len(problems) > 0:
		case m.isEncrypted(): // its values cannot be read, so it counts as absent
		case m.Is(source.ConfigMap), m.Is(source.Secret), m.Is(source.PrometheusRule):
			c.addSource(m)
		case m.Is("Namespace"):
			c.namespaces[m.GetName()] = labels.Merge(m.GetLabels(), labels.Set{corev1.LabelMetadataName: m.GetName()})
		case m.Ours() && m.GetKind() == "Grafana":
			if g := new(api.Grafana); c.decode(m, g) {
				c.Grafanas = append(c.Grafanas, Grafana{g, m})
			}
		case m.Ours():
			c.declaring = append(c.declaring, m)
		case schemas[m.GetKind()] != nil:
			c.About(m, LeftOut, "it is left out, as its apiVersion is %s and Hashboard's is %s", m.GetAPIVersion(), api.GroupVersion)
		}
	}
	return c, nil
}

func (c *Cluster) addSource(m *Manifest) {
	object := source.Describe(m.GetKind(), m)
	object.UID = m.String()
	c.sourceByUID[object.UID] = m
	c.sources.Catalog.Put(object, false)
}

func (c *Cluster) decode(m *Manifest, into any) bool {
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(m.Object, into)
	if err != nil {
		c.About(m, InvalidManifest, "%v", err)
	}
	return err == nil
}
