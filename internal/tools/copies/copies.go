// Package copies makes the manifests for a pull request's preview: copies of its dashboards and library panels, under uids of their own.
package copies

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// Label has the preview's name on each of its resources.
const Label = "hashboard.dev/preview"

// validName leaves room for a hash in a uid, which has at most 40 characters.
var validName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,18}[a-z0-9])?$`)

// Options say what a preview is called, and where it goes.
type Options struct {
	Name string
	// Parent is the path of the folder that gets a folder with the preview's name.
	Parent string
}

// Check fails for a name that can't be part of a uid and of a resource's name.
func (o Options) Check() error {
	if !validName.MatchString(o.Name) {
		return fmt.Errorf("--name is %q; give at most 20 lower-case letters, digits and dashes, such as pr-42", o.Name)
	}
	return folders.CheckTitles(append(folders.ParsePath(o.Parent), o.Name)...)
}

func (o Options) derive(original string) string {
	return fmt.Sprintf("%s-%.8x", o.Name, sha256.Sum256([]byte(original)))
}

// Manifests returns the copies of those rendered resources that can be copied, as YAML. It copies nothing that is made from a Secret.
func Manifests(cluster *manifests.Cluster, resources []*manifests.Resource, options Options) ([]byte, error) {
	resources = slices.DeleteFunc(slices.Clone(resources), func(r *manifests.Resource) bool {
		_, ok := r.Model.(adapter.Copier)
		return !ok || r.MadeFromSecret()
	})
	to := adapter.Copy{Name: options.Name, UID: options.derive}
	for _, r := range resources {
		if r.Kind.Name == kinds.Dashboard.Name {
			to.DashboardUIDs = append(to.DashboardUIDs, r.Model.UID())
		}
		if provider, ok := r.Model.(adapter.PanelProvider); ok {
			to.LibraryPanelUIDs = append(to.LibraryPanelUIDs, provider.LibraryPanelUIDs()...)
		}
	}

	var documents [][]byte
	for _, r := range resources {
		spec := r.Object.GetSyncSpec()
		// A copy never adopts, and is always deleted with its resource.
		to.Sync = api.SyncSpec{InstanceSelector: spec.InstanceSelector, AllowCrossNamespaceImport: spec.AllowCrossNamespaceImport, InstanceNamespaces: spec.InstanceNamespaces}
		to.Meta = metav1.ObjectMeta{Namespace: r.Object.GetNamespace(), Name: options.derive(r.Label), Labels: map[string]string{Label: options.Name}}
		if r.Manifest != nil {
			to.Meta.Name = options.derive(r.Key())
		}
		to.Folder = folders.FormatPath(slices.Concat(folders.ParsePath(options.Parent), []string{options.Name}, subfolder(cluster, r)))
		resource, err := r.Model.(adapter.Copier).Copy(to)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.Label, err)
		}
		resource.GetObjectKind().SetGroupVersionKind(api.GroupVersion.WithKind(r.Kind.Name))
		document, err := yaml.Marshal(resource)
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

// subfolder returns one title that stands for a resource's own folder, or nothing for the top level. Grafana limits
// how deep folders nest, and some versions allow a title only once in a folder.
func subfolder(cluster *manifests.Cluster, r *manifests.Resource) []string {
	titles := r.Folder.Path
	if r.FolderRef != "" || r.Folder.UID != "" {
		titles = []string{r.FolderRef + r.Folder.UID}
		if parents := cluster.Parents(r); len(parents) > 0 && parents[0].Model != nil {
			titles = []string{adapter.Describe(parents[0].Model).Title}
		}
	}
	if len(titles) == 0 || r.Manifest == nil {
		return nil
	}
	return []string{strings.Join(titles, " - ")}
}
