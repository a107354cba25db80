package manifests

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
)

// addMembers adds the resources that the operator would create for a new set.
func (c *Cluster) addMembers(ctx context.Context, m *Manifest, set api.Set) error {
	families := c.expand(ctx, m, set)
	known := len(c.Findings)
	plan, withMembers := members.Decide(set, families, nil, time.Now(), 0), sets.New[members.FamilyName]()
	if len(plan.Secrets) > 0 {
		secret := &corev1.Secret{ObjectMeta: members.SecretOf(set), Data: members.SecretData(plan, nil, nil)}
		c.addSource(manifestOf(secret, source.GroupVersionKind(source.Secret), m))
	}
	for _, member := range plan.Create {
		id, kind := members.IDOf(member), kinds.Of(member)
		if !members.KindOf(set).Copies {
			withMembers.Insert(id.Family)
			c.addResource(m, "key "+id.Key+" of "+families[id.Family].Origin, kind, member)
			continue
		}
		// This member's spec comes from a file, so the API server may refuse it.
		label := kind.Name + " " + member.GetName() + ", from " + members.SourceOf(member).String()
		problems, err := c.schemas.validate(ctx, manifestOf(member, api.GroupVersion.WithKind(kind.Name), m))
		if err != nil {
			return err
		}
		for _, problem := range problems {
			c.About(m, InvalidContent, "%s: %s", label, problem)
		}
		if len(problems) == 0 {
			c.addResource(m, label, kind, member).errorPrefix = label + ": "
		}
	}

	for _, name := range members.SortedNames(families) {
		ref := members.SourceRef(set, name)
		ref.Names = families[name].Names
		// Several generations in one apply are an error. Rendering a dashboard reports it, and Find does in the other cases.
		if generations, _ := c.sources.Catalog.Candidates(ref); len(generations) > 1 && !withMembers.Has(name) && len(families[name].Picks) <= 1 {
			c.Find(ctx, m, ref)
		} else if err := families[name].Err; err != nil {
			c.reportError(m, "", err, nil)
		}
	}
	for _, problem := range plan.Problems {
		c.reportError(m, "", problem.Err, c.documentsOf(problem.Source))
	}
	if len(families) == 0 || len(c.Findings) > known {
		c.IncompleteSets = append(c.IncompleteSets, m)
	}
	for _, warning := range plan.Warnings {
		c.About(m, SetWarning, "%s", warning)
	}
	return nil
}

// expand returns what a set's objects declare. It reports why, if that is nothing.
func (c *Cluster) expand(ctx context.Context, m *Manifest, set api.Set) members.Families {
	candidates, err := members.Candidates(c.sources.Catalog, set, c.selectedNamespaces(set))
	if refs := members.SourceRefs(set, []string{set.GetNamespace()}); err != nil {
		c.About(m, InvalidSpec, "%v", err)
	} else if len(candidates) == 0 && slices.ContainsFunc(refs, isSecret) {
		c.reportMissing(m, refs, "there is no "+members.Wants(set))
	} else if len(candidates) == 0 {
		c.reportMissing(m, refs, "spec."+refs[0].Field+" matches no "+refs[0].Kind)
	}

	var picks []source.Pick
	for _, ref := range members.EnvRefs(set) {
		if pick, _ := c.Find(ctx, m, ref); pick != nil {
			picks = append(picks, *pick)
		} else if !isSecret(ref) {
			if len(candidates) > 0 {
				c.UnreadSets = append(c.UnreadSets, m)
			}
			return nil // a placeholder can stand for a secret, but any other value may decide what the members are
		}
	}
	env, err := members.LoadEnv(set, picks, func(pick source.Pick) (source.Data, error) { return c.sources.ReadAll(ctx, pick) })
	if err != nil {
		c.reportError(m, "", err, nil)
		return nil
	}

	expander := members.Expander{Set: set, Resolver: c.sources, Read: func(object source.Object) members.Family {
		manifest := c.sourceByUID[object.UID]
		data, err := manifest.Data()
		family := members.Read(set, env, object, source.Body{Data: data, Annotations: manifest.GetAnnotations()})
		family.Origin, family.Err = manifest.String(), err
		return family
	}}
	families := members.Families{}
	for undivided, objects := range candidates {
		expanded := expander.Expand(ctx, undivided, objects, nil)
		for _, pick := range expanded[undivided].Picks {
			c.wasRead[c.sourceByUID[pick.Winner.UID]] = true
		}
		maps.Copy(families, expanded)
	}
	return families
}

// documentsOf returns the files in one of a provisioning set's objects.
func (c *Cluster) documentsOf(object source.Object) []document {
	m, origin := c.sourceByUID[object.UID], object.Kind+" "+object.Name
	if m == nil {
		return nil
	} else if m.Is(source.PrometheusRule) {
		return []document{m.specDocument(origin)}
	}
	data, _ := m.Data() // the set has just read it
	return m.documentsIn(source.Content{Origin: origin, AllKeys: data})
}

// manifestOf returns the manifest of something that the operator would create for the set in owner.
func manifestOf(object runtime.Object, kind schema.GroupVersionKind, owner *Manifest) *Manifest {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // an API type always converts
	m := &Manifest{Unstructured: &unstructured.Unstructured{Object: fields}, Position: owner.Position}
	m.SetGroupVersionKind(kind)
	return m
}

// selectedNamespaces returns those namespaces among the manifests whose objects a set may read.
func (c *Cluster) selectedNamespaces(set api.Set) []string {
	if set.GetNamespaceSelector() == nil {
		return []string{set.GetNamespace()}
	}
	namespaces := sets.New[string]()
	for _, manifest := range c.sourceByUID {
		namespaces.Insert(manifest.GetNamespace())
	}
	return slices.DeleteFunc(sets.List(namespaces), func(namespace string) bool { return !c.maySelect(set.GetNamespaceSelector(), namespace) })
}
