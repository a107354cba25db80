package preview

import (
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/changes"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// laterVersion returns the head's version of one of the base's Grafanas, or nil. It is the
// one with the same name, or else one that connects to the same organisation of the same server.
func laterVersion(before manifests.Grafana, head []manifests.Grafana) *manifests.Grafana {
	i := slices.IndexFunc(head, func(after manifests.Grafana) bool { return after.Key() == before.Key() })
	if i < 0 {
		i = slices.IndexFunc(head, func(after manifests.Grafana) bool { return before.Spec.External != nil && sameServer(before, after) })
	}
	if i < 0 {
		return nil
	}
	return &head[i]
}

func sameServer(a, b manifests.Grafana) bool {
	endpoint := func(g manifests.Grafana) (address string, org int64) {
		if g.Spec.External != nil {
			address = strings.TrimRight(g.Spec.External.URL, "/")
		}
		if g.Spec.Client != nil {
			org = g.Spec.Client.OrgID
		}
		return address, org
	}
	firstAddress, firstOrg := endpoint(a)
	secondAddress, secondOrg := endpoint(b)
	return firstAddress == secondAddress && firstOrg == secondOrg
}

// compareGrafanas lists the Grafana resources that differ. It names the fields that change and shows no values, as settings may hold passwords.
func compareGrafanas(base, head []manifests.Grafana) (objects []Object) {
	continued := map[string]bool{}
	for _, before := range base {
		after := laterVersion(before, head)
		if after == nil {
			object := manifestObject(before.Manifest, Orphan, "its resource is removed, and whatever is still in that Grafana stays there")
			if object.Position = (manifests.Position{}); before.Spec.External == nil {
				object.Action, object.Message = Delete, "its resource is removed, and so is the Grafana that it runs"
			}
			objects = append(objects, object)
			continue
		}
		continued[after.Key()] = true
		object := manifestObject(after.Manifest, Update, "")
		switch {
		case !sameServer(before, *after):
			object.Message = "it leads to another server or organisation, which gets all of its objects"
		case before.OwnerID() != after.OwnerID() && before.Key() != after.Key():
			object.Message = "it replaces " + before.Key() + " and has another owner ID, so it can't write to that one's objects; set spec.ownerID to " + before.OwnerID()
		case before.Key() != after.Key():
			object.Message = "it replaces " + before.Key()
		}
		for _, change := range changes.Fields(specOf(before.Manifest), specOf(after.Manifest)) {
			object.Changes = append(object.Changes, changes.Change{Type: changes.Changed, Field: change.Field})
		}
		if object.Message != "" || len(object.Changes) > 0 {
			objects = append(objects, object)
		}
	}
	for _, after := range head {
		if !continued[after.Key()] {
			objects = append(objects, manifestObject(after.Manifest, Create, ""))
		}
	}
	return objects
}
