package members

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/provisioning"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// A provisioning set reads its files itself. So it also chooses among their generations, and keeps the choices in its own status.

// Item is an item of a provisioning file, and where it was found. A file that can't be read is one Item with no Name.
type Item struct {
	provisioning.Item
	Object source.Object
	Key    string
}

func (i Item) id() ID { return ID{FamilyOf(i.Object), i.Key} }

func readItems(set *api.GrafanaProvisioningSet, env Env, object source.Object, body source.Body) Family {
	family := Family{Keys: map[string]bool{}}
	for _, key := range slices.Sorted(maps.Keys(body.Data)) {
		id := ID{FamilyOf(object), key}
		excluded := func(item string) bool {
			return slices.ContainsFunc(set.Spec.Exclude, func(m api.ItemMatch) bool { return id.matches(m.SourceMatch) && (m.Item == "" || m.Item == item) })
		}
		if excluded("") {
			continue
		}
		if family.Keys[key] = object.Kind == source.PrometheusRule || provisioning.HasFileName(key); !family.Keys[key] {
			continue
		}
		document := render.Document{Origin: object.Kind + " " + object.Name, Bytes: body.Data[key], Secret: object.Kind == source.Secret}
		if object.Kind != source.PrometheusRule {
			document.Origin += ", key " + key
		}
		file, err := provisioning.Read(document, provisioning.Options{
			Lookup: env.lookup(object.Namespace == set.Namespace), OrgID: set.Spec.OrgID,
			ParentFolder: folders.ParsePath(set.Spec.Folder), DefaultFolder: slices.DeleteFunc([]string{object.Namespace, object.Family}, func(title string) bool { return title == "" }),
			DatasourceUID: set.Spec.DatasourceUID, DatasourceRef: set.Spec.DatasourceRef,
			SecretName: SecretOf(set).Name, SecretScope: id.Family.String() + "/" + key,
		})
		if errors.Is(err, provisioning.ErrOtherContent) {
			family.Keys[key] = false
		} else if err != nil {
			file.Items = []provisioning.Item{{Err: err}}
		}
		for _, item := range file.Items {
			if !excluded(item.Name) {
				family.Items = append(family.Items, Item{item, object, key})
			}
		}
		for _, ignored := range file.Ignored {
			family.Ignored = append(family.Ignored, ignored+" in "+label(id.Family)+"/"+key)
		}
	}
	return family
}

// expandFiles returns what the current generation of a family holds.
func (e Expander) expandFiles(ctx context.Context, name FamilyName, candidates []source.Object, existing []api.Resource) Family {
	groups := source.GroupByItems(candidates, func(o source.Object) (names []string) {
		for _, item := range e.Read(o).Items {
			if item.Name != "" {
				names = append(names, itemName(e.Set, item))
			}
			// The uid shows that a renamed datasource is the same one.
			if datasource, ok := item.Resource.(*api.GrafanaDatasource); ok {
				names = append(names, "uid "+datasource.Spec.Datasource.UID)
			}
		}
		return names
	})
	family := Family{Keys: map[string]bool{}, Unwanted: allUnwanted(candidates)}
	for _, group := range groups {
		ref := FileRef(e.Set, name)
		if len(groups) > 1 {
			ref.Names = group.Names()
		}
		if group.Unsure {
			family.Ambiguous, family.Names = true, append(family.Names, group.Names()...)
		}
		pick, err := e.Resolver.Follow(ctx, ref, e.pastChoice(ref, group, existing), time.Now(), e.ContestAfter)
		if family.Picks = append(family.Picks, pick); err != nil {
			family.Err = err
			continue
		}
		read := e.Read(pick.Winner)
		maps.Copy(family.Keys, read.Keys)
		for _, item := range read.Items {
			item.Object = pick.Winner // Read may have cached an older verdict
			family.Items = append(family.Items, item)
		}
		if family.Ignored = append(family.Ignored, read.Ignored...); read.Err != nil {
			family.Err = read.Err
		}
	}
	if fault.Reason(family.Err) == api.ReasonSourceNotFound {
		family.Err = fault.New(api.ReasonProgressing, "%w", family.Err) // it was pruned after the caller had listed it
	}
	return family
}

// FileRef is SourceRef with the field that the family has in a provisioning set's status.choices.
func FileRef(set api.Set, name FamilyName) source.Ref {
	ref := SourceRef(set, name)
	ref.Field += "[" + name.Namespace + "/" + name.Name + "]"
	return ref
}

// pastChoice returns what is known of the order among a group's generations. A restore from
// backup drops the status, and then the members' records show which generation was in use.
func (e Expander) pastChoice(ref source.Ref, group source.Group, existing []api.Resource) api.Choice {
	names := group.Names()
	for _, choice := range e.Set.GetSetStatus().Choices {
		if choice.Field == ref.Field && (ref.Names == nil || slices.ContainsFunc(choice.Generations, func(g api.Generation) bool { return slices.Contains(names, g.Name) })) {
			return choice
		}
	}
	for _, member := range existing {
		for _, from := range recordOf(member).Origins {
			if from.Kind == ref.Kind && slices.Contains(names, from.Name) {
				return source.RecoverChoice(group.Objects, source.Saved{Name: from.Name, UID: from.UID}, ownership.RestoredAt(member))
			}
		}
	}
	return api.Choice{}
}

// Choices returns a set's next status.choices. picks has those for its EnvRefs. A family that is missing keeps its
// entry while a member is from it, because a prune before an apply must not make the set forget the order.
func Choices(set api.Set, picks []source.Pick, families Families, existing []api.Resource) (choices []api.Choice) {
	for _, name := range SortedNames(families) {
		picks = slices.Concat(picks, families[name].Picks)
	}
	for _, pick := range picks {
		// PrometheusRules seldom have generations, and a cluster can have thousands.
		if pick.Ref.Kind != source.PrometheusRule || len(pick.Choice.Generations) > 1 {
			choices = append(choices, pick.Choice)
		}
	}
	if !KindOf(set).Copies {
		return choices
	}
	vanished := sets.New[string]()
	for name := range ByUndividedFamily(existing) {
		if _, present := families[name]; !present {
			vanished.Insert(FileRef(set, name).Field)
		}
	}
	for _, past := range set.GetSetStatus().Choices {
		if vanished.Has(past.Field) {
			choices = append(choices, past)
		}
	}
	return choices
}
