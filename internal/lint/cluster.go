package lint

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/workload"
)

// cluster is the manifests, arranged as the operator would see them once applied.
type cluster struct {
	*Report
	manifests []*manifest
	sources   *source.Resolver
	// holders has the manifest of each ConfigMap and Secret, by its Object's UID.
	holders  map[string]*manifest
	grafanas []*api.Grafana
	claims   []metav1.ObjectMeta
	// taken has the first resource to want each uid, by kind, target and uid.
	taken map[[3]string]string
}

func newCluster(report *Report, manifests []*manifest) *cluster {
	c := &cluster{Report: report, manifests: manifests, holders: map[string]*manifest{}, taken: map[[3]string]string{}}
	c.sources = source.NewResolver(&source.Catalog{}, func(_ context.Context, o source.Object) (source.Data, error) { return dataOf(c.holders[o.UID]) })
	for _, m := range manifests {
		switch {
		case m.is(source.ConfigMap), m.is(source.Secret):
			object := source.Describe(m.GetKind(), m)
			object.UID = m.String()
			c.holders[object.UID] = m
			c.sources.Catalog.Put(object, false)
		case m.is("PersistentVolumeClaim"):
			c.claims = append(c.claims, metav1.ObjectMeta{Namespace: m.GetNamespace(), Name: m.GetName()})
		case m.ours() && m.GetKind() == "Grafana":
			if g := new(api.Grafana); c.decode(m, g) {
				c.grafanas = append(c.grafanas, g)
			}
		}
	}
	return c
}

func dataOf(m *manifest) (source.Data, error) {
	if m.is(source.ConfigMap) {
		var configMap corev1.ConfigMap
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(m.Object, &configMap)
		return source.DataOf(&configMap), err
	}
	var secret corev1.Secret
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(m.Object, &secret)
	return source.DataOf(&corev1.ConfigMap{Data: secret.StringData, BinaryData: secret.Data}), err
}

func (c *cluster) decode(m *manifest, into any) bool {
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(m.Object, into)
	if err != nil {
		c.about(m, severityError, "%v", err)
	}
	return err == nil
}

func (c *cluster) check(ctx context.Context) {
	for _, m := range c.manifests {
		if !m.ours() {
			continue
		}
		c.checkSubstitution(m)
		c.checkNulls(m)
		switch i := slices.IndexFunc(kinds.All, func(kind kinds.Kind) bool { return kind.Name == m.GetKind() }); {
		case i >= 0:
			if resource := kinds.All[i].New(); c.decode(m, resource) {
				c.checkResource(ctx, m, m.String(), kinds.All[i], resource)
			}
		case m.GetKind() == "Grafana":
			if g := new(api.Grafana); c.decode(m, g) {
				c.checkGrafana(ctx, m, g)
			}
		default:
			if set := new(api.GrafanaDashboardSet); c.decode(m, set) {
				c.checkSet(ctx, m, set)
			}
		}
	}
}

// read follows a reference. ok is false if there is nothing to go on with, which it has reported.
func (c *cluster) read(ctx context.Context, m *manifest, ref source.Ref) (content *source.Content, ok bool) {
	pick, err := c.sources.Resolve(ctx, ref, api.Choice{})
	absent, _ := c.sources.Absent(ctx, pick, err) // reading reports any other failure
	switch {
	case absent && ref.Optional:
		return nil, true
	case len(pick.Choice.Generations) > 1:
		var names []string
		for _, generation := range pick.Choice.Generations {
			names = append(names, generation.Name)
		}
		c.about(m, severityError, "spec.%s matches %s; applied together, none of them is the newest", ref.Field, fault.List(names))
		return nil, false
	case fault.Reason(err) == api.ReasonSourceNotFound && ref.Kind == source.Secret:
		c.about(m, severityWarning, "spec.%s: %v; it has to come from elsewhere", ref.Field, err)
		return nil, false
	case err == nil:
		c.checkSubstitution(c.holders[pick.Winner.UID])
		var found source.Content
		if found, err = c.sources.Read(ctx, pick); err == nil {
			return &found, true
		}
	}
	c.about(m, severityError, "spec.%s: %v", ref.Field, err)
	return nil, false
}

func (c *cluster) readAll(ctx context.Context, m *manifest, refs []source.Ref) (contents []source.Content, ok bool) {
	ok = true
	for _, ref := range refs {
		content, found := c.read(ctx, m, ref)
		if ok = ok && found; content != nil {
			contents = append(contents, *content)
		}
	}
	return contents, ok
}

func (c *cluster) checkResource(ctx context.Context, m *manifest, name string, kind kinds.Kind, resource api.Resource) {
	d := kind.Declare(resource)
	if d.FolderRef != "" && !slices.ContainsFunc(c.manifests, func(other *manifest) bool {
		return other.GetKind() == kinds.Folder.Name && other.GetNamespace() == m.GetNamespace() && other.GetName() == d.FolderRef
	}) {
		c.about(m, severityError, "no GrafanaFolder named %s", d.FolderRef)
	}
	contents, ok := c.readAll(ctx, m, d.Refs())
	if !ok || d.Download != nil {
		return
	}

	var main source.Content
	var err error
	if d.Source != nil {
		main, contents = contents[0], contents[1:]
	} else if d.Inline != nil {
		main.Origin = d.Inline.Field
		if main.Bytes, err = d.Inline.Bytes(); err != nil {
			c.about(m, severityError, "%s: %v", main.Origin, err)
			return
		}
	}
	model, err := d.Render(main, contents)
	if err != nil {
		c.about(m, severityError, "%v", err)
		return
	}
	for _, target := range c.targetsOf(m, resource) {
		place := [3]string{kind.Name, target, model.UID()}
		if first, taken := c.taken[place]; taken {
			c.about(m, severityError, "%s has the same uid, %s, as %s", name, model.UID(), first)
			return
		}
		c.taken[place] = name
	}
}

// targetsOf names the Grafanas that a resource selects or, if they aren't among the manifests, its selector.
func (c *cluster) targetsOf(m *manifest, resource api.Resource) (targets []string) {
	spec, scope := resource.GetSyncSpec(), resource.GetNamespace()
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(spec.InstanceSelector, &metav1.LabelSelector{}))
	if err != nil {
		c.about(m, severityError, "spec.instanceSelector: %v", err)
		return nil
	}
	crosses := spec.AllowCrossNamespaceImport && spec.InstanceSelector != nil
	for _, g := range c.grafanas {
		listed := len(spec.InstanceNamespaces) == 0 || slices.Contains(spec.InstanceNamespaces, g.Namespace)
		if (crosses || g.Namespace == scope) && listed && selector.Matches(labels.Set(g.Labels)) {
			targets = append(targets, g.Namespace+"/"+g.Name)
		}
	}
	if len(targets) > 0 {
		return targets
	}
	if len(c.grafanas) > 0 {
		c.about(m, severityWarning, "it selects none of the Grafanas among these manifests")
	}
	if crosses {
		scope = fmt.Sprint(spec.InstanceNamespaces)
	}
	return []string{scope + "?" + selector.String()}
}

func (c *cluster) checkSet(ctx context.Context, m *manifest, set *api.GrafanaDashboardSet) {
	matched := false
	for _, uid := range slices.Sorted(maps.Keys(c.holders)) {
		holder, namespace := c.holders[uid], set.Namespace
		if set.Spec.NamespaceSelector != nil {
			namespace = holder.GetNamespace() // its labels are not known here
		}
		object := source.Describe(holder.GetKind(), holder)
		if !source.Selecting("", namespace, &api.ConfigMapSelector{GenerationSelector: set.Spec.ConfigMapSelector}).Matches(object) {
			continue
		}
		matched = true
		data, err := dataOf(holder)
		if err != nil {
			c.about(holder, severityError, "%v", err)
		}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if render.LooksLikeDashboard(key, data[key]) {
				member := members.New(set, members.ID{Family: types.NamespacedName{Namespace: namespace, Name: object.Family}, Key: key}, "")
				c.checkResource(ctx, m, "key "+key+" of "+holder.String(), kinds.Dashboard, member)
			}
		}
	}
	if !matched {
		c.about(m, severityError, "spec.configMapSelector matches no ConfigMap")
	}
}

func (c *cluster) checkGrafana(ctx context.Context, m *manifest, g *api.Grafana) {
	if err := workload.LintClaim(g, c.claims); err != nil {
		c.about(m, severityError, "%v", err)
	}
	contents, ok := c.readAll(ctx, m, workload.LayerRefs(g))
	if !ok || g.Spec.External != nil {
		return
	}
	layers := make([]render.Document, len(contents))
	for i, content := range contents {
		layers[i] = render.Document{Origin: content.Origin, Bytes: content.Bytes, Secret: content.Secret}
	}
	if _, err := workload.MergeConfig(g, layers); err != nil {
		c.about(m, severityError, "%v", err)
	}
}
