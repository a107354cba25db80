package members

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/jsonnet"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// A dashboard set has one member for each key. The member selects the key's whole family, so it
// chooses generations, follows reverts and survives restores exactly as any dashboard does.

// folderRule returns how a set reads the folder annotations.
func folderRule(set *api.GrafanaDashboardSet) source.FolderRule {
	return source.FolderRule{Annotation: set.Spec.FolderAnnotation, Root: set.Spec.FolderRoot}
}

func readDashboards(set *api.GrafanaDashboardSet, kind string, body source.Body) Family {
	family := Family{Keys: map[string]bool{}, Folder: folderRule(set).Folder(body.Annotations)}
	for key, content := range body.Data {
		switch {
		case set.Spec.EvaluateJsonnet && jsonnet.IsLibrary(key): // it is a part of other keys' dashboards
		case set.Spec.EvaluateJsonnet && jsonnet.IsProgram(key):
			family.Keys[key] = true
		default:
			family.Keys[key] = holdsURL(kind, key) || render.LooksLikeDashboard(key, content)
		}
	}
	return family
}

// holdsURL is false in a Secret, because a member's status shows the address.
func holdsURL(kind, key string) bool {
	return kind == source.ConfigMap && strings.HasSuffix(key, ".url")
}

func dashboardID(member *api.GrafanaDashboard) ID {
	if selector := member.Spec.ConfigMapSelector; selector != nil {
		return ID{FamilyName{source.ConfigMap, cmp.Or(selector.Namespace, member.Namespace), selector.Family}, selector.Key}
	} else if selector := member.Spec.SecretSelector; selector != nil {
		return ID{FamilyName{source.Secret, member.Namespace, selector.Family}, selector.Key}
	}
	return ID{}
}

func dashboardName(set api.Set, id ID) string {
	stem, _, _ := strings.Cut(id.Key, ".")
	readable := set.GetName() + "-" + id.Family.Name
	if !strings.Contains(id.Family.Name, stem) {
		readable += "-" + stem
	}
	return uniqueName(readable, set.GetName(), id.Family.String(), id.Key)
}

// newDashboard returns the member for one of a family's keys.
func (f Family) newDashboard(set *api.GrafanaDashboardSet, id ID) *api.GrafanaDashboard {
	spec := set.Spec.DeepCopy()
	member := &api.GrafanaDashboard{
		ObjectMeta: ownedBy(set, dashboardName(set, id)),
		Spec: api.GrafanaDashboardSpec{
			DashboardSettings: spec.DashboardSettings, DefaultUID: render.DeriveUID("member", id.Family.Namespace, id.Family.Name, id.Key),
		},
	}
	if id.Family.Kind == source.Secret {
		member.Spec.SecretSelector = &api.SecretSelector{ObjectSelector: *spec.SecretSelector, Family: id.Family.Name, Key: id.Key, Names: f.Names}
	} else {
		selector := &api.SourceSelector{ConfigMapSelector: api.ConfigMapSelector{GenerationSelector: spec.ConfigMapSelector, Family: id.Family.Name, Key: id.Key, Names: f.Names}}
		if id.Family.Namespace != set.Namespace {
			selector.Namespace = id.Family.Namespace
		}
		if selector.HoldsURL = holdsURL(id.Family.Kind, id.Key); selector.HoldsURL {
			member.Spec.ContentCacheDuration = spec.ContentCacheDuration
		}
		member.Spec.ConfigMapSelector = selector
	}
	if jsonnet.IsProgram(id.Key) {
		member.Spec.JsonnetSettings = spec.JsonnetSettings
	}

	folder := f.Folder
	for _, override := range spec.Overrides {
		if id.matches(override.SourceMatch) {
			folder, member.Spec.UID = cmp.Or(override.Folder, folder), cmp.Or(override.UID, member.Spec.UID)
			member.Spec.Patches = append(member.Spec.Patches, override.Patches...)
			member.Spec.Datasources = append(slices.DeleteFunc(member.Spec.Datasources, func(old api.DatasourceMapping) bool {
				return slices.ContainsFunc(override.Datasources, func(given api.DatasourceMapping) bool { return given.InputName == old.InputName })
			}), override.Datasources...)
		}
	}
	if folder == "" && spec.Folder+spec.FolderUID+spec.FolderRef == "" {
		folder = "General"
	}
	if folder != "" {
		member.Spec.Folder, member.Spec.FolderUID, member.Spec.FolderRef = folder, "", ""
	}
	return member
}

// isExcluded reports that the set's spec leaves a key out, whatever it holds.
func isExcluded(set *api.GrafanaDashboardSet, id ID) bool {
	return isExcludedByOverride(set, id) || jsonnet.IsProgram(id.Key) && !set.Spec.EvaluateJsonnet
}

func isExcludedByOverride(set *api.GrafanaDashboardSet, id ID) bool {
	return slices.ContainsFunc(set.Spec.Overrides, func(o api.DashboardOverride) bool { return o.Exclude && id.matches(o.SourceMatch) })
}

// compareDashboards sorts the existing members of a dashboard set into the plan, and adds those to create.
func (p *Plan) compareDashboards(set *api.GrafanaDashboardSet, families Families, existing []api.Resource) {
	unseen := map[string]api.Resource{}
	for _, member := range existing {
		unseen[member.GetName()] = member
	}
	matched := make([]bool, len(set.Spec.Overrides))
	for _, name := range SortedNames(families) {
		family := families[name]
		for _, key := range slices.Sorted(maps.Keys(family.Keys)) {
			id := ID{name, key}
			for i, override := range set.Spec.Overrides {
				matched[i] = matched[i] || id.matches(override.SourceMatch)
			}
			switch member := unseen[dashboardName(set, id)]; {
			case isExcludedByOverride(set, id):
			case member != nil && !isExcluded(set, id):
				// A key that stops looking like a dashboard stays a member, and fails.
				delete(unseen, member.GetName())
				p.add(member, family.newDashboard(set, id), declared)
			case !family.Keys[key]:
				p.Skipped++
			case !family.Unsettled:
				p.Create = append(p.Create, family.newDashboard(set, id))
			}
		}
	}
	for _, member := range existing {
		if unseen[member.GetName()] != nil {
			p.addDashboardWithoutKey(set, families, member.(*api.GrafanaDashboard))
		}
	}
	if i := slices.Index(matched, false); i >= 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("spec.overrides[%d] matches no key", i))
	}
}

// addDashboardWithoutKey still passes the set's settings on, so that a member is removed under the latest deletionPolicy.
func (p *Plan) addDashboardWithoutKey(set *api.GrafanaDashboardSet, families Families, member *api.GrafanaDashboard) {
	id := dashboardID(member)
	// The first is true if someone has edited the member's selector, and the second if the set no longer has one for that kind.
	if member.Name != dashboardName(set, id) || SourceRef(set, id.Family).Selector == nil {
		p.add(member, withSyncSpec(set, member), undeclared)
		return
	}
	family, found := families[id.Family]
	if !found || family.Err != nil {
		family.Folder = member.Spec.Folder
	}
	if !found || family.Err != nil && family.Names == nil {
		family.Names = SelectedNames(member)
	}
	state := undeclared
	if (family.Unsettled || family.Err != nil) && !isExcluded(set, id) {
		state = undecided
	}
	p.add(member, family.newDashboard(set, id), state)
}
